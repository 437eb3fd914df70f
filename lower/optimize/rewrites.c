// Calls the rewrites of wasm/optimizations.def, and counts the one that applies.
#include "lower/optimize/optimize.h"

static Rewrite *const rewrites[OPTIMIZATION_COUNT] = {
#define OPTIMIZATION(id, name)
#define REWRITE(id, name, function, ...) [OPTIMIZATION_##id] = function,
#include "wasm/optimizations.def"
};

SsaValue apply_rewrites(Lowering *lowering, const SsaInstruction *source,
                        const SsaValue *operands) {
    FOR_EACH_BIT (optimization, lowering->facts->rewrites[source->op]) {
        SsaValue value = rewrites[optimization](lowering, source, operands);
        if (value != NO_VALUE) {
            log_applied(lowering, optimization);
            return value;
        }
    }
    return NO_VALUE;
}
