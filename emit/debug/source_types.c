// Decides how each type of the source is shown, and in which views it is needed.
//
// A type that is defined by itself is needed in none, and so becomes an incomplete one.
#include "emit/debug/source.h"
#include "wasm/support/hash_map.h"

// What is known of each entry. The low bits say which views of it are needed.
enum {
    IS_VISITED = 1 << VIEW_COUNT,
    IS_SOUND = IS_VISITED << 1,
    HOLDS_VARIANTS = IS_SOUND << 1,
    IS_PADDED = HOLDS_VARIANTS << 1,
};

bool is_type(DwarfTag tag) {
    return is_alias(tag) || is_pointer(tag) || is_record(tag) || tag == DW_TAG_base_type ||
           tag == DW_TAG_array_type || tag == DW_TAG_enumeration_type ||
           tag == DW_TAG_subroutine_type;
}

bool is_part_of_type(DwarfTag tag) {
    return tag == DW_TAG_member || tag == DW_TAG_inheritance || tag == DW_TAG_subrange_type ||
           tag == DW_TAG_enumerator || tag == DW_TAG_variant_part || tag == DW_TAG_variant ||
           tag == DW_TAG_variable;
}

EntryId type_of(const DebugContext *context, EntryId id) {
    const EntryTree *tree = &context->source.tree;
    return context
        ->definitions[dwarf_reference(tree, dwarf_holder(tree, id, DW_AT_type), DW_AT_type)];
}

EntryId bare_type_of(const DebugContext *context, EntryId id) {
    for (unsigned left = DEEPEST_TYPE; left > 0; left--) {
        id = type_of(context, id);
        if (!is_alias(dwarf_tag(&context->source.tree, id))) {
            return id;
        }
    }
    return 0;
}

bool is_needed_in_view(const DebugContext *context, EntryId id, TypeView view) {
    return (context->type_facts[id] & IS_SOUND) && (context->type_facts[id] & 1 << view);
}

bool is_padded(const DebugContext *context, EntryId record) {
    return (context->type_facts[record] & IS_PADDED) != 0;
}

bool holds_variants(const DebugContext *context, EntryId type) {
    return (context->type_facts[type] & HOLDS_VARIANTS) != 0;
}

// ---- Pointers -----------------------------------------------------------------------------------

// gdb takes the location of data only from records and arrays. And it chooses the variants of a
// record before it looks at that location. The padding of a record is kept only for structs of C
// and C++.
bool points_to_array(const DebugContext *context, EntryId type) {
    const EntryTree *tree = &context->source.tree;
    if (!is_pointer(dwarf_tag(tree, type))) {
        return false;
    }
    EntryId target = bare_type_of(context, type);
    DwarfTag tag = dwarf_tag(tree, target);
    return is_record(tag) ? holds_variants(context, target) ||
                                (is_padded(context, target) &&
                                 (tag == DW_TAG_union_type ||
                                  dwarf_unit(tree, target)->language == DW_LANG_Rust))
                          : is_type(tag) && tag != DW_TAG_subroutine_type;
}

bool is_slice(const DebugContext *context, EntryId type) {
    const EntryTree *tree = &context->source.tree;
    return dwarf_tag(tree, type) == DW_TAG_structure_type &&
           dwarf_unit(tree, type)->language == DW_LANG_Rust &&
           tree->entries.items[type].end > type + 2 &&
           name_equals(dwarf_name(tree, type + 1), "data_ptr") &&
           name_equals(dwarf_name(tree, type + 2), "length") &&
           dwarf_tag(tree, type_of(context, type + 1)) == DW_TAG_pointer_type &&
           dwarf_number(tree, type + 1, DW_AT_data_member_location) == 0;
}

// A pointer to a record of C or C++ stays the guest's, so that it can be compared with those in
// memory.
static bool has_host_view(const DebugContext *context, EntryId type) {
    const EntryTree *tree = &context->source.tree;
    DwarfTag tag = dwarf_tag(tree, type);
    if (is_pointer(tag) &&
        (tag != DW_TAG_pointer_type || dwarf_unit(tree, type)->language == DW_LANG_Rust)) {
        return dwarf_tag(tree, bare_type_of(context, type)) != DW_TAG_subroutine_type;
    }
    return points_to_array(context, type) || is_slice(context, type);
}

TypeView view_within(DwarfTag tag, TypeView view) {
    if (is_pointer(tag) && view == VIEW_STORED) {
        return VIEW_TARGET;
    }
    return is_alias(tag) ? view : VIEW_STORED;
}

// ---- Variables ----------------------------------------------------------------------------------

// Zero if it is not known. It may wrap.
static uint32_t size_of_type(const DebugContext *context, EntryId type) {
    const EntryTree *tree = &context->source.tree;
    uint32_t count = 1;
    for (unsigned left = DEEPEST_TYPE; dwarf_tag(tree, type) == DW_TAG_array_type && left > 0;
         left--) {
        FOR_EACH_CHILD(child, tree, type) {
            count *= dwarf_number(tree, child, DW_AT_count);
            if (--left == 0) {
                return 0;
            }
        }
        type = bare_type_of(context, type);
    }
    return count * (is_pointer(dwarf_tag(tree, type)) ? dwarf_unit(tree, type)->address_size
                                                      : dwarf_number(tree, type, DW_AT_byte_size));
}

ShownType shown_type(const DebugContext *context, EntryId variable) {
    const EntryTree *tree = &context->source.tree;
    EntryId bare = bare_type_of(context, variable);
    ShownType shown = {
        type_of(context, variable) * VIEW_COUNT,
        is_needed_in_view(context, bare, VIEW_STORED) ? size_of_type(context, bare) : 0, 0, false};
    if (is_needed_in_view(context, bare, VIEW_HOST)) {
        shown.index = bare * VIEW_COUNT + VIEW_HOST;
        shown.pointer_size = dwarf_unit(tree, bare)->address_size;
        shown.is_slice = is_record(dwarf_tag(tree, bare));
    }
    return shown;
}

uint32_t shown_result_type(const DebugContext *context, EntryId function) {
    EntryId bare = bare_type_of(context, function);
    DwarfTag tag = dwarf_tag(&context->source.tree, bare);
    bool is_number = tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type ||
                     (tag == DW_TAG_pointer_type && !points_to_array(context, bare));
    return is_number ? offset_of_type(context, type_of(context, function) * VIEW_COUNT) : 0;
}

// ---- The study ----------------------------------------------------------------------------------

// A debugger would complete a declaration by its name, and might take the wrong view. The same
// names show which global variables have namesakes.
static void find_definitions(DebugContext *context, Arena *arena) {
    const EntryTree *tree = &context->source.tree;
    HashMap names = hash_map_new(arena);
    EntryId *first = ARENA_ZEROS(arena, EntryId, tree->entries.count); // with its full name
    EntryId *defined = ARENA_ZEROS(
        arena, EntryId,
        tree->entries.count); // by the first: a type's definition, or a variable's namesake
    for (EntryId id = 1; id < tree->entries.count; id++) {
        const Entry *entry = &tree->entries.items[id];
        bool is_type = is_record(entry->tag) || entry->tag == DW_TAG_enumeration_type;
        Name name = dwarf_bytes(tree, id, DW_AT_name, VALUE_STRING);
        first[id] = entry->parent == 0 ? 0 : id;
        bool is_global =
            entry->tag == DW_TAG_variable && entry->parent == dwarf_unit(tree, id)->root;
        if (name.size != 0 && (is_type || is_global || entry->tag == DW_TAG_namespace)) {
            uint32_t *known =
                hash_map_at(&names, is_global ? NO_INDEX : first[entry->parent], name);
            first[id] = *known = MIN(*known, id);
            if (is_global ? *known != id
                          : is_type && defined[*known] == 0 &&
                                dwarf_number(tree, id, DW_AT_declaration) == 0) {
                defined[*known] = id;
            }
        }
    }
    for (EntryId id = 0; id < tree->entries.count; id++) {
        if (defined[first[id]] != 0 && dwarf_tag(tree, id) == DW_TAG_variable) {
            VECTOR_PUSH(arena, &context->namesakes, id);
        }
        bool is_replaced =
            defined[first[id]] != 0 && dwarf_number(tree, id, DW_AT_declaration) != 0;
        first[id] = is_replaced ? defined[first[id]] : id;
    }
    context->definitions = first;
}

// A debugger follows the types of types without end, unless it comes to a record.
static bool comes_to_an_end(const DebugContext *context, EntryId id) {
    for (unsigned left = DEEPEST_TYPE; left > 0 && id != 0; left--) {
        id = type_of(context, id);
    }
    return id == 0;
}

// Gives the facts of a type or a part of one, from those of all that it holds.
// NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_TYPE
static unsigned inspect(const DebugContext *context, EntryId id, unsigned depth) {
    const EntryTree *tree = &context->source.tree;
    DwarfTag tag = dwarf_tag(tree, id);
    if (!is_type(tag) && !is_part_of_type(tag)) {
        return IS_SOUND;
    }
    if ((context->type_facts[id] & IS_VISITED) || depth > 2 * DEEPEST_TYPE) {
        return context->type_facts[id];
    }
    context->type_facts[id] |= IS_VISITED;
    bool is_sound = comes_to_an_end(context, id);
    unsigned held = tag == DW_TAG_variant_part ? HOLDS_VARIANTS : 0;
    if (!is_pointer(tag) && tag != DW_TAG_subroutine_type &&
        dwarf_number(tree, id, DW_AT_declaration) == 0) {
        held |= inspect(context, type_of(context, id), depth + 1);
        is_sound &= (held & IS_SOUND) != 0;
        FOR_EACH_CHILD(child, tree, id) {
            held |=
                is_part_of_type(dwarf_tag(tree, child)) ? inspect(context, child, depth + 1) : 0;
        }
    }
    context->type_facts[id] |= (held & HOLDS_VARIANTS) | (is_sound ? IS_SOUND : 0);
    return context->type_facts[id];
}

static bool ends_in_padding(const DebugContext *context, EntryId record) {
    const EntryTree *tree = &context->source.tree;
    uint64_t size = dwarf_number(tree, record, DW_AT_byte_size);
    FOR_EACH_CHILD(child, tree, record) {
        if (dwarf_tag(tree, child) == DW_TAG_member &&
            dwarf_number(tree, child, DW_AT_bit_size) == 0 &&
            dwarf_number(tree, child, DW_AT_declaration) == 0 &&
            dwarf_number(tree, child, DW_AT_data_member_location) +
                    shown_type(context, child).size ==
                size) {
            return false;
        }
    }
    return size != 0;
}

void study_types(DebugContext *context, Arena *arena) {
    const EntryTree *tree = &context->source.tree;
    uint8_t *facts = ARENA_ZEROS(arena, uint8_t, tree->entries.count);
    context->type_facts = facts;
    find_definitions(context, arena);
    for (EntryId id = 1; id < tree->entries.count; id++) {
        inspect(context, id, 0);
        facts[id] |= 1 << VIEW_STORED;
    }
    for (EntryId id = 1; id < tree->entries.count; id++) {
        facts[id] |= is_record(dwarf_tag(tree, id)) && ends_in_padding(context, id) ? IS_PADDED : 0;
    }
    for (EntryId id = 1; id < tree->entries.count; id++) {
        facts[id] |= has_host_view(context, id) << VIEW_HOST;
        bool has_target = is_pointer(dwarf_tag(tree, id)) && !points_to_array(context, id);
        for (EntryId type = id; has_target; has_target &= is_alias(dwarf_tag(tree, type))) {
            type = type_of(context, type);
            has_target = !(facts[type] & 1 << VIEW_TARGET);
            facts[type] |= 1 << VIEW_TARGET;
        }
    }
}
