// Value types, type definitions, and type uses, which may add a type of their own.
//
// Each type has one encoding here, so two signatures are the same exactly when their bytes are.

#include "decode/text/translator.h"

typedef struct Signature {
    Bytes bytes; // valid until the next signature is read
    uint32_t parameter_count;
    uint32_t result_count;
} Signature;

HeapCode need_heap_type(Translator *translator) {
    uint8_t code = take_abstract_heap(&translator->parser, false);
    if (code != 0) {
        return code - TYPE_CODE_BIAS;
    }
    if (!is_index_at(&translator->parser, 0)) {
        unexpected_token(&translator->parser, "a heap type");
    }
    return need_index(translator, SPACE_TYPE);
}

bool take_reference_type(Translator *translator, ReferenceType *type) {
    Parser *parser = &translator->parser;
    if (take_form(parser, "ref")) {
        type->is_nullable = take_keyword(parser, "null");
        type->heap = need_heap_type(translator);
        need_close(parser);
        return true;
    }
    uint32_t offset = next_offset(parser);
    if (take_keyword(parser, "anyfunc")) {
        PARSE_ERROR(parser, offset, "unknown operator anyfunc; it is now called funcref");
    }
    uint8_t code = take_abstract_heap(parser, true);
    *type = (ReferenceType){code - TYPE_CODE_BIAS, true};
    return code != 0;
}

ReferenceType need_reference_type(Translator *translator) {
    ReferenceType type;
    if (!take_reference_type(translator, &type)) {
        unexpected_token(&translator->parser, "a reference type");
    }
    return type;
}

void put_reference_type(Output *output, ReferenceType type) {
    if (!type.is_nullable || type.heap >= 0) {
        put_byte(output, type.is_nullable ? TYPE_CODE_REF_NULL : TYPE_CODE_REF);
    }
    put_signed(output, type.heap);
}

void read_storage_type(Translator *translator, Output *output, bool may_be_packed) {
    static const struct {
        const char *keyword;
        uint8_t code;
        bool is_packed;
    } numbers[] = {
        {"i32", TYPE_CODE_I32, false},   {"i64", TYPE_CODE_I64, false},
        {"f32", TYPE_CODE_F32, false},   {"f64", TYPE_CODE_F64, false},
        {"v128", TYPE_CODE_V128, false}, {"i8", TYPE_CODE_I8, true},
        {"i16", TYPE_CODE_I16, true},
    };
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        if ((may_be_packed || !numbers[index].is_packed) &&
            take_keyword(&translator->parser, numbers[index].keyword)) {
            put_byte(output, numbers[index].code);
            return;
        }
    }
    ReferenceType type;
    if (!take_reference_type(translator, &type)) {
        unexpected_token(&translator->parser, "a value type");
    }
    put_reference_type(output, type);
}

static void translate_mutable_type(Translator *translator, bool may_be_packed) {
    bool is_mutable = take_form(&translator->parser, "mut");
    read_storage_type(translator, translator->out, may_be_packed);
    put_byte(translator->out, is_mutable);
    if (is_mutable) {
        need_close(&translator->parser);
    }
}

void translate_global_type(Translator *translator) {
    translate_mutable_type(translator, false);
}

uint32_t read_value_types(Translator *translator, Output *output, const char *keyword,
                          ParameterNames names, uint32_t first_local) {
    Parser *parser = &translator->parser;
    uint32_t count = 0;
    while (take_form(parser, keyword)) {
        uint32_t start = parser->cursor;
        if (names == PARAMETERS_ARE_LOCALS) {
            bind_names(translator, SPACE_LOCAL, translator->function, first_local + count);
        } else if (names == PARAMETERS_IGNORE_NAMES) {
            skip_names(parser);
        }
        bool is_named = parser->cursor != start;
        for (bool more = is_named || !at_token(parser, TOKEN_CLOSE); more; count++) {
            read_storage_type(translator, output, false);
            more = !is_named && !at_token(parser, TOKEN_CLOSE);
        }
        need_close(parser);
    }
    return count;
}

static uint32_t read_type_vector(Translator *translator, const char *keyword,
                                 ParameterNames names) {
    Output *output = &translator->signature;
    uint32_t start = output->bytes.count;
    uint32_t count = read_value_types(translator, output, keyword, names, 0);
    insert_unsigned(output, start, count);
    return count;
}

static Signature read_signature(Translator *translator, ParameterNames names) {
    translator->signature.bytes.count = 0;
    put_byte(&translator->signature, TYPE_CODE_FUNCTION_TYPE);
    Signature signature;
    signature.parameter_count = read_type_vector(translator, "param", names);
    signature.result_count = read_type_vector(translator, "result", PARAMETERS_UNNAMED);
    signature.bytes = output_from(&translator->signature, 0);
    if (at_form(&translator->parser, "param")) {
        unexpected_token(&translator->parser, "every parameter before the results");
    }
    return signature;
}

static TypeEntry keep_signature(const Translator *translator, Signature signature) {
    Bytes bytes = signature.bytes;
    bytes.data = arena_copy(translator->parser.arena, bytes.data, bytes.size, 1);
    return (TypeEntry){.signature = bytes, .parameter_count = signature.parameter_count};
}

// Lets type uses without an index find the newest type, unless an earlier one is the same.
static void offer_newest_type(Translator *translator) {
    Bytes signature = VECTOR_LAST(&translator->types).signature;
    if (signature.size != 0 &&
        hash_map_get(&translator->symbols, SCOPE_SIGNATURES, signature) == NOT_IN_MAP) {
        hash_map_set(&translator->symbols, SCOPE_SIGNATURES, signature,
                     translator->types.count - 1);
    }
}

static uint32_t find_or_add_type(Translator *translator, Signature signature, uint32_t offset) {
    uint32_t index = hash_map_get(&translator->symbols, SCOPE_SIGNATURES, signature.bytes);
    if (index != NOT_IN_MAP) {
        return index;
    }
    Section *section = &translator->sections[SECTION_TYPE];
    section->count++;
    put_origin(&section->contents, offset);
    put_bytes(&section->contents, signature.bytes);
    VECTOR_PUSH(translator->parser.arena, &translator->types,
                keep_signature(translator, signature));
    offer_newest_type(translator);
    return translator->types.count - 1;
}

static const TypeEntry *find_type(Translator *translator, uint32_t index) {
    if (index < translator->types.count) {
        return &translator->types.items[index];
    }
    if (index < translator->foreseen_type_count) {
        return &translator->foreseen_types[index];
    }
    translator->used_unknown_type = true;
    return NULL;
}

// What follows `(type`. A bad index alone is left to the validator.
static TypeUse read_indexed_type_use(Translator *translator, ParameterNames names) {
    Parser *parser = &translator->parser;
    uint32_t offset = next_offset(parser);
    uint32_t index = need_index(translator, SPACE_TYPE);
    need_close(parser);
    const TypeEntry *type = find_type(translator, index);
    Signature signature = read_signature(translator, names);
    if (signature.parameter_count + signature.result_count != 0) {
        if (type == NULL && translator->is_second_try) {
            PARSE_ERROR(parser, offset, "unknown type %u", index);
        }
        if (type != NULL && !type->is_opaque &&
            name_compare(type->signature, signature.bytes) != 0) {
            PARSE_ERROR(parser, offset, "inline function type does not match type %s",
                        spelling_at(parser, offset));
        }
    }
    return (TypeUse){index, type != NULL ? type->parameter_count : signature.parameter_count};
}

TypeUse need_type_use(Translator *translator, ParameterNames names) {
    if (take_form(&translator->parser, "type")) {
        return read_indexed_type_use(translator, names);
    }
    uint32_t offset = next_offset(&translator->parser);
    Signature signature = read_signature(translator, names);
    return (TypeUse){find_or_add_type(translator, signature, offset), signature.parameter_count};
}

void translate_block_type(Translator *translator) {
    enum {
        RESULTS_START = 3
    }; // past the form and two counts of one byte
    if (take_form(&translator->parser, "type")) {
        put_signed(translator->out, read_indexed_type_use(translator, PARAMETERS_UNNAMED).index);
        return;
    }
    uint32_t offset = next_offset(&translator->parser);
    Signature signature = read_signature(translator, PARAMETERS_UNNAMED);
    if (signature.parameter_count != 0 || signature.result_count > 1) {
        put_signed(translator->out, find_or_add_type(translator, signature, offset));
    } else if (signature.result_count == 1) {
        put_bytes(translator->out, output_from(&translator->signature, RESULTS_START));
    } else {
        put_byte(translator->out, TYPE_CODE_EMPTY);
    }
}

static void translate_struct_fields(Translator *translator) {
    Parser *parser = &translator->parser;
    uint32_t start = translator->out->bytes.count;
    uint32_t count = 0;
    while (take_form(parser, "field")) {
        bool is_named = bind_names(translator, SPACE_FIELD, translator->types.count, count);
        for (bool more = is_named || !at_token(parser, TOKEN_CLOSE); more; count++) {
            translate_mutable_type(translator, true);
            more = !is_named && !at_token(parser, TOKEN_CLOSE);
        }
        need_close(parser);
    }
    insert_unsigned(translator->out, start, count);
}

static void translate_composite_type(Translator *translator) {
    Parser *parser = &translator->parser;
    TypeEntry entry = {0};
    if (take_form(parser, "func")) {
        entry = keep_signature(translator, read_signature(translator, PARAMETERS_IGNORE_NAMES));
        put_bytes(translator->out, entry.signature);
    } else if (take_form(parser, "struct")) {
        put_byte(translator->out, TYPE_CODE_STRUCT_TYPE);
        translate_struct_fields(translator);
    } else if (take_form(parser, "array")) {
        put_byte(translator->out, TYPE_CODE_ARRAY_TYPE);
        translate_mutable_type(translator, true);
    } else if (take_form(parser, "cont")) {
        put_byte(translator->out, TYPE_CODE_CONTINUATION_TYPE);
        put_signed(translator->out, need_index(translator, SPACE_TYPE));
    } else {
        unexpected_token(parser, "a func, struct, array or cont type");
    }
    need_close(parser);
    VECTOR_PUSH(parser->arena, &translator->types, entry);
}

// What follows `(type`. Gives whether the type is final and has no supertype.
static bool translate_subtype(Translator *translator) {
    Parser *parser = &translator->parser;
    put_origin(translator->out, next_offset(parser));
    skip_names(parser);
    if (!take_form(parser, "sub")) {
        translate_composite_type(translator);
        return true;
    }
    bool is_final = take_keyword(parser, "final");
    bool is_plain = is_final && !is_index_at(parser, 0);
    if (!is_plain) {
        put_byte(translator->out, is_final ? TYPE_CODE_SUB_FINAL : TYPE_CODE_SUB);
        uint32_t start = translator->out->bytes.count;
        uint32_t count = 0;
        for (; is_index_at(parser, 0); count++) {
            put_unsigned(translator->out, need_index(translator, SPACE_TYPE));
        }
        insert_unsigned(translator->out, start, count);
    }
    translate_composite_type(translator);
    need_close(parser);
    return is_plain;
}

void translate_type_field(Translator *translator) {
    begin_entry(translator, SECTION_TYPE, next_offset(&translator->parser));
    if (translate_subtype(translator)) {
        offer_newest_type(translator);
    }
}

void translate_rec_field(Translator *translator) {
    Output *output = begin_entry(translator, SECTION_TYPE, next_offset(&translator->parser));
    put_byte(output, TYPE_CODE_REC);
    uint32_t start = output->bytes.count;
    uint32_t count = 0;
    bool is_plain = false;
    for (; take_form(&translator->parser, "type"); count++) {
        is_plain = translate_subtype(translator);
        need_close(&translator->parser);
    }
    insert_unsigned(output, start, count);
    if (count == 1 && is_plain) {
        offer_newest_type(translator);
    }
}
