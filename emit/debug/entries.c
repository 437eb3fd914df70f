// Writes .debug_info: a unit for wasm's types, and for each function one with its scopes and
// locals.
#include "decode/module/module.h"
#include "emit/debug/writer.h"
#include "wasm/names.h"
#include "wasm/ssa/wasm_operations.h"
#include "wasm/support/hash_map.h"

enum {
    INFO_VERSION = 5,
    MOST_ATTRIBUTES = 9,
    // Names are read and written again for each call that is inlined. So a longer one is cut, and
    // an inlined call's locals are only numbered if their names take more bytes.
    LONGEST_NAME = 4096,
    MOST_INLINED_NAME_BYTES = 1024,
};

typedef enum Abbreviation {
    END_OF_CHILDREN,
    TYPE_UNIT,
    NUMBER_TYPE,
    REFERENCE_TYPE,
    ARRAY_TYPE,
    ARRAY_LENGTH,
    UNION_TYPE,
    MEMBER,
    FUNCTION_UNIT,
    ABSTRACT_FUNCTION,
    FUNCTION,
    FUNCTION_WITH_RESULT,
    INLINED_CALL,
    INLINED_CALL_WITH_LINE,
    PARAMETER,
    LOCAL,
    LOST_PARAMETER,
    LOST_LOCAL,
    ABBREVIATION_COUNT,
} Abbreviation;

typedef struct Shape {
    uint8_t tag;
    bool has_children;
    uint8_t attributes[MOST_ATTRIBUTES + 1][2]; // each with its form
} Shape;

// clang-format off
#define AT(name, form) {DW_AT_##name, DW_FORM_##form}
#define OF_FUNCTION AT(name, string), AT(low_pc, addr), AT(high_pc, data4), \
    AT(frame_base, exprloc), AT(external, flag_present), AT(prototyped, flag_present)
#define OF_CALL AT(abstract_origin, ref4), AT(ranges, rnglistx)
#define OF_VARIABLE AT(name, string), AT(type, ref_addr)

static const Shape shapes[ABBREVIATION_COUNT] = {
    [TYPE_UNIT] = {DW_TAG_compile_unit, true, {AT(name, string), AT(language, data1)}},
    [NUMBER_TYPE] = {DW_TAG_base_type, false,
        {AT(name, string), AT(encoding, data1), AT(byte_size, data1)}},
    [REFERENCE_TYPE] = {DW_TAG_pointer_type, false, {AT(byte_size, data1)}},
    [ARRAY_TYPE] = {DW_TAG_array_type, true, {AT(type, ref4)}},
    [ARRAY_LENGTH] = {DW_TAG_subrange_type, false, {AT(count, data1)}},
    [UNION_TYPE] = {DW_TAG_union_type, true, {AT(name, string), AT(byte_size, data1)}},
    [MEMBER] = {DW_TAG_member, false, {AT(name, string), AT(type, ref4)}},
    [FUNCTION_UNIT] = {DW_TAG_compile_unit, true,
        {AT(name, string), AT(comp_dir, string), AT(producer, string), AT(language, data1),
         AT(low_pc, addr), AT(high_pc, data4), AT(stmt_list, sec_offset),
         AT(loclists_base, sec_offset), AT(rnglists_base, sec_offset)}},
    [ABSTRACT_FUNCTION] = {DW_TAG_subprogram, false,
        {AT(name, string), AT(inline, data1), AT(prototyped, flag_present)}},
    [FUNCTION] = {DW_TAG_subprogram, true, {OF_FUNCTION}},
    [FUNCTION_WITH_RESULT] = {DW_TAG_subprogram, true, {OF_FUNCTION, AT(type, ref_addr)}},
    [INLINED_CALL] = {DW_TAG_inlined_subroutine, true, {OF_CALL}},
    [INLINED_CALL_WITH_LINE] = {DW_TAG_inlined_subroutine, true,
        {OF_CALL, AT(call_file, udata), AT(call_line, udata)}},
    [PARAMETER] = {DW_TAG_formal_parameter, false, {OF_VARIABLE, AT(location, loclistx)}},
    [LOCAL] = {DW_TAG_variable, false, {OF_VARIABLE, AT(location, loclistx)}},
    [LOST_PARAMETER] = {DW_TAG_formal_parameter, false, {OF_VARIABLE}},
    [LOST_LOCAL] = {DW_TAG_variable, false, {OF_VARIABLE}},
};
// clang-format on

void write_abbreviations(Output *output) {
    for (Abbreviation code = TYPE_UNIT; code < ABBREVIATION_COUNT; code++) {
        const Shape *shape = &shapes[code];
        put_unsigned(output, code);
        put_unsigned(output, shape->tag);
        put_byte(output, shape->has_children);
        for (unsigned index = 0; index == 0 || shape->attributes[index - 1][0] != 0; index++) {
            put_unsigned(output, shape->attributes[index][0]);
            put_unsigned(output, shape->attributes[index][1]);
        }
    }
    put_byte(output, 0);
}

static void begin_unit(Output *output) {
    begin_length(output);
    put_fixed(output, INFO_VERSION, sizeof(uint16_t));
    put_byte(output, DW_UT_compile);
    put_byte(output, ADDRESS_SIZE);
    put_fixed(output, 0, OFFSET_SIZE); // all units share their abbreviations
}

// Gives its offset.
static uint32_t begin_entry(Output *output, Abbreviation code) {
    put_byte(output, code);
    return output->bytes.count - 1;
}

// ---- Types --------------------------------------------------------------------------------------

typedef struct NumberType {
    const char *name;
    const char *lanes_name;
    SsaType type; // SSA_VOID if it is only a lane's
    uint8_t encoding;
    uint8_t size;
} NumberType;

static const NumberType number_types[] = {
    {"i8", "i8x16", SSA_VOID, DW_ATE_signed, 1}, {"i16", "i16x8", SSA_VOID, DW_ATE_signed, 2},
    {"i32", "i32x4", SSA_I32, DW_ATE_signed, 4}, {"i64", "i64x2", SSA_I64, DW_ATE_signed, 8},
    {"f32", "f32x4", SSA_F32, DW_ATE_float, 4},  {"f64", "f64x2", SSA_F64, DW_ATE_float, 8},
};

void write_type_unit(Output *output, uint32_t *types) {
    begin_unit(output);
    begin_entry(output, TYPE_UNIT);
    put_string(output, "wasm-types");
    put_byte(output, DW_LANG_C99);
    uint32_t lanes[COUNT_OF(number_types)];
    for (unsigned index = 0; index < COUNT_OF(number_types); index++) {
        const NumberType *number = &number_types[index];
        types[number->type] = begin_entry(output, NUMBER_TYPE);
        put_string(output, number->name);
        put_byte(output, number->encoding);
        put_byte(output, number->size);
        lanes[index] = begin_entry(output, ARRAY_TYPE);
        put_fixed(output, types[number->type], OFFSET_SIZE);
        begin_entry(output, ARRAY_LENGTH);
        put_byte(output, sizeof(SsaVector) / number->size);
        put_byte(output, END_OF_CHILDREN);
    }
    types[SSA_REF] = begin_entry(output, REFERENCE_TYPE);
    put_byte(output, ADDRESS_SIZE);
    types[SSA_V128] = begin_entry(output, UNION_TYPE);
    put_string(output, "v128");
    put_byte(output, sizeof(SsaVector));
    for (unsigned index = 0; index < COUNT_OF(number_types); index++) {
        begin_entry(output, MEMBER);
        put_string(output, number_types[index].lanes_name);
        put_fixed(output, lanes[index], OFFSET_SIZE);
    }
    put_byte(output, END_OF_CHILDREN);
    put_byte(output, END_OF_CHILDREN);
    end_length(output, 0);
}

// ---- Functions ----------------------------------------------------------------------------------

typedef struct EntryWriter {
    UnitWriter *unit;
    const Description *description;
    Output *output;
    const uint32_t *location_lists;
    uint32_t *abstract_entries; // by scope
    Text name;
} EntryWriter;

// Between two characters.
static Name cut_name(Name name) {
    size_t size = MIN(name.size, LONGEST_NAME);
    while (size < name.size && (name.data[size] & 0xc0) == 0x80) {
        size--;
    }
    return (Name){name.data, size};
}

// Without a name, the stem and the index.
static void put_name(EntryWriter *writer, Name name, const char *stem, uint32_t index) {
    writer->name.characters.count = 0;
    if (name.size != 0) {
        print_escaped(&writer->name, cut_name(name));
    } else {
        text_append(&writer->name, stem, strlen(stem));
        char digits[sizeof "4294967295"];
        size_t first = sizeof digits;
        do {
            digits[--first] = (char)('0' + index % 10);
            index /= 10;
        } while (index != 0);
        text_append(&writer->name, digits + first, sizeof digits - first);
    }
    put_string(writer->output, text_string(&writer->name));
}

static void put_function_name(EntryWriter *writer, uint32_t function) {
    put_name(writer, module_function_name(writer->description->module, function), "func", function);
}

static void put_variables(EntryWriter *writer, const Scope *scope) {
    if (scope->variable_count == 0) {
        return;
    }
    const Description *description = writer->description;
    const Variable *variables = description->ssa->notes->variables.items;
    VariableId end = scope->first_variable + scope->variable_count;
    const Name *names = NULL;
    size_t name_bytes = description->module->functions[scope->function].local_names.size;
    bool is_inlined = scope != description->scopes.items;
    if (name_bytes != 0 && (!is_inlined || name_bytes <= MOST_INLINED_NAME_BYTES)) {
        names = decode_local_names(description->arena, description->module, scope->function,
                                   variables[end - 1].local + 1);
    }
    for (VariableId id = scope->first_variable; id < end; id++) {
        const Variable *variable = &variables[id];
        uint32_t list = writer->location_lists[id];
        begin_entry(writer->output, list == NO_INDEX
                                        ? (variable->is_parameter ? LOST_PARAMETER : LOST_LOCAL)
                                        : (variable->is_parameter ? PARAMETER : LOCAL));
        put_name(writer, names == NULL ? (Name){0} : names[variable->local], "local",
                 variable->local);
        SsaType type = variable->is_reference ? SSA_REF : variable->type;
        put_fixed(writer->output, writer->unit->context->types[type], OFFSET_SIZE);
        if (list != NO_INDEX) {
            put_unsigned(writer->output, list);
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_INLINING_DEPTH
static void put_children(EntryWriter *writer, const Scope *scope) {
    const Scope *scopes = writer->description->scopes.items;
    put_variables(writer, &scopes[scope->original]);
    for (ScopeId child = scope->first_child; child != NO_SCOPE;
         child = scopes[child].next_sibling) {
        UnitLine call = unit_line_of_call(writer->unit, scope->function, scopes[child].call);
        begin_entry(writer->output, call.line != 0 ? INLINED_CALL_WITH_LINE : INLINED_CALL);
        put_fixed(writer->output, writer->abstract_entries[child], OFFSET_SIZE);
        put_unsigned(writer->output, child - 1);
        if (call.line != 0) {
            put_unsigned(writer->output, call.file);
            put_unsigned(writer->output, call.line);
        }
        put_children(writer, &scopes[child]);
    }
    put_byte(writer->output, END_OF_CHILDREN);
}

// Calls of one function share an entry.
static void put_abstract_functions(EntryWriter *writer) {
    const Description *description = writer->description;
    HashMap entries = hash_map_new(description->arena);
    writer->abstract_entries = ARENA_ARRAY(description->arena, uint32_t, description->scopes.count);
    for (ScopeId id = 1; id < description->scopes.count; id++) {
        uint32_t function = description->scopes.items[id].function;
        uint32_t *entry = hash_map_at(&entries, 0, KEY_OF(function));
        if (*entry == NOT_IN_MAP) {
            *entry = begin_entry(writer->output, ABSTRACT_FUNCTION);
            put_function_name(writer, function);
            put_byte(writer->output, DW_INL_inlined);
        }
        writer->abstract_entries[id] = *entry;
    }
}

static void put_code_extent(const EntryWriter *writer) {
    put_reference(writer->unit, DEBUG_INFO, DEBUG_CODE, 0);
    put_fixed(writer->output, writer->description->code->instructions_size, sizeof(uint32_t));
}

// A single result is in the register where C has it, so a debugger can show it after a return.
static void put_function(EntryWriter *writer) {
    const Scope *scope = &writer->description->scopes.items[0];
    const Module *module = writer->description->module;
    const FunctionType *type = module_function_type(module, scope->function);
    bool has_result = type->result_count == 1 && type->results[0] != TYPE_V128;
    begin_entry(writer->output, has_result ? FUNCTION_WITH_RESULT : FUNCTION);
    put_function_name(writer, scope->function);
    put_code_extent(writer);
    put_unsigned(writer->output, 1);
    put_byte(writer->output, DW_OP_call_frame_cfa);
    if (has_result) {
        ValueType result = type->results[0];
        SsaType shown = type_is_reference(result) ? SSA_REF : ssa_type_of(NULL, result);
        put_fixed(writer->output, writer->unit->context->types[shown], OFFSET_SIZE);
    }
    put_children(writer, scope);
}

void write_entries(UnitWriter *unit, const uint32_t *location_lists) {
    Output *output = &unit->sections[DEBUG_INFO];
    EntryWriter writer = {unit, unit->description, output, location_lists,
                          .name.arena = output->arena};
    begin_unit(output);
    begin_entry(output, FUNCTION_UNIT);
    put_unit_paths(unit, output);
    put_string(output, "wasmunch");
    put_byte(output, DW_LANG_C99);
    put_code_extent(&writer);
    put_reference(unit, DEBUG_INFO, DEBUG_LINE, 0);
    put_reference(unit, DEBUG_INFO, DEBUG_LOCLISTS, LISTS_HEADER_SIZE);
    put_reference(unit, DEBUG_INFO, DEBUG_RNGLISTS, LISTS_HEADER_SIZE);
    put_abstract_functions(&writer);
    put_function(&writer);
    put_byte(output, END_OF_CHILDREN);
    end_length(output, 0);
}
