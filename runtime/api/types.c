// Value types, signatures and the types of imports and exports, as the host sees them.
#include <stdlib.h>

#include "runtime/instance/failure.h"
#include "runtime/instance/module.h"
#include "wasm/limits.h"

_Static_assert((int)WM_EXTERN_FUNC == (int)EXTERN_FUNCTION && (int)WM_EXTERN_TAG == (int)EXTERN_TAG,
               "a wm_extern_kind is an ExternKind");

wm_kind wm_type_kind(wm_type type) {
    return value_kind(type);
}

wm_heap wm_type_heap(wm_type type) {
    return value_heap(type);
}

bool wm_type_is_nullable(wm_type type) {
    return value_is_nullable(type);
}

bool wm_type_is_defined(wm_type type) {
    return value_definition(type) != NULL;
}

const char *wm_type_name(wm_type type) {
    return value_type_is_valid(type) ? value_type_name(type) : "no type";
}

wm_type wm_type_with_nullable(wm_type type, bool nullable) {
    wm_type bit = value_kind(type) == WM_REF ? VALUE_NULLABLE_BIT : 0;
    return nullable ? type | bit : type & ~bit;
}

size_t wm_type_field_count(wm_type type) {
    const CanonicalType *definition = value_definition(type);
    return definition == NULL || value_is_function(type) ? 0 : definition->field_count;
}

wm_field wm_type_field(wm_type type, size_t index) {
    if (index >= wm_type_field_count(type)) {
        return (wm_field){0};
    }
    const Field *field = &value_definition(type)->fields[index];
    return (wm_field){field->type, field->size, field->is_mutable};
}

const wm_signature *wm_type_signature(wm_type type) {
    return value_is_function(type) ? signature_of_canonical(value_definition(type)) : NULL;
}

static bool are_types_of(const wm_engine *engine, const wm_type *types, size_t count) {
    for (size_t index = 0; index < count; index++) {
        const CanonicalType *definition = value_definition(types[index]);
        if (!value_type_is_valid(types[index]) ||
            (definition != NULL && canonical_registry(definition) != &engine->types)) {
            return false;
        }
    }
    return true;
}

// A signature that the host owns also holds its engine, whose registry it is in.
wm_error *wm_signature_new(wm_engine *engine, const wm_type *parameters, size_t parameter_count,
                           const wm_type *results, size_t result_count, wm_signature **signature) {
    if (parameter_count > MAX_PARAMETERS || result_count > MAX_RESULTS) {
        return failure_new(WM_ERROR_LIMIT, "a signature has at most %d parameters and %d results",
                           MAX_PARAMETERS, MAX_RESULTS);
    }
    if (!are_types_of(engine, parameters, parameter_count) ||
        !are_types_of(engine, results, result_count)) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "the signature has a type that the engine does not know");
    }
    const CanonicalType *type =
        registry_add_function(&engine->types, parameters, parameter_count, results, result_count);
    if (type == NULL) {
        return failure_out_of_memory();
    }
    engine_hold(engine);
    *signature = (wm_signature *)signature_of_canonical(type);
    return NULL;
}

void wm_signature_free(wm_signature *signature) {
    if (signature != NULL) {
        const CanonicalType *type = canonical_of_signature(signature);
        wm_engine *engine = CONTAINER_OF(canonical_registry(type), wm_engine, types);
        canonical_release(type);
        wm_engine_free(engine);
    }
}

static bool has_name(wm_type type, const char *word, size_t length) {
    const char *name = value_type_name(type);
    return strlen(name) == length && memcmp(name, word, length) == 0;
}

// Zero if there is none.
static wm_type type_named(const char *word, size_t length) {
    for (wm_type number = WM_I32; number <= WM_V128; number++) {
        if (has_name(number, word, length)) {
            return number;
        }
    }
    for (unsigned heap = WM_HEAP_FUNC; heap <= WM_HEAP_NOCONT; heap++) {
        if (has_name(WM_REF_TYPE(heap, true), word, length)) {
            return WM_REF_TYPE(heap, true);
        }
    }
    return 0;
}

// Reads type names up to the first word that is none, and gives their number.
static size_t read_types(const char **text, wm_type *types) {
    for (size_t count = 0;; count++) {
        *text += strspn(*text, " ");
        size_t length = strcspn(*text, " -");
        types[count] = type_named(*text, length);
        if (types[count] == 0) {
            return count;
        }
        *text += length;
    }
}

wm_error *wm_signature_parse(wm_engine *engine, const char *text, wm_signature **signature) {
    wm_type *types = malloc((strlen(text) + 1) * sizeof *types);
    if (types == NULL) {
        return failure_out_of_memory();
    }
    const char *rest = text;
    size_t parameter_count = read_types(&rest, types);
    size_t result_count = 0;
    if (strncmp(rest, "->", 2) == 0) {
        rest += 2;
        result_count = read_types(&rest, types + parameter_count);
    }
    wm_error *error =
        *rest != '\0' ? failure_new(WM_ERROR_ARGUMENT,
                                    "expected a type at \"%s\" in the signature \"%s\"", rest, text)
                      : wm_signature_new(engine, types, parameter_count, types + parameter_count,
                                         result_count, signature);
    free(types);
    return error;
}

size_t wm_signature_parameter_count(const wm_signature *signature) {
    return canonical_of_signature(signature)->parameter_count;
}

wm_type wm_signature_parameter(const wm_signature *signature, size_t index) {
    const CanonicalType *type = canonical_of_signature(signature);
    return index < type->parameter_count ? type->parameters[index].type : 0;
}

size_t wm_signature_result_count(const wm_signature *signature) {
    return canonical_of_signature(signature)->result_count;
}

wm_type wm_signature_result(const wm_signature *signature, size_t index) {
    const CanonicalType *type = canonical_of_signature(signature);
    return index < type->result_count ? type->results[index].type : 0;
}

wm_extern_kind wm_extern_type_kind(const wm_extern_type *type) {
    return (wm_extern_kind)type->kind;
}

const wm_signature *wm_extern_type_signature(const wm_extern_type *type) {
    return signature_of_canonical(type->signature);
}

wm_type wm_extern_type_value(const wm_extern_type *type) {
    return type->value;
}

unsigned wm_extern_type_flags(const wm_extern_type *type) {
    return type->flags;
}

uint64_t wm_extern_type_minimum(const wm_extern_type *type) {
    return type->limits.minimum;
}

uint64_t wm_extern_type_maximum(const wm_extern_type *type) {
    return type->limits.has_maximum ? type->limits.maximum : WM_UNLIMITED;
}
