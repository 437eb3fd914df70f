// Moves values between the host and the memories of parts, as the canonical ABI says.
//
// There is one way: a value is *lifted* into a tree of wm_val, and *lowered* from that. The tree
// points into the guest's memory for strings and numbers, so those are copied once. A flat value is
// kept as its bits in the `u64` of a slot, zero-extended, so the cases of a variant need no
// conversions.
//
// A tree that goes from guest to guest differs from one that the host sees:
//
//   - The `index` of a string is its StringForm, and its size is in bytes.
//   - A list of any plain type is WM_VAL_NUMBERS.
//   - A guest's resource has its representation as `data`, and no number of the host's table.
#pragma once

#include "runtime/component/execute/state.h"
#include "runtime/instance/memory.h"

enum {
    MAX_LIST_BYTES = (1 << 28) - 1, // also of a string; the specification's
    // Lists may overlap, so a small memory can hold a value of exponential size. This counts the
    // strings, the numbers and a wm_val for each other part, of all that is lifted at once.
    MAX_LIFTED_BYTES = 512 << 20,
    MAX_VALUE_DEPTH = 256, // of the host's values, whose types may be unknown
};

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    LAST_SURROGATE = 0xdfff,
    LAST_CHARACTER = 0x10ffff,
};

static inline bool is_character(uint32_t code) {
    return code < HIGH_SURROGATE || (code > LAST_SURROGATE && code <= LAST_CHARACTER);
}

typedef enum StringForm {
    STRING_UTF8,
    STRING_UTF16,
    STRING_LATIN1,
    STRING_TAGGED_UTF16, // from a guest that could have chosen Latin-1
} StringForm;

typedef enum Destination {
    TO_GUEST,
    TO_SAME_PART, // whose realloc could change what is lifted
    TO_HOST,
    TO_COPY, // for the host, and no guest runs before it is copied
} Destination;

typedef struct LiftedChunk LiftedChunk;

// Holds the trees that it makes until lifter_end. Set it up with lifter_begin.
typedef struct Lifter {
    const Binding *from;
    Lenders *lenders; // null where no borrowed handle can be
    Destination destination;
    size_t size; // against MAX_LIFTED_BYTES
    uint8_t *next;
    size_t room;
    LiftedChunk *chunks;
    wm_val first_chunk[24];
} Lifter;

static inline void lifter_begin(Lifter *lifter, const Binding *from, Lenders *lenders,
                                Destination destination) {
    lifter->from = from;
    lifter->lenders = lenders;
    lifter->destination = destination;
    lifter->size = 0;
    lifter->next = (uint8_t *)lifter->first_chunk;
    lifter->room = sizeof lifter->first_chunk;
    lifter->chunks = NULL;
}

void lifter_free_chunks(Lifter *lifter);

static inline void lifter_end(Lifter *lifter) {
    if (UNLIKELY(lifter->chunks != NULL)) {
        lifter_free_chunks(lifter);
    }
}

// Zeros that last until then.
void *lifter_allocate(Lifter *lifter, size_t size);

static inline Destination destination_of(const Part *from, const Binding *to) {
    return to == NULL || to->canon == NULL ? TO_HOST : to->part == from ? TO_SAME_PART : TO_GUEST;
}

static inline bool kind_is_integer(ComponentKind kind) {
    return kind >= KIND_S8 && kind <= KIND_U64;
}

// Whoever reads it takes only the bits that its type has.
static inline void lift_integer(const ComponentType *type, uint64_t bits, wm_val *value) {
    value->kind = (wm_val_kind)type->kind;
    value->index = 0;
    value->u64 = bits;
}

// For an integer or a float: its bits as a slot has them.
static inline uint64_t lower_number(ComponentKind kind, const wm_val *value) {
    if (kind == KIND_S32 || kind == KIND_U32 || kind == KIND_F32) {
        return value->u32;
    }
    if (kind >= KIND_S64) {
        return value->u64;
    }
    int32_t narrow = kind == KIND_S8    ? value->s8
                     : kind == KIND_U8  ? value->u8
                     : kind == KIND_S16 ? value->s16
                                        : value->u16;
    return (uint32_t)narrow;
}

// Where these fail, they destroy the host's resources that were in the value and have not arrived.

// From the slots, or from the address in the first if the type has more than `most_flat` values.
bool lift_values(Lifter *lifter, const ComponentType *type, uint32_t most_flat, const wm_raw *slots,
                 wm_val *value);
// The items at an address, as a list.
bool lift_items(Lifter *lifter, const ComponentType *element, uint64_t address, uint64_t count,
                wm_val *list);

typedef struct Lowerer {
    const Binding *to;
    bool is_from_host;  // so the value has passed value_check
    Lenders *lenders;   // for the host's handles that it borrows
    size_t owned_count; // of the resources and readers that have arrived
} Lowerer;

// To the slots. If the type has more than `most_flat` values, it goes to the address in the first
// slot if the caller `has_address`, and otherwise to new memory, whose address goes there.
bool lower_values(Lowerer *lowerer, const ComponentType *type, uint32_t most_flat,
                  const wm_val *value, bool has_address, wm_raw *slots);
bool lower_items(Lowerer *lowerer, const ComponentType *element, const wm_val *list,
                 uint64_t address);

// ---- For those two and strings.c ----------------------------------------------------------------

static inline uint64_t flat_address(const Binding *binding, uint64_t bits) {
    return binding->canon->width == ADDRESSES_32 ? (uint32_t)bits : bits;
}

static inline ValueLayout layout_in(const Binding *binding, const ComponentType *type) {
    return type->layouts[binding->canon->width];
}

// Null unless the range is aligned and within the binding's memory. `what` names it in the trap.
uint8_t *guest_range(const Binding *binding, uint64_t address, uint64_t size, uint32_t alignment,
                     const char *what);
// Counts bytes against the limit, the fuel and an interruption.
bool lifter_count(Lifter *lifter, uint64_t size);
// The bytes themselves, or a copy if they could change or move too early.
const void *lifter_keep(Lifter *lifter, const uint8_t *bytes, size_t size);

// A piece of the guest's memory, from its realloc. `data` lasts until the guest next runs.
typedef struct GuestBlock {
    uint64_t address;
    uint64_t size;
    uint8_t *data;
} GuestBlock;

// All zeros is a block that is yet to be made.
bool block_resize(Lowerer *lowerer, GuestBlock *block, uint32_t alignment, uint64_t size);

bool lift_string(Lifter *lifter, uint64_t address, uint64_t length, wm_val *string);
bool lower_string(Lowerer *lowerer, const wm_val *string, uint64_t *address, uint64_t *length);

typedef struct ErrorContext {
    size_t size;
    char message[];
} ErrorContext;

// Gives its handle, or 0.
uint32_t error_context_new(const Binding *to, wm_name message);

// ---- The host's values (host_values.c) ----------------------------------------------------------

// Such a value needs no further check.
static inline bool is_scalar_of(const ComponentType *type, const wm_val *value) {
    return type->kind <= KIND_F64 && value->kind == (wm_val_kind)type->kind;
}

// A WM_ERROR_ARGUMENT unless the value has the type, which is one of this part's. `role` names it.
wm_error *value_check_type(const Part *part, ComponentState *state, const ComponentType *type,
                           const wm_val *value, const char *role);

// A copy has all of its parts in one block, which starts with the first of them.
wm_error *value_measure(const wm_val *value, size_t *size);
void value_copy_into(const wm_val *value, void *block, wm_val *copy);
void *value_block(const wm_val *value);
// Such a copy, whose block is for component_free.
bool value_keep(ComponentState *state, const wm_val *value, wm_val *copy);

// For such a copy: the host can no longer use the guests' resources that it owns, nor drop those
// that it borrows. Without a type, every resource is taken to be owned.
void value_reserve(ComponentState *state, const ComponentType *type, wm_val *copy,
                   Lenders *lenders);
// Copies a result for wm_val_free, or else drops it. The second undoes that.
bool value_hand_over(ComponentState *state, const ComponentType *type, const wm_val *result,
                     wm_val *copy);
void value_take_back(ComponentState *state, const ComponentType *type, wm_val *copy);
// Destroys its resources and drops its readers, but for the first `skipped`. Without a type, every
// resource is taken to be owned. The tree is one of the host, or the store has failed.
void value_drop(ComponentState *state, const ComponentType *type, const wm_val *value,
                size_t skipped);

// Items `start` to `start + count` of a list of either kind.
wm_val list_slice(const wm_val *list, size_t start, size_t count);

// Gives an entry of the host's table a new serial, and gives the host's number for it.
void *host_handle_renew(ComponentState *state, uint32_t number);
// The entry that the host's number for a guest's resource stands for, or 0.
uint32_t host_handle_number(const ComponentState *state, const void *data);
