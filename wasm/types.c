// Subtyping within one module, and the names of types.
#include "wasm/types.h"

#include <stdio.h>

static const struct AbstractHeap {
    char name[9];
    char nullable_name[14];
    uint8_t top;
    uint8_t parent; // itself where it has none, or more than one
    bool is_bottom;
} abstract_heaps[HEAP_FIRST_DEFINED] = {
    [HEAP_FUNC] = {"func", "funcref", HEAP_FUNC, HEAP_FUNC, false},
    [HEAP_NOFUNC] = {"nofunc", "nullfuncref", HEAP_FUNC, HEAP_NOFUNC, true},
    [HEAP_EXTERN] = {"extern", "externref", HEAP_EXTERN, HEAP_EXTERN, false},
    [HEAP_NOEXTERN] = {"noextern", "nullexternref", HEAP_EXTERN, HEAP_NOEXTERN, true},
    [HEAP_ANY] = {"any", "anyref", HEAP_ANY, HEAP_ANY, false},
    [HEAP_EQ] = {"eq", "eqref", HEAP_ANY, HEAP_ANY, false},
    [HEAP_I31] = {"i31", "i31ref", HEAP_ANY, HEAP_EQ, false},
    [HEAP_STRUCT] = {"struct", "structref", HEAP_ANY, HEAP_EQ, false},
    [HEAP_ARRAY] = {"array", "arrayref", HEAP_ANY, HEAP_EQ, false},
    [HEAP_NONE] = {"none", "nullref", HEAP_ANY, HEAP_NONE, true},
    [HEAP_EXN] = {"exn", "exnref", HEAP_EXN, HEAP_EXN, false},
    [HEAP_NOEXN] = {"noexn", "nullexnref", HEAP_EXN, HEAP_NOEXN, true},
    [HEAP_CONT] = {"cont", "contref", HEAP_CONT, HEAP_CONT, false},
    [HEAP_NOCONT] = {"nocont", "nullcontref", HEAP_CONT, HEAP_NOCONT, true},
    [HEAP_BOTTOM] = {"bot", "botref", HEAP_BOTTOM, HEAP_BOTTOM, true},
};

static HeapType nearest_abstract_heap(const DefinedType *types, HeapType heap) {
    static const uint8_t heap_of_form[] = {[FORM_FUNCTION] = HEAP_FUNC,
                                           [FORM_STRUCT] = HEAP_STRUCT,
                                           [FORM_ARRAY] = HEAP_ARRAY,
                                           [FORM_CONTINUATION] = HEAP_CONT};
    return heap_is_defined(heap) ? heap_of_form[types[heap_index(heap)].form] : heap;
}

HeapType heap_top(const DefinedType *types, HeapType heap) {
    return abstract_heaps[nearest_abstract_heap(types, heap)].top;
}

static bool inherits(const DefinedType *types, TypeIndex sub, TypeIndex super) {
    if (types[sub].depth > types[super].depth) {
        sub = types[types[sub].supertype].lineage[types[super].depth];
    }
    return types[sub].canonical == types[super].canonical;
}

bool heap_is_subtype(const DefinedType *types, HeapType sub, HeapType super) {
    if (sub == super || sub == HEAP_BOTTOM) {
        return true;
    }
    if (!heap_is_defined(sub) && abstract_heaps[sub].is_bottom) {
        return abstract_heaps[sub].top == heap_top(types, super);
    }
    if (heap_is_defined(super)) {
        return heap_is_defined(sub) && inherits(types, heap_index(sub), heap_index(super));
    }
    HeapType ancestor = nearest_abstract_heap(types, sub);
    while (ancestor != super && abstract_heaps[ancestor].parent != ancestor) {
        ancestor = abstract_heaps[ancestor].parent;
    }
    return ancestor == super;
}

bool type_is_subtype(const DefinedType *types, StorageType sub, StorageType super) {
    if (sub == super || sub == TYPE_BOTTOM) {
        return true;
    }
    return type_is_reference(sub) && type_is_reference(super) &&
           (type_is_nullable(super) || !type_is_nullable(sub)) &&
           heap_is_subtype(types, type_heap(sub), type_heap(super));
}

TypeName type_name(StorageType type) {
    static const char plain_names[TYPE_REFERENCE][5] = {
        [TYPE_BOTTOM] = "bot", [TYPE_I32] = "i32",   [TYPE_I64] = "i64", [TYPE_F32] = "f32",
        [TYPE_F64] = "f64",    [TYPE_V128] = "v128", [TYPE_I8] = "i8",   [TYPE_I16] = "i16",
    };
    TypeName name;
    HeapType heap = type_heap(type);
    if (!type_is_reference(type)) {
        (void)snprintf(name.text, sizeof name.text, "%s", plain_names[type]);
    } else if (heap_is_defined(heap)) {
        (void)snprintf(name.text, sizeof name.text, "(ref %s%u)",
                       type_is_nullable(type) ? "null " : "", heap_index(heap));
    } else if (type_is_nullable(type)) {
        (void)snprintf(name.text, sizeof name.text, "%s", abstract_heaps[heap].nullable_name);
    } else {
        (void)snprintf(name.text, sizeof name.text, "(ref %s)", abstract_heaps[heap].name);
    }
    return name;
}
