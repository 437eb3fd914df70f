// Writes the sections of a snapshot: those of the module, with the instance's state in place of the
// initial one, and with the writer's additions at their ends.
#include "runtime/instance/snapshot/snapshot.h"

#include <inttypes.h>

#include "decode/module/reader.h"
#include "decode/module/types.h"
#include "runtime/instance/snapshot/writer.h"
#include "wasm/limits.h"

enum {
    PREAMBLE_SIZE = 8, // the magic number and the version
    NAMES_OF_DATA = 9,
};

typedef struct Snapshot {
    Writer writer;
    const char *initializer;
    Bytes sections[SECTION_ID_COUNT]; // the contents of the module's
    bool moves_code;                  // within its section, from which DWARF counts
    Output output;
} Snapshot;

void check_limit(Writer *writer, uint64_t count, uint64_t limit, const char *items) {
    if (count > limit) {
        error_raise(writer->arena.error, ERROR_LIMIT,
                    "the snapshot would have more than %" PRIu64 " %s", limit, items);
    }
}

static Reader reader_for(const Snapshot *snapshot, Bytes part) {
    return reader_of(snapshot->writer.module->bytes, part, snapshot->writer.arena.error);
}

static void copy_from(Snapshot *snapshot, const uint8_t *start, const Reader *reader) {
    put_bytes(&snapshot->output, (Bytes){start, (size_t)(reader->next - start)});
}

static void skip_expression(Reader *reader) {
    for (Opcode opcode = 0; (opcode = read_opcode(reader)) != OPCODE_END;) {
        ImmediateKind kind = opcode_info(opcode)->immediate;
        if (kind == IMMEDIATE_F32 || kind == IMMEDIATE_F64 || kind == IMMEDIATE_V128) {
            size_t size = kind == IMMEDIATE_F32 ? sizeof(float) : sizeof(double);
            read_bytes(reader, kind == IMMEDIATE_V128 ? V128_SIZE : size, "a constant");
        } else if (kind != IMMEDIATE_NONE) {
            read_signed(reader, 64);
        }
        if (kind == IMMEDIATE_TYPE_COUNT) {
            read_u32(reader);
        }
    }
}

// ---- Entries ------------------------------------------------------------------------------------

// These write the module's own entries of a section. The reader is past their count.

static void put_limits(Snapshot *snapshot, Reader *reader, uint64_t minimum) {
    uint8_t flags = read_byte(reader, "limits");
    put_byte(&snapshot->output, flags);
    read_u64(reader);
    put_unsigned(&snapshot->output, minimum);
    if (flags & LIMITS_HAS_MAXIMUM) {
        put_unsigned(&snapshot->output, read_u64(reader));
    }
    if (flags & LIMITS_HAS_PAGE_SIZE) {
        put_unsigned(&snapshot->output, read_u64(reader));
    }
}

static void put_memories(Snapshot *snapshot, Reader *reader) {
    const Writer *writer = &snapshot->writer;
    for (uint32_t index = 0; index < writer->module->memory_count; index++) {
        put_limits(snapshot, reader, memory_pages(writer->instance->memories[index]));
    }
}

static void put_tables(Snapshot *snapshot, Reader *reader) {
    const Writer *writer = &snapshot->writer;
    for (uint32_t index = 0; index < writer->module->table_count; index++) {
        const uint8_t *start = reader->next;
        bool has_initializer = accept_byte(reader, TYPE_CODE_EMPTY) && accept_byte(reader, 0);
        read_reference_type(reader, writer->module);
        copy_from(snapshot, start, reader);
        put_limits(snapshot, reader, writer->instance->tables[index]->context->length);
        start = reader->next;
        if (has_initializer) {
            skip_expression(reader);
        }
        copy_from(snapshot, start, reader);
    }
}

// One that the start function sets keeps its initializer meanwhile.
static void put_globals(Snapshot *snapshot, Reader *reader) {
    Writer *writer = &snapshot->writer;
    const Module *module = writer->module;
    for (uint32_t index = module->imported[EXTERN_GLOBAL]; index < module->global_count; index++) {
        const Global *global = &module->globals[index];
        const void *bits = writer->instance->globals[index]->value;
        const uint8_t *start = reader->next;
        read_value_type(reader, module);
        read_byte(reader, "mutability");
        copy_from(snapshot, start, reader);
        start = reader->next;
        skip_expression(reader);
        if (!global->is_mutable ||
            (type_is_traced(module->types, global->type) && *(const uint64_t *)bits != 0)) {
            copy_from(snapshot, start, reader);
        } else {
            put_value(writer, &snapshot->output, global->type,
                      value_at(writer, global->type, bits));
            put_opcode(&snapshot->output, OPCODE_END);
        }
    }
}

static uint32_t put_exports(Snapshot *snapshot) {
    const Module *module = snapshot->writer.module;
    uint32_t count = 0;
    for (uint32_t index = 0; index < module->export_count; index++) {
        const Export *export = &module->exports[index];
        bool has_run =
            name_equals(export->name, "_initialize") ||
            (snapshot->initializer != NULL && name_equals(export->name, snapshot->initializer));
        if (export->kind != EXTERN_FUNCTION || !has_run) {
            put_sized(&snapshot->output, export->name);
            put_byte(&snapshot->output, export->kind);
            put_unsigned(&snapshot->output, export->index);
            count++;
        }
    }
    return count;
}

// ---- Element segments ---------------------------------------------------------------------------

// A table that starts out null needs segments only for what is not.
static void add_function_table(Writer *writer, uint32_t index) {
    const wm_table *table = writer->instance->tables[index];
    uint64_t length = table->context->length;
    uint64_t *references = ARENA_ARRAY(&writer->arena, uint64_t, length);
    for (uint64_t element = 0; element < length; element++) {
        references[element] = table_get(table, element);
    }
    ValueType type = writer->module->tables[index].element_type;
    bool skips_null = writer->module->tables[index].initializer.count == 0;
    type = skips_null && type == TYPE_FUNCREF ? REFERENCE_TYPE(HEAP_FUNC) : type;
    Additions *segments = &writer->added[SECTION_ELEMENT];
    for (uint64_t start = 0; start < length;) {
        uint32_t count = 0;
        while (count < MIN(length - start, MAX_SEGMENT_ELEMENTS) &&
               !(skips_null && references[start + count] == 0)) {
            count++;
        }
        if (count > 0) {
            put_elements(writer, &segments->output, (SegmentPlace){SEGMENT_ACTIVE, index, start},
                         type, references + start, count);
            segments->count++;
        }
        start += MAX(count, 1);
    }
}

// Code may only name a function that is also named outside it, as by a segment that is now empty.
static void declare_functions(Writer *writer) {
    const Module *module = writer->module;
    Additions *segments = &writer->added[SECTION_ELEMENT];
    Output indices = {.arena = &writer->arena};
    uint32_t count = 0;
    for (uint32_t index = 0; index < module->function_count; index++) {
        uint8_t uses = writer->function_uses[index];
        bool is_named = (uses & FUNCTION_NAMED_IN_CODE) ||
                        (module->code_takes_functions && module->functions[index].is_referenced);
        if (is_named && !(uses & FUNCTION_DECLARED)) {
            put_unsigned(&indices, index);
            count++;
        }
    }
    if (count > 0) {
        put_byte(&segments->output, SEGMENT_NOT_ACTIVE | SEGMENT_HAS_INDEX);
        put_byte(&segments->output, EXTERN_FUNCTION);
        put_unsigned(&segments->output, count);
        put_output(&segments->output, &indices);
        segments->count++;
    }
}

// Each of the module's own keeps what is left of it.
static void put_own_elements(Snapshot *snapshot) {
    Writer *writer = &snapshot->writer;
    const Module *module = writer->module;
    for (uint32_t index = 0; index < module->element_count; index++) {
        const ElementSegment *segment = &module->elements[index];
        const Elements *left = &writer->instance->elements[index];
        put_elements(writer, &snapshot->output, (SegmentPlace){segment->mode, segment->table, 0},
                     segment->type, left->references, (uint32_t)left->count);
    }
    for (uint32_t index = 0; index < module->table_count; index++) {
        if (writer->instance->tables[index]->holds_functions) {
            add_function_table(writer, index);
        }
    }
    declare_functions(writer);
    check_limit(writer, module->element_count + writer->added[SECTION_ELEMENT].count,
                MAX_ELEMENT_SEGMENTS, "element segments");
}

// ---- Sections -----------------------------------------------------------------------------------

// Pads the count of bodies to the size that it had, if it fits in that.
static void put_body_count(Snapshot *snapshot, uint32_t count, size_t size) {
    for (; size > 1; size--, count >>= LEB_DIGIT_BITS) {
        put_byte(&snapshot->output, (uint8_t)(count | LEB_CONTINUES));
    }
    put_unsigned(&snapshot->output, count);
}

// Gives whether there is any entry.
static bool put_entries(Snapshot *snapshot, SectionId id) {
    Output *output = &snapshot->output;
    const Additions *added = &snapshot->writer.added[id];
    Bytes section = snapshot->sections[id];
    Reader reader = reader_for(snapshot, section.size > 0 ? section : KEY_OF((uint8_t){0}));
    const uint8_t *contents = reader.next;
    uint32_t count = read_u32(&reader);
    uint32_t start = output->bytes.count;
    if (id == SECTION_MEMORY) {
        put_memories(snapshot, &reader);
    } else if (id == SECTION_TABLE) {
        put_tables(snapshot, &reader);
    } else if (id == SECTION_GLOBAL) {
        put_globals(snapshot, &reader);
    } else if (id == SECTION_EXPORT) {
        count = put_exports(snapshot);
    } else if (id == SECTION_ELEMENT) {
        put_own_elements(snapshot);
    } else if (id == SECTION_DATA) {
        count = 0;
    } else {
        if (id == SECTION_CODE) {
            put_body_count(snapshot, count + added->count, (size_t)(reader.next - contents));
        }
        put_bytes(output, (Bytes){reader.next, reader_remaining(&reader)});
    }
    put_output(output, &added->output);
    if (id != SECTION_CODE) {
        insert_unsigned(output, start, count + added->count);
    }
    return count + added->count > 0;
}

static void put_section(Snapshot *snapshot, SectionId id) {
    const Writer *writer = &snapshot->writer;
    Output *output = &snapshot->output;
    put_byte(output, id);
    uint32_t start = output->bytes.count;
    bool is_needed = false;
    if (id == SECTION_START) {
        is_needed = writer->added[SECTION_CODE].count > 0;
        put_unsigned(output,
                     writer->module->function_count + writer->added[SECTION_CODE].count - 1);
    } else if (id == SECTION_DATA_COUNT) {
        is_needed = writer->module->has_data_count || writer->array_data.bytes.count > 0;
        put_unsigned(output, writer->added[SECTION_DATA].count);
    } else {
        is_needed = put_entries(snapshot, id);
    }
    insert_size(output, start);
    if (!is_needed) {
        output->bytes.count = start - 1;
    }
}

static bool starts_with(Name name, const char *prefix) {
    return name.size >= strlen(prefix) && memcmp(name.data, prefix, strlen(prefix)) == 0;
}

// Source maps and relocations count from places that have moved.
static bool is_outdated(const Snapshot *snapshot, Name name) {
    bool is_dwarf = starts_with(name, ".debug_") || name_equals(name, "external_debug_info");
    return is_dwarf ? snapshot->moves_code
                    : name_equals(name, "sourceMappingURL") || name_equals(name, "linking") ||
                          starts_with(name, "reloc.");
}

// The names of data segments would now be those of others.
static void put_names(void *context) {
    Snapshot *snapshot = context;
    Reader reader = reader_for(snapshot, snapshot->sections[SECTION_CUSTOM]);
    while (reader_remaining(&reader) > 0) {
        const uint8_t *start = reader.next;
        uint8_t id = read_byte(&reader, "a subsection");
        read_sized(&reader, "bytes");
        if (id != NAMES_OF_DATA) {
            copy_from(snapshot, start, &reader);
        }
    }
}

static void put_custom_section(Snapshot *snapshot, const CustomSection *section) {
    if (is_outdated(snapshot, section->name)) {
        return;
    }
    Output *output = &snapshot->output;
    put_byte(output, SECTION_CUSTOM);
    uint32_t start = output->bytes.count;
    put_sized(output, section->name);
    if (name_equals(section->name, "name")) {
        // A fault in it is no error: what comes before the fault is kept.
        Error *error = snapshot->writer.arena.error;
        snapshot->sections[SECTION_CUSTOM] = section->contents;
        if (!error_catch(error, put_names, snapshot) && error->code == ERROR_OUT_OF_MEMORY) {
            error_propagate(error);
        }
    } else {
        put_bytes(output, section->contents);
    }
    insert_size(output, start);
}

// A custom section stays before the first of the others that it came before.
static void put_sections(Snapshot *snapshot) {
    static const uint8_t order[] = {
        SECTION_TYPE,       SECTION_IMPORT, SECTION_FUNCTION, SECTION_TABLE, SECTION_MEMORY,
        SECTION_TAG,        SECTION_GLOBAL, SECTION_EXPORT,   SECTION_START, SECTION_ELEMENT,
        SECTION_DATA_COUNT, SECTION_CODE,   SECTION_DATA,
    };
    const Module *module = snapshot->writer.module;
    const CustomSection *custom = module->custom_sections;
    uint32_t next = 0;
    put_bytes(&snapshot->output, (Bytes){module->bytes.data, PREAMBLE_SIZE});
    for (size_t index = 0; index < COUNT_OF(order); index++) {
        uintptr_t place = (uintptr_t)snapshot->sections[order[index]].data;
        while (next < module->custom_section_count && (uintptr_t)custom[next].name.data < place) {
            put_custom_section(snapshot, &custom[next++]);
        }
        put_section(snapshot, order[index]);
    }
    while (next < module->custom_section_count) {
        put_custom_section(snapshot, &custom[next++]);
    }
}

static void find_sections(Snapshot *snapshot) {
    Reader reader = reader_for(snapshot, snapshot->writer.module->bytes);
    read_bytes(&reader, PREAMBLE_SIZE, "the preamble");
    while (reader_remaining(&reader) > 0) {
        uint8_t id = read_byte(&reader, "a section");
        snapshot->sections[id] = read_sized(&reader, "bytes");
    }
}

static void check_additions(Snapshot *snapshot) {
    Writer *writer = &snapshot->writer;
    const Module *module = writer->module;
    const Additions *added = writer->added;
    check_limit(writer, module->type_count + added[SECTION_TYPE].count, MAX_TYPES, "types");
    check_limit(writer, module->table_count + added[SECTION_TABLE].count, MAX_TABLES, "tables");
    check_limit(writer, module->global_count + added[SECTION_GLOBAL].count, MAX_GLOBALS, "globals");
    check_limit(writer, module->function_count + added[SECTION_CODE].count, MAX_FUNCTIONS,
                "functions");
    Bytes code = snapshot->sections[SECTION_CODE];
    if (code.size > 0) {
        Reader reader = reader_for(snapshot, code);
        uint64_t count = read_u32(&reader) + added[SECTION_CODE].count;
        snapshot->moves_code = count >> ((reader.next - code.data) * LEB_DIGIT_BITS) != 0;
    }
}

static void write_snapshot(void *context) {
    Snapshot *snapshot = context;
    Writer *writer = &snapshot->writer;
    Output empty = {.arena = &writer->arena};
    snapshot->output = writer->code = writer->array_data = empty;
    for (SectionId id = 0; id < SECTION_ID_COUNT; id++) {
        writer->added[id].output = empty;
    }
    writer->indices = hash_map_new(&writer->arena);
    writer->function_uses = ARENA_ZEROS(&writer->arena, uint8_t, writer->module->function_count);
    writer->array_data_segment = first_free_data_segment(writer);
    find_sections(snapshot);
    graph_search(writer);
    rebuild_objects(writer);
    writer->added[SECTION_DATA] = data_segments(writer);
    check_additions(snapshot);
    put_sections(snapshot);
    check_limit(writer, snapshot->output.bytes.count, MAX_MODULE_SIZE, "bytes");
}

wm_error *snapshot_check_imports(const Module *module) {
    for (uint32_t index = 0; index < module->import_count; index++) {
        const Import *import = &module->imports[index];
        if (import->kind == EXTERN_MEMORY || import->kind == EXTERN_TABLE ||
            (import->kind == EXTERN_GLOBAL && module->globals[import->index].is_mutable)) {
            return failure_new(WM_ERROR_UNSUPPORTED, "a snapshot cannot keep the imported %s %s.%s",
                               extern_kind_name(import->kind), printable_name(import->module).text,
                               printable_name(import->name).text);
        }
    }
    return NULL;
}

wm_error *snapshot_write(const wm_instance *instance, const char *initializer, Bytes *module) {
    wm_error *refusal = snapshot_check_imports(instance->module->decoded);
    if (refusal != NULL) {
        return refusal;
    }
    Snapshot snapshot = {
        .writer = {.instance = instance, .module = instance->module->decoded},
        .initializer = initializer,
    };
    Error error;
    error_init(&error);
    arena_init(&snapshot.writer.arena, &error);
    if (error_catch(&error, write_snapshot, &snapshot)) {
        *module = copy_binary(snapshot.output.bytes.items, snapshot.output.bytes.count);
        refusal = module->data == NULL ? failure_out_of_memory() : NULL;
    } else {
        refusal = failure_from_error(&error);
    }
    arena_free(&snapshot.writer.arena);
    return refusal;
}
