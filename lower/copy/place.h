// Where a load or a store goes, and which other accesses it may overlap.
#pragma once

#include "lower/copy/lowering.h"

// Accesses of different classes never overlap. A call may change any class.
typedef enum AliasClass {
    // Reached only from the start of a record, so that two offsets are two places.
    ALIAS_CONTEXT,     // what code only reads of an instance, store, function or type
    ALIAS_BOOKKEEPING, // what code changes in the store and the instance, such as the fuel
    ALIAS_GLOBAL,
    ALIAS_FIELD,
    ALIAS_FRAME,
    // Reached through computed addresses.
    ALIAS_MEMORY, // every linear memory, since two may be the same one
    ALIAS_TABLE,
    ALIAS_ELEMENT,
    // What is loaded or stored here is never remembered.
    ALIAS_SHARED_MEMORY,
    ALIAS_BUFFER, // the store's overflow buffer and remembered list
} AliasClass;

// The size of the access is filled in by whoever makes it.
typedef struct Place {
    SsaValue address;
    // At 16 bytes a Place stays in registers. At 12, GCC passes it through memory, which stalls.
    _Alignas(sizeof(uint64_t)) SsaAccess access;
} Place;

static inline Place place_at(SsaValue pointer, size_t offset, AliasClass alias_class) {
    return (Place){pointer, {.offset = (int32_t)offset, .alias_class = alias_class}};
}

static inline Place place_after(Place place, uint32_t distance) {
    place.access.offset += (int32_t)distance;
    return place;
}

// Marks a place that holds one value for as long as code can load it.
static inline Place as_immutable(Place place) {
    place.access.flags |= ACCESS_IMMUTABLE;
    return place;
}

// Any operation of SSA_ACCESSES, as it is. The values that it does not take are 0.
static inline SsaValue make_access(Lowering *lowering, SsaOp op, SsaType type, Place place,
                                   unsigned size, SsaValue first, SsaValue second) {
    SsaInstruction instruction = {
        .op = op, .type = type, .operands = {place.address, first, second}};
    SsaValue value = ssa_append(builder_of(lowering), instruction);
    place.access.size = (uint8_t)size;
    ssa_at(output_of(lowering), value)->access = place.access;
    return value;
}
