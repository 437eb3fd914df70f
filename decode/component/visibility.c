// Holds imports and exports to the rule that the types they use have names outside.
//
// An export may use the names of imports and of exports; an import only those of imports. It
// follows that each resource which an item's type mentions is itself an earlier import or export.
#include "decode/component/externs.h"
#include "decode/component/type_graph.h"

typedef struct Viewer {
    ComponentDecoder *decoder;
    Direction direction;
    // Inside an instance type that is itself imported or exported: the table of the names that it
    // gives, which nothing outside can use. Else zero.
    uint32_t inner_table;
} Viewer;

static bool parts_are_visible(Viewer viewer, const ComponentType *type);

static bool has_name_in(Viewer viewer, uint32_t table, const ComponentType *type) {
    uintptr_t node = (uintptr_t)type;
    return hash_map_get(&viewer.decoder->visible, table, KEY_OF(node)) != NOT_IN_MAP;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static bool is_visible(Viewer viewer, const ComponentType *type) {
    if (type == NULL || !node_of(type)->needs_names) {
        return true;
    }
    if (!kind_needs_name(type->kind)) {
        return parts_are_visible(viewer, type);
    }
    return has_name_in(viewer, viewer.decoder->scope->externs[viewer.direction].table, type) ||
           has_name_in(viewer, viewer.inner_table, type);
}

static void make_visible(Viewer viewer, const ComponentType *type) {
    uintptr_t node = (uintptr_t)type;
    if (viewer.inner_table != 0) {
        hash_map_set(&viewer.decoder->visible, viewer.inner_table, KEY_OF(node), true);
        return;
    }
    for (Direction direction = viewer.direction; direction < DIRECTION_COUNT; direction++) {
        uint32_t table = viewer.decoder->scope->externs[direction].table;
        hash_map_set(&viewer.decoder->visible, table, KEY_OF(node), true);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static bool item_is_visible(Viewer viewer, Sort sort, const ComponentType *type) {
    if (sort == SORT_TYPE && type->kind == KIND_INSTANCE && viewer.inner_table == 0) {
        viewer.inner_table = new_name_table(viewer.decoder);
    }
    if (!parts_are_visible(viewer, type)) {
        return false;
    }
    if (sort == SORT_TYPE && kind_needs_name(type->kind)) {
        make_visible(viewer, type);
    }
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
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
    if (!item_is_visible((Viewer){decoder, direction, 0}, sort, type)) {
        bool is_import = direction == DIRECTION_IMPORT;
        const MemberList *list = &decoder->scope->externs[direction];
        REFUSE(decoder, "%s not valid to be used as %s: `%s` uses a type that is not imported%s",
               sort == SORT_FUNCTION ? "func" : sort_noun(sort), is_import ? "import" : "export",
               shown_name(VECTOR_LAST(&list->members).name).text, is_import ? "" : " or exported");
    }
}
