// Holds imports and exports to the rule that the types they use have names outside.
//
// An export may use the names of imports and of exports; an import only those of imports. It
// follows that each resource which an item's type mentions is itself an earlier import or export.
#include "decode/component/externs.h"
#include "decode/component/type_graph.h"

typedef struct Viewer {
    ComponentDecoder *decoder;
    Direction direction;
} Viewer;

static bool parts_are_visible(Viewer viewer, const ComponentType *type);

static bool is_visible(Viewer viewer, const ComponentType *type) {
    if (type == NULL || !node_of(type)->needs_names) {
        return true;
    }
    if (!kind_needs_name(type->kind)) {
        return parts_are_visible(viewer, type);
    }
    uintptr_t node = (uintptr_t)type;
    uint32_t table = viewer.decoder->scope->externs[viewer.direction].table;
    return hash_map_get(&viewer.decoder->visible, table, KEY_OF(node)) != NOT_IN_MAP;
}

static void make_visible(Viewer viewer, const ComponentType *type) {
    uintptr_t node = (uintptr_t)type;
    for (Direction direction = viewer.direction; direction < DIRECTION_COUNT; direction++) {
        uint32_t table = viewer.decoder->scope->externs[direction].table;
        hash_map_set(&viewer.decoder->visible, table, KEY_OF(node), true);
    }
}

static bool item_is_visible(Viewer viewer, Sort sort, const ComponentType *type) {
    if (!parts_are_visible(viewer, type)) {
        return false;
    }
    if (sort == SORT_TYPE && kind_needs_name(type->kind)) {
        make_visible(viewer, type);
    }
    return true;
}

static bool parts_are_visible(Viewer viewer, const ComponentType *type) {
    // A component type was checked where it was declared.
    if (!node_of(type)->needs_names || type->kind == KIND_COMPONENT) {
        return true;
    }
    spend_steps(viewer.decoder, 1 + type->member_count);
    for (uint32_t index = 0; index < type->member_count; index++) {
        const Member *member = &type->members[index];
        if (type->kind == KIND_INSTANCE ? !item_is_visible(viewer, member->sort, member->type)
                                        : !is_visible(viewer, member->type)) {
            return false;
        }
    }
    return is_visible(viewer, type->element) &&
           (type->parameters == NULL || parts_are_visible(viewer, type->parameters));
}

void check_visibility(ComponentDecoder *decoder, Direction direction, Sort sort,
                      const ComponentType *type) {
    if (!item_is_visible((Viewer){decoder, direction}, sort, type)) {
        bool is_import = direction == DIRECTION_IMPORT;
        const MemberList *list = &decoder->scope->externs[direction];
        REFUSE(decoder, "%s not valid to be used as %s: `%s` uses a type that is not imported%s",
               sort == SORT_FUNCTION ? "func" : sort_noun(sort), is_import ? "import" : "export",
               shown_name(VECTOR_LAST(&list->members).name).text, is_import ? "" : " or exported");
    }
}
