// Reads the definitions of instances and core instances: instantiations, and bundles of exports.
#include "decode/component/core_types.h"
#include "decode/component/externs.h"
#include "decode/component/subtyping.h"

static NamedIndex *begin_items(ComponentDecoder *decoder, Definition *definition,
                               const char *noun) {
    definition->item_count = read_item_count(decoder, noun);
    NamedIndex *items = ARENA_ARRAY(decoder->arena, NamedIndex, definition->item_count);
    definition->items = items;
    return items;
}

static Entry entry_of_item(const ComponentDecoder *decoder, const NamedIndex *item) {
    return scope_entry(decoder->scope, item->sort, item->index);
}

// `table` finds the arguments by name.
static void check_core_imports(ComponentDecoder *decoder, const CoreList *imports,
                               const NamedIndex *arguments, uint32_t table) {
    spend_steps(decoder, imports->members.count);
    for (uint32_t index = 0; index < imports->members.count; index++) {
        const CoreMember *import = &imports->members.items[index];
        uint32_t position = position_in_table(decoder, table, import->module_key);
        if (position == NOT_IN_MAP) {
            REFUSE(decoder, "missing module instantiation argument named `%s`",
                   shown_name(import->module).text);
        }
        const CoreList *exports = entry_of_item(decoder, &arguments[position]).exports;
        const CoreMember *export = core_member_by_key(decoder, exports, import->name_key);
        if (export == NULL) {
            REFUSE(decoder, "module instantiation argument `%s` does not export an item named `%s`",
                   shown_name(import->module).text, shown_name(import->name).text);
        }
        check_core_member(decoder, &export->item, &import->item, import, NULL);
    }
}

static const CoreList *read_core_instantiation(ComponentDecoder *decoder, Definition *definition) {
    definition->index = read_sort_index(decoder, SORT_CORE_MODULE);
    NamedIndex *arguments = begin_items(decoder, definition, "arguments");
    uint32_t table = new_name_table(decoder);
    for (uint32_t index = 0; index < definition->item_count; index++) {
        Name name = read_name(&decoder->reader);
        Sort sort = read_core_sort(decoder, "instantiation arg kind");
        if (sort != SORT_CORE_INSTANCE) {
            raise_leading_byte(decoder, "instantiation arg kind");
        }
        arguments[index] = (NamedIndex){name, sort, read_sort_index(decoder, sort)};
        if (enter_in_table(decoder, table, key_of_name(decoder, name), index) != NOT_IN_MAP) {
            REFUSE(decoder, "duplicate module instantiation argument named `%s`",
                   shown_name(name).text);
        }
    }
    const CoreModuleType *module =
        node_of(scope_entry(decoder->scope, SORT_CORE_MODULE, definition->index).type)->module;
    check_core_imports(decoder, &module->imports, arguments, table);
    return &module->exports;
}

static const CoreList *read_core_bundle(ComponentDecoder *decoder, Definition *definition) {
    NamedIndex *items = begin_items(decoder, definition, "exports");
    CoreList *exports = ARENA_ZEROS(decoder->arena, CoreList, 1);
    exports->table = new_name_table(decoder);
    VECTOR_INIT(decoder->arena, &exports->members, definition->item_count);
    for (uint32_t index = 0; index < definition->item_count; index++) {
        Name name = read_name(&decoder->reader);
        Sort sort = read_core_sort(decoder, "external kind");
        if (sort > SORT_CORE_TAG) {
            raise_leading_byte(decoder, "external kind");
        }
        items[index] = (NamedIndex){name, sort, read_sort_index(decoder, sort)};
        add_core_export(decoder, exports, name, *entry_of_item(decoder, &items[index]).item);
    }
    return exports;
}

void decode_core_instance(ComponentDecoder *decoder) {
    bool is_bundle = read_choice(decoder, "core instance");
    Definition definition = {.kind = is_bundle ? DEFINITION_BUNDLE : DEFINITION_INSTANTIATE,
                             .sort = SORT_CORE_INSTANCE};
    const CoreList *exports = is_bundle ? read_core_bundle(decoder, &definition)
                                        : read_core_instantiation(decoder, &definition);
    add_definition(decoder, definition, (Entry){.exports = exports});
}

static NamedIndex read_item(ComponentDecoder *decoder, Name name) {
    Sort sort = read_extern_sort(decoder);
    return (NamedIndex){name, sort, read_sort_index(decoder, sort)};
}

static const ComponentType *read_instantiation(ComponentDecoder *decoder, Definition *definition) {
    const Scope *scope = decoder->scope;
    definition->index = read_sort_index(decoder, SORT_COMPONENT);
    NamedIndex *items = begin_items(decoder, definition, "arguments");
    Member *members = ARENA_ARRAY(decoder->arena, Member, definition->item_count);
    // This is only looked into and is no item's type, so the limits of a type do not apply.
    TypeNode arguments = {
        .type = {.kind = KIND_INSTANCE, .member_count = definition->item_count, .members = members},
        .table = new_name_table(decoder)};
    for (uint32_t index = 0; index < definition->item_count; index++) {
        Name name = read_component_name(decoder);
        items[index] = read_item(decoder, name);
        members[index] = (Member){.name = name,
                                  .key = key_of_name(decoder, name),
                                  .sort = items[index].sort,
                                  .type = entry_of_item(decoder, &items[index]).type};
        if (enter_in_table(decoder, arguments.table, members[index].key, index) != NOT_IN_MAP) {
            REFUSE(decoder, "instantiation argument `%s` conflicts with previous argument `%s`",
                   shown_name(name).text, shown_name(name).text);
        }
    }
    return apply_component_type(decoder, scope_entry(scope, SORT_COMPONENT, definition->index).type,
                                &arguments.type, scope->binders[DIRECTION_EXPORT], NULL);
}

static const ComponentType *read_bundle(ComponentDecoder *decoder, Definition *definition) {
    NamedIndex *items = begin_items(decoder, definition, "exports");
    MemberList exports = {.table = new_name_table(decoder)};
    VECTOR_INIT(decoder->arena, &exports.members, definition->item_count);
    for (uint32_t index = 0; index < definition->item_count; index++) {
        ExternName name = read_name_and_attributes(decoder);
        items[index] = read_item(decoder, name.text);
        add_extern_member(decoder, &exports, DIRECTION_EXPORT, name, items[index].sort,
                          entry_of_item(decoder, &items[index]).type);
    }
    return type_of_members(decoder, &exports);
}

void decode_instance(ComponentDecoder *decoder) {
    bool is_bundle = read_choice(decoder, "instance");
    Definition definition = {.kind = is_bundle ? DEFINITION_BUNDLE : DEFINITION_INSTANTIATE,
                             .sort = SORT_INSTANCE};
    const ComponentType *type =
        is_bundle ? read_bundle(decoder, &definition) : read_instantiation(decoder, &definition);
    add_definition(decoder, definition, (Entry){type});
}
