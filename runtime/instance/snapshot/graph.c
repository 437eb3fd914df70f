// Finds the objects and functions that an instance's state refers to, breadth first.
//
// An immutable global cannot be set by a start function, so it keeps its initializer. The objects
// that this makes, and those in their immutable fields, are the same on every run: they are
// anchored, and the new module fetches them instead of making them again.
#include "runtime/instance/snapshot/writer.h"

// Scopes of the writer's `indices`.
enum {
    BY_TYPE,
    BY_FUNCTION,
    BY_OBJECT,
    BY_PLACEHOLDER_TYPE,
};

static uint32_t *index_of(Writer *writer, unsigned scope, uintptr_t key) {
    return hash_map_at(&writer->indices, scope, KEY_OF(key));
}

static _Noreturn void refuse_value(Writer *writer, const char *what) {
    bool is_segment = writer->root_kind == EXTERN_KIND_COUNT;
    REFUSE(writer, "a snapshot cannot keep %s, which %s %u leads to", what,
           is_segment ? "element segment" : extern_kind_name(writer->root_kind),
           writer->root_index);
}

static uint32_t add_node(Writer *writer, const ObjectHeader *object, TypeIndex type) {
    VECTOR_PUSH(&writer->arena, &writer->nodes,
                (Node){.object = object, .type = type, .global = NO_INDEX, .order = NO_INDEX});
    return writer->nodes.count - 1;
}

static uint32_t tag_of(Writer *writer, const ObjectHeader *exception) {
    uint32_t tag = *index_of(writer, BY_TYPE, (uintptr_t)exception_tag(exception));
    if (tag == NOT_IN_MAP) {
        refuse_value(writer, "an exception with another instance's tag");
    }
    return tag;
}

static TypeIndex type_of_object(Writer *writer, const ObjectHeader *object) {
    if (object->type->kind == TYPE_CONTEXT_HOST) {
        refuse_value(writer, "a host reference");
    }
    if (object->type->kind == TYPE_CONTEXT_CONTINUATION) {
        refuse_value(writer, "a continuation");
    }
    if (object->type->kind == TYPE_CONTEXT_FUNCTION) {
        return tag_of(writer, object);
    }
    TypeIndex type = *index_of(writer, BY_TYPE, (uintptr_t)object_type(object));
    if (type == NOT_IN_MAP) {
        refuse_value(writer, "an object of a type that the module lacks");
    }
    return type;
}

Value value_at(Writer *writer, StorageType type, const void *bits) {
    Value value = {.raw.v128 = {0}, .index = NO_INDEX};
    memcpy(&value.raw, bits, storage_size(type));
    uint64_t reference = value.raw.ref;
    if (!type_is_reference(type) || reference == 0 || reference_is_i31(reference)) {
        return value;
    }
    if (!type_is_traced(writer->module->types, type)) {
        value.index = *index_of(writer, BY_FUNCTION, reference);
        if (value.index == NOT_IN_MAP) {
            refuse_value(writer, "a function that the module neither defines nor imports");
        }
        return value;
    }
    uint32_t *node = index_of(writer, BY_OBJECT, reference);
    if (*node == NOT_IN_MAP) {
        const ObjectHeader *object = (const ObjectHeader *)reference;
        *node = add_node(writer, object, type_of_object(writer, object));
    }
    value.index = *node;
    return value;
}

// ---- Nodes --------------------------------------------------------------------------------------

bool node_is_array(const Writer *writer, const Node *node) {
    const Module *module = writer->module;
    if (node->type >= module->type_count || node_is_exception(node)) {
        return node->object == NULL && node->type == module->type_count + ADDED_ARRAY_TYPE;
    }
    return module->types[node->type].form == FORM_ARRAY;
}

uint32_t node_length(const Writer *writer, const Node *node) {
    if (node->object != NULL) {
        return node->type == NO_INDEX ? 0 : object_length(node->object);
    }
    bool is_empty = node->type >= writer->module->type_count || node_is_array(writer, node);
    return is_empty ? 0 : writer->module->types[node->type].field_count;
}

FieldType node_field_type(const Writer *writer, const Node *node, uint32_t field) {
    if (node_is_exception(node)) {
        return (FieldType){module_tag_type(writer->module, node->type)->parameters[field], false};
    }
    return writer->module->types[node->type].fields[node_is_array(writer, node) ? 0 : field];
}

Value node_field(Writer *writer, const Node *node, uint32_t field) {
    wm_raw raw = object_read(node->object, field);
    return value_at(writer, node_field_type(writer, node, field).type, &raw);
}

// ---- Placeholders -------------------------------------------------------------------------------

static uint32_t sample_function(Writer *writer, HeapType heap) {
    const Module *module = writer->module;
    if (!heap_is_defined(heap)) {
        return module->function_count > 0 ? 0 : NO_INDEX;
    }
    if (writer->sample_functions == NULL) {
        writer->sample_functions = ARENA_ONES(&writer->arena, uint32_t, module->type_count);
        for (uint32_t index = 0; index < module->function_count; index++) {
            for (TypeIndex type = module->functions[index].type; type != NO_INDEX;
                 type = module->types[type].supertype) {
                writer->sample_functions[type] = index;
            }
        }
    }
    return writer->sample_functions[heap_index(heap)];
}

// Each type has one. Placeholders form no cycle: a struct that needed itself could never have been
// made, and neither could one of its subtypes.
static uint32_t placeholder_node(Writer *writer, HeapType heap) {
    uint32_t added = heap == HEAP_ARRAY ? ADDED_ARRAY_TYPE : ADDED_STRUCT_TYPE;
    TypeIndex type = heap_is_defined(heap) ? heap_index(heap) : writer->module->type_count + added;
    uint32_t *node = index_of(writer, BY_PLACEHOLDER_TYPE, type);
    if (*node == NOT_IN_MAP) {
        *node = add_node(writer, NULL, type);
    }
    return *node;
}

Value placeholder_for(Writer *writer, StorageType type) {
    Value value = {.raw.v128 = {0}, .index = NO_INDEX};
    if (type_has_default(type)) {
        return value;
    }
    HeapType heap = type_heap(type);
    HeapType top = heap_top(writer->module->types, heap);
    value.raw.ref = reference_from_i31(0);
    if (top == HEAP_FUNC) {
        value.index = sample_function(writer, heap);
    } else if (top == HEAP_ANY &&
               (heap_is_defined(heap) || heap == HEAP_STRUCT || heap == HEAP_ARRAY)) {
        value.index = placeholder_node(writer, heap);
    } else if (top == HEAP_ANY || top == HEAP_EXTERN) {
        return value;
    }
    if (value.index == NO_INDEX) {
        REFUSE(writer, "a snapshot cannot keep a cycle of objects that needs a value of type %s",
               type_name(type).text);
    }
    return value;
}

// ---- The search ---------------------------------------------------------------------------------

// Of several indices for one thing, the first stays.
static void index_module(Writer *writer) {
    const wm_instance *instance = writer->instance;
    for (uint32_t index = writer->module->type_count; index-- > 0;) {
        *index_of(writer, BY_TYPE, (uintptr_t)instance->module->types[index]) = index;
    }
    for (uint32_t index = writer->module->tag_count; index-- > 0;) {
        *index_of(writer, BY_TYPE, (uintptr_t)instance->tags[index]) = index;
    }
    for (uint32_t index = writer->module->function_count; index-- > 0;) {
        *index_of(writer, BY_FUNCTION, (uintptr_t)instance_function(instance, index)) = index;
    }
}

static void enter_root(Writer *writer, ExternKind kind, uint32_t index) {
    writer->root_kind = kind;
    writer->root_index = index;
}

// A host reference that is imported will be imported again. Any other object has state.
static void anchor_global(Writer *writer, uint32_t index) {
    ValueType type = writer->module->globals[index].type;
    uint64_t reference = *(const uint64_t *)writer->instance->globals[index]->value;
    if (reference == 0 || reference_is_i31(reference) ||
        *index_of(writer, BY_OBJECT, reference) != NOT_IN_MAP) {
        return;
    }
    enter_root(writer, EXTERN_GLOBAL, index);
    const ObjectHeader *object = (const ObjectHeader *)reference;
    if (index < writer->module->imported[EXTERN_GLOBAL]) {
        if (object->type->kind != TYPE_CONTEXT_HOST) {
            refuse_value(writer, "an imported object");
        }
        *index_of(writer, BY_OBJECT, reference) = add_node(writer, object, NO_INDEX);
    } else {
        value_at(writer, type, &reference);
    }
    Node *node = &VECTOR_LAST(&writer->nodes);
    node->is_anchored = true;
    node->state = NODE_MADE;
    node->global = index;
    node->global_type = type;
}

// Visits the references in a node. When it anchors, it visits only those that cannot change.
static void search_node(Writer *writer, uint32_t index, bool anchors) {
    const Node node = writer->nodes.items[index];
    for (uint32_t field = 0; field < node_length(writer, &node); field++) {
        FieldType type = node_field_type(writer, &node, field);
        if (!type_is_reference(type.type) || (anchors && type.is_mutable)) {
            if (node_is_array(writer, &node)) {
                return;
            }
            continue;
        }
        uint32_t known_count = writer->nodes.count;
        node_field(writer, &node, field);
        if (anchors && writer->nodes.count > known_count) {
            Node *child = &VECTOR_LAST(&writer->nodes);
            child->is_anchored = true;
            child->parent = index;
            child->parent_field = field;
        }
    }
}

static void search_from(Writer *writer, ValueType type, uint64_t reference) {
    uint32_t next = writer->nodes.count;
    value_at(writer, type, &reference);
    for (; next < writer->nodes.count; next++) {
        search_node(writer, next, false);
    }
}

static void search_anchored(Writer *writer) {
    const Module *module = writer->module;
    for (uint32_t index = 0; index < module->global_count; index++) {
        const Global *global = &module->globals[index];
        if (!global->is_mutable && type_is_traced(module->types, global->type)) {
            anchor_global(writer, index);
        }
    }
    for (uint32_t index = 0; index < writer->nodes.count; index++) {
        search_node(writer, index, true);
    }
    uint32_t anchored_count = writer->nodes.count;
    uint32_t *roots = ARENA_ARRAY(&writer->arena, uint32_t, anchored_count);
    for (uint32_t index = 0; index < anchored_count; index++) {
        const Node *node = &writer->nodes.items[index];
        roots[index] = node->global != NO_INDEX ? node->global : roots[node->parent];
        enter_root(writer, EXTERN_GLOBAL, roots[index]);
        uint32_t next = writer->nodes.count;
        search_node(writer, index, false);
        for (; next < writer->nodes.count; next++) {
            search_node(writer, next, false);
        }
    }
}

void graph_search(Writer *writer) {
    const Module *module = writer->module;
    const wm_instance *instance = writer->instance;
    index_module(writer);
    search_anchored(writer);
    for (uint32_t index = 0; index < module->global_count; index++) {
        const Global *global = &module->globals[index];
        if (global->is_mutable && type_is_reference(global->type)) {
            enter_root(writer, EXTERN_GLOBAL, index);
            search_from(writer, global->type, *(const uint64_t *)instance->globals[index]->value);
        }
    }
    for (uint32_t index = 0; index < module->table_count; index++) {
        const wm_table *table = instance->tables[index];
        enter_root(writer, EXTERN_TABLE, index);
        for (uint64_t element = 0; element < table->context->length; element++) {
            search_from(writer, module->tables[index].element_type, table_get(table, element));
        }
    }
    for (uint32_t index = 0; index < module->element_count; index++) {
        const Elements *segment = &instance->elements[index];
        enter_root(writer, EXTERN_KIND_COUNT, index);
        for (uint64_t element = 0; element < segment->count; element++) {
            search_from(writer, module->elements[index].type, segment->references[element]);
        }
    }
}
