// Reads the types that sections and instructions mention. Every index comes back canonical.
#pragma once

#include "decode/module/features.h"
#include "wasm/encoding.h"

enum {
    TYPE_INDEX_BITS = 33 // signed, where a type code may stand instead
};

static inline ValueType number_type_of_code(uint8_t code) {
    return TYPE_I32 + (TYPE_CODE_I32 - code);
}

extern const uint8_t abstract_heap_codes[HEAP_BOTTOM];

HeapType read_heap_type(Reader *reader, const Module *module);
ValueType read_value_type(Reader *reader, const Module *module);
ValueType read_reference_type(Reader *reader, const Module *module);
bool read_mutability(Reader *reader);

// The index of a type, which must have this form.
TypeIndex read_type_index(Reader *reader, const Module *module, TypeForm form);

void check_type_form(const Reader *reader, const uint8_t *place, const Module *module,
                     TypeIndex index, TypeForm form);

bool types_are_subtypes(const Module *module, const ValueType *subs, const ValueType *supers,
                        uint32_t count);

// The immediate of array.new_fixed.
uint32_t read_fixed_array_length(Reader *reader);

// Raises unless every field of the struct or array has a default value.
void check_fields_have_defaults(const Reader *reader, const uint8_t *place,
                                const DefinedType *type);
