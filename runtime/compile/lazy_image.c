// Writes the slots, stubs and functions of an image that runs meanwhile, and finds addresses in it.
#include "runtime/compile/lazy_image.h"

#include "emit/emitter.h"

// These are addresses. Memory is used as code is added.
enum {
    MOST_CODE_SPACE = 1 << 30,
    // Far more than one compilation makes, since another engine may install a function many times.
    CODE_SPACE_PER_BODY_BYTE = 32 << 10,
    // Where addresses are scarce: many times what real programs need, but of those that are free,
    // at most one part in so many for each of the two mappings.
    SCARCE_SPACE_PER_BODY_BYTE = 64,
    SCARCE_SPACE_HEAD_START = 256 << 10,
    SCARCE_SPACE_PARTS = 8,
};

static uint32_t slot_offset(uint32_t index) {
    return index * (uint32_t)sizeof(void *);
}

static uint32_t stub_offset(const LazyImage *image, uint32_t index) {
    return (uint32_t)image->space.data_size + index * FIRST_CALL_STUB_SIZE;
}

static void write_stubs(LazyImage *image, const void *first_call) {
    const StubWriter *writer = stub_writer_for(host_target());
    image->slots = (void *)image->space.span.base;
    atomic_init(&image->slots[image->count], first_call);
    for (uint32_t index = 0; index < image->count; index++) {
        uint32_t stub = stub_offset(image, index);
        writer->first_call(code_space_writable(&image->space, stub), stub,
                           image->first_function + index, slot_offset(image->count));
        atomic_init(&image->slots[index], image->space.span.base + stub);
    }
    image->end = stub_offset(image, image->count);
    code_space_publish(&image->space, stub_offset(image, 0), image->end - stub_offset(image, 0));
}

// The child of a fork goes on at the next page.
size_t lazy_image_ample_room(uint32_t count, uint64_t body_bytes) {
    size_t room = MIN(body_bytes * CODE_SPACE_PER_BODY_BYTE + (count + 1) * host_page_size(),
                      MOST_CODE_SPACE);
    return address_space_allows(UINT64_MAX) && address_space_can_spare(2 * room) ? room : 0;
}

size_t lazy_image_scarce_room(uint32_t count, uint64_t body_bytes) {
    size_t least = (size_t)count * FIRST_CALL_STUB_SIZE + SCARCE_SPACE_HEAD_START;
    size_t more = MIN(body_bytes * SCARCE_SPACE_PER_BODY_BYTE, MOST_CODE_SPACE - least);
    while (more > 0 && !address_space_has_room(SCARCE_SPACE_PARTS * (least + more))) {
        more /= 2;
    }
    return least + more;
}

bool lazy_image_open(LazyImage *image, Arena *arena, uint32_t first_function, uint32_t count,
                     size_t room, const void *first_call) {
    *image = (LazyImage){
        .arena = arena,
        .first_function = first_function,
        .count = count,
        .added = ARENA_ARRAY(arena, LazyFunction, count),
        .added_capacity = count,
    };
    if (!code_space_open(&image->space, slot_offset(count + 1), align_up(room, host_page_size()))) {
        return false;
    }
    write_stubs(image, first_call);
    return true;
}

void lazy_image_close(LazyImage *image) {
    code_space_close(&image->space);
}

bool lazy_image_is_enabled(const LazyImage *image, uint32_t index) {
    return lazy_image_entry(image, index) != image->space.span.base + stub_offset(image, index);
}

void lazy_image_enable(LazyImage *image, uint32_t index, uint32_t start) {
    atomic_store_explicit(&image->slots[index], image->space.span.base + start,
                          memory_order_release);
}

static void link_calls(LazyImage *image, uint32_t caller, uint32_t start,
                       const FunctionCode *code) {
    const Encoder *encoder = encoder_for(host_target());
    for (uint32_t index = 0; index < code->relocation_count; index++) {
        uint32_t callee = code->relocations[index].callee - image->first_function;
        uint32_t offset = start + code->relocations[index].offset;
        uint8_t *instruction = code_space_writable(&image->space, offset);
        int64_t destination =
            callee == caller ? start : lazy_image_entry(image, callee) - image->space.span.base;
        int64_t distance = destination - offset;
        if ((callee == caller || lazy_image_is_enabled(image, callee)) &&
            -distance <= encoder->call_reach) {
            encoder->link_call(instruction, (int32_t)distance);
        } else {
            stub_writer_for(host_target())->slot_call(instruction, offset, slot_offset(callee));
        }
    }
}

// The earlier rows stay where they were too, for whoever is reading them.
static void reserve_row(LazyImage *image) {
    uint32_t count = image->added_count;
    if (count == image->added_capacity) {
        LazyFunction *rows = ARENA_ARRAY(image->arena, LazyFunction, 2 * (size_t)count);
        image->added = memcpy(rows, image->added, count * sizeof *rows);
        image->added_capacity = 2 * count;
    }
}

// The parent of a fork goes on filling the page where the code ended, so the child starts another.
uint32_t lazy_image_add(LazyImage *image, uint32_t index, const FunctionCode *code,
                        bool starts_at_loop, CodeTransfer *transfer) {
    reserve_row(image);
    bool is_inherited = image->space.writable.size == 0;
    uint32_t start =
        (uint32_t)align_up(image->end, is_inherited ? host_page_size() : code->alignment);
    if (start + code->bytes.size > image->space.span.size) {
        error_raise(image->arena->error, ERROR_LIMIT, "the module's machine code is too large");
    }
    const SideTables *tables = arena_copy(image->arena, code->tables, code->tables_size, 1);
    if (is_inherited && !code_space_reopen(&image->space, start)) {
        error_raise(image->arena->error, ERROR_SYSTEM, "cannot map pages for code");
    }
    transfer(code_space_writable(&image->space, start), code->bytes);
    link_calls(image, starts_at_loop ? NO_INDEX : index, start, code);
    code_space_publish(&image->space, start, code->bytes.size);
    image->end = start + (uint32_t)code->bytes.size;

    uint32_t row = atomic_load_explicit(&image->added_count, memory_order_relaxed);
    image->added[row] =
        (LazyFunction){start, code->instructions_size, image->first_function + index, tables};
    atomic_store_explicit(&image->added_count, row + 1, memory_order_release);
    return start;
}

bool lazy_image_locate(const LazyImage *image, size_t offset, CodePoint *point) {
    if (offset >= stub_offset(image, 0) && offset < stub_offset(image, image->count)) {
        uint32_t index = (uint32_t)(offset - stub_offset(image, 0)) / FIRST_CALL_STUB_SIZE;
        *point = (CodePoint){image->first_function + index, 0, side_tables_of_stub(host_target())};
        return true;
    }
    uint32_t count = atomic_load_explicit(&image->added_count, memory_order_acquire);
    const LazyFunction *rows = atomic_load_explicit(&image->added, memory_order_acquire);
    uint32_t before = count_starts_up_to(rows, count, sizeof(LazyFunction), offset);
    if (before == 0) {
        return false;
    }
    const LazyFunction *row = &rows[before - 1];
    *point = (CodePoint){row->function, (uint32_t)offset - row->start, row->tables};
    return point->offset < row->size;
}
