// Turns the statements that rebuild the state into functions, and adds the start function.
//
// A large heap takes millions of statements, which no engine should have to compile. But most
// differ only in their numbers. So where there are objects, each distinct statement is one function
// that reads its numbers from a script: an array of words. The start function reads which to call
// next. A module without objects may be for an engine without arrays, and gets its statements in a
// row.
#include "runtime/instance/snapshot/writer.h"
#include "wasm/limits.h"

enum {
    // Statements in a row are cut into functions of about this size, which compile with ease.
    FUNCTION_SIZE = 32 << 10,
    STATEMENT_SCOPE = UINT8_MAX, // in the writer's `indices`
};

static TypeIndex added_type(const Writer *writer, uint32_t type) {
    return writer->module->type_count + type;
}

static uint32_t added_global(const Writer *writer, uint32_t global) {
    return writer->module->global_count + global;
}

static void end_function(Writer *writer, uint32_t type) {
    Additions *bodies = &writer->added[SECTION_CODE];
    put_opcode(&writer->code, OPCODE_END);
    put_unsigned(&bodies->output, writer->code.bytes.count + 1);
    put_byte(&bodies->output, 0); // no locals
    put_output(&bodies->output, &writer->code);
    bodies->count++;
    check_limit(writer, bodies->output.bytes.count, MAX_MODULE_SIZE, "bytes");
    writer->code.bytes.count = 0;
    put_unsigned(&writer->added[SECTION_FUNCTION].output, added_type(writer, type));
    writer->added[SECTION_FUNCTION].count++;
}

// The first function that is added reads a word.
static void put_word(Writer *writer, uint32_t word) {
    VECTOR_PUSH(&writer->arena, &writer->script, word);
    put_instruction(&writer->code, OPCODE_CALL, writer->module->function_count);
}

void put_number(Writer *writer, Output *output, bool is_64, uint64_t bits) {
    if (!writer->has_script || output != &writer->code) {
        put_integer(output, is_64, bits);
        return;
    }
    put_word(writer, (uint32_t)bits);
    if (is_64) {
        put_opcode(output, OPCODE_I64_EXTEND_I32_U);
        put_word(writer, (uint32_t)(bits >> 32));
        put_opcode(output, OPCODE_I64_EXTEND_I32_U);
        put_integer(output, true, 32);
        put_opcode(output, OPCODE_I64_SHL);
        put_opcode(output, OPCODE_I64_OR);
    }
}

// Leaves a word for the number of its function.
static void begin_statement(Writer *writer) {
    writer->statement = writer->script.count;
    VECTOR_PUSH(&writer->arena, &writer->script, 0);
}

void end_statement(Writer *writer) {
    if (!writer->has_script || writer->code.bytes.count == 0) {
        if (writer->code.bytes.count >= FUNCTION_SIZE) {
            end_function(writer, ADDED_FUNCTION_TYPE);
        }
        return;
    }
    uint32_t *known = hash_map_at(&writer->indices, STATEMENT_SCOPE, output_from(&writer->code, 0));
    if (*known == NOT_IN_MAP) {
        *known = writer->added[SECTION_CODE].count;
        end_function(writer, ADDED_FUNCTION_TYPE);
    }
    writer->code.bytes.count = 0;
    writer->script.items[writer->statement] = *known;
    begin_statement(writer);
}

void script_begin(Writer *writer) {
    static const uint8_t cursor[] = {TYPE_CODE_I32, true};
    add_variable(writer, heap_of_index(added_type(writer, ADDED_ARRAY_TYPE)));
    add_variable(writer, heap_of_index(added_type(writer, ADDED_SCRIPT_TYPE)));
    Additions *globals = &writer->added[SECTION_GLOBAL];
    put_bytes(&globals->output, (Bytes){cursor, sizeof cursor});
    put_integer(&globals->output, false, 0);
    put_opcode(&globals->output, OPCODE_END);
    globals->count++;

    Output *code = &writer->code;
    put_instruction(code, OPCODE_GLOBAL_GET, added_global(writer, ADDED_SCRIPT));
    put_instruction(code, OPCODE_GLOBAL_GET, added_global(writer, ADDED_CURSOR));
    put_instruction(code, OPCODE_ARRAY_GET, added_type(writer, ADDED_SCRIPT_TYPE));
    put_instruction(code, OPCODE_GLOBAL_GET, added_global(writer, ADDED_CURSOR));
    put_integer(code, false, 1);
    put_opcode(code, OPCODE_I32_ADD);
    put_instruction(code, OPCODE_GLOBAL_SET, added_global(writer, ADDED_CURSOR));
    end_function(writer, ADDED_READER_TYPE);
    writer->has_script = true;
    begin_statement(writer);
}

// Of all the functions that have been added.
static void add_table(Writer *writer) {
    uint32_t count = writer->added[SECTION_CODE].count;
    Output *table = &writer->added[SECTION_TABLE].output;
    put_type(table, TYPE_FUNCREF);
    put_byte(table, 0); // no maximum
    put_unsigned(table, count);
    writer->added[SECTION_TABLE].count++;
    Output *segment = &writer->added[SECTION_ELEMENT].output;
    put_byte(segment, SEGMENT_HAS_INDEX);
    put_unsigned(segment, writer->module->table_count);
    put_integer(segment, false, 0);
    put_opcode(segment, OPCODE_END);
    put_byte(segment, EXTERN_FUNCTION);
    put_unsigned(segment, count);
    for (uint32_t index = 0; index < count; index++) {
        put_unsigned(segment, writer->module->function_count + index);
    }
    writer->added[SECTION_ELEMENT].count++;
}

static void put_interpreter(Writer *writer) {
    Output *code = &writer->code;
    uint32_t length = writer->statement;
    writer->has_script = false;
    add_table(writer);
    put_integer(code, false, writer->nodes.count);
    put_instruction(code, OPCODE_ARRAY_NEW_DEFAULT, added_type(writer, ADDED_ARRAY_TYPE));
    put_instruction(code, OPCODE_GLOBAL_SET, added_global(writer, ADDED_NODES));
    Bytes words = {(const uint8_t *)writer->script.items, length * sizeof(uint32_t)};
    put_array_data(writer, words, length);
    put_instruction(code, OPCODE_ARRAY_NEW_DATA, added_type(writer, ADDED_SCRIPT_TYPE));
    put_unsigned(code, writer->array_data_segment);
    put_instruction(code, OPCODE_GLOBAL_SET, added_global(writer, ADDED_SCRIPT));

    put_opcode(code, OPCODE_LOOP);
    put_byte(code, TYPE_CODE_EMPTY);
    put_instruction(code, OPCODE_CALL, writer->module->function_count);
    put_instruction(code, OPCODE_CALL_INDIRECT, added_type(writer, ADDED_FUNCTION_TYPE));
    put_unsigned(code, writer->module->table_count);
    put_instruction(code, OPCODE_GLOBAL_GET, added_global(writer, ADDED_CURSOR));
    put_integer(code, false, length);
    put_opcode(code, OPCODE_I32_LT_U);
    put_instruction(code, OPCODE_BR_IF, 0);
    put_opcode(code, OPCODE_END);
    clear_variable(writer, added_global(writer, ADDED_SCRIPT), HEAP_NONE);
    put_instruction(code, OPCODE_DATA_DROP, writer->array_data_segment);
}

void add_start_function(Writer *writer) {
    static const uint8_t function[] = {TYPE_CODE_FUNCTION_TYPE, 0, 0};
    // clang-format off
    static const uint8_t others[] = {
        TYPE_CODE_ARRAY_TYPE, TYPE_CODE_ANY, true,
        TYPE_CODE_STRUCT_TYPE, 0,
        TYPE_CODE_ARRAY_TYPE, TYPE_CODE_I32, false,
        TYPE_CODE_FUNCTION_TYPE, 0, 1, TYPE_CODE_I32,
    };
    // clang-format on
    Additions *types = &writer->added[SECTION_TYPE];
    put_bytes(&types->output, (Bytes){function, sizeof function});
    types->count = 1;
    if (writer->has_script) {
        put_bytes(&types->output, (Bytes){others, sizeof others});
        types->count = ADDED_TYPE_COUNT;
        put_interpreter(writer);
    } else {
        end_function(writer, ADDED_FUNCTION_TYPE);
        for (uint32_t index = 0; index < writer->added[SECTION_CODE].count; index++) {
            put_instruction(&writer->code, OPCODE_CALL, writer->module->function_count + index);
        }
    }
    end_function(writer, ADDED_FUNCTION_TYPE);
}
