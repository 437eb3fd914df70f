// The names of the techniques.
#include "wasm/options.h"

#include "wasm/support/basics.h"

const char *technique_name(uint32_t technique) {
    static const char *const names[] = {
        "eviction",
        "splitting",
        "rematerialization",
        "shrink-wrapping",
#define OPTIMIZATION(id, name) name,
#include "wasm/optimizations.def"
    };
    size_t bit = is_power_of_two(technique) ? (size_t)__builtin_ctz(technique) : SIZE_MAX;
    return bit < COUNT_OF(names) ? names[bit] : NULL;
}
