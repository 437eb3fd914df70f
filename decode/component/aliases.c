// Reads aliases: of the export of an instance or a core instance, or of an entry further out.
#include "decode/component/core_types.h"
#include "decode/component/substitution.h"

enum {
    TARGET_EXPORT,
    TARGET_CORE_EXPORT,
    TARGET_OUTER,
};

static void check_declared_sort(const ComponentDecoder *decoder, bool is_allowed) {
    if (decoder->scope->kind != SCOPE_COMPONENT && !is_allowed) {
        REFUSE(decoder, "aliases in a component or instance type may only refer to types or "
                        "instances");
    }
}

static Definition read_export_target(ComponentDecoder *decoder, Sort sort, Sort instance_sort) {
    check_declared_sort(decoder, sort == SORT_TYPE || sort == SORT_INSTANCE);
    Definition alias = {.kind = DEFINITION_ALIAS_EXPORT, .sort = sort};
    alias.index = read_sort_index(decoder, instance_sort);
    alias.name = read_name(&decoder->reader);
    return alias;
}

// `found` is the sort of the export, or SORT_COUNT if there is none.
static void check_export(const ComponentDecoder *decoder, const Definition *alias,
                         Sort instance_sort, Sort found) {
    if (found == SORT_COUNT) {
        REFUSE(decoder, "%s %u has no export named `%s`", sort_noun(instance_sort), alias->index,
               shown_name(alias->name).text);
    }
    if (found != alias->sort) {
        REFUSE(decoder, "export `%s` for %s %u is not %s %s", shown_name(alias->name).text,
               sort_noun(instance_sort), alias->index, alias->sort == SORT_INSTANCE ? "an" : "a",
               sort_noun(alias->sort));
    }
}

static void read_export_alias(ComponentDecoder *decoder, Sort sort) {
    Definition alias = read_export_target(decoder, sort, SORT_INSTANCE);
    const ComponentType *instance = scope_entry(decoder->scope, SORT_INSTANCE, alias.index).type;
    const Member *export = member_by_key(decoder, instance, key_of_name(decoder, alias.name));
    check_export(decoder, &alias, SORT_INSTANCE, export == NULL ? SORT_COUNT : export->sort);
    add_definition(decoder, alias, (Entry){export->type});
}

static void read_core_export_alias(ComponentDecoder *decoder, Sort sort) {
    Definition alias = read_export_target(decoder, sort, SORT_CORE_INSTANCE);
    const CoreList *exports = scope_entry(decoder->scope, SORT_CORE_INSTANCE, alias.index).exports;
    const CoreMember *export =
        core_member_by_key(decoder, exports, key_of_name(decoder, alias.name));
    check_export(decoder, &alias, SORT_CORE_INSTANCE,
                 export == NULL ? SORT_COUNT : (Sort) export->item.kind);
    add_definition(decoder, alias, (Entry){.item = &export->item});
}

// Only components are around a component, so it is enough to look at the last scope that is left.
static bool leaves_component(const ComponentDecoder *decoder, uint32_t depth) {
    return depth > 0 && outer_scope(decoder, depth - 1)->kind == SCOPE_COMPONENT;
}

static void read_outer_alias(ComponentDecoder *decoder, Sort sort) {
    Definition alias = {.kind = DEFINITION_ALIAS_OUTER, .sort = sort};
    alias.depth = read_u32(&decoder->reader);
    alias.index = read_u32(&decoder->reader);
    check_declared_sort(decoder, sort == SORT_TYPE || sort == SORT_CORE_TYPE);
    const Scope *source = outer_scope(decoder, alias.depth);
    check_sort_index(decoder, sort, alias.index, source->spaces[sort].count);
    Entry entry = scope_entry(source, sort, alias.index);
    if (sort == SORT_TYPE && leaves_component(decoder, alias.depth) &&
        has_free_resource(decoder, entry.type, NULL)) {
        REFUSE(decoder, "cannot alias the outer type %u, which transitively refers to resources",
               alias.index);
    }
    if (sort == SORT_CORE_TYPE) {
        VECTOR_PUSH(decoder->arena, &decoder->scope->core_types,
                    source->core_types.items[alias.index]);
    }
    add_definition(decoder, alias, entry);
}

void decode_alias(ComponentDecoder *decoder) {
    Sort sort = read_any_sort(decoder, "component outer alias kind");
    switch (read_byte(&decoder->reader, "an alias")) {
    case TARGET_EXPORT:
        read_export_alias(decoder, sort);
        break;
    case TARGET_CORE_EXPORT:
        read_core_export_alias(decoder, sort);
        break;
    case TARGET_OUTER:
        if (sort != SORT_CORE_MODULE && sort != SORT_CORE_TYPE && sort != SORT_TYPE &&
            sort != SORT_COMPONENT) {
            decoder->reader.next--;
            raise_leading_byte(decoder, "component outer alias kind");
        }
        read_outer_alias(decoder, sort);
        break;
    default:
        raise_leading_byte(decoder, "alias");
    }
}
