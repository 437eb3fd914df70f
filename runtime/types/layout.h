// Works out where a canonical type's values go: in an object, and in the registers of a call.
#pragma once

#include "runtime/types/types.h"

// Zeros with room for the given numbers of ancestors, fields and values, for `free`; or null.
CanonicalType *canonical_allocate(TypeContextKind kind, const CanonicalType *supertype,
                                  uint32_t field_count, uint32_t result_count);

// Call it once the type, size and mutability of each field, and the type of each result, are set.
// The fields of a function type are its parameters.
void canonical_lay_out(CanonicalType *type);
