// The type objects of wasm.h, and their conversion from and to those of wasmunch.h.

#include <stdlib.h>

#include "runtime/api/standard/standard.h"

// There are few value types, so each is a constant and deleting one does nothing.
struct wasm_valtype_t {
    wasm_valkind_t kind;
    wm_type type;
};

static const wasm_valtype_t value_types[] = {
    {WASM_I32, WM_I32},
    {WASM_I64, WM_I64},
    {WASM_F32, WM_F32},
    {WASM_F64, WM_F64},
    {WASM_V128, WM_V128},
    {WASM_FUNCREF, WM_FUNCREF},
    {WASM_EXTERNREF, WM_EXTERNREF},
};

// An export type is one of these with no module.
struct wasm_importtype_t {
    wasm_name_t module;
    wasm_name_t name;
    wasm_externtype_t *type;
};

wasm_valtype_t *wasm_valtype_new(wasm_valkind_t kind) {
    for (size_t index = 0; index < COUNT_OF(value_types); index++) {
        if (value_types[index].kind == kind) {
            return wasm_valtype_copy(&value_types[index]);
        }
    }
    return NULL;
}

wasm_valtype_t *wasm_valtype_copy(const wasm_valtype_t *self) {
    return (wasm_valtype_t *)self;
}

void wasm_valtype_delete(wasm_valtype_t *self) {
    (void)self;
}

wasm_valkind_t wasm_valtype_kind(const wasm_valtype_t *type) {
    return type->kind;
}

wm_type type_of_valkind(wasm_valkind_t kind) {
    const wasm_valtype_t *type = wasm_valtype_new(kind);
    return type != NULL ? type->type : 0;
}

wasm_valkind_t valkind_of(wm_type type) {
    for (size_t index = 0; index < COUNT_OF(value_types); index++) {
        if (value_types[index].type == type) {
            return value_types[index].kind;
        }
    }
    wm_heap heap = wm_type_heap(type);
    return heap == WM_HEAP_FUNC || heap == WM_HEAP_NOFUNC ? WASM_FUNCREF : WASM_EXTERNREF;
}

wasm_externkind_t externkind_of(wm_extern_kind kind) {
    static const wasm_externkind_t kinds[] = {
        [WM_EXTERN_FUNC] = WASM_EXTERN_FUNC,     [WM_EXTERN_TABLE] = WASM_EXTERN_TABLE,
        [WM_EXTERN_MEMORY] = WASM_EXTERN_MEMORY, [WM_EXTERN_GLOBAL] = WASM_EXTERN_GLOBAL,
        [WM_EXTERN_TAG] = WASM_EXTERN_TAG,
    };
    return kinds[kind];
}

// Takes over the vectors in `type`. They may have come out short, if `is_whole` is false.
static void *externtype_new(wasm_externtype_t type, bool is_whole) {
    wasm_externtype_t *made = is_whole ? malloc(sizeof *made) : NULL;
    if (made == NULL) {
        wasm_valtype_vec_delete(&type.params);
        wasm_valtype_vec_delete(&type.results);
        return NULL;
    }
    *made = type;
    return made;
}

// These two leave out a tag's function type.
static void *copy_record(const wasm_externtype_t *self) {
    wasm_externtype_t copy = *self;
    wasm_valtype_vec_copy(&copy.params, &self->params);
    wasm_valtype_vec_copy(&copy.results, &self->results);
    return externtype_new(copy, copy.params.size == self->params.size &&
                                    copy.results.size == self->results.size);
}

static void delete_record(wasm_externtype_t *self) {
    if (self != NULL) {
        wasm_valtype_vec_delete(&self->params);
        wasm_valtype_vec_delete(&self->results);
        free(self);
    }
}

wasm_externtype_t *wasm_externtype_copy(const wasm_externtype_t *self) {
    if (self == NULL) {
        return NULL;
    }
    return self->kind == WASM_EXTERN_TAG ? (void *)wasm_tagtype_new(copy_record(self->functype))
                                         : copy_record(self);
}

void wasm_externtype_delete(wasm_externtype_t *self) {
    delete_record(self != NULL ? self->functype : NULL);
    delete_record(self);
}

wasm_externkind_t wasm_externtype_kind(const wasm_externtype_t *type) {
    return type->kind;
}

static bool list_types(wasm_valtype_vec_t *out, const wm_signature *signature, size_t count,
                       wm_type (*type_at)(const wm_signature *, size_t)) {
    wasm_valtype_vec_new_uninitialized(out, count);
    for (size_t index = 0; index < out->size; index++) {
        out->data[index] = wasm_valtype_new(valkind_of(type_at(signature, index)));
    }
    return out->size == count;
}

wasm_externtype_t *externtype_of(const wm_extern_type *type) {
    wasm_externtype_t made = {.kind = externkind_of(wm_extern_type_kind(type))};
    const wm_signature *signature = wm_extern_type_signature(type);
    if (signature != NULL) {
        bool is_whole = list_types(&made.params, signature, wm_signature_parameter_count(signature),
                                   wm_signature_parameter) &&
                        list_types(&made.results, signature, wm_signature_result_count(signature),
                                   wm_signature_result);
        bool is_tag = made.kind == WASM_EXTERN_TAG;
        made.kind = WASM_EXTERN_FUNC;
        void *functype = externtype_new(made, is_whole);
        return is_tag ? wasm_tagtype_as_externtype(wasm_tagtype_new(functype)) : functype;
    }
    if (made.kind != WASM_EXTERN_MEMORY) {
        made.content = valkind_of(wm_extern_type_value(type));
    }
    made.mutability = (wm_extern_type_flags(type) & WM_MUTABLE) != 0 ? WASM_VAR : WASM_CONST;
    made.limits.min = (uint32_t)MIN(wm_extern_type_minimum(type), UINT32_MAX);
    made.limits.max = (uint32_t)MIN(wm_extern_type_maximum(type), UINT32_MAX);
    return externtype_new(made, true);
}

static void *if_kind(const wasm_externtype_t *type, wasm_externkind_t kind) {
    return type != NULL && type->kind == kind ? (void *)type : NULL;
}

#define DEFINE_EXTERN_TYPE(name, kind)                                                        \
    wasm_externtype_t *wasm_##name##_as_externtype(wasm_##name##_t *self) {                   \
        return (void *)self;                                                                  \
    }                                                                                         \
    const wasm_externtype_t *wasm_##name##_as_externtype_const(const wasm_##name##_t *self) { \
        return (const void *)self;                                                            \
    }                                                                                         \
    wasm_##name##_t *wasm_externtype_as_##name(wasm_externtype_t *self) {                     \
        return if_kind(self, kind);                                                           \
    }                                                                                         \
    const wasm_##name##_t *wasm_externtype_as_##name##_const(const wasm_externtype_t *self) { \
        return if_kind(self, kind);                                                           \
    }                                                                                         \
    wasm_##name##_t *wasm_##name##_copy(const wasm_##name##_t *self) {                        \
        return (void *)wasm_externtype_copy((const void *)self);                              \
    }                                                                                         \
    void wasm_##name##_delete(wasm_##name##_t *self) {                                        \
        wasm_externtype_delete((void *)self);                                                 \
    }

DEFINE_EXTERN_TYPE(functype, WASM_EXTERN_FUNC)
DEFINE_EXTERN_TYPE(globaltype, WASM_EXTERN_GLOBAL)
DEFINE_EXTERN_TYPE(tabletype, WASM_EXTERN_TABLE)
DEFINE_EXTERN_TYPE(memorytype, WASM_EXTERN_MEMORY)
DEFINE_EXTERN_TYPE(tagtype, WASM_EXTERN_TAG)

wasm_functype_t *wasm_functype_new(wasm_valtype_vec_t *params, wasm_valtype_vec_t *results) {
    wasm_externtype_t type = {.kind = WASM_EXTERN_FUNC, .params = *params, .results = *results};
    wasm_valtype_vec_new_empty(params);
    wasm_valtype_vec_new_empty(results);
    return externtype_new(type, true);
}

const wasm_valtype_vec_t *wasm_functype_params(const wasm_functype_t *type) {
    return &wasm_functype_as_externtype_const(type)->params;
}

const wasm_valtype_vec_t *wasm_functype_results(const wasm_functype_t *type) {
    return &wasm_functype_as_externtype_const(type)->results;
}

wasm_globaltype_t *wasm_globaltype_new(wasm_valtype_t *content, wasm_mutability_t mutability) {
    return externtype_new((wasm_externtype_t){.kind = WASM_EXTERN_GLOBAL,
                                              .content = content->kind,
                                              .mutability = mutability},
                          true);
}

const wasm_valtype_t *wasm_globaltype_content(const wasm_globaltype_t *type) {
    return wasm_valtype_new(wasm_globaltype_as_externtype_const(type)->content);
}

wasm_mutability_t wasm_globaltype_mutability(const wasm_globaltype_t *type) {
    return wasm_globaltype_as_externtype_const(type)->mutability;
}

wasm_tabletype_t *wasm_tabletype_new(wasm_valtype_t *element, const wasm_limits_t *limits) {
    return externtype_new(
        (wasm_externtype_t){.kind = WASM_EXTERN_TABLE, .content = element->kind, .limits = *limits},
        true);
}

const wasm_valtype_t *wasm_tabletype_element(const wasm_tabletype_t *type) {
    return wasm_valtype_new(wasm_tabletype_as_externtype_const(type)->content);
}

const wasm_limits_t *wasm_tabletype_limits(const wasm_tabletype_t *type) {
    return &wasm_tabletype_as_externtype_const(type)->limits;
}

wasm_memorytype_t *wasm_memorytype_new(const wasm_limits_t *limits) {
    return externtype_new((wasm_externtype_t){.kind = WASM_EXTERN_MEMORY, .limits = *limits}, true);
}

const wasm_limits_t *wasm_memorytype_limits(const wasm_memorytype_t *type) {
    return &wasm_memorytype_as_externtype_const(type)->limits;
}

wasm_tagtype_t *wasm_tagtype_new(wasm_functype_t *functype) {
    wasm_tagtype_t *made =
        externtype_new((wasm_externtype_t){.kind = WASM_EXTERN_TAG, .functype = (void *)functype},
                       functype != NULL);
    if (made == NULL) {
        wasm_functype_delete(functype);
    }
    return made;
}

const wasm_functype_t *wasm_tagtype_functype(const wasm_tagtype_t *type) {
    return wasm_externtype_as_functype(wasm_tagtype_as_externtype_const(type)->functype);
}

wasm_importtype_t *wasm_importtype_new(wasm_name_t *module, wasm_name_t *name,
                                       wasm_externtype_t *type) {
    wasm_importtype_t *made = type != NULL ? malloc(sizeof *made) : NULL;
    if (made == NULL) {
        wasm_name_delete(module);
        wasm_name_delete(name);
        wasm_externtype_delete(type);
        return NULL;
    }
    *made = (wasm_importtype_t){*module, *name, type};
    wasm_name_new_empty(module);
    wasm_name_new_empty(name);
    return made;
}

wasm_importtype_t *importtype_of(wm_name module, wm_name name, wasm_externtype_t *type) {
    wasm_name_t names[2];
    wasm_name_new(&names[0], module.size, module.data);
    wasm_name_new(&names[1], name.size, name.data);
    if (names[0].size != module.size || names[1].size != name.size) {
        wasm_externtype_delete(type);
        type = NULL;
    }
    return wasm_importtype_new(&names[0], &names[1], type);
}

wasm_importtype_t *wasm_importtype_copy(const wasm_importtype_t *self) {
    if (self == NULL) {
        return NULL;
    }
    return importtype_of((wm_name){self->module.data, self->module.size},
                         (wm_name){self->name.data, self->name.size},
                         wasm_externtype_copy(self->type));
}

void wasm_importtype_delete(wasm_importtype_t *self) {
    if (self != NULL) {
        wasm_name_delete(&self->module);
        wasm_name_delete(&self->name);
        wasm_externtype_delete(self->type);
        free(self);
    }
}

const wasm_name_t *wasm_importtype_module(const wasm_importtype_t *self) {
    return &self->module;
}

const wasm_name_t *wasm_importtype_name(const wasm_importtype_t *self) {
    return &self->name;
}

const wasm_externtype_t *wasm_importtype_type(const wasm_importtype_t *self) {
    return self->type;
}

wasm_exporttype_t *wasm_exporttype_new(wasm_name_t *name, wasm_externtype_t *type) {
    wasm_name_t module = WASM_EMPTY_VEC;
    return (void *)wasm_importtype_new(&module, name, type);
}

wasm_exporttype_t *wasm_exporttype_copy(const wasm_exporttype_t *self) {
    return (void *)wasm_importtype_copy((const void *)self);
}

void wasm_exporttype_delete(wasm_exporttype_t *self) {
    wasm_importtype_delete((void *)self);
}

const wasm_name_t *wasm_exporttype_name(const wasm_exporttype_t *self) {
    return wasm_importtype_name((const void *)self);
}

const wasm_externtype_t *wasm_exporttype_type(const wasm_exporttype_t *self) {
    return wasm_importtype_type((const void *)self);
}
