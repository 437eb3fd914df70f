// Reads the line table of any bytes that are shaped like a module, and checks what it gives.
//
// Only the framing of sections is read here, and leniently, so that nearly every mutation reaches
// the DWARF reader. Each section is copied, so that a read past its end is seen.
#include <stdlib.h>

#include "decode/dwarf/lines.h"
#include "decode/module/reader.h"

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error;
    error_init(&error);
    Subject subject = {.module = {.bytes = {data, size}, .custom_sections = subject.sections}};
    arena_init(&subject.arena, &error);
    (void)error_catch(&error, find_sections, &subject); // it ends with the input
    require(error_catch(&error, check_table, &subject));
    for (uint32_t index = 0; index < subject.module.custom_section_count; index++) {
        free((void *)subject.sections[index].contents.data);
    }
    arena_free(&subject.arena);
    return 0;
}
