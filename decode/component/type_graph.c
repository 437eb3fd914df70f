// Makes the nodes of types, and gives equal value types and functions one identity.
#include "decode/component/type_graph.h"

enum {
    STEPS_OF_NODE = 4 // in proportion to its memory
};

static uint32_t identity_or_none(const ComponentType *type) {
    return type == NULL ? NO_INDEX : type->identity;
}

static uint32_t identity_of_structure(ComponentDecoder *decoder, const ComponentType *type) {
    IndexVector *words = &decoder->structure;
    words->count = 0;
    VECTOR_PUSH(decoder->arena, words, (uint32_t)type->kind << 1 | type->is_async);
    VECTOR_PUSH(decoder->arena, words, type->length);
    VECTOR_PUSH(decoder->arena, words, identity_or_none(type->element));
    VECTOR_PUSH(decoder->arena, words, identity_or_none(type->parameters));
    for (uint32_t index = 0; index < type->member_count; index++) {
        VECTOR_PUSH(decoder->arena, words, type->members[index].key);
        VECTOR_PUSH(decoder->arena, words, identity_or_none(type->members[index].type));
    }
    Bytes key = {(const uint8_t *)words->items, words->count * sizeof *words->items};
    uint32_t *identity = hash_map_at(&decoder->identities, 0, key);
    if (*identity == NOT_IN_MAP) {
        *identity = decoder->identity_count++;
    }
    return *identity;
}

static void include_part(ComponentDecoder *decoder, TypeNode *node, const ComponentType *type) {
    if (type == NULL) {
        return;
    }
    const TypeNode *part = node_of(type);
    node->size += part->size;
    if (node->size > MAX_COMPONENT_TYPE_SIZE) {
        REFUSE_AS(decoder, ERROR_LIMIT, "effective type size exceeds the limit of %u",
                  MAX_COMPONENT_TYPE_SIZE);
    }
    if (part->depth == MAX_COMPONENT_TYPE_DEPTH) {
        REFUSE_AS(decoder, ERROR_LIMIT, "a type nests too deeply: the limit is %u",
                  MAX_COMPONENT_TYPE_DEPTH);
    }
    node->depth = (uint16_t)MAX(node->depth, part->depth + 1);
    node->has_borrow |= part->has_borrow;
    node->has_resources |= part->has_resources;
    node->has_names |= part->has_names;
    node->needs_names |= part->needs_names;
}

static void summarize_parts(ComponentDecoder *decoder, TypeNode *node) {
    const ComponentType *type = &node->type;
    node->size = 1;
    node->depth = 1;
    node->has_borrow = type->kind == KIND_BORROW;
    node->has_resources = type->kind == KIND_RESOURCE;
    node->has_names = node->named_in != 0;
    node->needs_names = kind_needs_name(type->kind);
    include_part(decoder, node, type->element);
    include_part(decoder, node, type->parameters);
    include_part(decoder, node, type->imports);
    for (uint32_t index = 0; index < type->member_count; index++) {
        include_part(decoder, node, type->members[index].type);
    }
}

const ComponentType *finish_type(ComponentDecoder *decoder, const TypeNode *draft) {
    spend_steps(decoder, STEPS_OF_NODE + draft->type.member_count);
    TypeNode *node = arena_copy(decoder->arena, draft, 1, sizeof *draft);
    ComponentType *type = &node->type;
    node->visit = 0;
    summarize_parts(decoder, node);
    if (kind_is_value(type->kind)) {
        lay_out_value_type(node);
    }
    if (type->kind == KIND_RESOURCE) {
        type->identity = node->resource->identity;
        type->representation = node->resource->representation;
    } else if (type->kind <= KIND_FUNCTION) {
        type->identity = identity_of_structure(decoder, type);
    } else {
        type->identity = decoder->identity_count++;
    }
    return type;
}

const ComponentType *primitive_type(ComponentDecoder *decoder, ComponentKind kind) {
    if (decoder->primitives[kind] == NULL) {
        decoder->primitives[kind] = finish_type(decoder, &(TypeNode){.type.kind = kind});
    }
    return decoder->primitives[kind];
}

AbstractResource *new_abstract_resource(ComponentDecoder *decoder, Binder *binder) {
    AbstractResource *resource = ARENA_ARRAY(decoder->arena, AbstractResource, 1);
    *resource = (AbstractResource){.identity = decoder->identity_count++, .binder = binder};
    if (binder != NULL) {
        binder->has_resources = true;
    }
    return resource;
}

const ComponentType *type_of_resource(ComponentDecoder *decoder, AbstractResource *resource) {
    return finish_type(decoder, &(TypeNode){.type.kind = KIND_RESOURCE, .resource = resource});
}

const ComponentType *type_of_members(ComponentDecoder *decoder, const MemberList *list) {
    TypeNode draft = {.type.kind = KIND_INSTANCE, .table = list->table};
    draft.type.members = list->members.items;
    draft.type.member_count = list->members.count;
    return finish_type(decoder, &draft);
}

const ComponentType *type_of_scope(ComponentDecoder *decoder, const Scope *scope) {
    const ComponentType *exports = type_of_members(decoder, &scope->externs[DIRECTION_EXPORT]);
    TypeNode *node = node_of(exports);
    if (scope->kind != SCOPE_INSTANCE_TYPE) {
        TypeNode draft = *node;
        draft.type.kind = KIND_COMPONENT;
        draft.type.imports = type_of_members(decoder, &scope->externs[DIRECTION_IMPORT]);
        draft.exports = exports;
        node = node_of(finish_type(decoder, &draft));
    }
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        Binder *binder = scope->binders[direction];
        node->binders[direction] = binder->has_resources ? binder : NULL;
    }
    return &node->type;
}

const ComponentType *named_copy(ComponentDecoder *decoder, const ComponentType *type,
                                uint32_t table, uint32_t key) {
    spend_steps(decoder, STEPS_OF_NODE);
    TypeNode *node = arena_copy(decoder->arena, node_of(type), 1, sizeof *node);
    node->visit = 0;
    node->has_names = true;
    node->named_in = table;
    node->name_key = key;
    return &node->type;
}

const Member *member_by_key(const ComponentDecoder *decoder, const ComponentType *instance,
                            uint32_t key) {
    uint32_t position = position_in_table(decoder, node_of(instance)->table, key);
    return position == NOT_IN_MAP ? NULL : &instance->members[position];
}
