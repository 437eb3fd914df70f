// Checks, copies and drops the values that the host has made or is to keep.
#include <stdlib.h>

#include "decode/module/reader.h"
#include "runtime/component/execute/channels.h"
#include "runtime/component/execute/values.h"

// NOLINTBEGIN(misc-no-recursion): as deep as a value's type, or MAX_VALUE_DEPTH

_Static_assert(WM_VAL_ERROR_CONTEXT == (wm_val_kind)KIND_ERROR_CONTEXT &&
                   WM_TYPE_MODULE == (wm_component_kind)KIND_MODULE,
               "the public kinds are the decoder's");

void *host_handle_renew(ComponentState *state, uint32_t number) {
    Handle *handle = &state->host_handles.items[number];
    handle->serial = ++state->latest_serial;
    return (void *)(uintptr_t)((uint64_t)handle->serial << 32 | number);
}

uint32_t host_handle_number(const ComponentState *state, const void *data) {
    const HandleTable *table = &state->host_handles;
    uint32_t number = (uint32_t)(uintptr_t)data;
    bool is_held = number < table->count && table->items[number].kind == HANDLE_OWNED &&
                   table->items[number].serial == (uintptr_t)data >> 32;
    return is_held ? number : 0;
}

static size_t number_size(uint32_t kind) {
    static const uint8_t sizes[] = {
        [WM_VAL_S8] = 1,  [WM_VAL_U8] = 1,  [WM_VAL_S16] = 2, [WM_VAL_U16] = 2, [WM_VAL_S32] = 4,
        [WM_VAL_U32] = 4, [WM_VAL_S64] = 8, [WM_VAL_U64] = 8, [WM_VAL_F32] = 4, [WM_VAL_F64] = 8,
    };
    return kind < COUNT_OF(sizes) ? sizes[kind] : 0;
}

wm_val list_slice(const wm_val *list, size_t start, size_t count) {
    wm_val slice = *list;
    slice.list.count = count;
    if (start > 0 && list->kind == WM_VAL_NUMBERS) {
        slice.numbers.data =
            (const uint8_t *)list->numbers.data + (start * number_size(list->index));
    } else if (start > 0 && list->list.items != NULL) {
        slice.list.items += start;
    }
    return slice;
}

// ---- Checking -----------------------------------------------------------------------------------

typedef struct Checker {
    const Part *part;
    ComponentState *state;
    uint32_t claim; // even, and 0 until it has met a handle
    const char *complaint;
    const ComponentType *type; // of the value that is wrong
    Name member;               // the innermost name on the way to it
} Checker;

static bool refuse(Checker *checker, const ComponentType *type, const char *complaint) {
    checker->complaint = complaint;
    checker->type = type;
    checker->member = (Name){0};
    return false;
}

static wm_val_kind value_kind_of(const ComponentType *type) {
    switch (type->kind) {
    case KIND_LIST:
    case KIND_FIXED_LIST:
    case KIND_MAP:
        return kind_is_number(type->element->kind) ? WM_VAL_NUMBERS : WM_VAL_LIST;
    case KIND_RECORD:
    case KIND_TUPLE:
        return WM_VAL_RECORD;
    case KIND_FLAGS:
        return WM_VAL_FLAGS;
    case KIND_OWN:
    case KIND_BORROW:
        return WM_VAL_RESOURCE;
    case KIND_STREAM:
    case KIND_FUTURE:
        return WM_VAL_READER;
    default:
        return kind_has_cases(type->kind) ? WM_VAL_CASE : (wm_val_kind)type->kind;
    }
}

static bool check_whole(Checker *checker, const ComponentType *type, const wm_val *value);

ALWAYS_INLINE bool check(Checker *checker, const ComponentType *type, const wm_val *value) {
    return is_scalar_of(type, value) || check_whole(checker, type, value);
}

static bool check_member(Checker *checker, const Member *member, const wm_val *value) {
    bool is_right = check(checker, member->type, value);
    if (!is_right && checker->member.size == 0) {
        checker->member = member->name;
    }
    return is_right;
}

static bool check_list(Checker *checker, const ComponentType *type, const wm_val *value) {
    const ComponentType *element = type->element;
    size_t count = value->list.count;
    if (type->kind == KIND_FIXED_LIST && count != type->length) {
        return refuse(checker, type, "has another length");
    }
    if (count > MAX_LIST_BYTES || count * element->layouts[ADDRESSES_32].size > MAX_LIST_BYTES) {
        return refuse(checker, type, "is not shorter than 256 MiB");
    }
    if (count > 0 && value->list.items == NULL) {
        return refuse(checker, type, "has a length and no items");
    }
    if (value->kind == WM_VAL_NUMBERS) {
        return value->index == element->kind || refuse(checker, type, "has other numbers");
    }
    for (size_t index = 0; index < count; index++) {
        if (!check(checker, element, &value->list.items[index])) {
            return false;
        }
    }
    return true;
}

static bool check_record(Checker *checker, const ComponentType *type, const wm_val *value) {
    if (value->list.count != type->member_count) {
        return refuse(checker, type, "has another number of values");
    }
    if (value->list.count > 0 && value->list.items == NULL) {
        return refuse(checker, type, "has a length and no items");
    }
    for (uint32_t index = 0; index < type->member_count; index++) {
        if (!check_member(checker, &type->members[index], &value->list.items[index])) {
            return false;
        }
    }
    return true;
}

static bool check_case(Checker *checker, const ComponentType *type, const wm_val *value) {
    if (value->index >= type->member_count) {
        return refuse(checker, type, "has no such case");
    }
    const Member *member = &type->members[value->index];
    if ((member->type == NULL) != (value->payload == NULL)) {
        return refuse(checker, type, member->type == NULL ? "has a payload" : "lacks its payload");
    }
    return member->type == NULL || check_member(checker, member, value->payload);
}

// A value may borrow a thing any number of times, or else give it away once. A check leaves its
// number on each thing that it meets, plus one if that is given away.
static bool check_claim(Checker *checker, const ComponentType *type, uint32_t *claim) {
    while (checker->claim == 0) {
        checker->state->latest_claim += 2;
        checker->claim = checker->state->latest_claim;
    }
    bool gives = type->kind != KIND_BORROW;
    if (*claim == checker->claim + 1 || (*claim == checker->claim && gives)) {
        return refuse(checker, type, "is given away, and is there twice");
    }
    *claim = checker->claim + gives;
    return true;
}

static bool check_resource(Checker *checker, const ComponentType *type, const wm_val *value) {
    const wm_resource_type *resource = resource_in(checker->part, type->element);
    if (value->resource.type != resource) {
        return refuse(checker, type, "is another kind of resource");
    }
    if (!is_guest_resource(resource)) {
        return true;
    }
    uint32_t number = host_handle_number(checker->state, value->resource.data);
    Handle *handle = number == 0 ? NULL : &checker->state->host_handles.items[number];
    if (handle == NULL || handle->type != resource) {
        return refuse(checker, type, "has been dropped or given away");
    }
    if (type->kind == KIND_OWN && handle->lend_count > 0) {
        return refuse(checker, type, "is borrowed by a call");
    }
    return check_claim(checker, type, &handle->claim);
}

static bool check_whole(Checker *checker, const ComponentType *type, const wm_val *value) {
    if (value->kind != value_kind_of(type)) {
        return refuse(checker, type, "is another kind of value");
    }
    switch (value->kind) {
    case WM_VAL_CHAR:
        return is_character(value->u32) || refuse(checker, type, "is no Unicode scalar value");
    case WM_VAL_STRING:
    case WM_VAL_ERROR_CONTEXT:
        if (value->string.size > 0 && value->string.data == NULL) {
            return refuse(checker, type, "has a length and no text");
        }
        return (value->string.size <= MAX_LIST_BYTES &&
                is_utf8((Bytes){(const uint8_t *)value->string.data, value->string.size})) ||
               refuse(checker, type, "is not UTF-8, or not shorter than 256 MiB");
    case WM_VAL_NUMBERS:
    case WM_VAL_LIST:
        return check_list(checker, type, value);
    case WM_VAL_RECORD:
        return check_record(checker, type, value);
    case WM_VAL_CASE:
        return check_case(checker, type, value);
    case WM_VAL_FLAGS:
        return (uint64_t)value->u32 >> type->member_count == 0 ||
               refuse(checker, type, "has an unknown flag");
    case WM_VAL_RESOURCE:
        return check_resource(checker, type, value);
    default:
        return reader_suits(value->reader, checker->state, type)
                   ? check_claim(checker, type, &value->reader->claim)
                   : refuse(checker, type, "is no such reader of the host in this store");
    }
}

static wm_error *describe(const Checker *checker, const char *role) {
    bool has_name = checker->member.size > 0;
    return failure_new(WM_ERROR_ARGUMENT, "wrong %s: the %s%s%s%s %s", role,
                       component_kind_name(checker->type->kind), has_name ? " \"" : "",
                       printable_name(checker->member).text, has_name ? "\"" : "",
                       checker->complaint);
}

wm_error *value_check_type(const Part *part, ComponentState *state, const ComponentType *type,
                           const wm_val *value, const char *role) {
    Checker checker;
    checker.part = part;
    checker.state = state;
    checker.claim = 0;
    return check(&checker, type, value) ? NULL : describe(&checker, role);
}

// ---- Copying ------------------------------------------------------------------------------------

// What a value points to. For each kind that has parts, their address is in `payload`.
typedef struct Parts {
    size_t size;
    size_t value_count; // if they are values
} Parts;

static Parts parts_of(const wm_val *value) {
    size_t count = 0;
    switch (value->kind) {
    case WM_VAL_STRING:
    case WM_VAL_ERROR_CONTEXT:
        return (Parts){value->string.size, 0};
    case WM_VAL_NUMBERS:
        return (Parts){value->numbers.count * number_size(value->index), 0};
    case WM_VAL_LIST:
    case WM_VAL_RECORD:
        count = value->list.items != NULL ? value->list.count : 0;
        break;
    default:
        count = value->kind == WM_VAL_CASE && value->payload != NULL;
    }
    return (Parts){count * sizeof *value, count};
}

static bool measure(const wm_val *value, unsigned depth, size_t *size) {
    Parts parts = parts_of(value);
    *size += align_up(parts.size, sizeof(uint64_t));
    for (size_t index = 0; index < parts.value_count; index++) {
        if (depth == MAX_VALUE_DEPTH || !measure(&value->payload[index], depth + 1, size)) {
            return false;
        }
    }
    return true;
}

wm_error *value_measure(const wm_val *value, size_t *size) {
    *size = 0;
    return measure(value, 0, size)
               ? NULL
               : failure_new(WM_ERROR_LIMIT, "a value may be nested at most %d deep",
                             MAX_VALUE_DEPTH);
}

static void copy_parts(wm_val *value, uint8_t **next) {
    static const uint64_t nothing[1];
    Parts parts = parts_of(value);
    if (parts.size == 0) {
        if (value->kind >= WM_VAL_STRING && value->kind <= WM_VAL_RECORD &&
            value->list.count == 0) {
            value->numbers.data = nothing; // instead of what was lent
        }
        return;
    }
    wm_val *copy = memcpy(*next, value->numbers.data, parts.size);
    *next += align_up(parts.size, sizeof(uint64_t));
    value->payload = copy;
    for (size_t index = 0; index < parts.value_count; index++) {
        copy_parts(&copy[index], next);
    }
}

void value_copy_into(const wm_val *value, void *block, wm_val *copy) {
    *copy = *value;
    copy_parts(copy, &(uint8_t *){block});
}

void *value_block(const wm_val *value) {
    return parts_of(value).size > 0 ? (void *)value->payload : NULL;
}

bool value_keep(ComponentState *state, const wm_val *value, wm_val *copy) {
    size_t size = 0;
    if (!state_accept(state, value_measure(value, &size))) {
        return false;
    }
    void *block = size > 0 ? state_allocate(state, size) : NULL;
    if (size > 0 && block == NULL) {
        return false;
    }
    value_copy_into(value, block, copy);
    return true;
}

// ---- Dropping -----------------------------------------------------------------------------------

typedef struct Dropper {
    ComponentState *state;
    size_t skipped;
} Dropper;

static const ComponentType *part_type(const ComponentType *type, const wm_val *value,
                                      size_t index) {
    if (type == NULL || value->kind == WM_VAL_LIST) {
        return type == NULL ? NULL : type->element;
    }
    return type->members[value->kind == WM_VAL_CASE ? value->index : index].type;
}

static void drop(Dropper *dropper, const ComponentType *type, const wm_val *value, unsigned depth) {
    if (depth == MAX_VALUE_DEPTH ||
        (type != NULL && (!type->has_handles || type->kind == KIND_BORROW))) {
        return;
    }
    if (value->kind != WM_VAL_RESOURCE && value->kind != WM_VAL_READER) {
        size_t count = parts_of(value).value_count;
        for (size_t index = 0; index < count; index++) {
            drop(dropper, part_type(type, value, index), &value->payload[index], depth + 1);
        }
    } else if (dropper->skipped > 0) {
        dropper->skipped--;
    } else if (value->kind == WM_VAL_READER) {
        wm_reader_drop(value->reader);
    } else if (value->resource.type != NULL && value->resource.type->destroy != NULL) {
        value->resource.type->destroy(dropper->state->store, value->resource.data);
    }
}

void value_drop(ComponentState *state, const ComponentType *type, const wm_val *value,
                size_t skipped) {
    drop(&(Dropper){state, skipped}, type, value, 0);
}

// ---- Passing ownership --------------------------------------------------------------------------

// A copy is never deeper than MAX_VALUE_DEPTH.
void value_reserve(ComponentState *state, const ComponentType *type, wm_val *copy,
                   Lenders *lenders) {
    if (type != NULL && !type->has_handles) {
        return;
    }
    size_t count = parts_of(copy).value_count;
    for (size_t index = 0; index < count; index++) {
        value_reserve(state, part_type(type, copy, index), (wm_val *)&copy->payload[index],
                      lenders);
    }
    bool is_of_guest = copy->kind == WM_VAL_RESOURCE && copy->resource.type != NULL &&
                       is_guest_resource(copy->resource.type);
    uint32_t number = is_of_guest ? host_handle_number(state, copy->resource.data) : 0;
    if (number != 0 && type != NULL && type->kind == KIND_BORROW) {
        handles_lend(state, &state->host_handles, number, lenders);
    } else if (number != 0) {
        copy->resource.data = host_handle_renew(state, number);
    }
}

bool value_hand_over(ComponentState *state, const ComponentType *type, const wm_val *result,
                     wm_val *copy) {
    // The copy is the host's, but a guest must not make it larger than the guest itself could be.
    size_t size = 0;
    bool is_copied = state_accept(state, value_measure(result, &size)) &&
                     (size <= state->store->quota.limits[WM_LIMIT_TOTAL_BYTES] ||
                      state_fail(state, component_memory_failure()));
    void *block = is_copied && size > 0 ? malloc(size) : NULL;
    if (is_copied && size > 0 && block == NULL) {
        is_copied = state_fail(state, failure_out_of_memory());
    }
    if (is_copied) {
        value_copy_into(result, block, copy);
        return true;
    }
    value_drop(state, type, result, 0);
    return false;
}

void value_take_back(ComponentState *state, const ComponentType *type, wm_val *copy) {
    value_drop(state, type, copy, 0);
    wm_val_free(copy);
}

// NOLINTEND(misc-no-recursion)
