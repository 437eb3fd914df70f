// Reads a value out of a guest, and checks it.
//
// Another thread may write to a shared memory meanwhile, so each thing is read once.
#include <math.h>

#include "runtime/component/execute/channels.h"
#include "runtime/component/execute/values.h"
#include "wasm/abi/fuel.h"

// NOLINTBEGIN(misc-no-recursion): as deep as a value's type

enum {
    LEAST_CHUNK_SIZE = 8 << 10,
};

struct LiftedChunk {
    LiftedChunk *older;
    uint64_t contents[];
};

void *lifter_allocate(Lifter *lifter, size_t size) {
    size = align_up(size, sizeof(uint64_t));
    if (UNLIKELY(size > lifter->room)) {
        size_t room = MAX(size, LEAST_CHUNK_SIZE);
        LiftedChunk *chunk = state_allocate(lifter->from->state, sizeof *chunk + room);
        if (chunk == NULL) {
            return NULL;
        }
        chunk->older = lifter->chunks;
        lifter->chunks = chunk;
        if (room - size < lifter->room) {
            return chunk->contents;
        }
        lifter->next = (uint8_t *)chunk->contents;
        lifter->room = room;
    }
    lifter->next += size;
    lifter->room -= size;
    return memset(lifter->next - size, 0, size);
}

void lifter_free_chunks(Lifter *lifter) {
    while (lifter->chunks != NULL) {
        LiftedChunk *chunk = lifter->chunks;
        lifter->chunks = chunk->older;
        component_free(lifter->from->state->store, chunk);
    }
}

bool lifter_count(Lifter *lifter, uint64_t size) {
    ComponentState *state = lifter->from->state;
    lifter->size += size;
    if (lifter->size <= FREE_BYTES) {
        return true;
    }
    if (lifter->size > MAX_LIFTED_BYTES) {
        return state_trap(state, "a value that leaves a component may take at most %d MiB",
                          MAX_LIFTED_BYTES >> 20);
    }
    uint64_t limit = state->store->quota.limits[WM_LIMIT_VALUE_BYTES];
    if (lifter->size > limit) {
        return state_trap(state, "a value that leaves a component may take at most %llu bytes",
                          (unsigned long long)limit);
    }
    return state_meter(state, lifter->size - size, size);
}

const void *lifter_keep(Lifter *lifter, const uint8_t *bytes, size_t size) {
    const wm_memory *memory = lifter->from->memory;
    bool may_move = lifter->destination == TO_HOST && memory->linear->backing == BACKING_MOVABLE;
    if (!may_move && lifter->destination != TO_SAME_PART && (memory->type.flags & WM_SHARED) == 0) {
        return bytes;
    }
    void *copy = lifter_allocate(lifter, size);
    return copy == NULL ? NULL : memcpy(copy, bytes, size);
}

uint8_t *guest_range(const Binding *binding, uint64_t address, uint64_t size, uint32_t alignment,
                     const char *what) {
    static uint8_t no_bytes[1];
    if ((address & (alignment - 1)) != 0) {
        state_trap(binding->state, "unaligned pointer");
        return NULL;
    }
    if (!range_fits(address, size, memory_size(binding->memory))) {
        state_trap(binding->state, "%s", what);
        return NULL;
    }
    return size == 0 ? no_bytes : memory_span(binding->memory, address, size);
}

// The few values of most calls fit the first chunk, and are too few to be metered.
ALWAYS_INLINE wm_val *new_values(Lifter *lifter, size_t count) {
    size_t size = count * sizeof(wm_val);
    if (LIKELY(lifter->size + size <= FREE_BYTES && size <= lifter->room)) {
        wm_val *values = (wm_val *)lifter->next;
        lifter->size += size;
        lifter->next += size;
        lifter->room -= size;
        for (size_t index = 0; index < count; index++) {
            values[index].kind = WM_VAL_BOOL;
        }
        return values;
    }
    return lifter_count(lifter, size) ? lifter_allocate(lifter, size) : NULL;
}

// ---- Handles ------------------------------------------------------------------------------------

static bool is_for_host(const Lifter *lifter) {
    return lifter->destination >= TO_HOST;
}

static bool give_to_host(ComponentState *state, Handle handle, wm_val *value) {
    uint32_t number = handles_add(state, &state->host_handles, handle);
    *value = wm_val_resource(handle.type, number == 0 ? NULL : host_handle_renew(state, number));
    return number != 0;
}

static bool lift_resource(Lifter *lifter, const ComponentType *type, uint32_t number,
                          wm_val *value) {
    ComponentState *state = lifter->from->state;
    HandleTable *table = &lifter->from->part->handles;
    const wm_resource_type *resource = resource_in(lifter->from->part, type->element);
    if (type->kind == KIND_BORROW) {
        const Handle *lent = handles_resource(state, table, number, resource);
        if (lent == NULL) {
            return false;
        }
        *value = wm_val_resource(resource, lent->object);
        return handles_lend(state, table, number, lifter->lenders);
    }
    Handle handle;
    if (!handles_take(state, table, number, resource, &handle)) {
        return false;
    }
    if (handle.kind != HANDLE_OWNED) {
        return state_trap(state, "cannot give away a borrowed resource");
    }
    if (is_for_host(lifter) && is_guest_resource(resource)) {
        return give_to_host(state, handle, value);
    }
    *value = wm_val_resource(resource, handle.object);
    return true;
}

// A callback of the host may drop the context, so its message is copied.
static bool lift_error_context(Lifter *lifter, uint32_t number, wm_val *value) {
    const Binding *from = lifter->from;
    const ErrorContext *context =
        handles_object(from->state, &from->part->handles, number, HANDLE_ERROR_CONTEXT);
    if (context == NULL || !lifter_count(lifter, context->size)) {
        return false;
    }
    char *message = lifter_allocate(lifter, context->size);
    if (message == NULL) {
        return false;
    }
    *value = wm_val_text(memcpy(message, context->message, context->size), context->size);
    value->kind = WM_VAL_ERROR_CONTEXT;
    return true;
}

// ---- Values -------------------------------------------------------------------------------------

static bool lift_character(const Lifter *lifter, uint32_t code, wm_val *value) {
    *value = wm_val_char(code);
    return is_character(code) ||
           state_trap(lifter->from->state, "%s", adapter_failure_message(FAILURE_CHARACTER));
}

// A value that is one core value, which may have bits to spare.
ALWAYS_INLINE bool lift_word(Lifter *lifter, const ComponentType *type, uint64_t bits,
                             wm_val *value) {
    lift_integer(type, bits, value);
    switch (type->kind) {
    case KIND_BOOL:
        value->u64 = (uint32_t)bits != 0;
        return true;
    case KIND_F32:
        value->f32 = isnan(value->f32) ? NAN : value->f32;
        return true;
    case KIND_F64:
        value->f64 = isnan(value->f64) ? (double)NAN : value->f64;
        return true;
    case KIND_CHAR:
        return lift_character(lifter, (uint32_t)bits, value);
    case KIND_FLAGS:
        *value = wm_val_flags((uint32_t)bits & (UINT32_MAX >> (32 - type->member_count)));
        return true;
    case KIND_ERROR_CONTEXT:
        *value = (wm_val){0};
        return lift_error_context(lifter, (uint32_t)bits, value);
    case KIND_OWN:
    case KIND_BORROW:
        *value = (wm_val){0};
        return lift_resource(lifter, type, (uint32_t)bits, value);
    case KIND_STREAM:
    case KIND_FUTURE:
        *value = (wm_val){0};
        return reader_lift(lifter->from, type, (uint32_t)bits, is_for_host(lifter), value);
    default:
        return true;
    }
}

// Gives the payload to fill in, or null also where the case has none.
static wm_val *begin_case(Lifter *lifter, const ComponentType *type, uint32_t index,
                          wm_val *value) {
    if (index >= type->member_count) {
        state_trap(lifter->from->state, "%s", adapter_failure_message(FAILURE_DISCRIMINANT));
        return NULL;
    }
    wm_val *payload = type->members[index].type != NULL ? new_values(lifter, 1) : NULL;
    *value = wm_val_case(index, payload);
    return payload;
}

ALWAYS_INLINE wm_val *begin_list(Lifter *lifter, wm_val_kind kind, size_t count, wm_val *value) {
    wm_val *items = new_values(lifter, count);
    if (items != NULL) {
        value->kind = kind;
        value->index = 0;
        value->list.items = items;
        value->list.count = count;
    }
    return items;
}

static bool is_packed(const Lifter *lifter, const ComponentType *element) {
    return is_for_host(lifter) ? kind_is_number(element->kind) : element->is_plain;
}

static uint64_t read_bits(const uint8_t *bytes, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return bits;
}

static bool load(Lifter *lifter, const ComponentType *type, const uint8_t *bytes, wm_val *value);

static bool load_items(Lifter *lifter, const ComponentType *element, const uint8_t *bytes,
                       size_t count, wm_val *list) {
    size_t size = layout_in(lifter->from, element).size;
    if (is_packed(lifter, element)) {
        const void *data =
            lifter_count(lifter, count * size) ? lifter_keep(lifter, bytes, count * size) : NULL;
        *list = wm_val_numbers((wm_val_kind)element->kind, data, count);
        return data != NULL;
    }
    wm_val *items = begin_list(lifter, WM_VAL_LIST, count, list);
    for (size_t index = 0; items != NULL && index < count; index++) {
        if (!load(lifter, element, bytes + (index * size), &items[index])) {
            return false;
        }
    }
    return items != NULL;
}

static bool load_list(Lifter *lifter, const ComponentType *element, uint64_t address,
                      uint64_t count, wm_val *list) {
    ValueLayout layout = layout_in(lifter->from, element);
    if (count > MAX_LIST_BYTES || count * layout.size > MAX_LIST_BYTES) {
        return state_trap(lifter->from->state,
                          "list content out-of-bounds: a list must be shorter than 256 MiB");
    }
    const uint8_t *bytes = guest_range(lifter->from, address, count * layout.size, layout.alignment,
                                       "list content out-of-bounds");
    return bytes != NULL && load_items(lifter, element, bytes, count, list);
}

static bool lift_range(Lifter *lifter, const ComponentType *type, uint64_t address, uint64_t length,
                       wm_val *value) {
    return type->kind == KIND_STRING ? lift_string(lifter, address, length, value)
                                     : load_list(lifter, type->element, address, length, value);
}

static bool load_record(Lifter *lifter, const ComponentType *type, const uint8_t *bytes,
                        wm_val *value) {
    AddressWidth width = lifter->from->canon->width;
    wm_val *fields = begin_list(lifter, WM_VAL_RECORD, type->member_count, value);
    for (uint32_t index = 0; fields != NULL && index < type->member_count; index++) {
        const Member *field = &type->members[index];
        if (!load(lifter, field->type, bytes + field->offsets[width], &fields[index])) {
            return false;
        }
    }
    return fields != NULL;
}

static bool load_case(Lifter *lifter, const ComponentType *type, const uint8_t *bytes,
                      wm_val *value) {
    uint32_t index = (uint32_t)read_bits(bytes, discriminant_size(type));
    wm_val *payload = begin_case(lifter, type, index, value);
    if (payload == NULL) {
        return !lifter->from->state->now.has_failed;
    }
    const Member *member = &type->members[index];
    return load(lifter, member->type, bytes + member->offsets[lifter->from->canon->width], payload);
}

static bool load(Lifter *lifter, const ComponentType *type, const uint8_t *bytes, wm_val *value) {
    size_t size = layout_in(lifter->from, type).size;
    switch (type->kind) {
    case KIND_STRING:
    case KIND_LIST:
    case KIND_MAP:
        return lift_range(lifter, type, read_bits(bytes, size / 2),
                          read_bits(bytes + (size / 2), size / 2), value);
    case KIND_FIXED_LIST:
        return load_items(lifter, type->element, bytes, type->length, value);
    case KIND_RECORD:
    case KIND_TUPLE:
        return load_record(lifter, type, bytes, value);
    default:
        return kind_has_cases(type->kind) ? load_case(lifter, type, bytes, value)
                                          : lift_word(lifter, type, read_bits(bytes, size), value);
    }
}

static bool lift_flat(Lifter *lifter, const ComponentType *type, const wm_raw *slots,
                      wm_val *value);

static bool lift_flat_items(Lifter *lifter, const ComponentType *type, const wm_raw *slots,
                            wm_val *value) {
    const ComponentType *element = type->element;
    if (kind_is_number(element->kind)) {
        size_t size = layout_in(lifter->from, element).size;
        uint8_t *numbers = lifter_allocate(lifter, type->length * size);
        for (uint32_t index = 0; numbers != NULL && index < type->length; index++) {
            memcpy(numbers + (index * size), &slots[index], size);
        }
        *value = wm_val_numbers((wm_val_kind)element->kind, numbers, type->length);
        return numbers != NULL;
    }
    wm_val *items = begin_list(lifter, WM_VAL_LIST, type->length, value);
    for (size_t index = 0; items != NULL && index < type->length; index++) {
        if (!lift_flat(lifter, element, slots + (index * element->flat_count), &items[index])) {
            return false;
        }
    }
    return items != NULL;
}

static bool lift_flat_record(Lifter *lifter, const ComponentType *type, const wm_raw *slots,
                             wm_val *value) {
    wm_val *fields = begin_list(lifter, WM_VAL_RECORD, type->member_count, value);
    for (uint32_t index = 0; fields != NULL && index < type->member_count; index++) {
        const ComponentType *field = type->members[index].type;
        if (kind_is_integer(field->kind)) {
            lift_integer(field, slots->u64, &fields[index]);
        } else if (!lift_flat(lifter, field, slots, &fields[index])) {
            return false;
        }
        slots += field->flat_count;
    }
    return fields != NULL;
}

static bool lift_flat_case(Lifter *lifter, const ComponentType *type, const wm_raw *slots,
                           wm_val *value) {
    wm_val *payload = begin_case(lifter, type, slots[0].u32, value);
    return payload == NULL
               ? !lifter->from->state->now.has_failed
               : lift_flat(lifter, type->members[slots[0].u32].type, slots + 1, payload);
}

static bool lift_flat(Lifter *lifter, const ComponentType *type, const wm_raw *slots,
                      wm_val *value) {
    switch (type->kind) {
    case KIND_STRING:
    case KIND_LIST:
    case KIND_MAP:
        return lift_range(lifter, type, flat_address(lifter->from, slots[0].u64),
                          flat_address(lifter->from, slots[1].u64), value);
    case KIND_FIXED_LIST:
        return lift_flat_items(lifter, type, slots, value);
    case KIND_RECORD:
    case KIND_TUPLE:
        return lift_flat_record(lifter, type, slots, value);
    default:
        return kind_has_cases(type->kind) ? lift_flat_case(lifter, type, slots, value)
                                          : lift_word(lifter, type, slots[0].u64, value);
    }
}

bool lift_values(Lifter *lifter, const ComponentType *type, uint32_t most_flat, const wm_raw *slots,
                 wm_val *value) {
    bool is_lifted = false;
    value->kind = WM_VAL_BOOL;
    if (type->flat_count <= most_flat) {
        is_lifted = lift_flat(lifter, type, slots, value);
    } else {
        ValueLayout layout = layout_in(lifter->from, type);
        const uint8_t *bytes =
            guest_range(lifter->from, flat_address(lifter->from, slots[0].u64), layout.size,
                        layout.alignment, "pointer out of bounds of memory");
        is_lifted = bytes != NULL && load(lifter, type, bytes, value);
    }
    if (!is_lifted) {
        value_drop(lifter->from->state, type, value, 0);
    }
    return is_lifted;
}

bool lift_items(Lifter *lifter, const ComponentType *element, uint64_t address, uint64_t count,
                wm_val *list) {
    *list = (wm_val){0};
    bool is_lifted = load_list(lifter, element, address, count, list);
    if (!is_lifted) {
        value_drop(lifter->from->state, NULL, list, 0);
    }
    return is_lifted;
}

// NOLINTEND(misc-no-recursion)
