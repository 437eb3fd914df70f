// Compiled files: ELF objects that hold a module and its linked code, as format.h lays them out.
#include "runtime/compile/files/compiled_file.h"

#include <errno.h>
#include <stdlib.h>

#include "runtime/compile/files/cache.h"
#include "runtime/compile/files/checksum.h"
#include "runtime/compile/files/format.h"
#include "runtime/compile/tools/symbols.h"
#include "runtime/compile/workers.h"
#include "runtime/platform/files.h"
#include "source_digest.h"

static const char magic[sizeof((Envelope){0}.magic)] = "wasmunch";

enum {
    CHECKSUM_OFFSET = HEADER_OFFSET + offsetof(Envelope, checksum)
};

// Where each option is in an options_key.
enum {
    KEY_TARGET = 0,
    KEY_MUNCH = 8,
    KEY_BOUNDS = 16,
    KEY_METERED = 24,
    KEY_DETERMINISTIC = 25,
    KEY_DEBUG_INFO = 26,
    KEY_PLAIN = 27,
    KEY_NO_SIGNALS = 30,
    KEY_FRAME_POINTERS = 31,
    KEY_DISABLED_TECHNIQUES = 32,
};

uint64_t options_key(const CompileOptions *options) {
    return (uint64_t)options->target << KEY_TARGET | (uint64_t)options->munch << KEY_MUNCH |
           (uint64_t)options->bounds << KEY_BOUNDS | (uint64_t)options->metered << KEY_METERED |
           (uint64_t)options->no_signals << KEY_NO_SIGNALS |
           (uint64_t)options->deterministic << KEY_DETERMINISTIC |
           (uint64_t)options->debug_info << KEY_DEBUG_INFO | (uint64_t)options->plain << KEY_PLAIN |
           (uint64_t)options->frame_pointers << KEY_FRAME_POINTERS |
           (uint64_t)options->disabled_techniques << KEY_DISABLED_TECHNIQUES;
}

static CompileOptions options_from_key(uint64_t key) {
    return (CompileOptions){
        .target = (uint8_t)(key >> KEY_TARGET),
        .munch = (uint8_t)(key >> KEY_MUNCH),
        .bounds = (uint8_t)(key >> KEY_BOUNDS),
        .metered = key >> KEY_METERED & 1,
        .no_signals = key >> KEY_NO_SIGNALS & 1,
        .deterministic = key >> KEY_DETERMINISTIC & 1,
        .debug_info = key >> KEY_DEBUG_INFO & 1,
        .plain = key >> KEY_PLAIN & 1,
        .frame_pointers = key >> KEY_FRAME_POINTERS & 1,
        .disabled_techniques = (uint32_t)(key >> KEY_DISABLED_TECHNIQUES),
    };
}

// ---- Writing ------------------------------------------------------------------------------------

// A file as pieces that point into the module and its code.
typedef struct Draft {
    const CompiledModule *compiled;
    LinkedCode own_code; // for a lazy module, which has no image
    const Image *image;
    Arena arena;
    Error error;
    FileHeader header;
    ElfFile elf;
} Draft;

const Image *image_to_save(const CompiledModule *compiled, LinkedCode *own, Error *error) {
    if (compiled->settings.records_hints) {
        error_set(error, ERROR_UNSUPPORTED, "code that records hints cannot be saved");
        return NULL;
    }
    if (compiled->lazy == NULL && compiled->has_code) {
        return &compiled->linked.image;
    }
    CompileStats stats;
    Supervisor supervisor;
    supervisor_init(&supervisor, compiled->settings.limits, NULL);
    return compile_eagerly(compiled, &supervisor, own, &stats, error) ? &own->image : NULL;
}

void seal_file(const ElfFile *elf, FileHeader *header, const CompileOptions *options) {
    memcpy(header->envelope.magic, magic, sizeof magic);
    header->envelope.file_size = elf->size;
    memcpy(header->digest, SOURCE_DIGEST, sizeof header->digest);
    header->options = options_key(options);
    Checksum checksum = {0};
    for (uint32_t index = 0; index < elf->pieces.count; index++) {
        Bytes piece = elf->pieces.items[index];
        if (piece.data == (const uint8_t *)header) {
            checksum_add(&checksum, (Bytes){piece.data, offsetof(Envelope, checksum)});
            size_t rest = offsetof(Envelope, file_size);
            piece = (Bytes){piece.data + rest, piece.size - rest};
        }
        checksum_add(&checksum, piece);
    }
    header->envelope.checksum = checksum_finish(&checksum);
}

static void lay_out_file(void *context) {
    Draft *draft = context;
    const CompiledModule *compiled = draft->compiled;
    const Image *image = draft->image;
    FileHeader *header = &draft->header;
    ElfFile *elf = &draft->elf;
    elf_init(elf, &draft->arena, image->target);
    elf_add_data(elf, ".wasmunch", (Bytes){(const uint8_t *)header, sizeof *header});
    uint32_t module = elf_add_data(elf, ".wasmunch.module", compiled->binary);
    uint32_t functions = elf_add_data(
        elf, ".wasmunch.functions",
        (Bytes){(const uint8_t *)image->functions, image->function_count * sizeof(PlacedFunction)});
    uint32_t order = elf_add_data(
        elf, ".wasmunch.order",
        (Bytes){(const uint8_t *)image->order, image->function_count * sizeof(uint32_t)});
    uint32_t veneers = elf_add_data(
        elf, ".wasmunch.veneers",
        (Bytes){(const uint8_t *)image->veneers, image->veneer_count * sizeof(Veneer)});
    uint32_t tables = elf_add_data(elf, ".wasmunch.tables", image->tables);
    uint32_t code = elf_add_code(elf, image->code, code_alignment_in_file(image->target));
    elf_add_debug_sections(elf, &image->debug);
    add_function_symbols(elf, compiled->module, image, 0);
    elf_finish(elf);

    header->envelope.binary = extent_of(elf, module);
    header->envelope.format_version = MODULE_FORMAT_VERSION;
    header->image = (StoredImage){
        .functions = extent_of(elf, functions),
        .order = extent_of(elf, order),
        .veneers = extent_of(elf, veneers),
        .tables = extent_of(elf, tables),
        .code = extent_of(elf, code),
        .code_takes_functions = compiled->module->code_takes_functions,
    };
    seal_file(elf, header, &compiled->settings.options);
}

// The draft is to be freed also if this fails.
static bool draft_init(Draft *draft, const CompiledModule *compiled, Error *error) {
    *draft = (Draft){.compiled = compiled};
    error_init(&draft->error);
    arena_init(&draft->arena, &draft->error);
    draft->image = image_to_save(compiled, &draft->own_code, error);
    if (draft->image == NULL) {
        return false;
    }
    if (!error_catch(&draft->error, lay_out_file, draft)) {
        error_copy(error, &draft->error);
        return false;
    }
    return true;
}

static void draft_free(Draft *draft) {
    linked_code_free(&draft->own_code);
    arena_free(&draft->arena);
}

Bytes compiled_module_serialize(const CompiledModule *compiled, Error *error) {
    Draft draft;
    Bytes file = {0};
    if (draft_init(&draft, compiled, error)) {
        uint8_t *bytes = malloc(draft.elf.size);
        if (bytes == NULL) {
            error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
        } else {
            elf_copy(&draft.elf, bytes);
            file = (Bytes){bytes, draft.elf.size};
        }
    }
    draft_free(&draft);
    return file;
}

static void report_write(bool is_written, const char *name, Error *error) {
    if (!is_written) {
        error_set(error, ERROR_SYSTEM, "cannot write %s: %s", name, strerror(errno));
    }
}

bool save_compiled_file_in(const CompiledModule *compiled, int folder, const char *name,
                           uint64_t size_limit, Error *error) {
    Draft draft;
    bool saved = draft_init(&draft, compiled, error);
    if (saved && draft.elf.size > size_limit) {
        saved = error_set(error, ERROR_LIMIT, "the compiled file is too large");
    }
    if (saved) {
        saved = file_replace(folder, name, MODE_PRIVATE, draft.elf.pieces.items,
                             draft.elf.pieces.count);
        report_write(saved, name, error);
    }
    draft_free(&draft);
    return saved;
}

bool compiled_module_save(const CompiledModule *compiled, const char *path, Error *error) {
    Draft draft;
    bool saved = draft_init(&draft, compiled, error);
    if (saved) {
        saved = file_save(path, MODE_DATA, draft.elf.pieces.items, draft.elf.pieces.count);
        report_write(saved, path, error);
    }
    draft_free(&draft);
    return saved;
}

// ---- Checking -----------------------------------------------------------------------------------

bool is_compiled_file(Bytes bytes) {
    return bytes.size >= HEADER_OFFSET + sizeof magic &&
           memcmp(bytes.data, ELF_MAGIC, strlen(ELF_MAGIC)) == 0 &&
           memcmp(bytes.data + HEADER_OFFSET, magic, sizeof magic) == 0;
}

static bool read_header(Bytes file, FileHeader *header, Error *error) {
    *header = (FileHeader){0};
    if (!is_compiled_file(file)) {
        return error_set(error, ERROR_MALFORMED, "not a compiled file");
    }
    memcpy(header, file.data + HEADER_OFFSET, MIN(sizeof *header, file.size - HEADER_OFFSET));
    const Envelope *envelope = &header->envelope;
    if (file.size < HEADER_OFFSET + sizeof *envelope || file.size < envelope->file_size) {
        return error_set(error, ERROR_MALFORMED, "the compiled file is cut short");
    }
    size_t rest = CHECKSUM_OFFSET + sizeof envelope->checksum;
    Checksum checksum = {0};
    checksum_add(&checksum, (Bytes){file.data, CHECKSUM_OFFSET});
    checksum_add(&checksum, (Bytes){file.data + rest, file.size - rest});
    if (checksum_finish(&checksum) != envelope->checksum || !is_inside(file, envelope->binary)) {
        return error_set(error, ERROR_MALFORMED, "the compiled file is damaged: wrong checksum");
    }
    return true;
}

bool loaded_file_open(LoadedFile *file, int descriptor, Bytes bytes, Error *error) {
    *file = (LoadedFile){0};
    if (descriptor >= 0) {
        if (!file_map(descriptor, &file->pages)) {
            return error_set(error, ERROR_SYSTEM, "cannot map the compiled file: %s",
                             strerror(errno));
        }
        bytes.size = file->pages.size;
    } else if (!code_pages_grow(&file->pages, bytes.size + 1)) {
        return error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
    } else if (bytes.size != 0) {
        memcpy(file->pages.base, bytes.data, bytes.size);
    }
    file->bytes = (Bytes){file->pages.base, bytes.size};
    if (!read_header(file->bytes, &file->header, error)) {
        pages_release(file->pages);
        return false;
    }
    return true;
}

static bool is_of_this_build(const FileHeader *header, uint64_t format_version) {
    return header->envelope.format_version == format_version &&
           memcmp(header->digest, SOURCE_DIGEST, sizeof header->digest) == 0;
}

// Code may do more than is asked: count fuel, check instead of faulting, be deterministic.
static bool suits(const CompileOptions *had, const CompileOptions *wanted) {
    return had->target == wanted->target && had->metered >= wanted->metered &&
           had->no_signals >= wanted->no_signals && had->deterministic >= wanted->deterministic &&
           !wanted->debug_info &&
           (had->bounds == BOUNDS_EXPLICIT || wanted->bounds == BOUNDS_GUARD);
}

bool code_suits(const FileHeader *header, uint64_t format_version,
                const CompileSettings *settings) {
    CompileOptions had = options_from_key(header->options);
    return is_of_this_build(header, format_version) && suits(&had, &settings->options) &&
           !settings->records_hints;
}

CompileSettings settings_for_recompiling(const FileHeader *header,
                                         const CompileSettings *settings) {
    CompileSettings merged = *settings;
    uint64_t version = header->envelope.format_version;
    if (version == MODULE_FORMAT_VERSION || version == COMPONENT_FORMAT_VERSION) {
        // These two change what the program does, so they last.
        CompileOptions had = options_from_key(header->options);
        merged.options.metered |= had.metered;
        merged.options.deterministic |= had.deterministic;
    }
    return merged;
}

// ---- Loading ------------------------------------------------------------------------------------

// Profilers look up names only for anonymous memory, and a file system may forbid execution.
static bool move_code_out_of_file(LinkedCode *linked, Error *error) {
    Bytes *code = &linked->image.code;
    if (!code_pages_grow(&linked->pages, code->size + 1)) {
        return error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
    }
    code->data = memcpy(linked->pages.base, code->data, code->size);
    return true;
}

static bool adopt_code(CompiledModule *compiled, const LoadedFile *file, const StoredImage *stored,
                       Bytes binary, Error *error) {
    if (!compiled_module_decode(compiled, binary, error)) {
        return false;
    }
    // The checksum shows that this is the module that was validated, but not for which features.
    Supervisor supervisor;
    supervisor_init(&supervisor, compiled->settings.limits, NULL);
    if (compiled->settings.disabled_features != 0 &&
        !compiled_module_validate_bodies(compiled, &supervisor, error)) {
        return false;
    }
    compiled->module->code_takes_functions = stored->code_takes_functions != 0;
    compiled->settings.options = options_from_key(file->header.options);
    compiled->linked.image = (Image){
        .target = compiled->settings.options.target,
        .code = bytes_at(file->bytes, stored->code),
        .tables = bytes_at(file->bytes, stored->tables),
        .first_function = first_defined_function(compiled->module),
        .function_count = defined_function_count(compiled->module),
        .functions = (const void *)bytes_at(file->bytes, stored->functions).data,
        .order = (const void *)bytes_at(file->bytes, stored->order).data,
        .veneer_count = (uint32_t)(stored->veneers.size / sizeof(Veneer)),
        .veneers = (const void *)bytes_at(file->bytes, stored->veneers).data,
    };
    if (compiled->settings.profile != PROFILE_NONE || !compiled_module_publish(compiled, error)) {
        error->code = ERROR_NONE;
        if (!move_code_out_of_file(&compiled->linked, error) ||
            !compiled_module_publish(compiled, error)) {
            return false;
        }
    }
    if (compiled->linked.pages.size != 0) {
        code_pages_trim(&compiled->file, stored->code.offset); // the code is not held twice
    }
    return true;
}

static CompiledModule *adopt(const CompileSettings *settings, const LoadedFile *file,
                             Error *error) {
    CompiledModule *compiled = compiled_module_allocate(settings, error);
    if (compiled == NULL) {
        pages_release(file->pages);
        return NULL;
    }
    compiled->file = file->pages;
    Bytes binary = bytes_at(file->bytes, file->header.envelope.binary);
    if (!adopt_code(compiled, file, &file->header.image, binary, error)) {
        compiled_module_free(compiled);
        return NULL;
    }
    return compiled;
}

CompiledModule *compiled_module_borrow(const CompileSettings *settings, const LoadedFile *file,
                                       SharedPages *pages, const StoredImage *image, Bytes binary,
                                       Error *error) {
    CompiledModule *compiled = compiled_module_allocate(settings, error);
    if (compiled == NULL) {
        return NULL;
    }
    compiled->shared_file = pages;
    atomic_fetch_add_explicit(&pages->holders, 1, memory_order_relaxed);
    if (adopt_code(compiled, file, image, binary, error)) {
        return compiled;
    }
    compiled_module_free(compiled);
    return NULL;
}

static CompiledModule *recompile(const CompileSettings *settings, const LoadedFile *file,
                                 Error *error) {
    CompileSettings merged = settings_for_recompiling(&file->header, settings);
    Bytes module = bytes_at(file->bytes, file->header.envelope.binary);
    uint8_t *copy = malloc(module.size + 1);
    if (copy != NULL) {
        memcpy(copy, module.data, module.size);
    }
    pages_release(file->pages);
    if (copy == NULL) {
        error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    return compile_through_cache(&merged, (Bytes){copy, module.size}, NULL, NULL, error);
}

static CompiledModule *load(const CompileSettings *settings, int descriptor, Bytes bytes,
                            Error *error) {
    LoadedFile file;
    if (!loaded_file_open(&file, descriptor, bytes, error)) {
        return NULL;
    }
    return code_suits(&file.header, MODULE_FORMAT_VERSION, settings) &&
                   image_is_inside(file.bytes, &file.header.image)
               ? adopt(settings, &file, error)
               : recompile(settings, &file, error);
}

CompiledModule *compiled_module_map(const CompileSettings *settings, int descriptor, Error *error) {
    return load(settings, descriptor, (Bytes){0}, error);
}

CompiledModule *compiled_module_deserialize(const CompileSettings *settings, Bytes file,
                                            Error *error) {
    return load(settings, -1, file, error);
}

CompiledModule *map_exact_compiled_file(const CompileSettings *settings, int descriptor,
                                        Bytes binary) {
    Error ignored;
    error_init(&ignored);
    LoadedFile file;
    if (!loaded_file_open(&file, descriptor, (Bytes){0}, &ignored)) {
        return NULL;
    }
    const FileHeader *header = &file.header;
    if (is_of_this_build(header, MODULE_FORMAT_VERSION) &&
        image_is_inside(file.bytes, &header->image) &&
        header->options == options_key(&settings->options) &&
        header->envelope.binary.size == binary.size &&
        memcmp(file.bytes.data + header->envelope.binary.offset, binary.data, binary.size) == 0) {
        return adopt(settings, &file, &ignored);
    }
    pages_release(file.pages);
    return NULL;
}

const char *source_digest(void) {
    return SOURCE_DIGEST;
}
