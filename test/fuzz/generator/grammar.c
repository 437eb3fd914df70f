// Names the kinds of value, and finds the symbols of rules/.
#include "test/fuzz/generator/rules/rules.h"

const KindInfo kind_infos[KIND_COUNT] = {
    [KIND_I32] = {"i32", "i32", 0},
    [KIND_I64] = {"i64", "i64", 0},
    [KIND_F32] = {"f32", "f32", 0},
    [KIND_F64] = {"f64", "f64", 0},
    [KIND_V128] = {"v128", "v128", FEATURE_SIMD},
    [KIND_NODE] = {"node", "(ref null $node)", FEATURE_GC},
    [KIND_BYTES] = {"bytes", "(ref null $bytes)", FEATURE_GC},
    [KIND_LONGS] = {"longs", "(ref null $longs)", FEATURE_GC},
    [KIND_NODES] = {"nodes", "(ref null $nodes)", FEATURE_GC},
    [KIND_ANY] = {"any", "anyref", FEATURE_GC},
};

const Symbol *find_symbol(const char *name) {
    static const Symbol *const lists[] = {operand_symbols,   expression_symbols,  place_symbols,
                                          statement_symbols, probe_symbols,       callee_symbols,
                                          sweep_symbols,     continuation_symbols};
    for (size_t index = 0; index < COUNT_OF(lists); index++) {
        for (const Symbol *symbol = lists[index]; symbol->name != NULL; symbol++) {
            if (symbol->name[0] == name[0] && strcmp(symbol->name, name) == 0) {
                return symbol;
            }
        }
    }
    return NULL;
}
