// Writes the code that rebuilds the graph of objects when the new module starts.
//
// First every object is made, after those in its immutable fields. That order exists, since it is
// how they were made before. A mutable field whose object does not exist yet gets a placeholder.
// Then those fields are set, which closes the cycles, and last the globals and tables.
//
// Meanwhile the objects are held in one array, by the indices of their nodes. Those that an element
// segment names must exist before any code runs, so each of them is the value of a global instead.
#include "runtime/instance/snapshot/writer.h"
#include "wasm/limits.h"

static Node *node_at(const Writer *writer, uint32_t index) {
    return &writer->nodes.items[index];
}

static TypeIndex nodes_type(const Writer *writer) {
    return writer->module->type_count + ADDED_ARRAY_TYPE;
}

// Its initializer is to follow.
static uint32_t add_global(Writer *writer, ValueType type, bool is_mutable) {
    Additions *globals = &writer->added[SECTION_GLOBAL];
    put_type(&globals->output, type);
    put_byte(&globals->output, is_mutable);
    return writer->module->global_count + globals->count++;
}

uint32_t add_variable(Writer *writer, HeapType heap) {
    Output *output = &writer->added[SECTION_GLOBAL].output;
    uint32_t global = add_global(writer, NULLABLE_TYPE(heap), true);
    put_opcode(output, OPCODE_REF_NULL);
    put_heap(output, heap);
    put_opcode(output, OPCODE_END);
    return global;
}

static void put_self(Writer *writer, uint32_t index) {
    ValueType type = REFERENCE_TYPE(heap_of_index(node_at(writer, index)->type));
    put_value(writer, &writer->code, type, (Value){.index = index});
}

// ---- Arrays -------------------------------------------------------------------------------------

static Bytes elements_of(const Node *node) {
    ArrayHeader *array = (ArrayHeader *)node->object;
    size_t size = (size_t)array->length * object_type(node->object)->shape.element_size;
    return (Bytes){array_elements(array), size};
}

static bool is_uniform(const Node *node) {
    Bytes bytes = elements_of(node);
    size_t size = object_type(node->object)->shape.element_size;
    return memcmp(bytes.data, bytes.data + size, bytes.size - size) == 0;
}

typedef enum Recipe {
    RECIPE_FIELDS,   // an operand for each field or element
    RECIPE_REPEATED, // one element for all
    RECIPE_DATA,
    RECIPE_ELEMENTS,
} Recipe;

// A mutable array gets its elements later.
static Recipe recipe_of(const Writer *writer, const Node *node) {
    uint32_t length = node_length(writer, node);
    if (!node_is_array(writer, node) || length == 0) {
        return RECIPE_FIELDS;
    }
    FieldType element = node_field_type(writer, node, 0);
    if (element.is_mutable || is_uniform(node)) {
        return RECIPE_REPEATED;
    }
    if (!type_is_reference(element.type) && !node->is_constant) {
        return RECIPE_DATA;
    }
    return length <= MAX_ARRAY_NEW_FIXED ? RECIPE_FIELDS : RECIPE_ELEMENTS;
}

void put_array_data(Writer *writer, Bytes bytes, uint32_t length) {
    check_limit(writer, writer->array_data.bytes.count + bytes.size, MAX_MODULE_SIZE, "bytes");
    put_number(writer, &writer->code, false, writer->array_data.bytes.count);
    put_number(writer, &writer->code, false, length);
    put_bytes(&writer->array_data, bytes);
}

static uint32_t add_array_elements(Writer *writer, const Node *node) {
    Additions *segments = &writer->added[SECTION_ELEMENT];
    uint32_t length = node_length(writer, node);
    check_limit(writer, length, MAX_SEGMENT_ELEMENTS, "elements in an immutable array");
    put_elements(writer, &segments->output, (SegmentPlace){.mode = SEGMENT_PASSIVE},
                 node_field_type(writer, node, 0).type, (const uint64_t *)elements_of(node).data,
                 length);
    uint32_t segment = writer->module->element_count + segments->count++;
    VECTOR_PUSH(&writer->arena, &writer->array_elements, segment);
    return segment;
}

// ---- Making objects -----------------------------------------------------------------------------

// Whether a mutable field of a struct gets this value when the struct is made.
static bool is_set_at_once(const Writer *writer, const Node *node, StorageType type, Value value) {
    if (node->is_anchored || !value_has_node(writer, type, value)) {
        return !node->is_anchored;
    }
    return !node->is_constant && node_at(writer, value.index)->order < node->order;
}

// An exception has no placeholder, so it comes first where it must.
static Value first_value(Writer *writer, const Node *node, uint32_t field) {
    FieldType type = node_field_type(writer, node, field);
    if (node->object == NULL) {
        return placeholder_for(writer, type.type);
    }
    Value value = node_field(writer, node, field);
    bool is_real = !type.is_mutable || type.type == REFERENCE_TYPE(HEAP_EXN) ||
                   (!node_is_array(writer, node) && is_set_at_once(writer, node, type.type, value));
    return is_real ? value : placeholder_for(writer, type.type);
}

static uint32_t operand_count(const Writer *writer, const Node *node, Recipe recipe) {
    return recipe == RECIPE_FIELDS ? node_length(writer, node) : recipe == RECIPE_REPEATED;
}

static void put_operands(Writer *writer, Output *output, const Node *node, Recipe recipe) {
    for (uint32_t field = 0; field < operand_count(writer, node, recipe); field++) {
        put_value(writer, output, node_field_type(writer, node, field).type,
                  first_value(writer, node, field));
    }
}

static void put_new_object(Writer *writer, Output *output, const Node *node) {
    Recipe recipe = recipe_of(writer, node);
    uint32_t length = node_length(writer, node);
    put_operands(writer, output, node, recipe);
    if (!node_is_array(writer, node)) {
        put_instruction(output, OPCODE_STRUCT_NEW, node->type);
    } else if (recipe == RECIPE_FIELDS) {
        put_instruction(output, OPCODE_ARRAY_NEW_FIXED, node->type);
        put_unsigned(output, length);
    } else if (recipe == RECIPE_REPEATED) {
        put_number(writer, output, false, length);
        put_instruction(output, OPCODE_ARRAY_NEW, node->type);
    } else if (node->is_constant) {
        REFUSE(writer, "a snapshot cannot keep an immutable array of %u elements inside another",
               length);
    } else if (recipe == RECIPE_DATA) {
        put_array_data(writer, elements_of(node), length);
        put_instruction(output, OPCODE_ARRAY_NEW_DATA, node->type);
        put_unsigned(output, writer->array_data_segment);
    } else {
        put_number(writer, output, false, 0);
        put_number(writer, output, false, length);
        put_instruction(output, OPCODE_ARRAY_NEW_ELEM, node->type);
        put_unsigned(output, add_array_elements(writer, node));
    }
}

// Only throwing makes one.
static void put_new_exception(Writer *writer, const Node *node) {
    Output *code = &writer->code;
    put_opcode(code, OPCODE_BLOCK);
    put_type(code, TYPE_EXNREF);
    put_opcode(code, OPCODE_TRY_TABLE);
    const uint8_t clauses[] = {TYPE_CODE_EMPTY, 1, CATCH_ANY_TAG | CATCH_WITH_REFERENCE, 0};
    put_bytes(code, (Bytes){clauses, sizeof clauses});
    put_operands(writer, code, node, RECIPE_FIELDS);
    put_instruction(code, OPCODE_THROW, node->type);
    put_opcode(code, OPCODE_END);
    put_opcode(code, OPCODE_UNREACHABLE);
    put_opcode(code, OPCODE_END);
}

static void put_anchored_object(Writer *writer, const Node *node) {
    Output *code = &writer->code;
    const Node *parent = node_at(writer, node->parent);
    put_self(writer, node->parent);
    if (node_is_array(writer, parent)) {
        put_number(writer, code, false, node->parent_field);
        put_instruction(code, OPCODE_ARRAY_GET, parent->type);
    } else {
        put_instruction(code, OPCODE_STRUCT_GET, parent->type);
        put_unsigned(code, node->parent_field);
    }
    if (type_heap(node_field_type(writer, parent, node->parent_field).type) == HEAP_EXTERN) {
        put_opcode(code, OPCODE_ANY_CONVERT_EXTERN);
    }
}

// What it is made of has been made.
static void make_node(Writer *writer, uint32_t index) {
    Node node = *node_at(writer, index);
    Output *code = &writer->code;
    if (node.is_constant) {
        Output *globals = &writer->added[SECTION_GLOBAL].output;
        node.global_type = REFERENCE_TYPE(heap_of_index(node.type));
        node.global = add_global(writer, node.global_type, false);
        put_new_object(writer, globals, &node);
        put_opcode(globals, OPCODE_END);
    } else if (node_is_exception(&node)) {
        node.global_type = TYPE_EXNREF;
        node.global = add_variable(writer, HEAP_EXN);
        put_new_exception(writer, &node);
        put_instruction(code, OPCODE_GLOBAL_SET, node.global);
    } else {
        put_instruction(code, OPCODE_GLOBAL_GET, writer->module->global_count + ADDED_NODES);
        put_number(writer, code, false, index);
        if (node.is_anchored) {
            put_anchored_object(writer, &node);
        } else {
            put_new_object(writer, code, &node);
        }
        put_instruction(code, OPCODE_ARRAY_SET, nodes_type(writer));
    }
    end_statement(writer);
    node.state = NODE_MADE;
    node.order = writer->made_count++;
    *node_at(writer, index) = node;
}

static void ask_for(Writer *writer, uint32_t index) {
    if (node_at(writer, index)->state == NODE_WAITING) {
        REFUSE(writer, "a snapshot cannot keep a cycle through an exception");
    }
    if (node_at(writer, index)->state == NODE_FOUND) {
        VECTOR_PUSH(&writer->arena, &writer->pending, index);
    }
}

static void ask_for_parts(Writer *writer, uint32_t index, bool is_constant) {
    node_at(writer, index)->state = NODE_WAITING;
    node_at(writer, index)->is_constant = is_constant;
    const Node node = *node_at(writer, index);
    if (is_constant && (node.is_anchored || node_is_exception(&node))) {
        REFUSE(writer, "a snapshot cannot keep a long immutable array that the host has made");
    }
    if (node.is_anchored) {
        ask_for(writer, node.parent);
        return;
    }
    uint32_t count = operand_count(writer, &node, recipe_of(writer, &node));
    for (uint32_t field = 0; field < count; field++) {
        Value value = first_value(writer, &node, field);
        if (value_has_node(writer, node_field_type(writer, &node, field).type, value)) {
            ask_for(writer, value.index);
        }
    }
}

// Makes the node unless that is done, depth first.
static void require_node(Writer *writer, uint32_t first, bool is_constant) {
    ask_for(writer, first);
    while (writer->pending.count > 0) {
        uint32_t index = VECTOR_LAST(&writer->pending);
        NodeState state = node_at(writer, index)->state;
        if (state == NODE_FOUND) {
            ask_for_parts(writer, index, is_constant);
            continue;
        }
        writer->pending.count--;
        if (state == NODE_WAITING) {
            make_node(writer, index);
        }
    }
}

static void require_value(Writer *writer, StorageType type, Value value, bool is_constant) {
    if (value_has_node(writer, type, value)) {
        require_node(writer, value.index, is_constant);
    }
}

static void make_constants(Writer *writer, ValueType type, const uint64_t *references,
                           uint64_t count) {
    for (uint64_t index = 0; index < count; index++) {
        require_value(writer, type, value_at(writer, type, &references[index]), true);
    }
}

// The search was breadth first. So in reverse, lists and trees need no placeholder.
static void make_objects(Writer *writer, uint32_t count) {
    for (uint32_t index = 0; index < writer->module->element_count; index++) {
        const Elements *segment = &writer->instance->elements[index];
        make_constants(writer, writer->module->elements[index].type, segment->references,
                       segment->count);
    }
    for (uint32_t index = 0; index < count; index++) {
        const Node node = *node_at(writer, index);
        if (!node.is_anchored && recipe_of(writer, &node) == RECIPE_ELEMENTS) {
            make_constants(writer, node_field_type(writer, &node, 0).type,
                           (const uint64_t *)elements_of(&node).data, node_length(writer, &node));
        }
    }
    for (uint32_t index = count; index-- > 0;) {
        if (!node_at(writer, index)->is_anchored) {
            require_node(writer, index, false);
        }
    }
}

// ---- Setting what can change --------------------------------------------------------------------

static void set_fields(Writer *writer, uint32_t index, const Node *node) {
    for (uint32_t field = 0; field < node_length(writer, node); field++) {
        FieldType type = node_field_type(writer, node, field);
        Value value = node_field(writer, node, field);
        if (type.is_mutable && !is_set_at_once(writer, node, type.type, value)) {
            require_node(writer, index, false);
            require_value(writer, type.type, value, false);
            put_self(writer, index);
            put_value(writer, &writer->code, type.type, value);
            put_instruction(&writer->code, OPCODE_STRUCT_SET, node->type);
            put_unsigned(&writer->code, field);
            end_statement(writer);
        }
    }
}

// An array that is new holds zeros, so those at its end need no room.
static void set_numbers(Writer *writer, uint32_t index, const Node *node) {
    Bytes bytes = elements_of(node);
    size_t size = object_type(node->object)->shape.element_size;
    while (!node->is_anchored && bytes.size > 0 && bytes.data[bytes.size - 1] == 0) {
        bytes.size--;
    }
    bytes.size = align_up(bytes.size, size);
    if (bytes.size > 0) {
        put_self(writer, index);
        put_number(writer, &writer->code, false, 0);
        put_array_data(writer, bytes, (uint32_t)(bytes.size / size));
        put_instruction(&writer->code, OPCODE_ARRAY_INIT_DATA, node->type);
        put_unsigned(&writer->code, writer->array_data_segment);
        end_statement(writer);
    }
}

// The references of an array or of a table.
typedef struct Slots {
    uint32_t node; // or NO_INDEX
    uint32_t table;
    ValueType type;
    const uint64_t *references;
    uint64_t count;
    bool are_null; // so far
} Slots;

static void set_slots(Writer *writer, Slots slots) {
    Output *code = &writer->code;
    bool is_array = slots.node != NO_INDEX;
    bool is_64 = !is_array && writer->module->tables[slots.table].limits.is_64;
    for (uint64_t start = 0, end = 0; start < slots.count; start = end) {
        while (end < slots.count && slots.references[end] == slots.references[start]) {
            end++;
        }
        if (slots.are_null && slots.references[start] == 0) {
            continue;
        }
        Value value = value_at(writer, slots.type, &slots.references[start]);
        require_value(writer, slots.type, value, false);
        if (is_array) {
            put_self(writer, slots.node);
        }
        put_number(writer, code, is_64, start);
        put_value(writer, code, slots.type, value);
        bool fills = end - start > 1;
        if (fills) {
            put_number(writer, code, is_64, end - start);
        }
        if (is_array) {
            put_instruction(code, fills ? OPCODE_ARRAY_FILL : OPCODE_ARRAY_SET,
                            node_at(writer, slots.node)->type);
        } else {
            put_instruction(code, fills ? OPCODE_TABLE_FILL : OPCODE_TABLE_SET, slots.table);
        }
        end_statement(writer);
    }
}

static void set_contents(Writer *writer, uint32_t index) {
    const Node node = *node_at(writer, index);
    if (!node_is_array(writer, &node)) {
        set_fields(writer, index, &node);
        return;
    }
    FieldType element = node_field_type(writer, &node, 0);
    if (!element.is_mutable) {
        return;
    }
    require_node(writer, index, false);
    if (type_is_reference(element.type)) {
        set_slots(writer, (Slots){.node = index,
                                  .type = element.type,
                                  .references = (const uint64_t *)elements_of(&node).data,
                                  .count = node_length(writer, &node),
                                  .are_null = !node.is_anchored});
    } else {
        set_numbers(writer, index, &node);
    }
}

// Those that hold numbers or functions need no code, and neither does a null.
static void set_roots(Writer *writer) {
    const Module *module = writer->module;
    for (uint32_t index = 0; index < module->global_count; index++) {
        ValueType type = module->globals[index].type;
        if (!module->globals[index].is_mutable || !type_is_traced(module->types, type)) {
            continue;
        }
        Value value = value_at(writer, type, writer->instance->globals[index]->value);
        if (value.raw.ref != 0) {
            require_value(writer, type, value, false);
            put_value(writer, &writer->code, type, value);
            put_instruction(&writer->code, OPCODE_GLOBAL_SET, index);
            end_statement(writer);
        }
    }
    for (uint32_t index = 0; index < module->table_count; index++) {
        const wm_table *table = writer->instance->tables[index];
        if (!table->holds_functions) {
            set_slots(writer, (Slots){.node = NO_INDEX,
                                      .table = index,
                                      .type = module->tables[index].element_type,
                                      .references = table->context->elements,
                                      .count = table->context->length,
                                      .are_null = module->tables[index].initializer.count == 0});
        }
    }
}

// ---- The whole ----------------------------------------------------------------------------------

void clear_variable(Writer *writer, uint32_t global, HeapType heap) {
    put_opcode(&writer->code, OPCODE_REF_NULL);
    put_heap(&writer->code, heap);
    put_instruction(&writer->code, OPCODE_GLOBAL_SET, global);
    end_statement(writer);
}

// Lets go of what only served to rebuild.
static void clean_up(Writer *writer) {
    for (uint32_t index = 0; index < writer->nodes.count; index++) {
        if (node_is_exception(node_at(writer, index))) {
            clear_variable(writer, node_at(writer, index)->global, HEAP_EXN);
        }
    }
    for (uint32_t index = 0; index < writer->array_elements.count; index++) {
        put_instruction(&writer->code, OPCODE_ELEM_DROP, writer->array_elements.items[index]);
    }
    if (writer->has_script) {
        clear_variable(writer, writer->module->global_count + ADDED_NODES, HEAP_NONE);
    }
}

void rebuild_objects(Writer *writer) {
    uint32_t count = writer->nodes.count;
    for (uint32_t index = 0; index < count && !writer->has_script; index++) {
        if (node_at(writer, index)->type != NO_INDEX &&
            !node_is_exception(node_at(writer, index))) {
            script_begin(writer);
        }
    }
    make_objects(writer, count);
    for (uint32_t index = 0; index < count; index++) {
        set_contents(writer, index);
    }
    set_roots(writer);
    clean_up(writer);
    if (writer->code.bytes.count > 0 || writer->added[SECTION_CODE].count > 0) {
        add_start_function(writer);
    }
}
