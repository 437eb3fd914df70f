// Reads the lines and entries of any bytes that are shaped like a module, and checks what they
// give. If they are a valid module, it is also compiled with debug information.
//
// Only the framing of sections is read here, and leniently, so that nearly every mutation reaches
// the DWARF reader. Each section is copied, so that a read past its end is seen.
#include <stdlib.h>

#include "decode/dwarf/entries.h"
#include "decode/dwarf/lines.h"
#include "decode/module/reader.h"
#include "wasmunch.h"

enum {
    MODULE_HEADER_SIZE = 8,
    MOST_SECTIONS = 24,
};

typedef struct Subject {
    Arena arena;
    Module module;
    CustomSection sections[MOST_SECTIONS];
} Subject;

static void find_sections(void *context) {
    Subject *subject = context;
    Module *module = &subject->module;
    Reader reader = reader_of(module->bytes, module->bytes, subject->arena.error);
    read_bytes(&reader, MODULE_HEADER_SIZE, "a header");
    while (module->custom_section_count < MOST_SECTIONS) {
        bool is_custom = read_byte(&reader, "a section") == 0;
        Reader section = reader_of(module->bytes, read_sized(&reader, "bytes"), reader.error);
        if (is_custom) {
            Name name = read_name(&section);
            size_t size = reader_remaining(&section);
            uint8_t *copy = malloc(MAX(size, 1));
            subject->sections[module->custom_section_count++] =
                (CustomSection){name, {memcpy(copy, section.next, size), size}};
        }
    }
}

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void check_table(void *context) {
    Subject *subject = context;
    LineTable table = decode_line_table(&subject->arena, &subject->module);
    require(table.rows.count + table.files.count <= subject->module.bytes.size);
    for (uint32_t index = 0; index < table.rows.count; index++) {
        const LineRow *row = &table.rows.items[index];
        require(index == 0 || row[-1].offset <= row->offset);
        require(row->offset <= subject->module.bytes.size);
        const LineRow *found = line_table_find(&table, row->offset);
        require(found == NULL || (found->offset == row->offset && found->file < table.files.count));
    }
    for (uint32_t index = 0; index < table.files.count; index++) {
        Text path = {.arena = &subject->arena};
        print_source_path(&path, &table.files.items[index], true);
        Bytes printed = {(const uint8_t *)text_string(&path), path.characters.count};
        require(is_utf8(printed));
        for (size_t place = 0; place < printed.size; place++) {
            require(printed.data[place] >= ' ');
        }
    }
}

static void check_tree(void *context) {
    Subject *subject = context;
    EntryTree tree = decode_entry_tree(&subject->arena, &subject->module, false);
    require(tree.entries.count <= subject->module.bytes.size + 1);
    require(tree.attributes.count + tree.ranges.count <= 2 * subject->module.bytes.size);
    for (EntryId id = 1; id < tree.entries.count; id++) {
        const Entry *entry = &tree.entries.items[id];
        require(entry->parent < id && id < entry->end && entry->end <= tree.entries.count);
        require(entry->parent == 0 || entry->end <= tree.entries.items[entry->parent].end);
        require(dwarf_reference(&tree, id, DW_AT_type) < tree.entries.count);
        require(is_utf8(dwarf_name(&tree, id)));
    }
    for (uint32_t index = 0; index < tree.ranges.count; index++) {
        const SourceRange *range = &tree.ranges.items[index];
        require(range->start < range->end && range->end <= subject->module.bytes.size);
    }
}

// Debug sections never make a module fail.
static void compile(const uint8_t *data, size_t size) {
    static wm_engine *engine;
    if (engine == NULL) {
        wm_config *config = NULL;
        require(wm_config_new(&config) == NULL);
        wm_config_set_debug_info(config, true);
        wm_config_set_jobs(config, 1);
        require(wm_engine_new(config, &engine) == NULL);
        wm_config_free(config);
    }
    wm_error *error = wm_module_validate(engine, data, size);
    if (error == NULL) {
        wm_module *module = NULL;
        require(wm_module_new(engine, data, size, &module) == NULL);
        wm_module_free(module);
    }
    wm_error_free(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error;
    error_init(&error);
    Subject subject = {.module = {.bytes = {data, size}, .custom_sections = subject.sections}};
    arena_init(&subject.arena, &error);
    (void)error_catch(&error, find_sections, &subject); // it ends with the input
    require(error_catch(&error, check_table, &subject));
    require(error_catch(&error, check_tree, &subject));
    compile(data, size);
    for (uint32_t index = 0; index < subject.module.custom_section_count; index++) {
        free((void *)subject.sections[index].contents.data);
    }
    arena_free(&subject.arena);
    return 0;
}
