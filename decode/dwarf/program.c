// Matches the entries of .debug_info with the module's functions and instructions.
#include "decode/dwarf/program.h"

#include "wasm/support/sort.h"

enum {
    // How deep the code may lie in scopes, on average. Past it the remaining scopes have no code.
    MOST_SCOPES_PER_BYTE = 64
};

// A scope gets only code that its parent has, and that no sibling has taken.
static void assign_code(SourceProgram *program) {
    const EntryTree *tree = &program->tree;
    int64_t budget = (int64_t)MOST_SCOPES_PER_BYTE * program->code_size;
    EntryId function_end = 0;
    for (EntryId id = 1; id < tree->entries.count; id++) {
        const Entry *entry = &tree->entries.items[id];
        const Attribute *ranges = dwarf_attribute(tree, id, DW_AT_ranges, VALUE_RANGES);
        EntryId outer = entry->parent;
        if (entry->tag == DW_TAG_subprogram && id >= function_end && ranges->size != 0) {
            function_end = entry->end;
            outer = 0;
        } else if (id >= function_end || (entry->tag != DW_TAG_lexical_block &&
                                          entry->tag != DW_TAG_inlined_subroutine)) {
            continue;
        }
        for (uint32_t index = 0; index < ranges->size; index++) {
            const SourceRange *range = &tree->ranges.items[ranges->number + index];
            uint32_t end = MIN(range->end - program->code_offset, program->code_size);
            for (uint32_t byte = range->start - program->code_offset; byte < end && budget-- > 0;
                 byte++) {
                program->scopes[byte] = program->scopes[byte] == outer ? id : program->scopes[byte];
            }
        }
    }
}

static bool has_parameter_in_frame(const EntryTree *tree, EntryId function) {
    FOR_EACH_CHILD(child, tree, function) {
        Bytes location = dwarf_bytes(tree, child, DW_AT_location, VALUE_BLOCK);
        if (dwarf_tag(tree, child) == DW_TAG_formal_parameter && location.size != 0 &&
            location.data[0] == DW_OP_fbreg) {
            return true;
        }
    }
    return false;
}

static uint32_t find_prologue_end(const LineTable *lines, const Function *function) {
    const LineRow *rows = lines->rows.items;
    for (uint32_t index =
             count_starts_up_to(rows, lines->rows.count, sizeof(LineRow), function->body_offset);
         index < lines->rows.count &&
         rows[index].offset < function->body_offset + function->body_size;
         index++) {
        if (rows[index].ends_prologue) {
            return rows[index].offset;
        }
    }
    return 0;
}

SourceProgram decode_source_program(Arena *arena, const Module *module, const LineTable *lines) {
    SourceProgram program = {decode_entry_tree(arena, module, false),
                             .code_offset = module->code_offset};
    const EntryTree *tree = &program.tree;
    uint32_t first = module->imported[EXTERN_FUNCTION];
    if (tree->entries.count == 1 || module->function_count == first || module->memory_count == 0) {
        return program;
    }
    const Function *last = &module->functions[module->function_count - 1];
    program.code_size = last->body_offset + last->body_size - module->code_offset;
    program.scopes = ARENA_ZEROS(arena, EntryId, program.code_size);
    program.functions = ARENA_ZEROS(arena, SourceFunction, module->function_count);
    assign_code(&program);
    for (uint32_t index = first; index < module->function_count; index++) {
        const Function *function = &module->functions[index];
        EntryId id = source_scope_at(&program, function->body_offset);
        while (id != 0 && dwarf_tag(tree, id) != DW_TAG_subprogram) {
            id = tree->entries.items[id].parent;
        }
        // One that starts elsewhere was written for other code. Where a unit has only lines, the
        // wasm locals are all that there is to show.
        const Attribute *ranges = dwarf_attribute(tree, id, DW_AT_ranges, VALUE_RANGES);
        if (dwarf_unit(tree, id)->has_variables &&
            tree->ranges.items[ranges->number].start == function->body_offset) {
            program.functions[index] = (SourceFunction){
                id, has_parameter_in_frame(tree, id) ? find_prologue_end(lines, function) : 0};
        }
    }
    return program;
}
