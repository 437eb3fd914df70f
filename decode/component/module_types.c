// The types of core modules: that of a module which is at hand, and those that are declared.
#include "decode/component/core_types.h"
#include "wasm/encoding.h"

enum {
    MODULE_TYPE_CODE = 0x50,
    OUTER_ALIAS_TARGET = 0x01,
    STEPS_OF_CORE_MEMBER = 2, // in proportion to its memory
};

enum {
    MODULE_DECLARES_IMPORT,
    MODULE_DECLARES_TYPE,
    MODULE_DECLARES_ALIAS,
    MODULE_DECLARES_EXPORT,
};

const CoreMember *core_member_by_key(const ComponentDecoder *decoder, const CoreList *list,
                                     uint32_t key) {
    uint32_t position = position_in_table(decoder, list->table, key);
    return position == NOT_IN_MAP ? NULL : &list->members.items[position];
}

// False if the list has one with that key.
static bool add_core_member(ComponentDecoder *decoder, CoreList *list, CoreMember member) {
    spend_steps(decoder, STEPS_OF_CORE_MEMBER);
    VECTOR_PUSH(decoder->arena, &list->members, member);
    return enter_in_table(decoder, list->table, member.key, list->members.count - 1) == NOT_IN_MAP;
}

void add_core_export(ComponentDecoder *decoder, CoreList *exports, Name name, CoreItem item) {
    uint32_t key = key_of_name(decoder, name);
    CoreMember export = {.name = name, .name_key = key, .key = key, .item = item};
    if (!add_core_member(decoder, exports, export)) {
        REFUSE(decoder, "export name `%s` already defined", shown_name(name).text);
    }
}

static void add_core_import(ComponentDecoder *decoder, CoreList *imports, Name module, Name name,
                            CoreItem item) {
    uint32_t keys[] = {key_of_name(decoder, module), key_of_name(decoder, name)};
    // The pair is a key only among imports, so it may share one with a name that has its bytes.
    CoreMember import = {module, name, keys[0], keys[1], key_of_name(decoder, KEY_OF(keys)), item};
    if (!add_core_member(decoder, imports, import)) {
        REFUSE(decoder, "duplicate import name `%s:%s`", shown_name(module).text,
               shown_name(name).text);
    }
}

static CoreModuleType *new_module_type(ComponentDecoder *decoder) {
    CoreModuleType *type = ARENA_ZEROS(decoder->arena, CoreModuleType, 1);
    type->imports.table = new_name_table(decoder);
    type->exports.table = new_name_table(decoder);
    return type;
}

static const ComponentType *finish_module_type(ComponentDecoder *decoder,
                                               const CoreModuleType *type) {
    return finish_type(decoder, &(TypeNode){.type.kind = KIND_MODULE, .module = type});
}

const ComponentType *type_of_core_module(ComponentDecoder *decoder, const Module *module) {
    CoreModuleType *type = new_module_type(decoder);
    IndexVector space = {0};
    add_module_types(decoder, &space, module);
    VECTOR_INIT(decoder->arena, &type->imports.members, module->import_count);
    for (uint32_t index = 0; index < module->import_count; index++) {
        const Import *import = &module->imports[index];
        add_core_import(decoder, &type->imports, import->module, import->name,
                        item_of_module(decoder, &space, module, import->kind, import->index));
    }
    VECTOR_INIT(decoder->arena, &type->exports.members, module->export_count);
    for (uint32_t index = 0; index < module->export_count; index++) {
        const Export *export = &module->exports[index];
        add_core_export(decoder, &type->exports, export->name,
                        item_of_module(decoder, &space, module, export->kind, export->index));
    }
    return finish_module_type(decoder, type);
}

static void read_type_alias(ComponentDecoder *decoder, IndexVector *space) {
    if (read_core_sort(decoder, "outer alias kind") != SORT_CORE_TYPE) {
        raise_leading_byte(decoder, "outer alias kind");
    }
    expect_leading_byte(decoder, OUTER_ALIAS_TARGET, "outer alias target");
    uint32_t depth = read_u32(&decoder->reader);
    uint32_t index = read_u32(&decoder->reader);
    const IndexVector *source = depth == 0 ? space : &outer_scope(decoder, depth - 1)->core_types;
    check_sort_index(decoder, SORT_CORE_TYPE, index, source->count);
    if (source->items[index] == NO_INDEX) {
        REFUSE(decoder, "a module type cannot alias the module type %u", index);
    }
    VECTOR_PUSH(decoder->arena, space, source->items[index]);
}

// No module type may stand here, so tools write a sub type without the prefix that tells it from
// one. A sub type has one supertype, or none and then a composite type.
static bool starts_nested_module_type(const Reader *reader) {
    const uint8_t *next = reader->next;
    if (reader_remaining(reader) < 2 || next[0] != MODULE_TYPE_CODE) {
        return false;
    }
    bool has_composite = reader_remaining(reader) > 2 && next[2] >= TYPE_CODE_CONTINUATION_TYPE;
    return next[1] > 1 || (next[1] == 0 && !has_composite);
}

static void read_module_declaration(ComponentDecoder *decoder, CoreModuleType *type,
                                    IndexVector *space) {
    decoder->place = decoder->reader.next;
    switch (read_byte(&decoder->reader, "a declaration")) {
    case MODULE_DECLARES_IMPORT: {
        Name module = read_name(&decoder->reader);
        Name name = read_name(&decoder->reader);
        add_core_import(decoder, &type->imports, module, name, read_core_item_type(decoder, space));
        break;
    }
    case MODULE_DECLARES_TYPE:
        if (starts_nested_module_type(&decoder->reader)) {
            REFUSE(decoder, "invalid leading byte (0x50): a module type cannot define another");
        }
        read_core_group(decoder, space);
        break;
    case MODULE_DECLARES_ALIAS:
        read_type_alias(decoder, space);
        break;
    case MODULE_DECLARES_EXPORT: {
        Name name = read_name(&decoder->reader);
        add_core_export(decoder, &type->exports, name, read_core_item_type(decoder, space));
        break;
    }
    default:
        raise_leading_byte(decoder, "type definition");
    }
}

static const ComponentType *read_module_type(ComponentDecoder *decoder) {
    CoreModuleType *type = new_module_type(decoder);
    IndexVector space = {0};
    for (uint32_t left = read_item_count(decoder, "declarations"); left > 0; left--) {
        read_module_declaration(decoder, type, &space);
    }
    return finish_module_type(decoder, type);
}

void decode_core_type(ComponentDecoder *decoder) {
    Scope *scope = decoder->scope;
    Entry entry = {NULL};
    if (accept_byte(&decoder->reader, MODULE_TYPE_CODE)) {
        entry.type = read_module_type(decoder);
        VECTOR_PUSH(decoder->arena, &scope->core_types, NO_INDEX);
    } else {
        read_core_group(decoder, &scope->core_types);
    }
    while (scope->spaces[SORT_CORE_TYPE].count < scope->core_types.count) {
        add_definition(decoder, (Definition){.kind = DEFINITION_TYPE, .sort = SORT_CORE_TYPE},
                       entry);
    }
}
