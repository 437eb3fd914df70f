// What the parts of a snapshot's writer share.
//
// The new module keeps every index and every function body of the old one. So all that it needs
// besides comes at the end of an index space: types, globals, segments, a table, and the functions
// that rebuild the collected objects when it starts. Everything here raises on the arena's error.
#pragma once

#include "decode/text/output.h"
#include "runtime/instance/instance.h"
#include "wasm/encoding.h"
#include "wasm/support/hash_map.h"

// Entries for the end of a section.
typedef struct Additions {
    Output output;
    uint32_t count;
} Additions;

// These follow the module's own types.
enum {
    ADDED_FUNCTION_TYPE, // without parameters or results
    ADDED_ARRAY_TYPE,    // of anyrefs
    ADDED_STRUCT_TYPE,   // without fields
    ADDED_SCRIPT_TYPE,
    ADDED_READER_TYPE,
    ADDED_TYPE_COUNT,
};

// And these its globals, if there is a script.
enum {
    ADDED_NODES,
    ADDED_SCRIPT,
    ADDED_CURSOR,
};

typedef enum NodeState {
    NODE_FOUND,
    NODE_WAITING, // for the nodes that it is made of
    NODE_MADE,
} NodeState;

// An object that the new module must have.
typedef struct Node {
    const ObjectHeader *object; // null for a placeholder, which only has to be of its type
    TypeIndex type;             // NO_INDEX for a host reference; the tag of an exception
    NodeState state;
    // The initializers of immutable globals make it, as they did before. Either it is the value of
    // `global`, or it is in an immutable field of `parent`.
    bool is_anchored;
    bool is_constant; // an added global's initializer makes it
    uint32_t parent;
    uint32_t parent_field;
    uint32_t global; // or NO_INDEX, if it is kept in the array of nodes
    ValueType global_type;
    uint32_t order; // in which it was made
} Node;

typedef struct Value {
    wm_raw raw;
    uint32_t index; // of its node or its function, or NO_INDEX
} Value;

// What the new module does with a function.
enum {
    FUNCTION_NAMED_IN_CODE = 1 << 0,
    FUNCTION_DECLARED = 1 << 1,
};

typedef struct Writer {
    Arena arena;
    const wm_instance *instance;
    const Module *module;

    // The graph
    HashMap indices; // of types, functions and nodes, by their addresses
    VECTOR(Node) nodes;
    uint32_t *sample_functions; // for each type, a function that has it; made when first needed
    ExternKind root_kind; // for messages: what is being searched. EXTERN_KIND_COUNT for a segment
    uint32_t root_index;

    // The output
    uint8_t *function_uses;
    Additions added[SECTION_ID_COUNT];
    Output code;       // of the function that is being written
    Output array_data; // a passive segment with the numbers of all arrays
    uint32_t array_data_segment;
    IndexVector array_elements; // the passive segments that only serve to make arrays
    IndexVector pending;        // nodes that are to be made
    uint32_t made_count;
    bool has_script;
    IndexVector script;
    uint32_t statement; // where the present one starts in the script
} Writer;

// ---- graph.c ------------------------------------------------------------------------------------

// Gives a node to each object that the instance reaches, and refuses what cannot be kept.
void graph_search(Writer *writer);
// `bits` has the size of the type.
Value value_at(Writer *writer, StorageType type, const void *bits);
// Any value of the type, for a mutable field whose real value comes later. It may add a node.
Value placeholder_for(Writer *writer, StorageType type);

uint32_t node_length(const Writer *writer, const Node *node);
FieldType node_field_type(const Writer *writer, const Node *node, uint32_t field);
Value node_field(Writer *writer, const Node *node, uint32_t field);
bool node_is_array(const Writer *writer, const Node *node);

static inline bool node_is_exception(const Node *node) {
    return node->object != NULL && node->object->type->kind == TYPE_CONTEXT_FUNCTION;
}

static inline bool value_has_node(const Writer *writer, StorageType type, Value value) {
    return value.index != NO_INDEX && type_is_traced(writer->module->types, type);
}

// ---- values.c -----------------------------------------------------------------------------------

void put_instruction(Output *output, Opcode opcode, uint32_t index);
void put_integer(Output *output, bool is_64, uint64_t value);
void put_heap(Output *output, HeapType heap);
void put_type(Output *output, ValueType type);
// Instructions that push it. Its node must be made. Outside of `code` they are constant ones.
void put_value(Writer *writer, Output *output, StorageType type, Value value);

// Where an element segment goes.
typedef struct SegmentPlace {
    SegmentMode mode;
    uint32_t table;
    uint64_t offset;
} SegmentPlace;

void put_elements(Writer *writer, Output *output, SegmentPlace place, ValueType type,
                  const uint64_t *references, uint32_t count);

// ---- rebuild.c ----------------------------------------------------------------------------------

// Adds all that rebuilds the objects, and puts them in their globals and tables. The last function
// that it adds, if there is any, is the start function.
void rebuild_objects(Writer *writer);
// A mutable global that starts out null, and the code that makes it so again.
uint32_t add_variable(Writer *writer, HeapType heap);
void clear_variable(Writer *writer, uint32_t global, HeapType heap);
// Adds them to the segment for arrays, and pushes their offset there and the length.
void put_array_data(Writer *writer, Bytes bytes, uint32_t length);

// ---- script.c -----------------------------------------------------------------------------------

// This comes before any other addition.
void script_begin(Writer *writer);
// Pushes an integer, which in a statement may come from the script.
void put_number(Writer *writer, Output *output, bool is_64, uint64_t bits);
// For when `code` leaves the operand stack empty.
void end_statement(Writer *writer);
void add_start_function(Writer *writer);

// ---- data.c -------------------------------------------------------------------------------------

uint32_t first_free_data_segment(const Writer *writer);
// The entries of the data section.
Additions data_segments(Writer *writer);

#define REFUSE(writer, ...) error_raise((writer)->arena.error, ERROR_UNSUPPORTED, __VA_ARGS__)
// Raises if the count is past the limit that engines have in common.
void check_limit(Writer *writer, uint64_t count, uint64_t limit, const char *items);
