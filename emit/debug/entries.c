// Writes .debug_info: a unit for wasm's types, and for each function one with its scopes and
// locals.
#include "decode/module/module.h"
#include "emit/debug/source.h"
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
    IMPORTED_UNIT,
    NAMESPACE,
    CLASS,
    BLOCK,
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
#define NAMES AT(name, string), AT(linkage_name, string)
#define OF_FUNCTION NAMES, AT(low_pc, addr), AT(high_pc, data4), \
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
    [IMPORTED_UNIT] = {DW_TAG_imported_unit, false, {AT(import, ref_addr)}},
    [NAMESPACE] = {DW_TAG_namespace, true, {AT(name, string)}},
    [CLASS] = {DW_TAG_structure_type, true, {AT(name, string), AT(declaration, flag_present)}},
    [BLOCK] = {DW_TAG_lexical_block, true, {AT(ranges, rnglistx)}},
    [ABSTRACT_FUNCTION] = {DW_TAG_subprogram, false,
        {NAMES, AT(inline, data1), AT(prototyped, flag_present)}},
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
        dwarf_put_unsigned(output, code);
        dwarf_put_unsigned(output, shape->tag);
        dwarf_put_byte(output, shape->has_children);
        for (unsigned index = 0; index == 0 || shape->attributes[index - 1][0] != 0; index++) {
            dwarf_put_unsigned(output, shape->attributes[index][0]);
            dwarf_put_unsigned(output, shape->attributes[index][1]);
        }
    }
    dwarf_put_byte(output, 0);
}

uint32_t begin_unit(Output *output, uint32_t abbreviations) {
    uint32_t start = begin_length(output);
    dwarf_put_fixed(output, INFO_VERSION, sizeof(uint16_t));
    dwarf_put_byte(output, DW_UT_compile);
    dwarf_put_byte(output, ADDRESS_SIZE);
    dwarf_put_fixed(output, abbreviations, OFFSET_SIZE);
    return start;
}

// Gives its offset.
static uint32_t begin_entry(Output *output, Abbreviation code) {
    dwarf_put_byte(output, code);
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
    begin_unit(output, 0);
    begin_entry(output, TYPE_UNIT);
    dwarf_put_string(output, "wasm-types");
    dwarf_put_byte(output, DW_LANG_C99);
    uint32_t lanes[COUNT_OF(number_types)];
    for (unsigned index = 0; index < COUNT_OF(number_types); index++) {
        const NumberType *number = &number_types[index];
        types[number->type] = begin_entry(output, NUMBER_TYPE);
        dwarf_put_string(output, number->name);
        dwarf_put_byte(output, number->encoding);
        dwarf_put_byte(output, number->size);
        lanes[index] = begin_entry(output, ARRAY_TYPE);
        dwarf_put_fixed(output, types[number->type], OFFSET_SIZE);
        begin_entry(output, ARRAY_LENGTH);
        dwarf_put_byte(output, sizeof(SsaVector) / number->size);
        dwarf_put_byte(output, END_OF_CHILDREN);
    }
    types[SSA_REF] = begin_entry(output, REFERENCE_TYPE);
    dwarf_put_byte(output, ADDRESS_SIZE);
    types[SSA_V128] = begin_entry(output, UNION_TYPE);
    dwarf_put_string(output, "v128");
    dwarf_put_byte(output, sizeof(SsaVector));
    for (unsigned index = 0; index < COUNT_OF(number_types); index++) {
        begin_entry(output, MEMBER);
        dwarf_put_string(output, number_types[index].lanes_name);
        dwarf_put_fixed(output, lanes[index], OFFSET_SIZE);
    }
    dwarf_put_byte(output, END_OF_CHILDREN);
    dwarf_put_byte(output, END_OF_CHILDREN);
    end_length(output, 0);
}

// ---- Functions ----------------------------------------------------------------------------------

typedef struct EntryWriter {
    UnitWriter *unit;
    const Description *description;
    Output *output;
    const uint32_t *location_lists;
    uint32_t *abstract_entries; // by scope
    unsigned depth;             // of the namespaces around the function that is being written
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
    dwarf_put_string(writer->output, text_string(&writer->name));
}

static void put_function_name(EntryWriter *writer, uint32_t function) {
    put_name(writer, module_function_name(writer->description->module, function), "func", function);
}

void begin_variable(Output *output, bool is_parameter, uint32_t list) {
    begin_entry(output, list == NO_INDEX ? (is_parameter ? LOST_PARAMETER : LOST_LOCAL)
                                         : (is_parameter ? PARAMETER : LOCAL));
}

void end_variable(Output *output, uint32_t type, uint32_t list) {
    dwarf_put_fixed(output, type, OFFSET_SIZE);
    if (list != NO_INDEX) {
        dwarf_put_unsigned(output, list);
    }
}

static void put_locals(EntryWriter *writer, const Scope *scope) {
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
        begin_variable(writer->output, variable->is_parameter && scope->source == 0, list);
        put_name(writer, names == NULL ? (Name){0} : names[variable->local], "local",
                 variable->local);
        SsaType type = variable->is_reference ? SSA_REF : variable->type;
        end_variable(writer->output, writer->unit->context->types[type], list);
    }
}

static bool is_call(const EntryWriter *writer, ScopeId id) {
    const Scope *scope = &writer->description->scopes.items[id];
    return scope->frame == id ||
           dwarf_tag(&writer->description->source->tree, scope->source) != DW_TAG_lexical_block;
}

static void begin_call(const EntryWriter *writer, ScopeId id) {
    const Scope *scopes = writer->description->scopes.items;
    const Scope *caller = &scopes[scopes[scopes[id].parent].frame];
    UnitLine call = scopes[id].frame == id
                        ? unit_line_of_call(writer->unit, caller->function, scopes[id].call)
                        : unit_line_of_entry(writer->unit, scopes[id].source);
    begin_entry(writer->output, call.line != 0 ? INLINED_CALL_WITH_LINE : INLINED_CALL);
    dwarf_put_fixed(writer->output, writer->abstract_entries[id], OFFSET_SIZE);
    dwarf_put_unsigned(writer->output, id - 1);
    if (call.line != 0) {
        dwarf_put_unsigned(writer->output, call.file);
        dwarf_put_unsigned(writer->output, call.line);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_INLINING_DEPTH times DEEPEST_ENTRY
static void put_children(EntryWriter *writer, ScopeId id) {
    const Scope *scopes = writer->description->scopes.items;
    const Scope *scope = &scopes[id];
    if (scope->source != 0) {
        put_source_variables(writer->unit, scope);
    }
    if (scope->frame == id && (id != 0 || scope->source == 0)) {
        put_locals(writer, &scopes[scope->original]);
    }
    for (ScopeId child = scope->first_child; child != NO_SCOPE;
         child = scopes[child].next_sibling) {
        if (is_call(writer, child)) {
            begin_call(writer, child);
        } else {
            begin_entry(writer->output, BLOCK);
            dwarf_put_unsigned(writer->output, child - 1);
        }
        put_children(writer, child);
    }
    dwarf_put_byte(writer->output, END_OF_CHILDREN);
}

// Those around the entry. A class is only declared, so that its name still finds its definition.
// NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_ENTRY
static void open_namespaces(EntryWriter *writer, EntryId id) {
    const EntryTree *tree = &writer->description->source->tree;
    EntryId outer = tree->entries.items[id].parent;
    DwarfTag tag = dwarf_tag(tree, outer);
    Name name = dwarf_name(tree, outer);
    name = name.size != 0 ? name : name_from_string("(anonymous namespace)");
    if ((tag == DW_TAG_namespace || is_record(tag)) &&
        can_afford_bytes(writer->unit, name.size + 1)) {
        open_namespaces(writer, outer);
        begin_entry(writer->output, tag == DW_TAG_namespace ? NAMESPACE : CLASS);
        put_source_name(writer->output, name);
        writer->depth++;
    }
}

// Opens the function's namespaces, and starts its entry with its name. Gives the entry's offset.
static uint32_t begin_function(EntryWriter *writer, const Scope *scope, Abbreviation code) {
    const EntryTree *tree = &writer->description->source->tree;
    Name name = dwarf_name(tree, scope->source);
    name.size = can_afford_bytes(writer->unit, name.size) ? name.size : 0;
    writer->depth = 0;
    if (name.size != 0) {
        open_namespaces(writer, dwarf_declaration(tree, scope->source));
    }
    uint32_t offset = begin_entry(writer->output, code);
    if (name.size != 0) {
        put_source_name(writer->output, name);
    } else if (scope == &writer->description->scopes.items[scope->frame]) {
        put_function_name(writer, scope->function);
    } else {
        dwarf_put_string(writer->output, "?");
    }
    // It tells the overloads of C++ apart. An empty one counts as none.
    Name linkage = dwarf_bytes(tree, dwarf_holder(tree, scope->source, DW_AT_linkage_name),
                               DW_AT_linkage_name, VALUE_STRING);
    bool is_needed = dwarf_unit(tree, scope->source)->language == DW_LANG_C_plus_plus &&
                     can_afford_bytes(writer->unit, linkage.size);
    put_source_name(writer->output, is_needed ? linkage : (Name){0});
    return offset;
}

static void end_function(const EntryWriter *writer) {
    for (unsigned left = writer->depth; left > 0; left--) {
        dwarf_put_byte(writer->output, END_OF_CHILDREN);
    }
}

// Calls of one function share an entry.
static void put_abstract_functions(EntryWriter *writer) {
    const Description *description = writer->description;
    HashMap entries = hash_map_new(description->arena);
    writer->abstract_entries = ARENA_ARRAY(description->arena, uint32_t, description->scopes.count);
    for (ScopeId id = 1; id < description->scopes.count; id++) {
        const Scope *scope = &description->scopes.items[id];
        if (!is_call(writer, id)) {
            continue;
        }
        EntryId declaration = dwarf_declaration(&description->source->tree, scope->source);
        uint32_t *entry = hash_map_at(&entries, declaration, KEY_OF(scope->function));
        if (*entry == NOT_IN_MAP) {
            *entry = begin_function(writer, scope, ABSTRACT_FUNCTION);
            dwarf_put_byte(writer->output, DW_INL_inlined);
            end_function(writer);
        }
        writer->abstract_entries[id] = *entry;
    }
}

static void put_code_extent(const EntryWriter *writer) {
    put_reference(writer->unit, DEBUG_INFO, DEBUG_CODE, 0);
    dwarf_put_fixed(writer->output, writer->description->code->instructions_size, sizeof(uint32_t));
}

// A single result is in the register where C has it, so a debugger can show it after a return.
static void put_function(EntryWriter *writer) {
    const Scope *scope = &writer->description->scopes.items[0];
    const Module *module = writer->description->module;
    const FunctionType *type = module_function_type(module, scope->function);
    const DebugContext *context = writer->unit->context;
    bool has_result = type->result_count == 1 && type->results[0] != TYPE_V128;
    begin_function(writer, scope, has_result ? FUNCTION_WITH_RESULT : FUNCTION);
    put_code_extent(writer);
    dwarf_put_unsigned(writer->output, 1);
    dwarf_put_byte(writer->output, DW_OP_call_frame_cfa);
    if (has_result) {
        ValueType result = type->results[0];
        SsaType shown = type_is_reference(result) ? SSA_REF : ssa_type_of(NULL, result);
        uint32_t own = scope->source == 0 ? 0 : shown_result_type(context, scope->source);
        dwarf_put_fixed(writer->output, own != 0 ? own : context->types[shown], OFFSET_SIZE);
    }
    // So that a name is looked up in the function's own file first. gdb ignores this entry at the
    // top of a unit of C++.
    if (scope->source != 0) {
        uint32_t unit = context->source.tree.entries.items[scope->source].unit;
        begin_entry(writer->output, IMPORTED_UNIT);
        dwarf_put_fixed(writer->output, context->unit_offsets[unit], OFFSET_SIZE);
    }
    put_children(writer, 0);
    end_function(writer);
}

void write_entries(UnitWriter *unit, const uint32_t *location_lists) {
    Output *output = &unit->sections[DEBUG_INFO];
    EntryWriter writer = {unit, unit->description, output, location_lists,
                          .name.arena = output->arena};
    begin_unit(output, 0);
    begin_entry(output, FUNCTION_UNIT);
    put_unit_paths(unit, output);
    dwarf_put_string(output, "wasmunch");
    const EntryTree *tree = &unit->context->source.tree;
    const Scope *scope = &unit->description->scopes.items[0];
    dwarf_put_byte(output,
                   scope->source == 0 ? DW_LANG_C99 : dwarf_unit(tree, scope->source)->language);
    put_code_extent(&writer);
    put_reference(unit, DEBUG_INFO, DEBUG_LINE, 0);
    put_reference(unit, DEBUG_INFO, DEBUG_LOCLISTS, LISTS_HEADER_SIZE);
    put_reference(unit, DEBUG_INFO, DEBUG_RNGLISTS, LISTS_HEADER_SIZE);
    // Here a name finds the wasm locals, and yet they are not listed among the source's variables.
    if (scope->source != 0) {
        put_locals(&writer, scope);
    }
    put_abstract_functions(&writer);
    put_function(&writer);
    dwarf_put_byte(output, END_OF_CHILDREN);
    end_length(output, 0);
}
