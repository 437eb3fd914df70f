// Places functions one after another, then aims their calls.
//
// A stretch ends before it and its island would outgrow the reach of a call. So every call reaches
// its veneer, whatever comes later, and nothing is placed twice.
#include "emit/link.h"

#include "emit/emitter.h"

enum {
    // Keeps every distance in the image within 32 signed bits, and so within an x86-64 call.
    LARGEST_IMAGE = INT32_MAX - (1 << 20)
};

void linker_init(Linker *linker, Arena *arena, Arena *scratch, TargetId target,
                 uint32_t first_function, uint32_t function_count) {
    *linker = (Linker){
        .arena = arena,
        .scratch = scratch,
        .target = target,
        .reach = (uint32_t)encoder_for(target)->call_reach,
        .first_function = first_function,
        .function_count = function_count,
        .functions = ARENA_ARRAY(arena, PlacedFunction, function_count),
    };
    VECTOR_RESERVE(arena, &linker->order, function_count);
    if (stub_writer_for(target)->veneer != NULL) {
        linker->veneer_place = ARENA_ZEROS(scratch, uint32_t, function_count);
    }
}

size_t linker_room(const Linker *linker, const FunctionCode *next) {
    size_t room = linker->size + ((size_t)linker->callees.count + 1) * VENEER_SIZE;
    return next == NULL ? room : room + next->alignment + next->bytes.size;
}

// Adds `size` bytes at the next multiple of `alignment`, and gives their offset.
static uint32_t extend(Linker *linker, uint8_t *memory, size_t size, uint32_t alignment) {
    uint64_t start = align_up(linker->size, alignment);
    if (start + size > LARGEST_IMAGE) {
        error_raise(linker->arena->error, ERROR_LIMIT, "the module's machine code is too large");
    }
    memset(memory + linker->size, stub_writer_for(linker->target)->filler, start - linker->size);
    linker->size = (uint32_t)(start + size);
    return (uint32_t)start;
}

static void end_stretch(Linker *linker, uint8_t *memory) {
    for (uint32_t index = 0; index < linker->callees.count; index++) {
        uint32_t callee = linker->callees.items[index];
        Veneer veneer = {extend(linker, memory, VENEER_SIZE, VENEER_SIZE), callee};
        VECTOR_PUSH(linker->arena, &linker->veneers, veneer);
        linker->veneer_place[callee - linker->first_function] = 0;
    }
    linker->callees.count = 0;
    linker->stretch_start = linker->size;
    VECTOR_PUSH(linker->scratch, &linker->stretches,
                (Stretch){linker->calls.count, linker->veneers.count});
}

static bool fits_stretch(const Linker *linker, const FunctionCode *code) {
    size_t veneers = (size_t)MIN(code->relocation_count, linker->function_count) * VENEER_SIZE;
    return linker_room(linker, code) + veneers - linker->stretch_start <= linker->reach;
}

static void note_callees(Linker *linker, const FunctionCode *code) {
    for (uint32_t index = 0; index < code->relocation_count; index++) {
        uint32_t callee = code->relocations[index].callee;
        uint32_t *is_noted = &linker->veneer_place[callee - linker->first_function];
        if (!*is_noted) {
            *is_noted = true;
            VECTOR_PUSH(linker->scratch, &linker->callees, callee);
        }
    }
}

uint8_t *linker_add(Linker *linker, uint8_t *memory, uint32_t function, const FunctionCode *code) {
    if (linker->veneer_place != NULL) {
        if (!fits_stretch(linker, code)) {
            end_stretch(linker, memory);
        }
        if (!fits_stretch(linker, code)) {
            error_raise(linker->arena->error, ERROR_LIMIT,
                        "a function's machine code is too large");
        }
        note_callees(linker, code);
    }
    uint32_t start = extend(linker, memory, code->bytes.size, code->alignment);
    linker->functions[function] =
        (PlacedFunction){start, code->instructions_size, linker->tables.count};
    VECTOR_PUSH(linker->arena, &linker->order, function);
    bytes_append(linker->arena, &linker->tables, code->tables, code->tables_size);
    if (code->debug_unit.size != 0) {
        debug_sections_add(&linker->debug, linker->arena, code->debug_unit, start);
    }
    for (uint32_t index = 0; index < code->relocation_count; index++) {
        const Relocation *call = &code->relocations[index];
        VECTOR_PUSH(linker->scratch, &linker->calls,
                    (Relocation){start + call->offset, call->callee});
    }
    return memory + start;
}

static void link_stretch(Linker *linker, uint8_t *memory, Stretch start, Stretch end) {
    const PlacedFunction *functions = linker->functions;
    for (uint32_t index = start.veneers_end; index < end.veneers_end; index++) {
        const Veneer *veneer = &linker->veneers.items[index];
        uint32_t callee = veneer->function - linker->first_function;
        stub_writer_for(linker->target)
            ->veneer(memory + veneer->start, veneer->start, functions[callee].start);
        linker->veneer_place[callee] = veneer->start;
    }
    const Encoder *encoder = encoder_for(linker->target);
    bool has_island = start.veneers_end != end.veneers_end;
    for (uint32_t index = start.calls_end; index < end.calls_end; index++) {
        const Relocation *call = &linker->calls.items[index];
        uint32_t callee = call->callee - linker->first_function;
        int64_t distance = (int64_t)functions[callee].start - call->offset;
        if (has_island && (distance > linker->reach || -distance > linker->reach)) {
            distance = (int64_t)linker->veneer_place[callee] - call->offset;
        }
        encoder->link_call(memory + call->offset, (int32_t)distance);
    }
}

Image linker_finish(Linker *linker, uint8_t *memory) {
    if (linker->stretches.count == 0) {
        linker->callees.count = 0; // every call reaches its function
    }
    end_stretch(linker, memory);
    Stretch previous = {0};
    for (uint32_t index = 0; index < linker->stretches.count; index++) {
        link_stretch(linker, memory, previous, linker->stretches.items[index]);
        previous = linker->stretches.items[index];
    }
    return (Image){
        .target = linker->target,
        .code = {memory, linker->size},
        .tables = {linker->tables.items, linker->tables.count},
        .first_function = linker->first_function,
        .function_count = linker->function_count,
        .functions = linker->functions,
        .order = linker->order.items,
        .veneer_count = linker->veneers.count,
        .veneers = linker->veneers.items,
        .debug = linker->debug,
    };
}

static uint32_t count_functions_up_to(const Image *image, size_t offset) {
    uint32_t low = 0;
    for (uint32_t high = image->function_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (image->functions[image->order[middle]].start <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool image_locate(const Image *image, size_t offset, CodePoint *point) {
    uint32_t before = count_functions_up_to(image, offset);
    if (before != 0) {
        uint32_t index = image->order[before - 1];
        const PlacedFunction *function = &image->functions[index];
        if (offset - function->start < function->size) {
            *point = (CodePoint){image->first_function + index, (uint32_t)offset - function->start,
                                 image_tables(image, function)};
            return true;
        }
    }
    before = count_starts_up_to(image->veneers, image->veneer_count, sizeof(Veneer), offset);
    if (before == 0 || offset - image->veneers[before - 1].start >= VENEER_SIZE) {
        return false;
    }
    *point =
        (CodePoint){image->veneers[before - 1].function, 0, side_tables_of_stub(image->target)};
    return true;
}
