// The grammar of labels and of the names of imports and exports, and when two of them conflict.
#pragma once

#include "decode/component/decoder.h"

typedef enum NameForm {
    NAME_LABEL,
    NAME_CONSTRUCTOR,
    NAME_METHOD,
    NAME_STATIC,
    NAME_INTERFACE,
} NameForm;

typedef struct ExternName {
    Name text;
    NameForm form;
    Name resource; // of a constructor, method or static function
    Name function; // of the last two
    Name version;  // of an interface, if it has one
    // Its attributes. The data of one that is absent is null.
    Name implements;
    Name version_suffix;
} ExternName;

bool is_kebab_case(Name name);

// Reads a name with its attributes. That it is well formed is checked apart, by the next.
ExternName read_name_and_attributes(ComponentDecoder *decoder);
// Fills in its form and its parts.
void validate_extern_name(ComponentDecoder *decoder, ExternName *name);

// Notes that the name has this position in the table. Gives that of an earlier name which it
// conflicts with, or NOT_IN_MAP.
uint32_t claim_name(ComponentDecoder *decoder, uint32_t table, const ExternName *name,
                    uint32_t position);
