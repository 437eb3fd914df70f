// One instruction: its mnemonic, and the immediates that the opcode table says it has.

#include "decode/text/translator.h"

enum {
    LANE_INDEX_BITS = 8,
    SHUFFLE_LANES = 16,
};

HashMap map_mnemonics(Arena *arena) {
    HashMap mnemonics = hash_map_new(arena);
    // Of opcodes that share a mnemonic, the first stands for all. The immediates choose among them.
    for (Opcode opcode = OPCODE_COUNT - 1; opcode > OPCODE_INVALID; opcode--) {
        hash_map_set(&mnemonics, 0, name_from_string(opcode_info(opcode)->mnemonic), opcode);
    }
    return mnemonics;
}

Opcode need_mnemonic(Translator *translator) {
    Parser *parser = &translator->parser;
    if (!at_token(parser, TOKEN_ATOM)) {
        unexpected_token(parser, "an instruction");
    }
    uint32_t opcode = hash_map_get(translator->mnemonics, 0, atom_text(parser, 0));
    if (opcode == NOT_IN_MAP) {
        const char *spelling = spelling_at(parser, next_offset(parser));
        PARSE_ERROR(parser, next_offset(parser), "unknown operator %s, expected an instruction%s",
                    spelling, suggest_mnemonic(translator, spelling));
    }
    parser->cursor++;
    return (Opcode)opcode;
}

static void translate_index(Translator *translator, Space space) {
    put_unsigned(translator->out, need_index(translator, space));
    translator->needs_data_count |= space == SPACE_DATA;
}

static void translate_two_indices(Translator *translator, Space first, Space second) {
    translate_index(translator, first);
    translate_index(translator, second);
}

// A table or a memory that is left out is the first.
static uint32_t take_index_or_zero(Translator *translator, Space space) {
    return is_index_at(&translator->parser, 0) ? need_index(translator, space) : 0;
}

static void translate_copy_indices(Translator *translator, Space space) {
    if (is_index_at(&translator->parser, 0)) {
        translate_two_indices(translator, space, space);
    } else {
        put_unsigned(translator->out, 0);
        put_unsigned(translator->out, 0);
    }
}

// The text has the optional table or memory first, and the binary has it last.
static void translate_init_indices(Translator *translator, Space segments, Space targets) {
    bool has_target = is_index_at(&translator->parser, 0) && is_index_at(&translator->parser, 1);
    uint32_t target = has_target ? need_index(translator, targets) : 0;
    translate_index(translator, segments);
    put_unsigned(translator->out, target);
}

static void translate_indirect_call(Translator *translator) {
    uint32_t table = take_index_or_zero(translator, SPACE_TABLE);
    put_unsigned(translator->out, need_type_use(translator, PARAMETERS_UNNAMED).index);
    put_unsigned(translator->out, table);
}

static void translate_field_access(Translator *translator) {
    uint32_t type = need_index(translator, SPACE_TYPE);
    put_unsigned(translator->out, type);
    put_unsigned(translator->out, need_owned_index(translator, SPACE_FIELD, type));
}

static void translate_label_table(Translator *translator) {
    uint32_t start = translator->out->bytes.count;
    uint32_t count = 0;
    translate_index(translator, SPACE_LABEL);
    for (; is_index_at(&translator->parser, 0); count++) {
        translate_index(translator, SPACE_LABEL);
    }
    insert_unsigned(translator->out, start, count);
}

static bool translate_catch_clause(Translator *translator) {
    static const char *const keywords[] = {
        [0] = "catch",
        [CATCH_WITH_REFERENCE] = "catch_ref",
        [CATCH_ANY_TAG] = "catch_all",
        [CATCH_ANY_TAG | CATCH_WITH_REFERENCE] = "catch_all_ref",
    };
    for (size_t flags = 0; flags < COUNT_OF(keywords); flags++) {
        if (take_form(&translator->parser, keywords[flags])) {
            put_byte(translator->out, (uint8_t)flags);
            if ((flags & CATCH_ANY_TAG) == 0) {
                translate_index(translator, SPACE_TAG);
            }
            translate_index(translator, SPACE_LABEL);
            need_close(&translator->parser);
            return true;
        }
    }
    return false;
}

static void translate_try_table(Translator *translator) {
    translate_block_type(translator);
    uint32_t start = translator->out->bytes.count;
    uint32_t count = 0;
    while (translate_catch_clause(translator)) {
        count++;
    }
    insert_unsigned(translator->out, start, count);
}

static void translate_on_clauses(Translator *translator) {
    Parser *parser = &translator->parser;
    uint32_t start = translator->out->bytes.count;
    uint32_t count = 0;
    for (; take_form(parser, "on"); count++) {
        uint32_t tag = need_index(translator, SPACE_TAG);
        bool is_switch = take_keyword(parser, "switch");
        put_byte(translator->out, is_switch ? ON_SWITCH : ON_SUSPEND);
        put_unsigned(translator->out, tag);
        if (!is_switch) {
            translate_index(translator, SPACE_LABEL);
        }
        need_close(parser);
    }
    insert_unsigned(translator->out, start, count);
}

static void translate_select_types(Translator *translator) {
    uint32_t start = translator->out->bytes.count;
    insert_unsigned(translator->out, start,
                    read_value_types(translator, translator->out, "result", PARAMETERS_UNNAMED, 0));
}

static void translate_branch_cast(Translator *translator) {
    uint32_t label = need_index(translator, SPACE_LABEL);
    ReferenceType source = need_reference_type(translator);
    ReferenceType target = need_reference_type(translator);
    put_byte(translator->out, (source.is_nullable ? CAST_SOURCE_NULLABLE : 0) |
                                  (target.is_nullable ? CAST_TARGET_NULLABLE : 0));
    put_unsigned(translator->out, label);
    put_signed(translator->out, source.heap);
    put_signed(translator->out, target.heap);
}

static void translate_lanes(Translator *translator, unsigned count) {
    for (unsigned lane = 0; lane < count; lane++) {
        put_byte(translator->out, (uint8_t)need_unsigned(&translator->parser, LANE_INDEX_BITS));
    }
}

// Before a lane index, a number is the memory only if more immediates follow it.
static bool at_memory_index(const Parser *parser, bool has_lane) {
    if (!has_lane || !is_unsigned_at(parser, 0)) {
        return is_index_at(parser, 0);
    }
    Bytes second = atom_text(parser, 1);
    return is_unsigned_at(parser, 1) || memchr(second.data, '=', second.size) != NULL;
}

static void translate_memory_argument(Translator *translator, const OpcodeInfo *info) {
    Parser *parser = &translator->parser;
    bool has_lane = info->immediate == IMMEDIATE_MEMARG_LANE;
    uint32_t memory = at_memory_index(parser, has_lane) ? need_index(translator, SPACE_MEMORY) : 0;
    uint64_t offset = 0;
    take_prefixed_unsigned(parser, "offset=", &offset);
    uint32_t alignment_place = next_offset(parser);
    uint64_t alignment = info->access_size;
    take_prefixed_unsigned(parser, "align=", &alignment);
    if (!is_power_of_two(alignment)) {
        PARSE_ERROR(parser, alignment_place, "alignment must be a power of two");
    }
    put_unsigned(translator->out,
                 __builtin_ctzll(alignment) | (memory != 0 ? MEMARG_HAS_MEMORY : 0));
    if (memory != 0) {
        put_unsigned(translator->out, memory);
    }
    put_unsigned(translator->out, offset);
    translate_lanes(translator, has_lane);
}

static void translate_vector_constant(Translator *translator) {
    const LaneShape *shape = need_lane_shape(&translator->parser);
    for (unsigned bits = 0; bits < V128_BITS; bits += shape->bits) {
        put_little_endian(translator->out,
                          need_number(&translator->parser, shape->bits, shape->is_float),
                          shape->bits);
    }
}

// SPACE_MODULE stands for no index.
typedef struct IndexSpaces {
    uint8_t first;
    uint8_t second;
} IndexSpaces;

// The immediates that are one or two indices, all required and in the order of the binary format.
static const IndexSpaces plain_indices[IMMEDIATE_V128 + 1] = {
    [IMMEDIATE_LABEL] = {.first = SPACE_LABEL},
    [IMMEDIATE_FUNCTION] = {.first = SPACE_FUNCTION},
    [IMMEDIATE_LOCAL] = {.first = SPACE_LOCAL},
    [IMMEDIATE_GLOBAL] = {.first = SPACE_GLOBAL},
    [IMMEDIATE_TAG] = {.first = SPACE_TAG},
    [IMMEDIATE_DATA] = {.first = SPACE_DATA},
    [IMMEDIATE_ELEMENT] = {.first = SPACE_ELEMENT},
    [IMMEDIATE_TYPE] = {.first = SPACE_TYPE},
    [IMMEDIATE_TYPE_DATA] = {SPACE_TYPE, SPACE_DATA},
    [IMMEDIATE_TYPE_ELEMENT] = {SPACE_TYPE, SPACE_ELEMENT},
    [IMMEDIATE_TYPE_TAG] = {SPACE_TYPE, SPACE_TAG},
    [IMMEDIATE_RESUME] = {.first = SPACE_TYPE},
    [IMMEDIATE_RESUME_THROW] = {SPACE_TYPE, SPACE_TAG},
    [IMMEDIATE_TYPE_TYPE] = {SPACE_TYPE, SPACE_TYPE},
};

static void translate_plain_indices(Translator *translator, IndexSpaces spaces) {
    if (spaces.second != SPACE_MODULE) {
        translate_two_indices(translator, spaces.first, spaces.second);
    } else if (spaces.first != SPACE_MODULE) {
        translate_index(translator, spaces.first);
    }
}

static void translate_immediates(Translator *translator, const OpcodeInfo *info) {
    Parser *parser = &translator->parser;
    Output *output = translator->out;
    switch (info->immediate) {
    case IMMEDIATE_BLOCK:
        translate_block_type(translator);
        break;
    case IMMEDIATE_TRY_TABLE:
        translate_try_table(translator);
        break;
    case IMMEDIATE_RESUME:
    case IMMEDIATE_RESUME_THROW:
        translate_plain_indices(translator, plain_indices[info->immediate]);
        translate_on_clauses(translator);
        break;
    case IMMEDIATE_LABEL_TABLE:
        translate_label_table(translator);
        break;
    case IMMEDIATE_TABLE:
        put_unsigned(output, take_index_or_zero(translator, SPACE_TABLE));
        break;
    case IMMEDIATE_MEMORY:
        put_unsigned(output, take_index_or_zero(translator, SPACE_MEMORY));
        break;
    case IMMEDIATE_TYPE_TABLE:
        translate_indirect_call(translator);
        break;
    case IMMEDIATE_TYPE_FIELD:
        translate_field_access(translator);
        break;
    case IMMEDIATE_TYPE_COUNT:
        translate_index(translator, SPACE_TYPE);
        put_unsigned(output, need_unsigned(parser, 32));
        break;
    case IMMEDIATE_TABLE_TABLE:
        translate_copy_indices(translator, SPACE_TABLE);
        break;
    case IMMEDIATE_MEMORY_MEMORY:
        translate_copy_indices(translator, SPACE_MEMORY);
        break;
    case IMMEDIATE_ELEMENT_TABLE:
        translate_init_indices(translator, SPACE_ELEMENT, SPACE_TABLE);
        break;
    case IMMEDIATE_DATA_MEMORY:
        translate_init_indices(translator, SPACE_DATA, SPACE_MEMORY);
        break;
    case IMMEDIATE_VALUE_TYPES:
        translate_select_types(translator);
        break;
    case IMMEDIATE_HEAP_TYPE:
        put_signed(output, need_heap_type(translator));
        break;
    case IMMEDIATE_BRANCH_CAST:
        translate_branch_cast(translator);
        break;
    case IMMEDIATE_MEMARG:
    case IMMEDIATE_MEMARG_LANE:
        translate_memory_argument(translator, info);
        break;
    case IMMEDIATE_LANE:
        translate_lanes(translator, 1);
        break;
    case IMMEDIATE_SHUFFLE:
        translate_lanes(translator, SHUFFLE_LANES);
        break;
    case IMMEDIATE_ZERO_BYTE:
        put_byte(output, 0);
        break;
    case IMMEDIATE_I32:
        put_signed(output, (int32_t)need_number(parser, 32, false));
        break;
    case IMMEDIATE_I64:
        put_signed(output, (int64_t)need_number(parser, 64, false));
        break;
    case IMMEDIATE_F32:
        put_little_endian(output, need_number(parser, 32, true), 32);
        break;
    case IMMEDIATE_F64:
        put_little_endian(output, need_number(parser, 64, true), 64);
        break;
    case IMMEDIATE_V128:
        translate_vector_constant(translator);
        break;
    default:
        translate_plain_indices(translator, plain_indices[info->immediate]);
        break;
    }
}

static void translate_cast(Translator *translator, Opcode opcode) {
    ReferenceType type = need_reference_type(translator);
    Opcode nullable = opcode == OPCODE_REF_TEST ? OPCODE_REF_TEST_NULL : OPCODE_REF_CAST_NULL;
    put_opcode(translator->out, type.is_nullable ? nullable : opcode);
    put_signed(translator->out, type.heap);
}

void translate_instruction(Translator *translator, Opcode opcode) {
    if (opcode_info(opcode)->immediate == IMMEDIATE_CAST) {
        translate_cast(translator, opcode);
        return;
    }
    if (opcode == OPCODE_SELECT && at_form(&translator->parser, "result")) {
        opcode = OPCODE_SELECT_TYPED;
    }
    put_opcode(translator->out, opcode);
    translate_immediates(translator, opcode_info(opcode));
}
