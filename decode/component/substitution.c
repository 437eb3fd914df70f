#include "decode/component/substitution.h"

Substitution begin_substitution(ComponentDecoder *decoder) {
    return (Substitution){.decoder = decoder, .visit = ++decoder->visit_count};
}

static bool may_change(const Substitution *substitution, const TypeNode *node) {
    return node->has_resources || (substitution->replaces_names && node->has_names);
}

static void bind_type(const Substitution *substitution, const ComponentType *actual,
                      TypeNode *expected, const Binder *binder) {
    if (substitution->replaces_names) {
        expected->visit = substitution->visit;
        expected->replacement = actual;
    }
    if (expected->type.kind != KIND_RESOURCE || actual->kind != KIND_RESOURCE) {
        return;
    }
    // The first mention declares it. A later one only says that something equals it.
    AbstractResource *resource = expected->resource;
    if (binder != NULL && resource->binder == binder && resource->visit != substitution->visit) {
        resource->visit = substitution->visit;
        resource->replacement = node_of(actual)->resource;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
void bind_members(Substitution *substitution, const ComponentType *actual,
                  const ComponentType *expected, const Binder *binder) {
    spend_steps(substitution->decoder, expected->member_count);
    for (uint32_t index = 0; index < expected->member_count; index++) {
        const Member *wanted = &expected->members[index];
        if ((wanted->sort != SORT_TYPE && wanted->sort != SORT_INSTANCE) ||
            !may_change(substitution, node_of(wanted->type))) {
            continue;
        }
        const Member *given = member_by_key(substitution->decoder, actual, wanted->key);
        if (given == NULL || given->sort != wanted->sort) {
            continue;
        }
        if (wanted->sort == SORT_INSTANCE) {
            bind_members(substitution, given->type, wanted->type, binder);
        } else {
            bind_type(substitution, given->type, node_of(wanted->type), binder);
        }
    }
}

static AbstractResource *substitute_resource(const Substitution *substitution,
                                             AbstractResource *resource) {
    if (resource->visit != substitution->visit) {
        if (substitution->to_renew == NULL || resource->binder != substitution->to_renew) {
            return resource;
        }
        resource->visit = substitution->visit;
        resource->replacement =
            new_abstract_resource(substitution->decoder, substitution->new_binder);
    }
    return resource->replacement;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static const Member *substitute_members(Substitution *substitution, const ComponentType *type) {
    ComponentDecoder *decoder = substitution->decoder;
    Member *copy = NULL;
    spend_steps(decoder, type->member_count);
    for (uint32_t index = 0; index < type->member_count; index++) {
        const ComponentType *replacement = substitute_type(substitution, type->members[index].type);
        if (replacement == type->members[index].type) {
            continue;
        }
        if (copy == NULL) {
            copy = arena_copy(decoder->arena, type->members, type->member_count, sizeof *copy);
        }
        copy[index].type = replacement;
    }
    return copy != NULL ? copy : type->members;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static const ComponentType *substitute_parts(Substitution *substitution, const TypeNode *node) {
    const ComponentType *type = &node->type;
    TypeNode draft = *node;
    if (type->kind == KIND_RESOURCE) {
        draft.resource = substitute_resource(substitution, node->resource);
        return draft.resource == node->resource ? type : finish_type(substitution->decoder, &draft);
    }
    spend_steps(substitution->decoder, 1);
    draft.type.imports = substitute_type(substitution, type->imports);
    draft.type.parameters = substitute_type(substitution, type->parameters);
    draft.type.element = substitute_type(substitution, type->element);
    if (type->kind == KIND_COMPONENT) {
        draft.exports = substitute_type(substitution, node->exports);
        draft.type.members = draft.exports->members;
    } else {
        draft.type.members = substitute_members(substitution, type);
    }
    bool is_same = draft.type.imports == type->imports &&
                   draft.type.parameters == type->parameters &&
                   draft.type.element == type->element && draft.type.members == type->members;
    return is_same ? type : finish_type(substitution->decoder, &draft);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
const ComponentType *substitute_type(Substitution *substitution, const ComponentType *type) {
    TypeNode *node = node_of(type);
    if (type == NULL || !may_change(substitution, node)) {
        return type;
    }
    if (node->visit != substitution->visit) {
        node->replacement = substitute_parts(substitution, node);
        node->visit = substitution->visit;
    }
    return node->replacement;
}

const ComponentType *open_type(ComponentDecoder *decoder, const ComponentType *type,
                               Direction direction, Binder *new_binder) {
    Substitution substitution = begin_substitution(decoder);
    substitution.to_renew = node_of(type)->binders[direction];
    substitution.new_binder = new_binder;
    if (substitution.to_renew == NULL) {
        return type;
    }
    const ComponentType *opened = substitute_type(&substitution, type);
    if (opened != type) {
        node_of(opened)->binders[direction] = NULL;
    }
    return opened;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static bool finds_free_resource(ComponentDecoder *decoder, const ComponentType *type,
                                const Binder *binder) {
    TypeNode *node = node_of(type);
    uint32_t visit = decoder->visit_count;
    if (type == NULL || !node->has_resources || node->visit == visit) {
        return false;
    }
    node->visit = visit;
    if (type->kind == KIND_RESOURCE) {
        const Binder *own = node->resource->binder;
        return binder != NULL ? own == binder : own->visit != visit;
    }
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        if (node->binders[direction] != NULL) {
            node->binders[direction]->visit = visit;
        }
    }
    spend_steps(decoder, 1 + type->member_count);
    for (uint32_t index = 0; index < type->member_count; index++) {
        if (finds_free_resource(decoder, type->members[index].type, binder)) {
            return true;
        }
    }
    return finds_free_resource(decoder, type->imports, binder) ||
           finds_free_resource(decoder, type->parameters, binder) ||
           finds_free_resource(decoder, type->element, binder);
}

bool has_free_resource(ComponentDecoder *decoder, const ComponentType *type, const Binder *binder) {
    decoder->visit_count++;
    return finds_free_resource(decoder, type, binder);
}
