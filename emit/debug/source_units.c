// Writes a unit for each of the module's own, with its namespaces, types and global variables.
//
// Only the tags and attributes that are named here are carried over, and no expression is copied.
// A type that is not understood becomes an incomplete one.
#include "emit/debug/source.h"
#include "wasm/names.h"
#include "wasm/support/hash_map.h"

enum {
    LONGEST_STRING = 1024, // that a debugger is told of, where a struct or an array points to it
    // An entry's abbreviation is known last, so all codes have one size.
    CODE_SIZE = 3,
    FIRST_CODE = 1 << 7 * (CODE_SIZE - 1),
    // Entries may share names. Past this many bytes for each that was read, names are left out.
    MOST_GROWTH = 12,
};

// Filled in once all the types are written.
typedef struct TypeReference {
    uint32_t place;
    uint32_t index; // in `type_offsets`
} TypeReference;

typedef struct TypeWriter {
    DebugContext *context;
    const EntryTree *tree;
    Output *output;
    Output *abbreviations;
    VECTOR(TypeReference) references;
    HashMap codes; // by shape
    uint32_t code_count;
    Output shape;   // of the entry that is being written
    uint32_t start; // of that entry
    Output location;
    size_t limit;
} TypeWriter;

void put_source_name(Output *output, Name name) {
    Text text = {.arena = output->arena};
    print_escaped(&text, name);
    dwarf_put_string(output, text_string(&text));
}

// ---- Entries, with abbreviations made to measure ------------------------------------------------

static uint32_t begin(TypeWriter *writer, DwarfTag tag, bool has_children) {
    writer->shape.bytes.count = 0;
    dwarf_put_unsigned(&writer->shape, tag);
    dwarf_put_byte(&writer->shape, has_children);
    writer->start = writer->output->bytes.count;
    dwarf_put_fixed(writer->output, 0, CODE_SIZE);
    return writer->start;
}

static void add(TypeWriter *writer, DwarfAttribute name, DwarfForm form) {
    dwarf_put_unsigned(&writer->shape, name);
    dwarf_put_unsigned(&writer->shape, form);
}

static void end(TypeWriter *writer) {
    add(writer, 0, 0);
    Bytes shape = {writer->shape.bytes.items, writer->shape.bytes.count};
    uint32_t *code = hash_map_at(&writer->codes, 0, shape);
    if (*code == NOT_IN_MAP) {
        *code = FIRST_CODE + writer->code_count++;
        dwarf_put_unsigned(writer->abbreviations, *code);
        dwarf_put_bytes(writer->abbreviations, shape);
    }
    for (unsigned index = 0; index < CODE_SIZE; index++) {
        writer->output->bytes.items[writer->start + index] =
            (*code >> 7 * index & 0x7f) | (index + 1 < CODE_SIZE ? 0x80 : 0);
    }
}

static void add_number(TypeWriter *writer, DwarfAttribute name, uint64_t number) {
    add(writer, name, DW_FORM_udata);
    dwarf_put_unsigned(writer->output, number);
}

static void add_name(TypeWriter *writer, DwarfAttribute attribute, Name name) {
    if (name.size != 0) {
        add(writer, attribute, DW_FORM_string);
        put_source_name(writer->output,
                        writer->output->bytes.count < writer->limit ? name : name_from_string("?"));
    }
}

static void add_reference(TypeWriter *writer, DwarfAttribute name, EntryId id, TypeView view) {
    add(writer, name, DW_FORM_ref_addr);
    VECTOR_PUSH(writer->output->arena, &writer->references,
                (TypeReference){writer->output->bytes.count, id * VIEW_COUNT + view});
    dwarf_put_fixed(writer->output, 0, OFFSET_SIZE);
}

static void add_offset(TypeWriter *writer, uint32_t type) {
    add(writer, DW_AT_type, DW_FORM_ref_addr);
    dwarf_put_fixed(writer->output, type, OFFSET_SIZE);
}

static void add_location(TypeWriter *writer, DwarfAttribute name) {
    add(writer, name, DW_FORM_exprloc);
    dwarf_put_unsigned(writer->output, writer->location.bytes.count);
    dwarf_put_bytes(writer->output,
                    (Bytes){writer->location.bytes.items, writer->location.bytes.count});
}

// It leaves the expression in `location`.
static void add_data_location(TypeWriter *writer) {
    writer->location.bytes.count = 0;
    dwarf_put_byte(&writer->location, DW_OP_push_object_address);
    put_host_address(writer->context, &writer->location);
    add_location(writer, DW_AT_data_location);
}

// Those that have no sign in their form take it from their type, so they keep the form.
static void copy_numbers(TypeWriter *writer, EntryId id) {
    static const uint8_t names[] = {
        DW_AT_byte_size,   DW_AT_bit_size,    DW_AT_bit_offset,           DW_AT_data_bit_offset,
        DW_AT_encoding,    DW_AT_count,       DW_AT_lower_bound,          DW_AT_upper_bound,
        DW_AT_const_value, DW_AT_discr_value, DW_AT_declaration,          DW_AT_artificial,
        DW_AT_enum_class,  DW_AT_external,    DW_AT_data_member_location,
    };
    for (unsigned index = 0; index < COUNT_OF(names); index++) {
        const Attribute *value = dwarf_attribute(writer->tree, id, names[index], VALUE_NUMBER);
        if (value->form == DW_FORM_sdata) {
            add(writer, value->name, value->form);
            dwarf_put_signed(writer->output, (int64_t)value->number);
        } else if (value->form == DW_FORM_flag_present) {
            add(writer, value->name, value->form);
        } else if (value->form >= DW_FORM_data2 && value->form <= DW_FORM_data8) {
            add(writer, value->name, value->form);
            dwarf_put_fixed(writer->output, value->number, 2U << (value->form - DW_FORM_data2));
        } else if (value->form == DW_FORM_data1) {
            add(writer, value->name, value->form);
            dwarf_put_byte(writer->output, value->number);
        } else if (value->kind == VALUE_NUMBER) {
            add_number(writer, value->name, value->number);
        }
    }
}

// ---- Types --------------------------------------------------------------------------------------

// A reference to an array of what the pointer points to. That of characters runs up to a zero. One
// with variants has no length, since gdb 13 fails in printing an array of those.
static uint32_t put_array_reference(TypeWriter *writer, EntryId pointer) {
    // The stack has the address and the count so far.
    // clang-format off
    static const uint8_t count_characters[] = {
        DW_OP_lit0,
        DW_OP_over, DW_OP_over, DW_OP_plus, DW_OP_deref_size, 1,
        DW_OP_swap, DW_OP_plus_uconst, 1, DW_OP_swap,
        DW_OP_over, DW_OP_const2u, LONGEST_STRING & 0xff, LONGEST_STRING >> 8, DW_OP_lt, DW_OP_mul,
        DW_OP_bra, (uint8_t)-18, (uint8_t)-1, // back to the second row
    };
    // clang-format on
    EntryId element = bare_type_of(writer->context, pointer);
    uint64_t encoding = dwarf_number(writer->tree, element, DW_AT_encoding);
    uint32_t array = begin(writer, DW_TAG_array_type, true);
    add_reference(writer, DW_AT_type, type_of(writer->context, pointer), VIEW_STORED);
    add_data_location(writer);
    end(writer);
    begin(writer, DW_TAG_subrange_type, false);
    if (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char) {
        dwarf_put_bytes(&writer->location, KEY_OF(count_characters));
        add_location(writer, DW_AT_count);
    } else if (!holds_variants(writer->context, element)) {
        add_number(writer, DW_AT_count, 1);
    }
    end(writer);
    dwarf_put_byte(writer->output, 0);
    uint32_t offset = begin(writer, DW_TAG_reference_type, false);
    add_offset(writer, array);
    add_number(writer, DW_AT_byte_size, dwarf_unit(writer->tree, pointer)->address_size);
    end(writer);
    return offset;
}

// gdb knows a slice by the name `data_ptr`. It can read a string through a reference, but other
// elements only through a pointer of the host.
static uint32_t put_slice(TypeWriter *writer, EntryId id, TypeView view) {
    Name name = dwarf_name(writer->tree, id);
    bool is_host = view == VIEW_HOST;
    unsigned size = dwarf_unit(writer->tree, id)->address_size;
    unsigned pointer_size = is_host ? ADDRESS_SIZE : size;
    uint32_t offset = begin(writer, DW_TAG_structure_type, true);
    add_name(writer, DW_AT_name, name);
    add_number(writer, DW_AT_byte_size, pointer_size + size);
    if (view == VIEW_TARGET) {
        add_data_location(writer);
    }
    end(writer);
    const char *names[] = {is_host || name_equals(name, "&str") ? "data_ptr" : "data", "length"};
    for (unsigned member = 0; member < COUNT_OF(names); member++) {
        begin(writer, DW_TAG_member, false);
        add_name(writer, DW_AT_name, name_from_string(names[member]));
        add_reference(writer, DW_AT_type, type_of(writer->context, id + 1 + member),
                      is_host && member == 0 ? VIEW_HOST : VIEW_STORED);
        add_number(writer, DW_AT_data_member_location, (uint64_t)member * pointer_size);
        end(writer);
    }
    dwarf_put_byte(writer->output, 0);
    return offset;
}

// gdb ends a record with a data location at its last member, so `*pointer@3` would take the wrong
// steps. This one is the record's last bit.
static void put_padding(TypeWriter *writer, EntryId record) {
    begin(writer, DW_TAG_member, false);
    add_name(writer, DW_AT_name, name_from_string("(padding)"));
    add_offset(writer, writer->context->types[SSA_I32]);
    add_number(writer, DW_AT_bit_size, 1);
    add_number(writer, DW_AT_data_bit_offset,
               dwarf_number(writer->tree, record, DW_AT_byte_size) * CHAR_BIT - 1);
    end(writer);
}

static void put_declarations(TypeWriter *writer, EntryId id);

static bool is_copied_part(const TypeWriter *writer, EntryId id) {
    const EntryTree *tree = writer->tree;
    // The place of a virtual base is an expression.
    return is_part_of_type(dwarf_tag(tree, id)) &&
           is_needed_in_view(writer->context, id, VIEW_STORED) &&
           dwarf_bytes(tree, id, DW_AT_data_member_location, VALUE_BLOCK).size == 0;
}

// A guest's long double is IEEE's binary128. On x86-64, gdb takes a float of that size for the
// x87's unless it has one of a few names.
static Name name_of_copy(const EntryTree *tree, EntryId id) {
    enum {
        BINARY128_SIZE = 16
    };
    uint64_t encoding = dwarf_number(tree, id, DW_AT_encoding);
    uint64_t size = dwarf_number(tree, id, DW_AT_byte_size);
    if (encoding == DW_ATE_float && size == BINARY128_SIZE) {
        return name_from_string("_Float128");
    }
    if (encoding == DW_ATE_complex_float && size == 2 * BINARY128_SIZE) {
        return name_from_string("complex _Float128");
    }
    return dwarf_bytes(tree, id, DW_AT_name, VALUE_STRING);
}

// NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_ENTRY
static uint32_t put_copy(TypeWriter *writer, EntryId id, TypeView view) {
    const EntryTree *tree = writer->tree;
    DwarfTag tag = dwarf_tag(tree, id);
    bool has_children = tree->entries.items[id].end != id + 1 && tag != DW_TAG_subroutine_type;
    uint32_t offset = begin(writer, tag, has_children);
    add_name(writer, DW_AT_name, name_of_copy(tree, id));
    if (is_pointer(tag)) {
        add_number(writer, DW_AT_byte_size,
                   view == VIEW_HOST ? ADDRESS_SIZE : dwarf_unit(tree, id)->address_size);
    } else {
        copy_numbers(writer, id);
    }
    EntryId type = type_of(writer->context, id);
    if (type != 0 || view_within(tag, view) == VIEW_TARGET) {
        add_reference(writer, DW_AT_type, type, view_within(tag, view));
    }
    EntryId discriminant = dwarf_reference(tree, id, DW_AT_discr);
    if (tree->entries.items[discriminant].parent == id && is_copied_part(writer, discriminant)) {
        add_reference(writer, DW_AT_discr, discriminant, VIEW_STORED);
    }
    if (view == VIEW_TARGET && is_record(tag) && dwarf_number(tree, id, DW_AT_declaration) == 0) {
        add_data_location(writer);
    }
    end(writer);
    if (has_children) {
        FOR_EACH_CHILD(child, tree, id) {
            if (is_copied_part(writer, child)) {
                uint32_t part = put_copy(writer, child, VIEW_STORED);
                writer->context->type_offsets[child * VIEW_COUNT] = part;
            }
        }
        if (view == VIEW_TARGET && is_padded(writer->context, id)) {
            put_padding(writer, id);
        }
        if (view == VIEW_STORED && is_type(tag)) {
            put_declarations(writer, id);
        }
        dwarf_put_byte(writer->output, 0);
    }
    return offset;
}

// NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_ENTRY
static uint32_t put_type(TypeWriter *writer, EntryId id, TypeView view) {
    if (is_slice(writer->context, id)) {
        return put_slice(writer, id, view);
    }
    if (view == VIEW_STORED && points_to_array(writer->context, id)) {
        return put_array_reference(writer, id);
    }
    return put_copy(writer, id, view);
}

// ---- Units --------------------------------------------------------------------------------------

static void put_global(TypeWriter *writer, EntryId id) {
    const EntryTree *tree = writer->tree;
    Translation translation = {writer->context, id, .type = shown_type(writer->context, id)};
    Bytes location = dwarf_bytes(tree, id, DW_AT_location, VALUE_BLOCK);
    Name name = dwarf_name(tree, id);
    if (name.size == 0 || dwarf_number(tree, id, DW_AT_declaration) != 0 ||
        writer->output->bytes.count >= writer->limit) {
        return;
    }
    if (location.size != 0) {
        translate_location(&translation, location, &writer->location);
    } else {
        translate_constant(&translation, &writer->location);
    }
    begin(writer, DW_TAG_variable, false);
    add_name(writer, DW_AT_name, name);
    // A static member is defined outside its class, and this gives it its full name.
    if (dwarf_unit(tree, id)->language == DW_LANG_C_plus_plus) {
        add_name(writer, DW_AT_linkage_name,
                 dwarf_bytes(tree, id, DW_AT_linkage_name, VALUE_STRING));
    }
    add_reference(writer, DW_AT_type, translation.type.index / VIEW_COUNT,
                  translation.type.index % VIEW_COUNT);
    if (writer->location.bytes.count != 0) {
        add_location(writer, DW_AT_location);
        if (dwarf_number(tree, dwarf_holder(tree, id, DW_AT_external), DW_AT_external) != 0) {
            add(writer, DW_AT_external, DW_FORM_flag_present);
        }
    }
    end(writer);
}

// The types that a function declares go beside it. A cast finds VIEW_TARGET by its name, since
// that comes before VIEW_STORED.
// NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_ENTRY
static void put_declarations(TypeWriter *writer, EntryId id) {
    static const uint8_t views[] = {VIEW_HOST, VIEW_TARGET, VIEW_STORED};
    const EntryTree *tree = writer->tree;
    bool has_globals =
        tree->entries.items[id].parent == 0 || dwarf_tag(tree, id) == DW_TAG_namespace;
    FOR_EACH_CHILD(child, tree, id) {
        DwarfTag tag = dwarf_tag(tree, child);
        if (tag == DW_TAG_namespace) {
            uint32_t start = begin(writer, DW_TAG_namespace, true);
            add_name(writer, DW_AT_name, dwarf_name(tree, child));
            end(writer);
            put_declarations(writer, child);
            dwarf_put_byte(writer->output, 0);
            if (writer->start == start) {
                writer->output->bytes.count = start; // it is empty
            }
        } else if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) {
            put_declarations(writer, child);
        } else if (tag == DW_TAG_variable && has_globals) {
            put_global(writer, child);
        } else if (is_type(tag) && writer->context->definitions[child] == child) {
            for (unsigned index = 0; index < VIEW_COUNT; index++) {
                if (is_needed_in_view(writer->context, child, views[index])) {
                    uint32_t offset = put_type(writer, child, views[index]);
                    writer->context->type_offsets[child * VIEW_COUNT + views[index]] = offset;
                }
            }
        }
    }
}

// What entry 0 stands for: the incomplete type, and void as a target.
static void put_missing_types(TypeWriter *writer) {
    uint32_t *offsets = writer->context->type_offsets;
    offsets[VIEW_STORED] = begin(writer, DW_TAG_structure_type, false);
    add(writer, DW_AT_declaration, DW_FORM_flag_present);
    end(writer);
    offsets[VIEW_TARGET] = begin(writer, DW_TAG_unspecified_type, false);
    add_name(writer, DW_AT_name, name_from_string("void"));
    end(writer);
}

static uint32_t put_unit(TypeWriter *writer, EntryId root, uint32_t abbreviations) {
    const EntryTree *tree = writer->tree;
    uint32_t start = begin_unit(writer->output, abbreviations);
    uint32_t offset = begin(writer, DW_TAG_compile_unit, true);
    Name name = dwarf_name(tree, root);
    add_name(writer, DW_AT_name, name.size != 0 ? name : name_from_string("?"));
    add_name(writer, DW_AT_comp_dir, dwarf_bytes(tree, root, DW_AT_comp_dir, VALUE_STRING));
    add_number(writer, DW_AT_language, dwarf_unit(tree, root)->language);
    end(writer);
    if (root == 1) {
        put_missing_types(writer);
    }
    put_declarations(writer, root);
    dwarf_put_byte(writer->output, 0);
    end_length(writer->output, start);
    return offset;
}

void write_source_units(DebugContext *context, Output *info, Output *abbreviations) {
    Arena *arena = info->arena;
    const EntryTree *tree = &context->source.tree;
    TypeWriter writer = {
        .context = context,
        .tree = tree,
        .output = info,
        .abbreviations = abbreviations,
        .codes = hash_map_new(arena),
        .shape.arena = arena,
        .location.arena = arena,
        .limit = MIN(MOST_GROWTH * tree->size, INT32_MAX),
    };
    context->type_offsets = ARENA_ZEROS(arena, uint32_t, (size_t)tree->entries.count *VIEW_COUNT);
    context->unit_offsets = ARENA_ZEROS(arena, uint32_t, tree->units.count);
    study_types(context, arena);
    uint32_t table = abbreviations->bytes.count;
    for (EntryId root = 1; root < tree->entries.count; root = tree->entries.items[root].end) {
        context->unit_offsets[tree->entries.items[root].unit] = put_unit(&writer, root, table);
    }
    dwarf_put_byte(abbreviations, 0);
    for (uint32_t index = 0; index < writer.references.count; index++) {
        TypeReference reference = writer.references.items[index];
        patch_offset(info, reference.place, offset_of_type(context, reference.index));
    }
}
