// Makes each function's unit, and links the units into a module's sections.
#include "emit/debug/source.h"

enum {
    USUAL_SECTION_SIZE = 256,
    VARIABLE_SIZE = 40, // about, with one place and no name of its own
    LEAST_VARIABLE_SIZE = 4,
    SOURCE_GROWTH = 16, // of a function's entries, which leave their names and lists to others
};

const DebugContext *debug_context_new(Arena *arena, const Module *module,
                                      const InstanceLayout *layout, TargetId target) {
    DebugContext *context = ARENA_ARRAY(arena, DebugContext, 1);
    *context = (DebugContext){module, target, layout, .lines = decode_line_table(arena, module)};
    context->source = decode_source_program(arena, module, &context->lines);
    Output abbreviations = {.arena = arena};
    Output info = {.arena = arena};
    Output frames = {.arena = arena};
    write_abbreviations(&abbreviations);
    write_type_unit(&info, context->types);
    if (context->source.functions != NULL) {
        write_source_units(context, &info, &abbreviations);
    }
    write_common_frame(&frames, target);
    context->shared.bytes[DEBUG_ABBREV] = abbreviations.bytes;
    context->shared.bytes[DEBUG_INFO] = info.bytes;
    context->shared.bytes[DEBUG_FRAME] = frames.bytes;
    return context;
}

// The bytes that the source's scopes and variables may add to a function's unit.
static size_t source_allowance(const DebugContext *context, uint32_t function, size_t budget) {
    const SourceProgram *source = &context->source;
    if (source->functions == NULL) {
        return 0;
    }
    const Entry *entries = source->tree.entries.items;
    EntryId id = source->functions[function].entry;
    return budget + (id == 0 ? 0
                             : SOURCE_GROWTH * (size_t)(entries[entries[id].end - 1].offset -
                                                        entries[id].offset));
}

static Description new_description(const DebugContext *context, Arena *arena, uint32_t function,
                                   const FunctionCode *code, size_t budget) {
    return (Description){
        .arena = arena,
        .module = context->module,
        .code = code,
        .source = &context->source,
        .source_budget = (int64_t)(BYTE_WORK * source_allowance(context, function, budget)),
    };
}

// Every unit spells out the paths that it uses, however long they are.
static bool can_afford_paths(const UnitWriter *writer, size_t budget) {
    const LineTable *lines = &writer->context->lines;
    size_t size = 0;
    for (uint32_t index = 0; index < writer->files.count; index++) {
        if (writer->files.items[index] < lines->files.count) {
            const SourceFile *file = &lines->files.items[writer->files.items[index]];
            size += file->root.size + file->folder.size + file->name.size;
        }
    }
    return size <= budget / 2; // the first is written twice
}

static Bytes write_unit(const DebugContext *context, const Description *description,
                        size_t budget) {
    Arena *arena = description->arena;
    UnitWriter writer = {
        .context = context,
        .description = description,
        .lists.arena = arena,
        .scratch = {{.arena = arena}, {.arena = arena}},
        .source_budget = description->source_budget,
    };
    for (DebugSection section = 0; section < DEBUG_SECTION_COUNT; section++) {
        writer.sections[section].arena = arena;
        VECTOR_RESERVE(arena, &writer.sections[section].bytes, USUAL_SECTION_SIZE);
    }
    Output program = make_line_program(&writer);
    for (ScopeId id = 1; id < description->scopes.count; id++) {
        if (description->scopes.items[id].frame != id) {
            unit_line_of_entry(&writer, description->scopes.items[id].source); // for its file
        }
    }
    DebugContext without_source = *context;
    if (!can_afford_paths(&writer, budget)) {
        without_source.lines = (LineTable){0};
        writer.context = &without_source;
        writer.files.count = 0;
        program = make_line_program(&writer);
    }
    write_range_lists(&writer);
    write_entries(&writer, list_locals(&writer));
    write_location_lists(&writer);
    write_line_table(&writer, &program);
    write_frame(&writer);

    size_t size = sizeof writer.header;
    for (DebugSection section = 0; section < DEBUG_SECTION_COUNT; section++) {
        writer.header.sizes[section] = writer.sections[section].bytes.count;
        size += writer.header.sizes[section];
    }
    ByteVector unit = {0};
    VECTOR_RESERVE(arena, &unit, size);
    bytes_append(arena, &unit, &writer.header, sizeof writer.header);
    for (DebugSection section = 0; section < DEBUG_SECTION_COUNT; section++) {
        const ByteVector *bytes = &writer.sections[section].bytes;
        bytes_append(arena, &unit, bytes->items, bytes->count);
    }
    return (Bytes){unit.items, unit.count};
}

Bytes debug_unit_of_outline(const DebugContext *context, uint32_t function, Outline *outline,
                            const FunctionCode *code, size_t budget) {
    uint32_t *count = &outline->notes.variables.count;
    *count = (uint32_t)MIN(*count, budget / VARIABLE_SIZE);
    Description description = new_description(context, outline->arena, function, code, budget);
    describe_outline(&description, function, outline);
    return write_unit(context, &description, budget);
}

typedef struct FullUnit {
    const DebugContext *context;
    const MachineFunction *function;
    const FunctionCode *code;
    size_t budget;
    Bytes bytes;
    bool lacks_places;
} FullUnit;

static void write_full_unit(void *context) {
    FullUnit *unit = context;
    Description description = new_description(unit->context, unit->function->arena,
                                              unit->function->ssa->index, unit->code, unit->budget);
    describe_function(&description, unit->function);
    unit->lacks_places = description.is_over_budget;
    unit->bytes = write_unit(unit->context, &description, unit->budget);
    arena_lift_budget(description.arena);
}

Bytes debug_unit_of(const DebugContext *context, const MachineFunction *function,
                    const FunctionCode *code, size_t budget, CompileCounters *counters) {
    Arena *arena = function->arena;
    FullUnit unit = {context, function, code, budget, {0}, false};
    size_t parameters =
        module_function_type(context->module, function->ssa->index)->parameter_count;
    if (parameters * LEAST_VARIABLE_SIZE <= budget) {
        if (!error_catch(arena->error, write_full_unit, &unit)) {
            arena_recover(arena);
        } else if (unit.bytes.size <=
                   budget + source_allowance(context, function->ssa->index, budget)) {
            counters->budgets_spent += unit.lacks_places;
            return unit.bytes;
        }
    }
    counters->budgets_spent++;
    Outline outline = {.arena = arena};
    outline_add(&outline, function, code, 0);
    return debug_unit_of_outline(context, function->ssa->index, &outline, code, budget);
}

void debug_sections_open(DebugSections *sections, Arena *arena, const DebugContext *context) {
    for (DebugSection section = 0; section < DEBUG_SECTION_COUNT; section++) {
        const ByteVector *bytes = &context->shared.bytes[section];
        if (bytes->count != 0) {
            bytes_append(arena, &sections->bytes[section], bytes->items, bytes->count);
        }
    }
}

static void add_to_number(uint8_t *place, size_t size, uint64_t addend) {
    uint64_t number = 0;
    memcpy(&number, place, size);
    number += addend;
    memcpy(place, &number, size);
}

void debug_sections_add(DebugSections *sections, Arena *arena, Bytes unit, uint32_t start) {
    UnitHeader header;
    memcpy(&header, unit.data, sizeof header);
    const uint8_t *next = unit.data + sizeof header;
    uint32_t starts[DEBUG_SECTION_COUNT + 1] = {[DEBUG_CODE] = start};
    for (DebugSection section = 0; section < DEBUG_SECTION_COUNT; section++) {
        starts[section] = sections->bytes[section].count;
        bytes_append(arena, &sections->bytes[section], next, header.sizes[section]);
        next += header.sizes[section];
    }
    for (const Fixup *fixup = header.fixups; fixup < header.fixups + header.fixup_count; fixup++) {
        uint32_t offset = starts[fixup->section] + fixup->offset;
        add_to_number(sections->bytes[fixup->section].items + offset, OFFSET_SIZE,
                      starts[fixup->target]);
        if (fixup->target == DEBUG_CODE) {
            VECTOR_PUSH(arena, &sections->addresses, (DebugAddress){fixup->section, offset});
        }
    }
}

uint32_t elf_add_debug_sections(ElfFile *elf, const DebugSections *sections) {
    static const char *const names[DEBUG_SECTION_COUNT] = {
        [DEBUG_INFO] = ".debug_info",         [DEBUG_LINE] = ".debug_line",
        [DEBUG_LOCLISTS] = ".debug_loclists", [DEBUG_RNGLISTS] = ".debug_rnglists",
        [DEBUG_FRAME] = ".debug_frame",       [DEBUG_ABBREV] = ".debug_abbrev",
    };
    uint32_t first = elf->sections.count;
    for (DebugSection section = 0; section < DEBUG_SECTION_COUNT && sections->addresses.count != 0;
         section++) {
        const ByteVector *bytes = &sections->bytes[section];
        elf_add_data(elf, names[section], (Bytes){bytes->items, bytes->count});
    }
    return first;
}

void move_debug_addresses(uint8_t *copy, const ElfFile *elf, uint32_t first_section,
                          const DebugSections *sections, uintptr_t code) {
    for (uint32_t index = 0; index < sections->addresses.count; index++) {
        DebugAddress address = sections->addresses.items[index];
        uint64_t section = elf_section_offset(elf, first_section + address.section);
        add_to_number(copy + section + address.offset, ADDRESS_SIZE, code);
    }
}
