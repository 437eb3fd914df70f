// Reads .debug_info of versions 2 to 5, with the abbreviations, strings, addresses and lists that
// it names.
//
// Units may share tables and entries may share lists, so reading those has a budget.
#include "decode/dwarf/entries.h"

#include <limits.h>

#include "decode/dwarf/reader.h"
#include "wasm/support/hash_map.h"
#include "wasm/support/sort.h"

enum {
    MOST_ATTRIBUTES = 32,
    MOST_ORIGINS = 3, // an inlined call names its function, which names a declaration
};

typedef struct TreeReader {
    Arena *arena;
    const Module *module;
    EntryTree tree;
    DwarfContext context;
    Reader section;
    Bytes abbreviations;
    Bytes string_offsets;
    Bytes lists[2][2]; // by whether they are of version 5, and whether of locations
    HashMap codes;     // in the scope of its table: the offset of each abbreviation
    int64_t budget;    // of attributes and items of lists, which may take no bytes of their own
    bool only_roots;
    bool has_read_unit;
    uint32_t unit_offset;
    uint64_t base; // from which the unit's lists count
    EntryId open;  // whose children are being read
    Attribute *list;
} TreeReader;

// ---- Questions ----------------------------------------------------------------------------------

static const Attribute no_attribute;

static const Attribute *find_attribute(const EntryTree *tree, EntryId id, DwarfAttribute name) {
    const Entry *entry = &tree->entries.items[id];
    for (uint32_t index = 0; index < entry->attribute_count; index++) {
        const Attribute *attribute = &tree->attributes.items[entry->first_attribute + index];
        if (attribute->name == name) {
            return attribute;
        }
    }
    return &no_attribute;
}

const Attribute *dwarf_attribute(const EntryTree *tree, EntryId id, DwarfAttribute name,
                                 ValueKind kind) {
    const Attribute *attribute = find_attribute(tree, id, name);
    return attribute->kind == kind ? attribute : &no_attribute;
}

uint64_t dwarf_number(const EntryTree *tree, EntryId id, DwarfAttribute name) {
    return dwarf_attribute(tree, id, name, VALUE_NUMBER)->number;
}

Bytes dwarf_bytes(const EntryTree *tree, EntryId id, DwarfAttribute name, ValueKind kind) {
    const Attribute *attribute = dwarf_attribute(tree, id, name, kind);
    return (Bytes){attribute->data, attribute->size};
}

EntryId dwarf_reference(const EntryTree *tree, EntryId id, DwarfAttribute name) {
    uint64_t offset = dwarf_attribute(tree, id, name, VALUE_REFERENCE)->number;
    if (offset == 0) {
        return 0;
    }
    const Entry *entries = tree->entries.items;
    EntryId found = count_starts_up_to(entries, tree->entries.count, sizeof(Entry), offset) - 1;
    return entries[found].offset == offset ? found : 0;
}

EntryId dwarf_holder(const EntryTree *tree, EntryId id, DwarfAttribute name) {
    for (unsigned left = MOST_ORIGINS; left > 0 && find_attribute(tree, id, name)->name == 0;
         left--) {
        EntryId origin = dwarf_reference(tree, id, DW_AT_abstract_origin);
        origin = origin != 0 ? origin : dwarf_reference(tree, id, DW_AT_specification);
        if (origin == 0) {
            break;
        }
        id = origin;
    }
    return id;
}

EntryId dwarf_declaration(const EntryTree *tree, EntryId id) {
    return dwarf_holder(tree, id, DW_AT_declaration);
}

Name dwarf_name(const EntryTree *tree, EntryId id) {
    return dwarf_bytes(tree, dwarf_holder(tree, id, DW_AT_name), DW_AT_name, VALUE_STRING);
}

// All ones if it is not in the section.
static uint64_t table_item(Bytes section, uint64_t table, uint64_t index, size_t size) {
    if (table > section.size || index >= (section.size - table) / size) {
        return UINT64_MAX;
    }
    uint64_t item = 0;
    memcpy(&item, section.data + table + index * size, size);
    return item;
}

uint64_t dwarf_indexed_address(const EntryTree *tree, const SourceUnit *unit, uint64_t index) {
    return table_item(tree->addresses, unit->addresses, index, unit->address_size);
}

// ---- Lists --------------------------------------------------------------------------------------

static void spend(TreeReader *reader) {
    if (--reader->budget < 0) {
        MALFORMED(&reader->section, reader->section.next, "too much is shared");
    }
}

// A linker gives dropped code an address of 0, or one outside the module.
static void add_range(TreeReader *reader, uint64_t start, uint64_t end, Bytes expression) {
    uint32_t code = reader->module->code_offset;
    if (start != 0 && start < end && end <= reader->module->bytes.size - code) {
        VECTOR_PUSH(reader->arena, &reader->tree.ranges,
                    (SourceRange){code + start, code + end, expression});
        reader->list->size++;
    }
}

// Gives the kind of the item, as version 5 would. A base is given as `start`.
static unsigned read_item(const TreeReader *reader, Reader *list, bool has_locations,
                          uint64_t *start, uint64_t *end) {
    const SourceUnit *unit = &VECTOR_LAST(&reader->tree.units);
    size_t size = unit->address_size;
    if (unit->version < 5) {
        *start = dwarf_read_fixed(list, size);
        *end = dwarf_read_fixed(list, size);
        if (*start == UINT64_MAX >> (sizeof(uint64_t) - size) * CHAR_BIT) {
            *start = *end;
            return DW_LLE_base_address;
        }
        return (*start | *end) == 0 ? DW_LLE_end_of_list : DW_LLE_offset_pair;
    }
    unsigned kind = dwarf_read_byte(list);
    kind += !has_locations && kind > DW_RLE_offset_pair; // these have no default
    if (kind == DW_LLE_end_of_list || kind == DW_LLE_default_location ||
        kind > DW_LLE_start_length) {
        return DW_LLE_end_of_list;
    }
    *start = kind >= DW_LLE_base_address ? dwarf_read_fixed(list, size) : dwarf_read_number(list);
    if (kind < DW_LLE_offset_pair) {
        *start = dwarf_indexed_address(&reader->tree, unit, *start);
    }
    if (kind == DW_LLE_base_address || kind == DW_LLE_base_addressx) {
        return DW_LLE_base_address;
    }
    *end = kind == DW_LLE_start_end ? dwarf_read_fixed(list, size) : dwarf_read_number(list);
    if (kind == DW_LLE_startx_endx) {
        *end = dwarf_indexed_address(&reader->tree, unit, *end);
    } else if (kind == DW_LLE_startx_length || kind == DW_LLE_start_length) {
        *end += *start;
    }
    return kind;
}

static void read_list(void *context) {
    TreeReader *reader = context;
    const SourceUnit *unit = &VECTOR_LAST(&reader->tree.units);
    Attribute *attribute = reader->list;
    bool has_locations = attribute->name == DW_AT_location;
    Bytes section = reader->lists[unit->version == 5][has_locations];
    uint64_t offset = attribute->number;
    if (attribute->form == DW_FORM_loclistx || attribute->form == DW_FORM_rnglistx) {
        uint64_t table = dwarf_number(&reader->tree, unit->root,
                                      has_locations ? DW_AT_loclists_base : DW_AT_rnglists_base);
        offset = table_item(section, table, offset, reader->context.offset_size);
        offset = offset > section.size ? offset : table + offset;
    }
    attribute->kind = VALUE_RANGES;
    attribute->number = reader->tree.ranges.count;
    Reader list = reader_of(section, section, reader->section.error);
    dwarf_read_bytes(&list, offset);
    for (uint64_t base = reader->base, start = 0, end = 0;;) {
        spend(reader);
        unsigned kind = read_item(reader, &list, has_locations, &start, &end);
        if (kind == DW_LLE_end_of_list) {
            return;
        }
        if (kind == DW_LLE_base_address) {
            base = start;
            continue;
        }
        Bytes expression = {0};
        if (has_locations) {
            expression.size = unit->version == 5 ? dwarf_read_number(&list)
                                                 : dwarf_read_fixed(&list, sizeof(uint16_t));
            expression.data = dwarf_read_bytes(&list, expression.size);
        }
        uint64_t origin = kind == DW_LLE_offset_pair ? base : 0;
        if (origin <= reader->module->bytes.size) {
            add_range(reader, origin + start, origin + end, expression);
        }
    }
}

// ---- Entries ------------------------------------------------------------------------------------

static Attribute read_attribute(const TreeReader *reader, Reader *unit, Reader *abbreviation,
                                uint64_t form) {
    Attribute attribute = {.kind = VALUE_NUMBER, .form = form, .number = 1};
    if (form == DW_FORM_implicit_const) {
        attribute.form = DW_FORM_sdata;
        attribute.number = (uint64_t)read_signed(abbreviation, 64);
    } else if (form != DW_FORM_flag_present) {
        DwarfValue value = dwarf_read_value(unit, &reader->context, form);
        bool is_string =
            form == DW_FORM_string || form == DW_FORM_strp || form == DW_FORM_line_strp;
        Bytes bytes = is_string ? value.string : value.block;
        attribute.number = value.number;
        if (is_string || bytes.data != NULL) {
            attribute.kind = bytes.size == 0 ? VALUE_NONE : is_string ? VALUE_STRING : VALUE_BLOCK;
            attribute.data = bytes.data;
            attribute.size = bytes.size;
        } else if (form >= DW_FORM_ref_addr && form <= DW_FORM_ref_udata) {
            attribute.kind = VALUE_REFERENCE;
            attribute.number += form == DW_FORM_ref_addr ? 0 : reader->unit_offset;
        }
    }
    return attribute;
}

static bool is_indexed_address(DwarfForm form) {
    return form == DW_FORM_addrx || (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

// The tables are named by the unit's first entry, which uses them too.
static void resolve_attribute(TreeReader *reader, Attribute *attribute) {
    const SourceUnit *unit = &VECTOR_LAST(&reader->tree.units);
    DwarfForm form = attribute->form;
    if (is_indexed_address(form)) {
        attribute->number = dwarf_indexed_address(&reader->tree, unit, attribute->number);
        attribute->form = DW_FORM_addr;
    } else if (form == DW_FORM_strx || (form >= DW_FORM_strx1 && form <= DW_FORM_strx4)) {
        uint64_t table = dwarf_number(&reader->tree, unit->root, DW_AT_str_offsets_base);
        Name name = dwarf_string_at(reader->context.strings,
                                    table_item(reader->string_offsets, table, attribute->number,
                                               reader->context.offset_size));
        attribute->kind = name.size == 0 ? VALUE_NONE : VALUE_STRING;
        attribute->data = name.data;
        attribute->size = name.size;
    } else if (attribute->kind == VALUE_NUMBER &&
               (attribute->name == DW_AT_location || attribute->name == DW_AT_ranges)) {
        reader->list = attribute;
        (void)error_catch(reader->section.error, read_list, reader);
    }
}

static uint8_t nearest_language(uint64_t language) {
    switch (language) {
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case DW_LANG_C_plus_plus_17:
    case DW_LANG_C_plus_plus_20:
        return DW_LANG_C_plus_plus;
    case DW_LANG_Rust:
        return DW_LANG_Rust;
    default:
        return DW_LANG_C99;
    }
}

static void add_entry(TreeReader *reader, Entry entry) {
    EntryTree *tree = &reader->tree;
    EntryId id = tree->entries.count;
    VECTOR_PUSH(reader->arena, &tree->entries, entry);
    SourceUnit *unit = &VECTOR_LAST(&tree->units);
    if (id == unit->root) {
        unit->addresses = dwarf_number(tree, id, DW_AT_addr_base);
        unit->language = nearest_language(dwarf_number(tree, id, DW_AT_language));
    }
    unit->has_variables |= entry.tag == DW_TAG_variable || entry.tag == DW_TAG_formal_parameter;
    Attribute *high = NULL;
    for (uint32_t index = entry.first_attribute; index < tree->attributes.count; index++) {
        Attribute *attribute = &tree->attributes.items[index];
        resolve_attribute(reader, attribute);
        high = attribute->name == DW_AT_high_pc ? attribute : high;
    }
    uint64_t low = dwarf_number(tree, id, DW_AT_low_pc);
    reader->base = id == unit->root ? low : reader->base;
    if (high != NULL && high->kind == VALUE_NUMBER) {
        uint64_t end = high->number + (high->form == DW_FORM_addr ? 0 : low);
        *high = (Attribute){DW_AT_ranges, VALUE_RANGES, .number = tree->ranges.count};
        reader->list = high;
        add_range(reader, low, end, (Bytes){0});
    }
}

// Gives whether it has children.
static bool read_entry(TreeReader *reader, Reader *unit, Entry entry, uint32_t shape,
                       bool is_kept) {
    EntryTree *tree = &reader->tree;
    Reader abbreviation = reader_of(reader->abbreviations, reader->abbreviations, unit->error);
    dwarf_read_bytes(&abbreviation, shape);
    uint64_t tag = dwarf_read_number(&abbreviation);
    bool has_children = dwarf_read_byte(&abbreviation) != 0;
    entry.tag = tag <= UINT8_MAX ? tag : 0;
    for (uint64_t name = dwarf_read_number(&abbreviation); name != 0;
         name = dwarf_read_number(&abbreviation)) {
        spend(reader);
        Attribute attribute =
            read_attribute(reader, unit, &abbreviation, dwarf_read_number(&abbreviation));
        if (is_kept && name <= UINT8_MAX && entry.attribute_count < MOST_ATTRIBUTES) {
            attribute.name = name;
            VECTOR_PUSH(reader->arena, &tree->attributes, attribute);
            entry.attribute_count++;
        }
    }
    if (is_kept) {
        add_entry(reader, entry);
    }
    return has_children;
}

// Code 0 marks a table that has been read.
static void index_abbreviations(TreeReader *reader, uint64_t table) {
    uint64_t code = 0;
    if (hash_map_set(&reader->codes, table, KEY_OF(code), 0) != NOT_IN_MAP) {
        return;
    }
    Reader shapes = reader_of(reader->abbreviations, reader->abbreviations, reader->section.error);
    dwarf_read_bytes(&shapes, table);
    for (code = dwarf_read_number(&shapes); code != 0; code = dwarf_read_number(&shapes)) {
        hash_map_set(&reader->codes, table, KEY_OF(code), reader_offset(&shapes));
        dwarf_read_number(&shapes); // the tag
        dwarf_read_byte(&shapes);   // whether it has children
        for (uint64_t name = 1; name != 0;) {
            spend(reader);
            name = dwarf_read_number(&shapes);
            if (dwarf_read_number(&shapes) == DW_FORM_implicit_const) {
                read_signed(&shapes, 64);
            }
        }
    }
}

static void close_entry(TreeReader *reader) {
    Entry *entry = &reader->tree.entries.items[reader->open];
    entry->end = reader->tree.entries.count;
    reader->open = entry->parent;
}

// Gives the offset of its abbreviations.
static uint64_t read_header(TreeReader *reader, Reader *unit) {
    uint64_t version = dwarf_read_fixed(unit, sizeof(uint16_t));
    uint8_t type = DW_UT_compile;
    uint8_t size = 0;
    if (version == 5) {
        type = dwarf_read_byte(unit);
        size = dwarf_read_byte(unit);
    }
    uint64_t table = dwarf_read_fixed(unit, reader->context.offset_size);
    size = version == 5 ? size : dwarf_read_byte(unit);
    if (version < 2 || version > 5 || type != DW_UT_compile ||
        (size != sizeof(uint32_t) && size != sizeof(uint64_t))) {
        MALFORMED(unit, unit->next, "unknown kind of unit");
    }
    reader->context.address_size = size;
    VECTOR_PUSH(reader->arena, &reader->tree.units,
                (SourceUnit){reader->tree.entries.count, version, size, DW_LANG_C99, false, 0});
    return table;
}

static void read_unit(void *context) {
    TreeReader *reader = context;
    const EntryTree *tree = &reader->tree;
    reader->unit_offset = reader_offset(&reader->section);
    Reader unit = dwarf_read_unit(&reader->section, &reader->context);
    reader->has_read_unit = true;
    uint64_t table = read_header(reader, &unit);
    index_abbreviations(reader, table);
    uint32_t depth = 0;
    do {
        Entry entry = {reader_offset(&unit),
                       reader->open,
                       tree->entries.count + 1,
                       tree->attributes.count,
                       tree->units.count - 1,
                       0,
                       0};
        uint64_t code = dwarf_read_number(&unit);
        if (code != 0) {
            bool is_kept = depth < DEEPEST_ENTRY;
            uint32_t shape = hash_map_get(&reader->codes, table, KEY_OF(code));
            if (read_entry(reader, &unit, entry, shape, is_kept)) {
                reader->open = is_kept ? tree->entries.count - 1 : reader->open;
                depth++;
            }
        } else if (depth > 0) {
            if (depth <= DEEPEST_ENTRY) {
                close_entry(reader);
            }
            depth--;
        }
    } while (depth > 0 && !reader->only_roots);
}

EntryTree decode_entry_tree(Arena *arena, const Module *module, bool only_roots) {
    static const char *const list_names[2][2] = {{".debug_ranges", ".debug_loc"},
                                                 {".debug_rnglists", ".debug_loclists"}};
    Error ignored;
    error_init(&ignored);
    Bytes section = dwarf_section(module, ".debug_info");
    TreeReader reader = {
        .arena = arena,
        .module = module,
        .tree.addresses = dwarf_section(module, ".debug_addr"),
        .context = {.strings = dwarf_section(module, ".debug_str"),
                    .line_strings = dwarf_section(module, ".debug_line_str")},
        .section = reader_of(section, section, &ignored),
        .abbreviations = dwarf_section(module, ".debug_abbrev"),
        .string_offsets = dwarf_section(module, ".debug_str_offsets"),
        .codes = hash_map_new(arena),
        .only_roots = only_roots,
        .has_read_unit = true,
    };
    EntryTree *tree = &reader.tree;
    tree->size = section.size + reader.abbreviations.size + reader.context.strings.size;
    for (unsigned index = 0; index < 4; index++) {
        Bytes lists = dwarf_section(module, list_names[index / 2][index % 2]);
        reader.lists[index / 2][index % 2] = lists;
        tree->size += lists.size;
    }
    reader.budget = (int64_t)tree->size;
    VECTOR_PUSH(arena, &tree->entries, (Entry){0});
    VECTOR_PUSH(arena, &tree->units, (SourceUnit){.address_size = sizeof(uint32_t)});
    // A unit with a fault is passed over, as long as its length can be trusted.
    while (reader.has_read_unit && reader_remaining(&reader.section) > 0) {
        reader.has_read_unit = false;
        (void)error_catch(&ignored, read_unit, &reader);
        while (reader.open != 0) {
            close_entry(&reader);
        }
    }
    return reader.tree;
}
