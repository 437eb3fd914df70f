// Gives a new instance its first state, in the order that the specification asks for.
#include "opcodes.h"
#include "tiered.h"

// Flags in the binary format.
enum {
    TABLE_HAS_INITIALIZER = 0x40,
    LIMITS_HAVE_MAXIMUM = 1,
    SEGMENT_IS_NOT_ACTIVE = 1,
    SEGMENT_HAS_INDEX = 2, // one that is not active is then only a declaration
    SEGMENT_HAS_EXPRESSIONS = 4,
};

// After PREFIX_GC. Those up to this one name a type, and this one has a length too.
enum {
    ARRAY_NEW_FIXED = 8
};

// ---- Constant expressions -----------------------------------------------------------------------

static uint64_t arithmetic(Opcode opcode, uint64_t a, uint64_t b) {
    uint64_t result = opcode == I32_ADD || opcode == I64_ADD   ? a + b
                      : opcode == I32_SUB || opcode == I64_SUB ? a - b
                                                               : a * b;
    return opcode <= I32_MUL ? (uint32_t)result : result;
}

// Gives false if the expression has instructions of the GC proposal, which it only skips.
static bool evaluate(const Instance *instance, Reader *reader, wm_raw *result) {
    wm_raw *stack = NULL;
    size_t height = 0;
    bool is_known = true;
    for (Opcode opcode = read_opcode(reader); opcode != END; opcode = read_opcode(reader)) {
        wm_raw value = {.v128 = {0}};
        if (opcode >= I32_CONST && opcode <= F64_CONST) {
            value.u64 = read_constant(reader, opcode);
        } else if (opcode == GLOBAL_GET) {
            const Global *global = &instance->globals[read_u32(reader)];
            memcpy(&value, global->address, global->size);
        } else if (opcode == REF_FUNC) {
            value.ref = (uintptr_t)instance->functions[read_u32(reader)].handle;
        } else if (opcode == REF_NULL) {
            read_leb(reader, true);
        } else if (opcode == PREFIX_SIMD) {
            read_u32(reader);
            read_bytes(reader, &value, sizeof value);
        } else if (opcode == PREFIX_GC) {
            uint32_t number = read_u32(reader);
            for (int left = (number <= ARRAY_NEW_FIXED) + (number == ARRAY_NEW_FIXED); left > 0;
                 left--) {
                read_u32(reader);
            }
            is_known = false;
        } else if (height >= 2) {
            height -= 2;
            value.u64 = arithmetic(opcode, stack[height].u64, stack[height + 1].u64);
        }
        stack = make_room(stack, height, sizeof *stack);
        stack[height++] = value;
        *result = value;
    }
    free(stack);
    return is_known;
}

// Only wasmunch can make a struct or an array.
static wm_error *run_initializer(Instance *instance, Reader *reader, wm_initializer kind,
                                 uint32_t index, uint32_t item, wm_raw *value) {
    return evaluate(instance, reader, value)
               ? NULL
               : wm_instance_evaluate(instance->handle, kind, index, item, value);
}

// ---- Globals and tables -------------------------------------------------------------------------

static wm_error *initialize_globals(Instance *instance, Reader section) {
    uint32_t index = instance->imported[WM_EXTERN_GLOBAL];
    for (uint32_t left = read_count(&section); left > 0; left--, index++) {
        read_type(&section);
        read_byte(&section); // whether it is mutable
        wm_raw value = {0};
        TRY(run_initializer(instance, &section, WM_INITIALIZER_GLOBAL, index, 0, &value));
        instance->globals[index].own = value;
    }
    return NULL;
}

static wm_error *initialize_tables(Instance *instance, Reader section) {
    uint32_t index = instance->imported[WM_EXTERN_TABLE];
    for (uint32_t left = read_count(&section); left > 0; left--, index++) {
        bool has_initializer = *section.next == TABLE_HAS_INITIALIZER;
        section.next += has_initializer ? 2 : 0;
        read_type(&section);
        bool has_maximum = read_byte(&section) & LIMITS_HAVE_MAXIMUM;
        uint64_t size = read_leb(&section, false);
        if (has_maximum) {
            read_leb(&section, false);
        }
        if (has_initializer) {
            wm_raw value = {0};
            TRY(run_initializer(instance, &section, WM_INITIALIZER_TABLE, index, 0, &value));
            fill_table(&instance->tables[index], 0, value.ref, size);
        }
    }
    return NULL;
}

// ---- Segments -----------------------------------------------------------------------------------

// What becomes of a segment.
typedef struct Placement {
    uint32_t flags;
    uint32_t index; // of the table or memory
    wm_raw offset;
} Placement;

static Placement read_placement(const Instance *instance, Reader *section) {
    Placement placement = {.flags = read_u32(section)};
    if ((placement.flags & SEGMENT_IS_NOT_ACTIVE) == 0) {
        placement.index = placement.flags & SEGMENT_HAS_INDEX ? read_u32(section) : 0;
        evaluate(instance, section, &placement.offset);
    }
    return placement;
}

static wm_error *read_elements(Instance *instance, Reader section, Placement *placements) {
    for (uint32_t index = 0, count = read_count(&section); index < count; index++) {
        placements[index] = read_placement(instance, &section);
        if (placements[index].flags & (SEGMENT_IS_NOT_ACTIVE | SEGMENT_HAS_INDEX)) {
            read_type(&section);
        }
        uint32_t length = read_u32(&section);
        uint64_t *items = allocate(length, sizeof *items);
        instance->elements[index] = (wm_view){items, length};
        for (uint32_t item = 0; item < length; item++) {
            wm_raw value = {0};
            if (placements[index].flags & SEGMENT_HAS_EXPRESSIONS) {
                TRY(run_initializer(instance, &section, WM_INITIALIZER_ELEMENT, index, item,
                                    &value));
            } else {
                value.ref = (uintptr_t)instance->functions[read_u32(&section)].handle;
            }
            items[item] = value.ref;
        }
    }
    return NULL;
}

static void read_data(Instance *instance, Reader section, Placement *placements) {
    for (uint32_t index = 0, count = read_count(&section); index < count; index++) {
        placements[index] = read_placement(instance, &section);
        uint32_t size = read_u32(&section);
        instance->data[index] = (wm_bytes){section.next, size};
        section.next += size;
    }
}

static wm_trap apply_elements(Instance *instance, const Placement *placements) {
    wm_trap trap = WM_TRAP_NONE;
    for (uint32_t index = 0; trap == WM_TRAP_NONE && index < instance->element_count; index++) {
        Placement placement = placements[index];
        wm_view *segment = &instance->elements[index];
        bool is_active = (placement.flags & SEGMENT_IS_NOT_ACTIVE) == 0;
        if (is_active) {
            trap = init_table(&instance->tables[placement.index], *segment, placement.offset.u64, 0,
                              segment->size);
        }
        if (is_active || (placement.flags & SEGMENT_HAS_INDEX)) {
            segment->size = 0;
        }
    }
    return trap;
}

static wm_trap apply_data(Instance *instance, const Placement *placements) {
    wm_trap trap = WM_TRAP_NONE;
    for (uint32_t index = 0; trap == WM_TRAP_NONE && index < instance->data_count; index++) {
        Placement placement = placements[index];
        wm_bytes segment = instance->data[index];
        if ((placement.flags & SEGMENT_IS_NOT_ACTIVE) == 0) {
            trap = init_memory(&instance->memories[placement.index], segment, placement.offset.u64,
                               0, segment.size);
            instance->data_is_dropped[index] = trap == WM_TRAP_NONE;
        }
    }
    return trap;
}

wm_error *initialize(Instance *instance, const Reader *sections) {
    TRY(initialize_globals(instance, sections[SECTION_GLOBAL]));
    TRY(initialize_tables(instance, sections[SECTION_TABLE]));
    Placement *of_elements = allocate(instance->element_count, sizeof(Placement));
    Placement *of_data = allocate(instance->data_count, sizeof(Placement));
    read_data(instance, sections[SECTION_DATA], of_data);
    wm_error *error = read_elements(instance, sections[SECTION_ELEMENT], of_elements);
    if (error == NULL) {
        wm_trap trap = apply_elements(instance, of_elements);
        trap = trap != WM_TRAP_NONE ? trap : apply_data(instance, of_data);
        error = trap != WM_TRAP_NONE ? wm_trap_from_code(trap) : NULL;
    }
    free(of_elements);
    free(of_data);
    return error;
}
