// The interpreter's own memories and tables, and the instructions on them.
//
// wasmunch sees each through its wm_view, so whichever side changes one, the other sees it at once.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "opcodes.h"
#include "tiered.h"

enum {
    LONGEST_TABLE = 10000000,
    FEWEST_ITEMS = 16, // that an array has room for
};

static const uint64_t largest_shared_memory = (uint64_t)64 << 30;

static void *or_exit(void *allocation) {
    if (allocation == NULL) {
        fputs("tiered: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return allocation;
}

void *allocate(size_t count, size_t size) {
    return or_exit(calloc(count + 1, size));
}

void *allocate_pages(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return or_exit(pages == MAP_FAILED ? NULL : pages);
}

void *make_room(void *items, size_t count, size_t size) {
    if (items == NULL) {
        return or_exit(malloc(FEWEST_ITEMS * size));
    }
    bool is_full = count >= FEWEST_ITEMS && (count & (count - 1)) == 0;
    return is_full ? or_exit(realloc(items, 2 * count * size)) : items;
}

static bool fits(uint64_t start, uint64_t count, uint64_t size) {
    return start <= size && count <= size - start;
}

// ---- Memories -----------------------------------------------------------------------------------

static size_t whole_pages(uint64_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size + page - 1) / page * page;
}

// A wm_grow_callback.
static bool grow_memory(void *data, uint64_t size) {
    Memory *memory = data;
    size_t mapped_size = whole_pages(size);
    if (mapped_size > memory->mapped_size) {
        void *moved = !memory->may_move ? MAP_FAILED
                                        : mremap(memory->own.data, memory->mapped_size, mapped_size,
                                                 MREMAP_MAYMOVE);
        if (moved == MAP_FAILED) {
            return false;
        }
        memory->own.data = moved;
        memory->mapped_size = mapped_size;
    }
    if (size > 0 && mprotect(memory->own.data, mapped_size, PROT_READ | PROT_WRITE) != 0) {
        return false;
    }
    memory->own.size = size;
    return true;
}

// A memory with guards, or a shared one, has all its addresses from the start. Another moves.
wm_error *memory_create(Instance *instance, uint32_t index) {
    Memory *memory = &instance->memories[index];
    const wm_extern_type *type = wm_compiler_type(instance->compiler, WM_EXTERN_MEMORY, index);
    unsigned flags = wm_extern_type_flags(type);
    uint64_t page_size = flags & WM_BYTE_PAGES ? 1 : WASM_PAGE_SIZE;
    bool is_guarded = instance->engine->options.uses_guards && (flags & ~WM_SHARED) == 0;
    uint64_t reserved = 1;
    if (is_guarded) {
        reserved = WM_GUARDED_SIZE;
    } else if (flags & WM_SHARED) {
        uint64_t maximum = wm_extern_type_maximum(type);
        reserved += maximum < largest_shared_memory / page_size ? maximum * page_size
                                                                : largest_shared_memory;
    } else {
        memory->may_move = true;
    }
    void *data = mmap(NULL, whole_pages(reserved), PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) {
        return wm_trap_new("no address space is left for memory %u", index);
    }
    memory->own.data = data;
    memory->mapped_size = whole_pages(reserved);
    madvise(data, memory->mapped_size, MADV_HUGEPAGE);
    uint64_t minimum = wm_extern_type_minimum(type);
    if (minimum > INT64_MAX / page_size || !grow_memory(memory, minimum * page_size)) {
        return wm_trap_new("memory %u is too large", index);
    }
    return wm_memory_attach(instance->store, type, &memory->own, is_guarded, grow_memory, memory,
                            &memory->handle);
}

void memory_destroy(Memory *memory) {
    if (memory->own.data != NULL) {
        munmap(memory->own.data, memory->mapped_size);
    }
}

wm_trap init_memory(Memory *memory, wm_bytes segment, uint64_t to, uint64_t from, uint64_t count) {
    if (!fits(to, count, memory->view->size) || !fits(from, count, segment.size)) {
        return WM_TRAP_MEMORY_OUT_OF_BOUNDS;
    }
    memmove((uint8_t *)memory->view->data + to, segment.data + from, count);
    return WM_TRAP_NONE;
}

static wm_trap fill_memory(Memory *memory, uint64_t to, uint8_t byte, uint64_t count) {
    if (!fits(to, count, memory->view->size)) {
        return WM_TRAP_MEMORY_OUT_OF_BOUNDS;
    }
    memset((uint8_t *)memory->view->data + to, byte, count);
    return WM_TRAP_NONE;
}

// ---- Tables -------------------------------------------------------------------------------------

static size_t element_size(const Table *table) {
    return table->holds_functions ? sizeof(wm_table_entry) : sizeof(uint64_t);
}

// A wm_grow_callback.
static bool grow_table(void *data, uint64_t size) {
    Table *table = data;
    void *elements =
        size > LONGEST_TABLE ? NULL : realloc(table->own.data, size * element_size(table));
    if (elements != NULL) {
        table->own = (wm_view){elements, size};
    }
    return elements != NULL;
}

wm_error *table_create(Instance *instance, uint32_t index) {
    Table *table = &instance->tables[index];
    const wm_extern_type *type = wm_compiler_type(instance->compiler, WM_EXTERN_TABLE, index);
    uint64_t size = wm_extern_type_minimum(type);
    if (size > LONGEST_TABLE) {
        return wm_trap_new("table %u is too large", index);
    }
    table->own = (wm_view){allocate(size, element_size(table)), size};
    return wm_table_attach(instance->store, type, &table->own, grow_table, table, &table->handle);
}

static void set_element(Table *table, uint64_t index, uint64_t reference) {
    if (table->holds_functions) {
        ((wm_table_entry *)table->view->data)[index] = wm_func_table_entry((wm_func *)reference);
    } else {
        ((uint64_t *)table->view->data)[index] = reference;
    }
}

static wm_trap get_element(const Table *table, uint64_t index, Value *value) {
    if (index >= table->view->size) {
        return WM_TRAP_TABLE_OUT_OF_BOUNDS;
    }
    value->is_traced = !table->holds_functions;
    value->bits = table->holds_functions
                      ? (uintptr_t)((const wm_table_entry *)table->view->data)[index].func
                      : ((const uint64_t *)table->view->data)[index];
    return WM_TRAP_NONE;
}

wm_trap fill_table(Table *table, uint64_t to, uint64_t reference, uint64_t count) {
    if (!fits(to, count, table->view->size)) {
        return WM_TRAP_TABLE_OUT_OF_BOUNDS;
    }
    for (uint64_t index = 0; index < count; index++) {
        set_element(table, to + index, reference);
    }
    return WM_TRAP_NONE;
}

wm_trap init_table(Table *table, wm_view segment, uint64_t to, uint64_t from, uint64_t count) {
    if (!fits(to, count, table->view->size) || !fits(from, count, segment.size)) {
        return WM_TRAP_TABLE_OUT_OF_BOUNDS;
    }
    for (uint64_t index = 0; index < count; index++) {
        set_element(table, to + index, ((const uint64_t *)segment.data)[from + index]);
    }
    return WM_TRAP_NONE;
}

static wm_trap copy_table(Table *table, const Table *source, uint64_t to, uint64_t from,
                          uint64_t count) {
    if (!fits(to, count, table->view->size) || !fits(from, count, source->view->size)) {
        return WM_TRAP_TABLE_OUT_OF_BOUNDS;
    }
    size_t size = element_size(table);
    memmove((uint8_t *)table->view->data + to * size, (uint8_t *)source->view->data + from * size,
            count * size);
    return WM_TRAP_NONE;
}

// ---- Instructions -------------------------------------------------------------------------------

static wm_error *lengthen_table(const Instance *instance, const Table *table, const Value *operands,
                                uint64_t *old_size) {
    wm_ref *initial = NULL;
    TRY(wm_ref_from_raw(instance->store, table->type, operands[0].bits, &initial));
    wm_error *error = wm_table_grow(table->handle, operands[1].raw.u32, initial, old_size);
    wm_ref_free(initial);
    return error;
}

static wm_trap give_size(Value *result, uint64_t size) {
    *result = (Value){.bits = (uint32_t)size};
    return WM_TRAP_NONE;
}

// Growth goes by way of wasmunch, which checks the maximum and calls the owner back. So the same
// lines serve for an import. Growing one of those may collect, so the frames are shown meanwhile.
static wm_trap grow(Instance *instance, const Instruction *instruction, Value *operands) {
    uint64_t old_size = UINT64_MAX; // unless growth succeeds
    Value *earlier_top = instance->top;
    instance->top = operands;
    wm_error_free(
        instruction->opcode == MEMORY_GROW
            ? wm_memory_grow(instance->memories[0].handle, operands[0].raw.u32, &old_size)
            : lengthen_table(instance, &instance->tables[instruction->index], operands, &old_size));
    instance->top = earlier_top;
    return give_size(operands, old_size);
}

wm_trap run_storage_instruction(Instance *instance, const Instruction *instruction,
                                Value *operands) {
    Memory *memory = instance->memories;
    Table *table = &instance->tables[instruction->index];
    uint32_t segment = instruction->second;
    switch (instruction->opcode) {
    case MEMORY_SIZE:
        return give_size(operands, memory->view->size / WASM_PAGE_SIZE);
    case MEMORY_GROW:
    case TABLE_GROW:
        return grow(instance, instruction, operands);
    case MEMORY_FILL:
        return fill_memory(memory, operands[0].raw.u32, (uint8_t)operands[1].raw.u32,
                           operands[2].raw.u32);
    case MEMORY_COPY:
        return init_memory(memory, (wm_bytes){memory->view->data, memory->view->size},
                           operands[0].raw.u32, operands[1].raw.u32, operands[2].raw.u32);
    case MEMORY_INIT: {
        wm_bytes bytes = instance->data[segment];
        bytes.size = instance->data_is_dropped[segment] ? 0 : bytes.size;
        return init_memory(memory, bytes, operands[0].raw.u32, operands[1].raw.u32,
                           operands[2].raw.u32);
    }
    case DATA_DROP:
        instance->data_is_dropped[segment] = true;
        return WM_TRAP_NONE;
    case TABLE_GET:
        return get_element(table, operands[0].raw.u32, operands);
    case TABLE_SET:
        return fill_table(table, operands[0].raw.u32, operands[1].bits, 1);
    case TABLE_SIZE:
        return give_size(operands, table->view->size);
    case TABLE_FILL:
        return fill_table(table, operands[0].raw.u32, operands[1].bits, operands[2].raw.u32);
    case TABLE_COPY:
        return copy_table(table, &instance->tables[instruction->second], operands[0].raw.u32,
                          operands[1].raw.u32, operands[2].raw.u32);
    case TABLE_INIT:
        return init_table(table, instance->elements[segment], operands[0].raw.u32,
                          operands[1].raw.u32, operands[2].raw.u32);
    default: // ELEM_DROP
        instance->elements[segment].size = 0;
        return WM_TRAP_NONE;
    }
}
