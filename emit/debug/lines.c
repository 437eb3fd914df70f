// Writes a function's line table.
//
// A module with DWARF of its own gives the lines of its sources. For any other, the line is the
// offset of the wasm instruction, in a file that only has a name. The table is in version 4, whose
// paths gdb shows as short as the compiler was given them.
#include "emit/debug/writer.h"
#include "wasm/names.h"

enum {
    LINE_VERSION = 4,
    LINE_BASE = -3,
    LINE_RANGE = 12,
    OPCODE_BASE = DW_LNS_set_isa + 1,
    // So that finding a file's number takes bounded time. Code from any further file has no line.
    MOST_FILES = 512,
};

// Stands for the file of offsets among those of the module's line table.
#define FILE_OF_OFFSETS NO_INDEX

static const char offsets_name[] = "wasm-offset";
static const SourceFile file_of_offsets = {
    .name = {(const uint8_t *)offsets_name, sizeof offsets_name - 1}};

static UnitLine unit_line_in(UnitWriter *writer, uint32_t file, uint32_t line) {
    uint32_t index = 0;
    while (index < writer->files.count && writer->files.items[index] != file) {
        index++;
    }
    if (index == MOST_FILES) {
        return (UnitLine){0};
    }
    if (index == writer->files.count) {
        VECTOR_PUSH(writer->description->arena, &writer->files, file);
    }
    return (UnitLine){index + 1, line};
}

static UnitLine unit_line_at(UnitWriter *writer, uint32_t module_offset) {
    if (writer->context->lines.rows.count == 0) {
        return unit_line_in(writer, FILE_OF_OFFSETS, module_offset);
    }
    const LineRow *row = line_table_find(&writer->context->lines, module_offset);
    return row == NULL ? (UnitLine){0} : unit_line_in(writer, row->file, row->line);
}

// For code with no line of its own, where a debugger would go on with that of another function.
static UnitLine substitute_line(UnitWriter *writer, SourceFrame source) {
    uint32_t start = writer->description->module->functions[source.function].body_offset;
    const LineRow *row = line_table_find_near(&writer->context->lines, start, source.offset);
    return row == NULL ? unit_line_in(writer, FILE_OF_OFFSETS, source.offset)
                       : unit_line_in(writer, row->file, row->line);
}

UnitLine unit_line_of_call(UnitWriter *writer, uint32_t caller, uint32_t module_offset) {
    UnitLine own = unit_line_at(writer, module_offset);
    SourceFrame call = {.function = caller, .offset = module_offset};
    return own.line != 0 ? own : substitute_line(writer, call);
}

UnitLine unit_line_of_entry(UnitWriter *writer, EntryId call) {
    const EntryTree *tree = &writer->context->source.tree;
    uint32_t file = line_table_file(
        &writer->context->lines, dwarf_number(tree, dwarf_unit(tree, call)->root, DW_AT_stmt_list),
        dwarf_number(tree, call, DW_AT_call_file));
    uint32_t line = (uint32_t)dwarf_number(tree, call, DW_AT_call_line);
    return file == NO_INDEX || line == 0 ? (UnitLine){0} : unit_line_in(writer, file, line);
}

static SourceFrame innermost_frame(const Description *description, uint32_t position) {
    const SsaFunction *ssa = description->ssa;
    return source_frame_at(description->module, ssa->index, ssa->inlined_calls, position);
}

static void put_row(Output *program, uint32_t advance, int64_t line_change) {
    if (line_change < LINE_BASE || line_change >= LINE_BASE + LINE_RANGE) {
        dwarf_put_byte(program, DW_LNS_advance_line);
        dwarf_put_signed(program, line_change);
        line_change = 0;
    }
    if (advance >= (UINT8_MAX - OPCODE_BASE) / LINE_RANGE) {
        dwarf_put_byte(program, DW_LNS_advance_pc);
        dwarf_put_unsigned(program, advance);
        advance = 0;
    }
    dwarf_put_byte(program,
                   OPCODE_BASE + advance * LINE_RANGE + (unsigned)(line_change - LINE_BASE));
}

static void put_extended(Output *output, DwarfExtendedLineOpcode opcode, unsigned operand_size) {
    dwarf_put_byte(output, DW_LNS_extended);
    dwarf_put_unsigned(output, 1 + operand_size);
    dwarf_put_byte(output, opcode);
}

// Code with no line of its own continues the line before it, as it would for a debugger anyway.
Output make_line_program(UnitWriter *writer) {
    const Description *description = writer->description;
    uint32_t function = description->scopes.items[0].function; // that `line` is in
    Output program = {.arena = description->arena};
    VECTOR_RESERVE(program.arena, &program.bytes, 2 * (size_t)description->steps.count);
    UnitLine state = {1, 1};
    UnitLine line = unit_line_at(writer, description->module->functions[function].body_offset);
    uint32_t address = 0;
    bool has_rows = false;
    for (uint32_t index = 0; index < description->steps.count; index++) {
        const CodeStep *step = &description->steps.items[index];
        if (index == 0 || step->position != step[-1].position) {
            SourceFrame source = innermost_frame(description, step->position);
            UnitLine own = unit_line_at(writer, source.offset);
            if (own.line == 0 && line.line != 0 && source.function != function) {
                own = substitute_line(writer, source);
            }
            if (own.line != 0) {
                line = own;
                function = source.function;
            }
        }
        bool is_same = has_rows && line.file == state.file && line.line == state.line;
        if (line.line == 0 || (is_same && index != description->body_step)) {
            continue;
        }
        if (line.file != state.file) {
            dwarf_put_byte(&program, DW_LNS_set_file);
            dwarf_put_unsigned(&program, line.file);
        }
        if (index == description->body_step) {
            dwarf_put_byte(&program, DW_LNS_set_prologue_end);
        }
        put_row(&program, step->code.start - address, (int64_t)line.line - state.line);
        address = step->code.start;
        state = line;
        has_rows = true;
    }
    dwarf_put_byte(&program, DW_LNS_advance_pc);
    dwarf_put_unsigned(&program, description->code->instructions_size - address);
    put_extended(&program, DW_LNE_end_sequence, 0);
    return program;
}

// A unit with no lines is named for the file of offsets.
static const SourceFile *unit_file(const UnitWriter *writer, uint32_t index) {
    uint32_t file = writer->files.count == 0 ? FILE_OF_OFFSETS : writer->files.items[index];
    return file == FILE_OF_OFFSETS ? &file_of_offsets : &writer->context->lines.files.items[file];
}

// The first file's root is the unit's. An empty path would end the list of files.
static void put_path(const UnitWriter *writer, Output *output, uint32_t index) {
    const SourceFile *file = unit_file(writer, index);
    Text path = {.arena = output->arena};
    print_source_path(&path, file, name_compare(file->root, unit_file(writer, 0)->root) != 0);
    dwarf_put_string(output, path.characters.count == 0 ? "." : text_string(&path));
}

void put_unit_paths(const UnitWriter *writer, Output *output) {
    put_path(writer, output, 0);
    Text root = {.arena = output->arena};
    print_escaped(&root, unit_file(writer, 0)->root);
    dwarf_put_string(output, text_string(&root));
}

void write_line_table(UnitWriter *writer, const Output *program) {
    static const uint8_t operand_counts[OPCODE_BASE] = {
        [DW_LNS_advance_pc] = 1, [DW_LNS_advance_line] = 1,     [DW_LNS_set_file] = 1,
        [DW_LNS_set_column] = 1, [DW_LNS_fixed_advance_pc] = 1, [DW_LNS_set_isa] = 1,
    };
    Output *output = &writer->sections[DEBUG_LINE];
    uint32_t start = begin_length(output);
    dwarf_put_fixed(output, LINE_VERSION, sizeof(uint16_t));
    uint32_t header = begin_length(output);
    dwarf_put_byte(output, 1);    // the unit of addresses
    dwarf_put_byte(output, 1);    // the operations in an instruction
    dwarf_put_byte(output, true); // rows are statements
    dwarf_put_byte(output, (uint8_t)LINE_BASE);
    dwarf_put_byte(output, LINE_RANGE);
    dwarf_put_byte(output, OPCODE_BASE);
    bytes_append(output->arena, &output->bytes, operand_counts + 1, OPCODE_BASE - 1);
    dwarf_put_byte(output, 0); // no folders
    for (uint32_t index = 0; index < MAX(writer->files.count, 1); index++) {
        put_path(writer, output, index);
        dwarf_put_fixed(output, 0, 3); // no folder, time or size
    }
    dwarf_put_byte(output, 0);
    end_length(output, header);
    if (writer->files.count != 0) {
        put_extended(output, DW_LNE_set_address, ADDRESS_SIZE);
        put_reference(writer, DEBUG_LINE, DEBUG_CODE, 0);
        bytes_append(output->arena, &output->bytes, program->bytes.items, program->bytes.count);
    }
    end_length(output, start);
}
