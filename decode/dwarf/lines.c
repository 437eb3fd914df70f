// Runs the line programs of .debug_line, and answers questions from their rows.
#include "decode/dwarf/lines.h"

#include "decode/dwarf/entries.h"
#include "decode/dwarf/reader.h"
#include "wasm/names.h"
#include "wasm/support/sort.h"

enum {
    MOST_ENTRY_FIELDS = 8,      // of a folder or a file in version 5
    MOST_ROWS_WITHOUT_LINE = 4, // that a search passes. Compilers write one at a time
};

typedef struct ProgramHeader {
    unsigned version;
    uint8_t address_step;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    const uint8_t *operand_counts; // of the standard opcodes
    uint32_t first_file;           // in the table
} ProgramHeader;

typedef struct LineReader {
    Arena *arena;
    const Module *module;
    DwarfContext context;
    Reader section;
    EntryTree roots; // only the first entry of each unit
    EntryId next_root;
    VECTOR(Name) folders; // of the current program
    LineTable table;
    uint32_t ended_rows; // those of whole sequences
    bool has_read_unit;
} LineReader;

// The registers of the line machine that are of use. Its numbers may wrap.
typedef struct LineState {
    uint64_t address;
    uint64_t file;
    uint32_t line;
    uint32_t column;
    bool ends_prologue;
    bool is_outside; // of the module: a linker marks the lines of dropped code in this way
} LineState;

// ---- Headers ------------------------------------------------------------------------------------

// The folder in which the unit was compiled. Linkers keep the units of both sections in the same
// order.
static Name find_root(LineReader *lines, uint32_t program) {
    const EntryTree *roots = &lines->roots;
    for (; lines->next_root < roots->entries.count; lines->next_root++) {
        const Attribute *own =
            dwarf_attribute(roots, lines->next_root, DW_AT_stmt_list, VALUE_NUMBER);
        if (own->kind == VALUE_NUMBER && own->number >= program) {
            return dwarf_bytes(roots, own->number == program ? lines->next_root : 0, DW_AT_comp_dir,
                               VALUE_STRING);
        }
    }
    return (Name){0};
}

// The first folder is the root.
static void add_file(LineReader *lines, uint64_t folder, Name name) {
    SourceFile file = {.name = name};
    if (folder < lines->folders.count) {
        file.root = lines->folders.items[0];
        file.folder = folder == 0 ? (Name){0} : lines->folders.items[folder];
        // Kotlin exchanges the folder and the name of a file in the working folder.
        if (name_equals(name, ".")) {
            file = (SourceFile){.name = lines->folders.items[folder]};
        }
    }
    VECTOR_PUSH(lines->arena, &lines->table.files, file);
}

static void read_early_paths(LineReader *lines, Reader *header, Name root) {
    VECTOR_PUSH(lines->arena, &lines->folders, root);
    while (!accept_byte(header, 0)) {
        VECTOR_PUSH(lines->arena, &lines->folders,
                    dwarf_read_value(header, &lines->context, DW_FORM_string).string);
    }
    add_file(lines, 0, (Name){0}); // they are counted from 1
    while (!accept_byte(header, 0)) {
        Name name = dwarf_read_value(header, &lines->context, DW_FORM_string).string;
        add_file(lines, dwarf_read_number(header), name);
        dwarf_read_number(header); // its time
        dwarf_read_number(header); // its size
    }
}

// The folders or the files of version 5. Every field takes a byte or more.
static void read_entries(LineReader *lines, Reader *header, bool are_files) {
    uint64_t contents[MOST_ENTRY_FIELDS];
    uint64_t forms[MOST_ENTRY_FIELDS];
    unsigned field_count = dwarf_read_byte(header);
    if (field_count > MOST_ENTRY_FIELDS) {
        MALFORMED(header, header->next, "too many fields");
    }
    for (unsigned field = 0; field < field_count; field++) {
        contents[field] = dwarf_read_number(header);
        forms[field] = dwarf_read_number(header);
    }
    for (uint64_t left = dwarf_read_number(header); left > 0 && field_count > 0; left--) {
        Name path = {0};
        uint64_t folder = 0;
        for (unsigned field = 0; field < field_count; field++) {
            DwarfValue value = dwarf_read_value(header, &lines->context, forms[field]);
            path = contents[field] == DW_LNCT_path ? value.string : path;
            folder = contents[field] == DW_LNCT_directory_index ? value.number : folder;
        }
        if (are_files) {
            add_file(lines, folder, path);
        } else {
            VECTOR_PUSH(lines->arena, &lines->folders, path);
        }
    }
}

// Leaves the unit's reader at the program.
static ProgramHeader read_header(LineReader *lines, Reader *unit, Name root) {
    ProgramHeader program = {.version = dwarf_read_fixed(unit, sizeof(uint16_t)),
                             .first_file = lines->table.files.count};
    if (program.version < 2 || program.version > 5) {
        MALFORMED(unit, unit->next, "unknown version");
    }
    lines->context.address_size = sizeof(uint32_t);
    if (program.version == 5) {
        dwarf_read_bytes(unit, 2); // the sizes of an address and a segment
    }
    uint64_t size = dwarf_read_fixed(unit, lines->context.offset_size);
    Bytes bytes = {dwarf_read_bytes(unit, size), size};
    Reader header = reader_of(unit->file, bytes, unit->error);
    program.address_step = dwarf_read_byte(&header);
    if (program.version >= 4) {
        dwarf_read_byte(&header); // the operations in an instruction
    }
    dwarf_read_byte(&header); // whether rows are statements
    program.line_base = (int8_t)dwarf_read_byte(&header);
    program.line_range = dwarf_read_byte(&header);
    program.opcode_base = dwarf_read_byte(&header);
    if (program.line_range == 0 || program.opcode_base == 0) {
        MALFORMED(&header, header.next, "no special opcodes");
    }
    program.operand_counts = dwarf_read_bytes(&header, program.opcode_base - 1U);
    lines->folders.count = 0;
    if (program.version == 5) {
        read_entries(lines, &header, false);
        read_entries(lines, &header, true);
    } else {
        read_early_paths(lines, &header, root);
    }
    return program;
}

// ---- Programs -----------------------------------------------------------------------------------

// A row takes the place of one at the same address in its sequence.
static void add_row(LineReader *lines, const ProgramHeader *program, LineState *state) {
    LineTable *table = &lines->table;
    const Module *module = lines->module;
    state->is_outside |=
        state->address == 0 || state->address > module->bytes.size - module->code_offset;
    if (state->is_outside) {
        return;
    }
    LineRow row = {.offset = module->code_offset + (uint32_t)state->address};
    if (state->file < table->files.count - program->first_file &&
        table->files.items[program->first_file + state->file].name.size != 0) {
        row = (LineRow){row.offset, program->first_file + state->file, state->line, state->column,
                        state->ends_prologue};
    }
    state->ends_prologue = false;
    if (table->rows.count > lines->ended_rows && VECTOR_LAST(&table->rows).offset == row.offset) {
        table->rows.count--;
    }
    VECTOR_PUSH(lines->arena, &table->rows, row);
}

static void run_extended(LineReader *lines, const ProgramHeader *program, Reader *unit,
                         LineState *state) {
    Reader operation = reader_of(unit->file, read_sized(unit, "bytes"), unit->error);
    uint8_t opcode = dwarf_read_byte(&operation);
    if (opcode == DW_LNE_set_address) {
        state->address =
            dwarf_read_fixed(&operation, MIN(reader_remaining(&operation), sizeof(uint64_t)));
    } else if (opcode == DW_LNE_end_sequence) {
        state->line = 0;
        add_row(lines, program, state);
        if (state->is_outside) {
            lines->table.rows.count = lines->ended_rows;
        }
        lines->ended_rows = lines->table.rows.count;
        *state = (LineState){.file = 1, .line = 1};
    }
}

static void run_standard(const ProgramHeader *program, Reader *unit, LineState *state,
                         uint8_t opcode) {
    switch (opcode) {
    case DW_LNS_advance_pc:
        state->address += dwarf_read_number(unit) * program->address_step;
        break;
    case DW_LNS_advance_line:
        state->line += (uint32_t)read_signed(unit, 64);
        break;
    case DW_LNS_set_file:
        state->file = dwarf_read_number(unit);
        break;
    case DW_LNS_set_column:
        state->column = (uint32_t)dwarf_read_number(unit);
        break;
    case DW_LNS_set_prologue_end:
        state->ends_prologue = true;
        break;
    case DW_LNS_const_add_pc:
        state->address +=
            (UINT8_MAX - program->opcode_base) / program->line_range * program->address_step;
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += dwarf_read_fixed(unit, sizeof(uint16_t));
        break;
    default:
        for (unsigned left = program->operand_counts[opcode - 1]; left > 0; left--) {
            dwarf_read_number(unit);
        }
    }
}

static void read_program(void *context) {
    LineReader *lines = context;
    uint32_t offset = reader_offset(&lines->section);
    Name root = find_root(lines, offset);
    Reader unit = dwarf_read_unit(&lines->section, &lines->context);
    lines->has_read_unit = true;
    ProgramHeader program = read_header(lines, &unit, root);
    VECTOR_PUSH(
        lines->arena, &lines->table.units,
        (UnitFiles){offset, program.first_file, lines->table.files.count - program.first_file});
    LineState state = {.file = 1, .line = 1};
    while (reader_remaining(&unit) > 0) {
        uint8_t opcode = dwarf_read_byte(&unit);
        if (opcode >= program.opcode_base) {
            int special = opcode - program.opcode_base;
            state.address += special / program.line_range * program.address_step;
            state.line += (uint32_t)(program.line_base + special % program.line_range);
            add_row(lines, &program, &state);
        } else if (opcode == DW_LNS_copy) {
            add_row(lines, &program, &state);
        } else if (opcode == DW_LNS_extended) {
            run_extended(lines, &program, &unit, &state);
        } else {
            run_standard(&program, &unit, &state, opcode);
        }
    }
}

// Where one sequence ends and another starts, the end comes first.
static uint32_t row_key(const LineRow *row) {
    return row->offset << 1 | (row->line != 0);
}

static void sort_rows(Arena *arena, LineTable *table) {
    const LineRow *rows = table->rows.items;
    uint32_t count = table->rows.count;
    uint32_t in_order = 1;
    while (in_order < count && row_key(&rows[in_order - 1]) <= row_key(&rows[in_order])) {
        in_order++;
    }
    if (in_order >= count) {
        return;
    }
    SortItem *order = ARENA_ARRAY(arena, SortItem, count);
    for (uint32_t index = 0; index < count; index++) {
        order[index] = (SortItem){row_key(&rows[index]), index};
    }
    sort_items(arena, order, count);
    table->rows.items = ARENA_ARRAY(arena, LineRow, count);
    table->rows.capacity = count;
    for (uint32_t index = 0; index < count; index++) {
        table->rows.items[index] = rows[order[index].index];
    }
}

LineTable decode_line_table(Arena *arena, const Module *module) {
    Error ignored;
    error_init(&ignored);
    Bytes section = dwarf_section(module, ".debug_line");
    LineReader lines = {
        .arena = arena,
        .module = module,
        .context = {.strings = dwarf_section(module, ".debug_str"),
                    .line_strings = dwarf_section(module, ".debug_line_str")},
        .section = reader_of(section, section, &ignored),
        .has_read_unit = true,
    };
    lines.roots = decode_entry_tree(arena, module, true);
    // A program with a fault is passed over, as long as its length can be trusted.
    while (lines.has_read_unit && reader_remaining(&lines.section) > 0) {
        lines.has_read_unit = false;
        (void)error_catch(&ignored, read_program, &lines);
        lines.table.rows.count = lines.ended_rows;
    }
    sort_rows(arena, &lines.table);
    return lines.table;
}

// ---- Questions ----------------------------------------------------------------------------------

const LineRow *line_table_find(const LineTable *table, uint32_t offset) {
    uint32_t before =
        count_starts_up_to(table->rows.items, table->rows.count, sizeof(LineRow), offset);
    return before == 0 || table->rows.items[before - 1].line == 0 ? NULL
                                                                  : &table->rows.items[before - 1];
}

const LineRow *line_table_find_near(const LineTable *table, uint32_t start, uint32_t offset) {
    const LineRow *rows = table->rows.items;
    uint32_t before = count_starts_up_to(rows, table->rows.count, sizeof(LineRow), offset);
    for (uint32_t passed = 0; passed < MIN(before, MOST_ROWS_WITHOUT_LINE); passed++) {
        const LineRow *row = &rows[before - 1 - passed];
        if (row->line != 0) {
            return row->offset >= start ? row : NULL;
        }
    }
    return NULL;
}

uint32_t line_table_file(const LineTable *table, uint64_t program, uint64_t number) {
    const UnitFiles *units = table->units.items;
    uint32_t before = count_starts_up_to(units, table->units.count, sizeof *units, program);
    if (before == 0 || units[before - 1].program != program || number >= units[before - 1].count) {
        return NO_INDEX;
    }
    return units[before - 1].first + number;
}

void print_source_path(Text *text, const SourceFile *file, bool from_root) {
    Name parts[] = {from_root ? file->root : (Name){0}, file->folder, file->name};
    unsigned first = COUNT_OF(parts) - 1;
    while (first > 0 && (parts[first].size == 0 || parts[first].data[0] != '/')) {
        first--;
    }
    bool needs_slash = false;
    for (unsigned index = first; index < COUNT_OF(parts); index++) {
        Name part = parts[index];
        while (part.size > 2 && part.data[0] == '.' && part.data[1] == '/') {
            part = (Name){part.data + 2, part.size - 2};
        }
        if (part.size != 0 && !name_equals(part, ".")) {
            text_append(text, "/", needs_slash);
            print_escaped(text, part);
            needs_slash = part.data[part.size - 1] != '/';
        }
    }
}
