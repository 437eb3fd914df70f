// The helpers of wasm/abi/helpers.h. Each runs on the host's stack, where no signal stops it, so it
// may update several words. One that traps changes nothing, unless it is interrupted between the
// steps of a long range.
#include "runtime/execute/call.h"
#include "runtime/execute/lists.h"
#include "runtime/execute/slices.h"
#include "runtime/execute/switching.h"
#include "runtime/execute/wait.h"
#include "runtime/gc/object.h"

static HostResult give(uint64_t value) {
    return (HostResult){value, 0};
}

static HostResult trap(TrapCode code) {
    return (HostResult){0, code};
}

// A collection gives up when the guest is interrupted.
static HostResult give_object(const InstanceContext *context, const void *object) {
    if (object != NULL) {
        return give((uintptr_t)object);
    }
    return trap(store_of_context(context)->interruptions != 0 ? TRAP_INTERRUPTED
                                                              : TRAP_HEAP_EXHAUSTED);
}

static Meter meter_of(const InstanceContext *context) {
    return instance_meter(instance_of_context(context));
}

// For work that the code has paid for.
static Meter paid_meter_of(const InstanceContext *context) {
    return (Meter){.store = store_of_context(context)};
}

// Nearly every copy and fill is done in one step, and has nothing to pay.
static bool needs_meter(const InstanceContext *context, uint64_t size) {
    return UNLIKELY(size > FREE_BYTES &&
                    (size > STEP_BYTES || instance_of_context(context)->is_metered));
}

__attribute__((noinline)) static HostResult run_metered(const InstanceContext *context, Bulk bulk) {
    Meter meter = meter_of(context);
    return meter_count(&meter, bulk.size) ? slice_run_bulk(meter.store, bulk) : trap(meter.trap);
}

static wm_memory *memory_of(const InstanceContext *context, uint64_t index) {
    return instance_of_context(context)->memories[index];
}

static wm_table *table_of(const InstanceContext *context, uint64_t index) {
    return instance_of_context(context)->tables[index];
}

// ---- Memories -----------------------------------------------------------------------------------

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
        return trap(TRAP_MEMORY_OUT_OF_BOUNDS);
    }
    if (needs_meter(context, length)) {
        return run_metered(context, (Bulk){target, source, .size = length});
    }
    memmove(target, source, length);
    return give(0);
}

static HostResult helper_memory_fill(InstanceContext *context, uint64_t memory, uint64_t to,
                                     uint64_t byte, uint64_t length, SPARE_1) {
    uint8_t *target = memory_span(memory_of(context, memory), to, length);
    if (target == NULL) {
        return trap(TRAP_MEMORY_OUT_OF_BOUNDS);
    }
    if (needs_meter(context, length)) {
        return run_metered(context, (Bulk){target, .size = length, .byte = (uint8_t)byte});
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
    return target == NULL || source == NULL
               ? trap(TRAP_MEMORY_OUT_OF_BOUNDS)
               : run_metered(context, (Bulk){target, source, .size = length});
}

static HostResult helper_data_drop(InstanceContext *context, uint64_t segment, SPARE_4) {
    instance_of_context(context)->data_is_dropped[segment] = true;
    return give(0);
}

static HostResult wait_on(const InstanceContext *context, uint64_t index, uint64_t address,
                          uint64_t expected, unsigned size, uint64_t timeout) {
    wm_memory *memory = memory_of(context, index);
    if ((memory->type.flags & WM_SHARED) == 0) {
        return trap(TRAP_EXPECTED_SHARED_MEMORY);
    }
    Meter meter = meter_of(context);
    return memory_wait(memory, address, expected, size, (int64_t)timeout, &meter);
}

static HostResult helper_memory_wait32(InstanceContext *context, uint64_t memory, uint64_t address,
                                       uint64_t expected, uint64_t timeout, SPARE_1) {
    return wait_on(context, memory, address, expected, sizeof(uint32_t), timeout);
}

static HostResult helper_memory_wait64(InstanceContext *context, uint64_t memory, uint64_t address,
                                       uint64_t expected, uint64_t timeout, SPARE_1) {
    return wait_on(context, memory, address, expected, sizeof(uint64_t), timeout);
}

static HostResult helper_memory_notify(InstanceContext *context, uint64_t memory, uint64_t address,
                                       uint64_t count, SPARE_2) {
    return give(memory_notify(memory_of(context, memory), address, count));
}

// ---- Tables -------------------------------------------------------------------------------------

static HostResult helper_table_set(InstanceContext *context, uint64_t table, uint64_t index,
                                   uint64_t reference, SPARE_2) {
    if (!table_holds(table_of(context, table), index, 1)) {
        return trap(TRAP_TABLE_OUT_OF_BOUNDS);
    }
    table_set(table_of(context, table), index, reference);
    return give(0);
}

static HostResult helper_table_grow(InstanceContext *context, uint64_t table, uint64_t reference,
                                    uint64_t count, SPARE_2) {
    Meter meter = meter_of(context);
    uint64_t length = table_grow(table_of(context, table), count, reference, &meter);
    return (HostResult){length, meter.trap};
}

static HostResult helper_table_fill(InstanceContext *context, uint64_t table, uint64_t to,
                                    uint64_t reference, uint64_t count, SPARE_1) {
    if (!table_holds(table_of(context, table), to, count)) {
        return trap(TRAP_TABLE_OUT_OF_BOUNDS);
    }
    Meter meter = meter_of(context);
    table_fill(table_of(context, table), to, count, reference, &meter);
    return trap(meter.trap);
}

static HostResult helper_table_copy(InstanceContext *context, uint64_t to_table,
                                    uint64_t from_table, uint64_t to, uint64_t from,
                                    uint64_t count) {
    wm_table *target = table_of(context, to_table);
    const wm_table *source = table_of(context, from_table);
    if (!table_holds(target, to, count) || !table_holds(source, from, count)) {
        return trap(TRAP_TABLE_OUT_OF_BOUNDS);
    }
    Meter meter = meter_of(context);
    table_copy(target, to, source, from, count, &meter);
    return trap(meter.trap);
}

static HostResult helper_table_init(InstanceContext *context, uint64_t table, uint64_t segment,
                                    uint64_t to, uint64_t from, uint64_t count) {
    wm_table *target = table_of(context, table);
    const Elements *source = &instance_of_context(context)->elements[segment];
    if (!table_holds(target, to, count) || !range_fits(from, count, source->count)) {
        return trap(TRAP_TABLE_OUT_OF_BOUNDS);
    }
    Meter meter = meter_of(context);
    if (count > 0) {
        table_write(target, to, source->references + from, count, &meter);
    }
    return trap(meter.trap);
}

static HostResult helper_element_drop(InstanceContext *context, uint64_t segment, SPARE_4) {
    instance_drop_elements(instance_of_context(context), segment);
    return give(0);
}

// ---- Objects ------------------------------------------------------------------------------------

static HostResult helper_allocate(InstanceContext *context, uint64_t size, SPARE_4) {
    return give_object(context, heap_allocate(&store_of_context(context)->heap, size));
}

// Each step passes the write barrier, since an interruption may make it the last.
static void move_references(Meter *meter, uint64_t *to, const uint64_t *from, size_t size) {
    Steps steps = {.meter = meter, .left = size, .is_backward = (uintptr_t)to > (uintptr_t)from};
    while (steps_next(&steps)) {
        size_t first = steps.offset / sizeof *to;
        memmove(to + first, from + first, steps.size);
        heap_remember(&meter->store->heap, to + first, steps.size / sizeof *to);
    }
}

static HostResult helper_array_init_data(InstanceContext *context, uint64_t reference,
                                         uint64_t segment, uint64_t to, uint64_t from,
                                         uint64_t length) {
    ArrayHeader *array = (ArrayHeader *)reference;
    uint64_t element_size = object_type(&array->object)->shape.element_size;
    if (!range_fits(to, length, array->length)) {
        return trap(TRAP_ARRAY_OUT_OF_BOUNDS);
    }
    const uint8_t *source = data_span(context, segment, from, length * element_size);
    if (source == NULL) {
        return trap(TRAP_MEMORY_OUT_OF_BOUNDS);
    }
    uint8_t *target = array_elements(array) + to * element_size;
    return run_metered(context, (Bulk){target, source, length * element_size, .result = reference});
}

static HostResult helper_array_init_elements(InstanceContext *context, uint64_t reference,
                                             uint64_t segment, uint64_t to, uint64_t from,
                                             uint64_t length) {
    ArrayHeader *array = (ArrayHeader *)reference;
    const Elements *source = &instance_of_context(context)->elements[segment];
    if (!range_fits(to, length, array->length)) {
        return trap(TRAP_ARRAY_OUT_OF_BOUNDS);
    }
    if (!range_fits(from, length, source->count)) {
        return trap(TRAP_TABLE_OUT_OF_BOUNDS);
    }
    Meter meter = meter_of(context);
    uint64_t *slots = (uint64_t *)array_elements(array) + to;
    size_t size = length * sizeof *slots;
    if (length > 0 && meter_count(&meter, size)) {
        if (instance_elements_are_traced(instance_of_context(context), segment)) {
            move_references(&meter, slots, source->references + from, size);
        } else {
            move_in_steps(&meter, slots, source->references + from, size);
        }
    }
    return (HostResult){reference, meter.trap};
}

static HostResult helper_array_new_data(InstanceContext *context, uint64_t type, uint64_t segment,
                                        uint64_t from, uint64_t length, SPARE_1) {
    const CanonicalType *array_type = instance_of_context(context)->module->types[type];
    if (data_span(context, segment, from, length * array_type->shape.element_size) == NULL) {
        return trap(TRAP_MEMORY_OUT_OF_BOUNDS);
    }
    HostResult array =
        give_object(context, object_allocate(&store_of_context(context)->heap, array_type, length));
    return array.stop ? array
                      : helper_array_init_data(context, array.value, segment, 0, from, length);
}

static HostResult helper_array_new_elements(InstanceContext *context, uint64_t type,
                                            uint64_t segment, uint64_t from, uint64_t length,
                                            SPARE_1) {
    const wm_instance *instance = instance_of_context(context);
    if (!range_fits(from, length, instance->elements[segment].count)) {
        return trap(TRAP_TABLE_OUT_OF_BOUNDS);
    }
    HostResult array = give_object(context, object_allocate(&store_of_context(context)->heap,
                                                            instance->module->types[type], length));
    return array.stop ? array
                      : helper_array_init_elements(context, array.value, segment, 0, from, length);
}

static HostResult helper_move_bytes(InstanceContext *context, uint64_t to, uint64_t from,
                                    uint64_t size, SPARE_2) {
    if (LIKELY(size <= STEP_BYTES)) {
        memmove((void *)to, (const void *)from, size);
        return give(0);
    }
    return slice_run_bulk(store_of_context(context),
                          (Bulk){(uint8_t *)to, (const uint8_t *)from, .size = size});
}

static HostResult helper_fill_bytes(InstanceContext *context, uint64_t to, uint64_t byte,
                                    uint64_t size, SPARE_2) {
    if (LIKELY(size <= STEP_BYTES)) {
        memset((void *)to, (uint8_t)byte, size);
        return give(0);
    }
    return slice_run_bulk(store_of_context(context),
                          (Bulk){(uint8_t *)to, .size = size, .byte = (uint8_t)byte});
}

static HostResult helper_move_references(InstanceContext *context, uint64_t to, uint64_t from,
                                         uint64_t size, SPARE_2) {
    Meter meter = paid_meter_of(context);
    move_references(&meter, (uint64_t *)to, (const uint64_t *)from, size);
    return trap(meter.trap);
}

static HostResult helper_fill_references(InstanceContext *context, uint64_t to, uint64_t reference,
                                         uint64_t size, SPARE_2) {
    Meter meter = paid_meter_of(context);
    for (Steps steps = {.meter = &meter, .left = size}; steps_next(&steps);) {
        uint64_t *slots = (uint64_t *)(to + steps.offset);
        size_t count = steps.size / sizeof *slots;
        for (size_t index = 0; index < count; index++) {
            slots[index] = reference;
        }
        heap_remember(&meter.store->heap, slots, count);
    }
    return trap(meter.trap);
}

static HostResult helper_exception_new(InstanceContext *context, uint64_t tag, SPARE_4) {
    return give_object(context, exception_allocate(instance_of_context(context)->tags[tag]));
}

static HostResult helper_throw(ANY_INSTANCE, uint64_t exception, SPARE_4) {
    return (HostResult){exception, STOP_THROW};
}

static HostResult helper_move_list(InstanceContext *context, uint64_t what, uint64_t frame,
                                   uint64_t first, uint64_t word, SPARE_1) {
    move_slots(context, (ListMove)(what & ((1 << LIST_MOVE_BITS) - 1)),
               (uint32_t)(what >> LIST_MOVE_BITS), (FrameSlot *)frame, first, word);
    return give(word);
}

// Hints can name only the module's own functions.
static HostResult helper_count_callee(InstanceContext *context, uint64_t recording, uint64_t call,
                                      uint64_t callee, SPARE_2) {
    if (callee != 0 && ((const FunctionContext *)callee)->instance == context) {
        recording_count_callee((struct Recording *)recording, (uint32_t)call,
                               (uint32_t)(callee - (uintptr_t)context));
    }
    return give(0);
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
    [HELPER_MOVE_LIST] = helper_move_list,
    [HELPER_CONT_NEW] = helper_cont_new,
    [HELPER_CONT_BIND] = helper_cont_bind,
    [HELPER_SUSPEND] = helper_suspend,
    [HELPER_RESUME] = helper_resume,
    [HELPER_RESUME_THROW] = helper_resume_throw,
    [HELPER_RESUME_THROW_REF] = helper_resume_throw_ref,
    [HELPER_SWITCH] = helper_switch,
    [HELPER_COUNT_CALLEE] = helper_count_callee,
};
