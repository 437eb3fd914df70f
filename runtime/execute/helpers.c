// The helpers of wasm/abi/helpers.h. Each runs on the host's stack and cannot be interrupted, so it
// may update several words. One that would trap changes nothing.
#include "runtime/execute/call.h"
#include "runtime/execute/wait.h"
#include "runtime/gc/object.h"

// Every helper has one type, so most have parameters to spare.
#define UNUSED(name) uint64_t name __attribute__((unused))
#define SPARE_1 UNUSED(fifth)
#define SPARE_2 UNUSED(fourth), SPARE_1
#define SPARE_3 UNUSED(third), SPARE_2
#define SPARE_4 UNUSED(second), SPARE_3
#define ANY_INSTANCE InstanceContext *context __attribute__((unused))

static HostResult give(uint64_t value) {
    return (HostResult){value, 0};
}

static HostResult trap_unless(bool condition, TrapCode trap) {
    return (HostResult){0, condition ? TRAP_NONE : trap};
}

static HostResult give_object(const void *object) {
    return (HostResult){(uintptr_t)object, object != NULL ? TRAP_NONE : TRAP_HEAP_EXHAUSTED};
}

static wm_memory *memory_of(const InstanceContext *context, uint64_t index) {
    return instance_of_context(context)->memories[index];
}

static wm_table *table_of(const InstanceContext *context, uint64_t index) {
    return instance_of_context(context)->tables[index];
}

// ---- Memories -----------------------------------------------------------------------------------

enum {
    // Filling or copying a whole memory takes seconds. An interruption waits for this much.
    BULK_STEP = 8 << 20
};

static HostResult helper_memory_grow(InstanceContext *context, uint64_t memory, uint64_t pages,
                                     SPARE_3) {
    return give(memory_grow(memory_of(context, memory), pages));
}

static HostResult helper_memory_copy(InstanceContext *context, uint64_t to_memory,
                                     uint64_t from_memory, uint64_t to, uint64_t from,
                                     uint64_t length) {
    uint8_t *target = memory_span(memory_of(context, to_memory), to, length);
    const uint8_t *source = memory_span(memory_of(context, from_memory), from, length);
    if (target == NULL || source == NULL) {
        return (HostResult){0, TRAP_MEMORY_OUT_OF_BOUNDS};
    }
    for (; UNLIKELY(length > BULK_STEP); length -= BULK_STEP) {
        if ((uintptr_t)target < (uintptr_t)source) {
            memmove(target, source, BULK_STEP);
            target += BULK_STEP;
            source += BULK_STEP;
        } else {
            memmove(target + length - BULK_STEP, source + length - BULK_STEP, BULK_STEP);
        }
        if (store_of_context(context)->interruptions != 0) {
            return (HostResult){0, TRAP_INTERRUPTED};
        }
    }
    memmove(target, source, length);
    return give(0);
}

static HostResult helper_memory_fill(InstanceContext *context, uint64_t memory, uint64_t to,
                                     uint64_t byte, uint64_t length, SPARE_1) {
    uint8_t *target = memory_span(memory_of(context, memory), to, length);
    if (target == NULL) {
        return (HostResult){0, TRAP_MEMORY_OUT_OF_BOUNDS};
    }
    for (; UNLIKELY(length > BULK_STEP); length -= BULK_STEP, target += BULK_STEP) {
        memset(target, (uint8_t)byte, BULK_STEP);
        if (store_of_context(context)->interruptions != 0) {
            return (HostResult){0, TRAP_INTERRUPTED};
        }
    }
    memset(target, (uint8_t)byte, length);
    return give(0);
}

// Null if the range is out of bounds.
static const uint8_t *data_span(const InstanceContext *context, uint64_t segment, uint64_t from,
                                uint64_t size) {
    Bytes data = instance_data(instance_of_context(context), segment);
    return range_fits(from, size, data.size) ? data.data + from : NULL;
}

static HostResult helper_memory_init(InstanceContext *context, uint64_t memory, uint64_t segment,
                                     uint64_t to, uint64_t from, uint64_t length) {
    uint8_t *target = memory_span(memory_of(context, memory), to, length);
    const uint8_t *source = data_span(context, segment, from, length);
    if (target != NULL && source != NULL) {
        memcpy(target, source, length);
    }
    return trap_unless(target != NULL && source != NULL, TRAP_MEMORY_OUT_OF_BOUNDS);
}

static HostResult helper_data_drop(InstanceContext *context, uint64_t segment, SPARE_4) {
    instance_of_context(context)->data_is_dropped[segment] = true;
    return give(0);
}

static HostResult wait_on(wm_memory *memory, uint64_t address, uint64_t expected, unsigned size,
                          uint64_t timeout) {
    if ((memory->type.flags & WM_SHARED) == 0) {
        return (HostResult){0, TRAP_EXPECTED_SHARED_MEMORY};
    }
    return give(memory_wait(memory, address, expected, size, (int64_t)timeout));
}

static HostResult helper_memory_wait32(InstanceContext *context, uint64_t memory, uint64_t address,
                                       uint64_t expected, uint64_t timeout, SPARE_1) {
    return wait_on(memory_of(context, memory), address, expected, sizeof(uint32_t), timeout);
}

static HostResult helper_memory_wait64(InstanceContext *context, uint64_t memory, uint64_t address,
                                       uint64_t expected, uint64_t timeout, SPARE_1) {
    return wait_on(memory_of(context, memory), address, expected, sizeof(uint64_t), timeout);
}

static HostResult helper_memory_notify(InstanceContext *context, uint64_t memory, uint64_t address,
                                       uint64_t count, SPARE_2) {
    return give(memory_notify(memory_of(context, memory), address, count));
}

// ---- Tables -------------------------------------------------------------------------------------

static HostResult helper_table_set(InstanceContext *context, uint64_t table, uint64_t index,
                                   uint64_t reference, SPARE_2) {
    return trap_unless(table_fill(table_of(context, table), index, 1, reference),
                       TRAP_TABLE_OUT_OF_BOUNDS);
}

static HostResult helper_table_grow(InstanceContext *context, uint64_t table, uint64_t reference,
                                    uint64_t count, SPARE_2) {
    return give(table_grow(table_of(context, table), count, reference));
}

static HostResult helper_table_fill(InstanceContext *context, uint64_t table, uint64_t to,
                                    uint64_t reference, uint64_t count, SPARE_1) {
    return trap_unless(table_fill(table_of(context, table), to, count, reference),
                       TRAP_TABLE_OUT_OF_BOUNDS);
}

static HostResult helper_table_copy(InstanceContext *context, uint64_t to_table,
                                    uint64_t from_table, uint64_t to, uint64_t from,
                                    uint64_t count) {
    bool fits =
        table_copy(table_of(context, to_table), to, table_of(context, from_table), from, count);
    return trap_unless(fits, TRAP_TABLE_OUT_OF_BOUNDS);
}

static HostResult helper_table_init(InstanceContext *context, uint64_t table, uint64_t segment,
                                    uint64_t to, uint64_t from, uint64_t count) {
    wm_table *target = table_of(context, table);
    const Elements *source = &instance_of_context(context)->elements[segment];
    bool fits =
        range_fits(to, count, target->context->length) && range_fits(from, count, source->count);
    for (uint64_t index = 0; fits && index < count; index++) {
        table_set(target, to + index, source->references[from + index]);
    }
    return trap_unless(fits, TRAP_TABLE_OUT_OF_BOUNDS);
}

static HostResult helper_element_drop(InstanceContext *context, uint64_t segment, SPARE_4) {
    instance_drop_elements(instance_of_context(context), segment);
    return give(0);
}

// ---- Objects ------------------------------------------------------------------------------------

static HostResult helper_allocate(InstanceContext *context, uint64_t size, SPARE_4) {
    return give_object(heap_allocate(&store_of_context(context)->heap, size));
}

static HostResult helper_array_init_data(InstanceContext *context, uint64_t reference,
                                         uint64_t segment, uint64_t to, uint64_t from,
                                         uint64_t length) {
    ArrayHeader *array = (ArrayHeader *)reference;
    uint64_t element_size = object_type(&array->object)->shape.element_size;
    if (!range_fits(to, length, array->length)) {
        return (HostResult){0, TRAP_ARRAY_OUT_OF_BOUNDS};
    }
    const uint8_t *source = data_span(context, segment, from, length * element_size);
    if (source != NULL) {
        memcpy(array_elements(array) + to * element_size, source, length * element_size);
    }
    return (HostResult){reference, source != NULL ? TRAP_NONE : TRAP_MEMORY_OUT_OF_BOUNDS};
}

static HostResult helper_array_init_elements(InstanceContext *context, uint64_t reference,
                                             uint64_t segment, uint64_t to, uint64_t from,
                                             uint64_t length) {
    ArrayHeader *array = (ArrayHeader *)reference;
    const Elements *source = &instance_of_context(context)->elements[segment];
    if (!range_fits(to, length, array->length)) {
        return (HostResult){0, TRAP_ARRAY_OUT_OF_BOUNDS};
    }
    bool fits = range_fits(from, length, source->count);
    if (fits && length > 0) {
        uint64_t *slots = (uint64_t *)array_elements(array) + to;
        memcpy(slots, source->references + from, length * sizeof *slots);
        heap_remember(&store_of_context(context)->heap, slots, source->are_traced ? length : 0);
    }
    return (HostResult){reference, fits ? TRAP_NONE : TRAP_TABLE_OUT_OF_BOUNDS};
}

static HostResult helper_array_new_data(InstanceContext *context, uint64_t type, uint64_t segment,
                                        uint64_t from, uint64_t length, SPARE_1) {
    const CanonicalType *array_type = instance_of_context(context)->module->types[type];
    if (data_span(context, segment, from, length * array_type->shape.element_size) == NULL) {
        return (HostResult){0, TRAP_MEMORY_OUT_OF_BOUNDS};
    }
    HostResult array =
        give_object(object_allocate(&store_of_context(context)->heap, array_type, length));
    return array.stop ? array
                      : helper_array_init_data(context, array.value, segment, 0, from, length);
}

static HostResult helper_array_new_elements(InstanceContext *context, uint64_t type,
                                            uint64_t segment, uint64_t from, uint64_t length,
                                            SPARE_1) {
    const wm_instance *instance = instance_of_context(context);
    if (!range_fits(from, length, instance->elements[segment].count)) {
        return (HostResult){0, TRAP_TABLE_OUT_OF_BOUNDS};
    }
    HostResult array = give_object(
        object_allocate(&store_of_context(context)->heap, instance->module->types[type], length));
    return array.stop ? array
                      : helper_array_init_elements(context, array.value, segment, 0, from, length);
}

static HostResult helper_move_bytes(ANY_INSTANCE, uint64_t to, uint64_t from, uint64_t size,
                                    SPARE_2) {
    memmove((void *)to, (const void *)from, size);
    return give(0);
}

static HostResult helper_fill_bytes(ANY_INSTANCE, uint64_t to, uint64_t byte, uint64_t size,
                                    SPARE_2) {
    memset((void *)to, (uint8_t)byte, size);
    return give(0);
}

static HostResult helper_move_references(InstanceContext *context, uint64_t to, uint64_t from,
                                         uint64_t size, SPARE_2) {
    memmove((void *)to, (const void *)from, size);
    heap_remember(&store_of_context(context)->heap, (uint64_t *)to, size / sizeof(uint64_t));
    return give(0);
}

static HostResult helper_fill_references(InstanceContext *context, uint64_t to, uint64_t reference,
                                         uint64_t size, SPARE_2) {
    uint64_t *slots = (uint64_t *)to;
    size_t count = size / sizeof *slots;
    for (size_t index = 0; index < count; index++) {
        slots[index] = reference;
    }
    heap_remember(&store_of_context(context)->heap, slots, count);
    return give(0);
}

static HostResult helper_exception_new(InstanceContext *context, uint64_t tag, SPARE_4) {
    return give_object(exception_allocate(instance_of_context(context)->tags[tag]));
}

static HostResult helper_throw(ANY_INSTANCE, uint64_t exception, SPARE_4) {
    return (HostResult){exception, STOP_THROW};
}

HelperFunction *const helper_functions[HELPER_COUNT] = {
    [HELPER_MEMORY_GROW] = helper_memory_grow,
    [HELPER_MEMORY_COPY] = helper_memory_copy,
    [HELPER_MEMORY_FILL] = helper_memory_fill,
    [HELPER_MEMORY_INIT] = helper_memory_init,
    [HELPER_DATA_DROP] = helper_data_drop,
    [HELPER_MEMORY_WAIT32] = helper_memory_wait32,
    [HELPER_MEMORY_WAIT64] = helper_memory_wait64,
    [HELPER_MEMORY_NOTIFY] = helper_memory_notify,
    [HELPER_TABLE_SET] = helper_table_set,
    [HELPER_TABLE_GROW] = helper_table_grow,
    [HELPER_TABLE_FILL] = helper_table_fill,
    [HELPER_TABLE_COPY] = helper_table_copy,
    [HELPER_TABLE_INIT] = helper_table_init,
    [HELPER_ELEMENT_DROP] = helper_element_drop,
    [HELPER_ALLOCATE] = helper_allocate,
    [HELPER_ARRAY_NEW_DATA] = helper_array_new_data,
    [HELPER_ARRAY_NEW_ELEMENTS] = helper_array_new_elements,
    [HELPER_ARRAY_INIT_DATA] = helper_array_init_data,
    [HELPER_ARRAY_INIT_ELEMENTS] = helper_array_init_elements,
    [HELPER_MOVE_BYTES] = helper_move_bytes,
    [HELPER_FILL_BYTES] = helper_fill_bytes,
    [HELPER_MOVE_REFERENCES] = helper_move_references,
    [HELPER_FILL_REFERENCES] = helper_fill_references,
    [HELPER_EXCEPTION_NEW] = helper_exception_new,
    [HELPER_THROW] = helper_throw,
};
