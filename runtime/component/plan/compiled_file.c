#include "runtime/component/plan/compiled_file.h"

#include <stdlib.h>

#include "runtime/compile/files/checksum.h"
#include "runtime/compile/files/format.h"
#include "runtime/compile/tools/symbols.h"
#include "runtime/component/plan/debug_info.h"
#include "runtime/instance/module.h"

// The header's `modules` has one for each module of the plan.
typedef struct StoredModule {
    StoredImage image;
    uint64_t generated; // see checksum_of_generated
} StoredModule;

// Of what the plan has written itself: an adapter, or a section that it has added. That depends on
// the engine's features, which a file does not record.
static uint64_t checksum_of_generated(const PlannedModule *module) {
    Checksum checksum = {0};
    checksum_add(&checksum, (Bytes){module->binary.data + module->original.size,
                                    module->binary.size - module->original.size});
    return checksum_finish(&checksum);
}

bool is_compiled_component(Bytes bytes) {
    Envelope envelope;
    if (wm_format_of(bytes.data, bytes.size) != WM_FORMAT_COMPILED ||
        bytes.size < HEADER_OFFSET + sizeof envelope) {
        return false;
    }
    memcpy(&envelope, bytes.data + HEADER_OFFSET, sizeof envelope);
    size_t start = MIN(envelope.binary.offset, bytes.size);
    return is_component_binary((Bytes){bytes.data + start, bytes.size - start});
}

// ---- Writing ------------------------------------------------------------------------------------

typedef struct DraftedModule {
    LinkedCode own_code;
    const Image *image;
} DraftedModule;

typedef struct Draft {
    const wm_component *component;
    uint32_t count;
    DraftedModule *modules;
    StoredModule *stored; // with offsets in the next two, until the file is laid out
    ByteVector tables;
    ByteVector code;
    DebugSections debug;
    Arena arena;
    Error error;
    FileHeader header;
    ElfFile elf;
} Draft;

static Extent append(Draft *draft, ByteVector *section, Bytes bytes, size_t alignment) {
    size_t offset = align_up(section->count, alignment);
    if (offset + bytes.size > UINT32_MAX / 2) {
        error_raise(&draft->error, ERROR_LIMIT, "a compiled component may have 2 GiB of code");
    }
    size_t padding = offset - section->count;
    if (padding > 0) {
        memset(VECTOR_EXTEND(&draft->arena, section, padding), 0, padding);
    }
    if (bytes.size > 0) {
        bytes_append(&draft->arena, section, bytes.data, bytes.size);
    }
    return (Extent){offset, bytes.size};
}

static Extent append_table(Draft *draft, const void *items, size_t size) {
    return append(draft, &draft->tables, (Bytes){items, size}, sizeof(uint64_t));
}

static void store_module(Draft *draft, uint32_t index) {
    const Image *image = draft->modules[index].image;
    StoredImage *stored = &draft->stored[index].image;
    size_t count = image->function_count;
    stored->functions = append_table(draft, image->functions, count * sizeof(PlacedFunction));
    stored->order = append_table(draft, image->order, count * sizeof(uint32_t));
    stored->veneers = append_table(draft, image->veneers, image->veneer_count * sizeof(Veneer));
    stored->tables = append_table(draft, image->tables.data, image->tables.size);
    stored->code = append(draft, &draft->code, image->code, CODE_BASE_ALIGNMENT);
    join_debug_sections(&draft->debug, &draft->arena, &image->debug, stored->code.offset);
    stored->code_takes_functions = draft->component->modules[index]->decoded->code_takes_functions;
    draft->stored[index].generated =
        checksum_of_generated(&draft->component->plan.modules.items[index]);
}

static void move_extents(StoredImage *image, uint64_t tables, uint64_t code) {
    image->functions.offset += tables;
    image->order.offset += tables;
    image->veneers.offset += tables;
    image->tables.offset += tables;
    image->code.offset += code;
}

static void compile_images(Draft *draft) {
    for (uint32_t index = 0; index < draft->count; index++) {
        DraftedModule *module = &draft->modules[index];
        module->image = image_to_save(draft->component->modules[index]->compiled, &module->own_code,
                                      &draft->error);
        if (module->image == NULL) {
            error_propagate(&draft->error);
        }
    }
}

static void lay_out_file(void *context) {
    Draft *draft = context;
    const wm_component *component = draft->component;
    uint32_t count = draft->count;
    draft->modules = ARENA_ZEROS(&draft->arena, DraftedModule, count);
    draft->stored = ARENA_ZEROS(&draft->arena, StoredModule, count);
    compile_images(draft);
    for (uint32_t index = 0; index < count; index++) {
        store_module(draft, index);
    }
    const CompileOptions *options = count > 0 ? &component->modules[0]->compiled->settings.options
                                              : &component->engine->settings.options;
    ElfFile *elf = &draft->elf;
    elf_init(elf, &draft->arena, options->target);
    elf_add_data(elf, ".wasmunch", (Bytes){(const uint8_t *)&draft->header, sizeof draft->header});
    uint32_t binary = elf_add_data(elf, ".wasmunch.component", component->bytes);
    uint32_t modules =
        elf_add_data(elf, ".wasmunch.modules",
                     (Bytes){(const uint8_t *)draft->stored, count * sizeof(StoredModule)});
    uint32_t tables =
        elf_add_data(elf, ".wasmunch.tables", (Bytes){draft->tables.items, draft->tables.count});
    uint32_t code = elf_add_code(elf, (Bytes){draft->code.items, draft->code.count},
                                 code_alignment_in_file(options->target));
    elf_add_debug_sections(elf, &draft->debug);
    for (uint32_t index = 0; index < count; index++) {
        add_function_symbols(elf, component->modules[index]->decoded, draft->modules[index].image,
                             (uint32_t)draft->stored[index].image.code.offset);
    }
    elf_finish(elf);

    for (uint32_t index = 0; index < count; index++) {
        move_extents(&draft->stored[index].image, elf_section_offset(elf, tables),
                     elf_section_offset(elf, code));
    }
    draft->header.envelope.binary = extent_of(elf, binary);
    draft->header.envelope.format_version = COMPONENT_FORMAT_VERSION;
    draft->header.modules = extent_of(elf, modules);
    seal_file(elf, &draft->header, options);
}

// The draft is to be freed also if this fails.
static wm_error *draft_init(Draft *draft, const wm_component *component) {
    memset(draft, 0, sizeof *draft); // the header's unused bytes go into the file
    draft->component = component;
    draft->count = component->plan.modules.count;
    error_init(&draft->error);
    arena_init(&draft->arena, &draft->error);
    return error_catch(&draft->error, lay_out_file, draft) ? NULL
                                                           : failure_from_error(&draft->error);
}

static void draft_free(Draft *draft) {
    for (uint32_t index = 0; draft->modules != NULL && index < draft->count; index++) {
        linked_code_free(&draft->modules[index].own_code);
    }
    arena_free(&draft->arena);
}

wm_error *component_serialize(const wm_component *component, uint8_t **bytes, size_t *size) {
    Draft draft;
    wm_error *error = draft_init(&draft, component);
    uint8_t *file = error == NULL ? malloc(draft.elf.size) : NULL;
    if (file != NULL) {
        elf_copy(&draft.elf, file);
        *bytes = file;
        *size = draft.elf.size;
    }
    draft_free(&draft);
    return file == NULL && error == NULL ? failure_out_of_memory() : error;
}

wm_error *component_save(const wm_component *component, const char *path) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    wm_error *error = component_serialize(component, &bytes, &size);
    error = error != NULL ? error : wm_save_file(path, &(wm_bytes){bytes, size}, 1, false);
    free(bytes);
    return error;
}

// ---- Loading ------------------------------------------------------------------------------------

// Null unless the file has code that can serve for just the modules of the plan.
static const StoredModule *find_modules(const wm_component *component, const LoadedFile *file) {
    const Plan *plan = &component->plan;
    const FileHeader *header = &file->header;
    if (!code_suits(header, COMPONENT_FORMAT_VERSION, &component->engine->settings) ||
        !is_inside(file->bytes, header->modules) ||
        header->modules.size != plan->modules.count * sizeof(StoredModule)) {
        return NULL;
    }
    const StoredModule *stored = (const void *)bytes_at(file->bytes, header->modules).data;
    for (uint32_t index = 0; index < plan->modules.count; index++) {
        if (!image_is_inside(file->bytes, &stored[index].image) ||
            stored[index].generated != checksum_of_generated(&plan->modules.items[index])) {
            return NULL;
        }
    }
    return stored;
}

static wm_error *give_code(wm_component *component, const LoadedFile *file,
                           Supervisor *supervisor) {
    wm_engine *engine = component->engine;
    const StoredModule *stored = find_modules(component, file);
    if (stored == NULL) {
        CompileSettings settings = settings_for_recompiling(&file->header, &engine->settings);
        return component_finish(component, &settings, supervisor);
    }
    for (uint32_t index = 0; index < component->plan.modules.count; index++) {
        const PlannedModule *planned = &component->plan.modules.items[index];
        Error failure;
        error_init(&failure);
        CompiledModule *compiled =
            compiled_module_borrow(&engine->settings, file, component->home, &stored[index].image,
                                   planned->binary, &failure);
        wm_error *error = module_adopt(engine, compiled, &failure, &component->modules[index]);
        if (error != NULL) {
            return place_in_component(component, planned->original, error);
        }
    }
    return NULL;
}

wm_error *component_load_compiled(wm_engine *engine, int descriptor, Bytes bytes,
                                  wm_component **component) {
    SharedPages *pages = malloc(sizeof *pages);
    if (pages == NULL) {
        return failure_out_of_memory();
    }
    Error failure;
    error_init(&failure);
    LoadedFile file;
    if (!loaded_file_open(&file, descriptor, bytes, &failure)) {
        free(pages);
        return failure_from_error(&failure);
    }
    *pages = (SharedPages){.holders = 1, .pages = file.pages};
    Supervisor supervisor;
    supervisor_init(&supervisor, engine->settings.limits, NULL);
    wm_component *result = NULL;
    wm_error *error = component_new(engine, bytes_at(file.bytes, file.header.envelope.binary),
                                    pages, &supervisor, &result);
    error = error != NULL ? error : give_code(result, &file, &supervisor);
    if (error != NULL) {
        component_release(result);
        return error;
    }
    *component = result;
    return NULL;
}
