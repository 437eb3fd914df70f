// Writes a value into a guest. The value has its type.
//
// The guest's realloc may move its memory, so a place in it is kept as an address, not a pointer.
#include "runtime/component/execute/channels.h"
#include "runtime/component/execute/threads.h"
#include "runtime/component/execute/values.h"

// NOLINTBEGIN(misc-no-recursion): as deep as a value's type

static bool call_realloc(const Binding *to, const GuestBlock *block, uint32_t alignment,
                         uint64_t size, uint64_t *address) {
    wm_raw slots[] = {
        {.u64 = block->address}, {.u64 = block->size}, {.u64 = alignment}, {.u64 = size}};
    OuterEntry outer = entry_begin(to->state, ENTRY_UNRECORDED | ENTRY_MAY_NOT_LEAVE);
    wm_error *error = wm_func_call_raw(to->realloc, slots);
    entry_end(to->state, outer);
    *address = slots[0].u64;
    return state_accept(to->state, error);
}

bool block_resize(Lowerer *lowerer, GuestBlock *block, uint32_t alignment, uint64_t size) {
    const Binding *to = lowerer->to;
    if (size > UINT32_MAX) {
        return state_trap(to->state, "a list or a string is too long for the guest");
    }
    if (!call_realloc(to, block, alignment, size, &block->address)) {
        return false;
    }
    if (lowerer->is_from_host && (block->address & (alignment - 1)) != 0) {
        return state_trap(to->state, "realloc return: result not aligned");
    }
    block->size = size;
    block->data = guest_range(to, block->address, size, alignment,
                              lowerer->is_from_host ? "realloc return: beyond end of memory"
                                                    : "list content out-of-bounds");
    return block->data != NULL;
}

// ---- Handles ------------------------------------------------------------------------------------

// Turns the host's number for a guest's resource into its representation.
static bool take_from_host(Lowerer *lowerer, bool is_owned, Handle *handle) {
    ComponentState *state = lowerer->to->state;
    uint32_t number = host_handle_number(state, handle->object);
    if (number == 0) {
        return state_trap(state, "the host has given away a resource twice");
    }
    handle->object = state->host_handles.items[number].object;
    return is_owned ? handles_take(state, &state->host_handles, number, handle->type, &(Handle){0})
                    : handles_lend(state, &state->host_handles, number, lowerer->lenders);
}

static bool lower_resource(Lowerer *lowerer, bool is_owned, const wm_val *value, uint64_t *bits) {
    ComponentState *state = lowerer->to->state;
    Part *part = lowerer->to->part;
    Handle handle = {
        .kind = is_owned ? HANDLE_OWNED : HANDLE_BORROWED,
        .object = value->resource.data,
        .type = value->resource.type,
    };
    bool is_of_guest = is_guest_resource(handle.type);
    if (is_of_guest && lowerer->is_from_host && !take_from_host(lowerer, is_owned, &handle)) {
        return false;
    }
    if (!is_owned) {
        if (is_of_guest &&
            CONTAINER_OF(handle.type, GuestResource, type)->destructor.part == part) {
            *bits = (uintptr_t)handle.object;
            return true;
        }
        ComponentThread *thread = thread_running(lowerer->to);
        if (thread == NULL) {
            return false;
        }
        handle.borrower = thread->task;
        handle.borrower->borrow_count++;
    }
    *bits = handles_add(state, &part->handles, handle);
    lowerer->owned_count += is_owned && *bits != 0;
    return *bits != 0;
}

// ---- Values -------------------------------------------------------------------------------------

// Gives the one core value, as a slot has it.
ALWAYS_INLINE bool lower_word(Lowerer *lowerer, const ComponentType *type, const wm_val *value,
                              uint64_t *bits) {
    switch (type->kind) {
    case KIND_BOOL:
        *bits = value->boolean;
        return true;
    case KIND_CHAR:
    case KIND_FLAGS:
        *bits = value->u32;
        return true;
    case KIND_ERROR_CONTEXT:
        *bits = error_context_new(lowerer->to, value->string);
        return *bits != 0;
    case KIND_OWN:
    case KIND_BORROW:
        return lower_resource(lowerer, type->kind == KIND_OWN, value, bits);
    case KIND_STREAM:
    case KIND_FUTURE:
        *bits = reader_lower(lowerer->to, type, value->reader);
        lowerer->owned_count += *bits != 0;
        return *bits != 0;
    default:
        *bits = lower_number(type->kind, value);
        return true;
    }
}

// The range has been checked, and a memory never shrinks.
static uint8_t *place_of(const Lowerer *lowerer, uint64_t address) {
    return lowerer->to->memory->linear->context->base + address;
}

static void write_bits(const Lowerer *lowerer, uint64_t address, uint64_t bits, size_t size) {
    memcpy(place_of(lowerer, address), &bits, size);
}

static bool store(Lowerer *lowerer, const ComponentType *type, const wm_val *value,
                  uint64_t address);

static bool store_items(Lowerer *lowerer, const ComponentType *element, const wm_val *list,
                        uint64_t address) {
    size_t size = layout_in(lowerer->to, element).size;
    if (list->kind == WM_VAL_NUMBERS) {
        if (list->numbers.count > 0) {
            memmove(place_of(lowerer, address), list->numbers.data, list->numbers.count * size);
        }
        return true;
    }
    for (size_t index = 0; index < list->list.count; index++) {
        if (!store(lowerer, element, &list->list.items[index], address + (index * size))) {
            return false;
        }
    }
    return true;
}

static bool lower_range(Lowerer *lowerer, const ComponentType *type, const wm_val *value,
                        uint64_t *address, uint64_t *length) {
    if (type->kind == KIND_STRING) {
        return lower_string(lowerer, value, address, length);
    }
    ValueLayout layout = layout_in(lowerer->to, type->element);
    GuestBlock block = {0};
    *length = value->list.count;
    bool is_made = block_resize(lowerer, &block, layout.alignment, *length * layout.size);
    *address = block.address;
    return is_made && store_items(lowerer, type->element, value, block.address);
}

static bool store_members(Lowerer *lowerer, const Member *members, const wm_val *values,
                          uint32_t count, uint64_t address) {
    AddressWidth width = lowerer->to->canon->width;
    for (uint32_t index = 0; index < count; index++) {
        const Member *member = &members[index];
        if (!store(lowerer, member->type, &values[index], address + member->offsets[width])) {
            return false;
        }
    }
    return true;
}

static bool store(Lowerer *lowerer, const ComponentType *type, const wm_val *value,
                  uint64_t address) {
    size_t size = layout_in(lowerer->to, type).size;
    uint64_t bits = 0;
    uint64_t length = 0;
    switch (type->kind) {
    case KIND_STRING:
    case KIND_LIST:
    case KIND_MAP:
        if (!lower_range(lowerer, type, value, &bits, &length)) {
            return false;
        }
        write_bits(lowerer, address, bits, size / 2);
        write_bits(lowerer, address + (size / 2), length, size / 2);
        return true;
    case KIND_FIXED_LIST:
        return store_items(lowerer, type->element, value, address);
    case KIND_RECORD:
    case KIND_TUPLE:
        return store_members(lowerer, type->members, value->list.items, type->member_count,
                             address);
    case KIND_VARIANT:
    case KIND_ENUM:
    case KIND_OPTION:
    case KIND_RESULT:
        write_bits(lowerer, address, value->index, discriminant_size(type));
        return store_members(lowerer, &type->members[value->index], value->payload,
                             value->payload != NULL, address);
    default:
        if (!lower_word(lowerer, type, value, &bits)) {
            return false;
        }
        write_bits(lowerer, address, bits, size);
        return true;
    }
}

static bool lower_flat(Lowerer *lowerer, const ComponentType *type, const wm_val *value,
                       wm_raw *slots);

// For a plain type, from its bytes.
static void unpack(const ComponentType *type, const uint8_t *bytes, wm_raw *slots) {
    if (kind_is_number(type->kind)) {
        wm_val number = {0};
        memcpy(&number.u64, bytes, type->layouts[0].size);
        slots[0].u64 = lower_number(type->kind, &number);
        return;
    }
    bool is_list = type->kind == KIND_FIXED_LIST;
    for (uint32_t index = 0; index < (is_list ? type->length : type->member_count); index++) {
        const ComponentType *part = is_list ? type->element : type->members[index].type;
        unpack(part, bytes, slots);
        bytes += part->layouts[0].size;
        slots += part->flat_count;
    }
}

static bool lower_flat_parts(Lowerer *lowerer, const ComponentType *type, const wm_val *value,
                             wm_raw *slots) {
    if (value->kind == WM_VAL_NUMBERS) {
        unpack(type, value->numbers.data, slots);
        return true;
    }
    for (size_t index = 0; index < value->list.count; index++) {
        const ComponentType *part =
            type->kind == KIND_FIXED_LIST ? type->element : type->members[index].type;
        if (kind_is_number(part->kind)) {
            slots->u64 = lower_number(part->kind, &value->list.items[index]);
        } else if (!lower_flat(lowerer, part, &value->list.items[index], slots)) {
            return false;
        }
        slots += part->flat_count;
    }
    return true;
}

static bool lower_flat_case(Lowerer *lowerer, const ComponentType *type, const wm_val *value,
                            wm_raw *slots) {
    slots[0].u64 = value->index;
    for (uint32_t index = 1; index < type->flat_count; index++) {
        slots[index].u64 = 0;
    }
    return value->payload == NULL ||
           lower_flat(lowerer, type->members[value->index].type, value->payload, slots + 1);
}

static bool lower_flat(Lowerer *lowerer, const ComponentType *type, const wm_val *value,
                       wm_raw *slots) {
    switch (type->kind) {
    case KIND_STRING:
    case KIND_LIST:
    case KIND_MAP:
        return lower_range(lowerer, type, value, &slots[0].u64, &slots[1].u64);
    case KIND_FIXED_LIST:
    case KIND_RECORD:
    case KIND_TUPLE:
        return lower_flat_parts(lowerer, type, value, slots);
    default:
        return kind_has_cases(type->kind) ? lower_flat_case(lowerer, type, value, slots)
                                          : lower_word(lowerer, type, value, &slots[0].u64);
    }
}

static bool lower_to_memory(Lowerer *lowerer, const ComponentType *type, const wm_val *value,
                            bool has_address, wm_raw *slots) {
    ValueLayout layout = layout_in(lowerer->to, type);
    GuestBlock block = {0};
    if (has_address) {
        block.address = flat_address(lowerer->to, slots[0].u64);
        block.data = guest_range(lowerer->to, block.address, layout.size, layout.alignment,
                                 "pointer out of bounds of memory");
    } else if (block_resize(lowerer, &block, layout.alignment, layout.size)) {
        slots[0].u64 = block.address;
    }
    return block.data != NULL && store(lowerer, type, value, block.address);
}

bool lower_values(Lowerer *lowerer, const ComponentType *type, uint32_t most_flat,
                  const wm_val *value, bool has_address, wm_raw *slots) {
    bool is_lowered = type->flat_count <= most_flat
                          ? lower_flat(lowerer, type, value, slots)
                          : lower_to_memory(lowerer, type, value, has_address, slots);
    if (!is_lowered) {
        value_drop(lowerer->to->state, type, value, lowerer->owned_count);
    }
    return is_lowered;
}

bool lower_items(Lowerer *lowerer, const ComponentType *element, const wm_val *list,
                 uint64_t address) {
    bool is_lowered = store_items(lowerer, element, list, address);
    if (!is_lowered) {
        value_drop(lowerer->to->state, NULL, list, lowerer->owned_count);
    }
    return is_lowered;
}

// NOLINTEND(misc-no-recursion)
