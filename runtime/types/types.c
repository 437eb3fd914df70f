// Subtyping and names of run-time value types, and their translation from a module's.
#include "runtime/types/types.h"

#define HEAP_ROW(HEAP, name, nullable_name, defined_name)   \
    [WM_HEAP_##HEAP] = {HEAP_##HEAP,                        \
                        {{"(ref " name ")", nullable_name}, \
                         {"(ref " defined_name ")", "(ref null " defined_name ")"}}}

static const struct {
    uint8_t in_module;    // the HeapType
    char names[2][2][20]; // by whether it is defined, then whether it is nullable
} heaps[] = {
    HEAP_ROW(FUNC, "func", "funcref", "$func"),
    HEAP_ROW(EXTERN, "extern", "externref", ""),
    HEAP_ROW(ANY, "any", "anyref", ""),
    HEAP_ROW(EQ, "eq", "eqref", ""),
    HEAP_ROW(I31, "i31", "i31ref", ""),
    HEAP_ROW(STRUCT, "struct", "structref", "$struct"),
    HEAP_ROW(ARRAY, "array", "arrayref", "$array"),
    HEAP_ROW(EXN, "exn", "exnref", ""),
    HEAP_ROW(NONE, "none", "nullref", ""),
    HEAP_ROW(NOFUNC, "nofunc", "nullfuncref", ""),
    HEAP_ROW(NOEXTERN, "noextern", "nullexternref", ""),
    HEAP_ROW(NOEXN, "noexn", "nullexnref", ""),
    HEAP_ROW(CONT, "cont", "contref", "$cont"),
    HEAP_ROW(NOCONT, "nocont", "nullcontref", ""),
};

static wm_heap abstract_heap(const Module *module, HeapType heap) {
    static const uint8_t of_form[] = {[FORM_FUNCTION] = WM_HEAP_FUNC,
                                      [FORM_STRUCT] = WM_HEAP_STRUCT,
                                      [FORM_ARRAY] = WM_HEAP_ARRAY,
                                      [FORM_CONTINUATION] = WM_HEAP_CONT};
    if (heap_is_defined(heap)) {
        return of_form[module->types[heap_index(heap)].form];
    }
    wm_heap result = WM_HEAP_FUNC;
    while (heaps[result].in_module != heap) {
        result++;
    }
    return result;
}

wm_type value_type_abstract(const Module *module, StorageType type) {
    static const uint8_t numbers[] = {
        [TYPE_I32] = WM_I32,   [TYPE_I64] = WM_I64, [TYPE_F32] = WM_F32, [TYPE_F64] = WM_F64,
        [TYPE_V128] = WM_V128, [TYPE_I8] = WM_I32,  [TYPE_I16] = WM_I32,
    };
    if (!type_is_reference(type)) {
        return numbers[type];
    }
    return WM_REF_TYPE(abstract_heap(module, type_heap(type)), type_is_nullable(type));
}

wm_type value_type_of(const Module *module, const CanonicalType *const *types, StorageType type) {
    wm_type abstract = value_type_abstract(module, type);
    if (type_is_reference(type) && heap_is_defined(type_heap(type))) {
        return value_with_definition(abstract, types[heap_index(type_heap(type))]);
    }
    return abstract;
}

uint32_t value_size(wm_type type) {
    static const uint8_t sizes[] = {
        [WM_I32] = 4, [WM_I64] = 8, [WM_F32] = 4, [WM_F64] = 8, [WM_V128] = 16, [WM_REF] = 8};
    return sizes[value_kind(type)];
}

bool value_is_subtype(wm_type sub, wm_type super) {
    if (value_kind(sub) != WM_REF || value_kind(super) != WM_REF) {
        return sub == super;
    }
    if (value_is_nullable(sub) && !value_is_nullable(super)) {
        return false;
    }
    if (value_definition(super) == NULL) {
        return heap_is_subtype(NULL, heaps[value_heap(sub)].in_module,
                               heaps[value_heap(super)].in_module);
    }
    if (value_definition(sub) == NULL) {
        return value_heap(sub) == (value_is_function(super)            ? WM_HEAP_NOFUNC
                                   : value_heap(super) == WM_HEAP_CONT ? WM_HEAP_NOCONT
                                                                       : WM_HEAP_NONE);
    }
    return canonical_is_subtype(value_definition(sub), value_definition(super));
}

bool value_type_is_valid(wm_type type) {
    if (value_kind(type) != WM_REF) {
        return type >= WM_I32 && type <= WM_V128;
    }
    return value_heap(type) >= WM_HEAP_FUNC && value_heap(type) < COUNT_OF(heaps);
}

const char *value_type_name(wm_type type) {
    static const char numbers[][5] = {
        [WM_I32] = "i32", [WM_I64] = "i64", [WM_F32] = "f32", [WM_F64] = "f64", [WM_V128] = "v128"};
    if (!value_type_is_valid(type)) {
        return NULL;
    }
    if (value_kind(type) != WM_REF) {
        return numbers[type];
    }
    return heaps[value_heap(type)].names[value_definition(type) != NULL][value_is_nullable(type)];
}
