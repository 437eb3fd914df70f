// Moves values into and out of the lanes of a vector, of 128 or 256 bits. A v128 can be a lane too.
#pragma once

#include "lower/vectorize/plan.h"

// A vector of this type whose lanes are the values, over and over.
SsaValue make_lanes(Lowering *lowering, SsaType type, const SsaValue *values, unsigned count,
                    unsigned lane_size);

// A lane that has the size of its type.
SsaValue make_lane(Lowering *lowering, SsaType type, SsaValue vector, unsigned lane);

// The last lane of `earlier`, and then all but the last of `vector`.
SsaValue make_shifted(Lowering *lowering, SsaValue earlier, SsaValue vector, unsigned lane_size);

// Joins `total` and every lane of its type by the operation.
SsaValue make_reduction(Lowering *lowering, SsaOp op, SsaValue total, SsaValue vector);

// Fills a vector of this type with the first elements of a v128, each at twice its size.
SsaValue make_extension(Lowering *lowering, SsaType type, SsaValue value, unsigned element_size,
                        bool is_signed);

// The low bytes of each lane of 32 bits, side by side: a v128, or an integer if they do not fill
// one.
SsaValue make_truncation(Lowering *lowering, SsaValue vector, unsigned element_size);
