// Gives a load the value that an earlier load or store of the same place had.
//
// A short list remembers what recent accesses found or left in memory. Blocks are copied in an
// order that follows every forward edge, so whatever may run between an entry and its use has been
// copied between them, and has struck it out. A loop header strikes out everything.
#include "lower/optimize/optimize.h"

enum {
    // Each access searches them all, and each one that is used again occupies a register.
    KNOWN_CONTENTS = 12
};

// The low `size` bytes of `value` are at `base` + `start`.
typedef struct KnownContent {
    SsaValue base; // NO_VALUE for a constant address
    uint32_t start;
    int32_t offset; // the part of `start` that is added without wrapping
    SsaValue value;
    BlockId block; // it holds in the blocks that this one dominates
    uint8_t size;
    uint8_t alias_class;
} KnownContent;

typedef struct KnownContents {
    uint32_t count;
    KnownContent items[KNOWN_CONTENTS]; // the newest last
} KnownContents;

static KnownContents *known_contents(Lowering *lowering) {
    return STATE_OF(lowering, OPTIMIZATION_LOAD_FORWARDING, KnownContents);
}

static bool has_exact_bases(AliasClass alias_class) {
    return alias_class < ALIAS_MEMORY;
}

static bool is_remembered(AliasClass alias_class) {
    return alias_class < ALIAS_SHARED_MEMORY;
}

ALWAYS_INLINE KnownContent describe(const Lowering *lowering, Place place, unsigned size) {
    KnownContent content = {
        .base = place.address,
        .start = (uint32_t)place.access.offset,
        .offset = place.access.offset,
        .block = open_block(lowering),
        .size = (uint8_t)size,
        .alias_class = place.access.alias_class,
    };
    const SsaInstruction *address = built(lowering, place.address);
    uint64_t addend = 0;
    if (address->type != SSA_I32) {
        return content;
    }
    if (address->op == SSA_CONSTANT) {
        content.base = NO_VALUE;
        content.start += (uint32_t)address->bits;
    } else if (address->op == SSA_ADD && is_constant(lowering, address->operands[1], &addend)) {
        content.base = address->operands[0];
        content.start += (uint32_t)addend;
    }
    return content;
}

// Two places that are apart modulo 2^32 are apart whether or not a sum wraps.
ALWAYS_INLINE bool may_overlap(const KnownContent *left, const KnownContent *right) {
    if (left->alias_class != right->alias_class) {
        return false;
    }
    if (left->base != right->base && !has_exact_bases(left->alias_class)) {
        return true;
    }
    return right->start - left->start < left->size || left->start - right->start < right->size;
}

ALWAYS_INLINE void remember(Lowering *lowering, KnownContent content, SsaValue value) {
    // A narrow vector access does not stand for the whole vector.
    if (!is_remembered(content.alias_class) ||
        !is_enabled(lowering, OPTIMIZATION_LOAD_FORWARDING) ||
        (type_of(lowering, value) == SSA_V128 && content.size != sizeof(SsaVector))) {
        return;
    }
    KnownContents *contents = known_contents(lowering);
    if (contents->count == KNOWN_CONTENTS) {
        enum {
            KEPT = KNOWN_CONTENTS / 2
        };
        memcpy(contents->items, contents->items + KNOWN_CONTENTS - KEPT,
               KEPT * sizeof(KnownContent));
        contents->count = KEPT;
    }
    content.value = value;
    contents->items[contents->count++] = content;
}

void forget_contents(Lowering *lowering) {
    known_contents(lowering)->count = 0;
}

// What a load gives whose bytes are the low ones of `value`, or NO_VALUE if that is not cheap.
static SsaValue reshape(Lowering *lowering, SsaValue value, SsaType type, unsigned size,
                        bool is_signed) {
    SsaType known_type = type_of(lowering, value);
    bool is_whole = size == ssa_type_size(type);
    if (known_type == type && is_whole) {
        return value;
    }
    if (known_type == SSA_V128 || type == SSA_V128) {
        return NO_VALUE;
    }
    if (!ssa_type_is_integer(known_type) || !ssa_type_is_integer(type)) {
        bool is_same_width = is_whole && size == ssa_type_size(known_type);
        return is_same_width ? make_unary(lowering, SSA_REINTERPRET, type, value) : NO_VALUE;
    }
    if (size == sizeof(uint32_t)) {
        value = make_resized(lowering, SSA_I32, value);
        return is_whole
                   ? value
                   : make_unary(lowering, is_signed ? SSA_EXTEND_S : SSA_EXTEND_U, type, value);
    }
    value = make_resized(lowering, type, value);
    if (is_signed) {
        return make_unary(lowering, size == 1 ? SSA_EXTEND8_S : SSA_EXTEND16_S, type, value);
    }
    return make_immediate(lowering, SSA_AND, value, size == 1 ? UINT8_MAX : UINT16_MAX);
}

ALWAYS_INLINE const KnownContent *recall(Lowering *lowering, const KnownContent *wanted) {
    const KnownContents *contents = known_contents(lowering);
    for (uint32_t i = contents->count; i-- > 0;) {
        const KnownContent *known = &contents->items[i];
        if (known->start == wanted->start && known->base == wanted->base &&
            known->alias_class == wanted->alias_class && known->size >= wanted->size &&
            dominates_here(lowering, known->block)) {
            return known;
        }
    }
    return NULL;
}

SsaValue forward_load(Lowering *lowering, SsaType type, Place place, unsigned size) {
    KnownContent content = describe(lowering, place, size);
    const KnownContent *known = recall(lowering, &content);
    bool is_signed = (place.access.flags & ACCESS_SIGNED) != 0;
    SsaValue value =
        known != NULL ? reshape(lowering, known->value, type, size, is_signed) : NO_VALUE;
    if (value == NO_VALUE) {
        return NO_VALUE;
    }
    if (content.offset > known->offset) {
        // The two places agree modulo 2^32, but with its larger offset this one may lie past that.
        // The load stays for its trap, and nothing waits for it.
        make_access(lowering, SSA_LOAD, type, place, size, 0, 0);
    }
    log_applied(lowering, OPTIMIZATION_LOAD_FORWARDING);
    return value;
}

void remember_load(Lowering *lowering, Place place, unsigned size, SsaValue value) {
    remember(lowering, describe(lowering, place, size), value);
}

void remember_store(Lowering *lowering, Place place, unsigned size, SsaValue value) {
    KnownContents *contents = known_contents(lowering);
    KnownContent content = describe(lowering, place, size);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < contents->count; i++) {
        if (!may_overlap(&contents->items[i], &content)) {
            contents->items[kept++] = contents->items[i];
        }
    }
    contents->count = kept;
    remember(lowering, content, value);
}
