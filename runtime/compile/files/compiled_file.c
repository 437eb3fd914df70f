// Compiled files: ELF objects that hold a module and its linked code.
//
// A FileHeader directly follows the ELF header, so loading parses no ELF. Its Envelope is the same
// in every version, which lets any version check the file and find the module to recompile. Code
// comes last and starts a page, so it can be run from the file's own mapping.
#include "runtime/compile/files/compiled_file.h"

#include <errno.h>
#include <stdlib.h>

#include "emit/elf.h"
#include "runtime/compile/compiled.h"
#include "runtime/compile/files/cache.h"
#include "runtime/compile/files/checksum.h"
#include "runtime/compile/tools/symbols.h"
#include "runtime/compile/workers.h"
#include "runtime/platform/files.h"
#include "source_digest.h"

enum {
    FORMAT_VERSION = 1,
    LARGEST_AARCH64_PAGE = 64 << 10,
};

static const char magic[8] = "wasmunch";

typedef struct Extent {
    uint64_t offset;
    uint64_t size;
} Extent;

typedef struct Envelope {
    char magic[sizeof magic];
    uint64_t checksum; // of the whole file but for these 8 bytes
    uint64_t file_size;
    Extent module;
    uint64_t format_version;
} Envelope;

typedef struct FileHeader {
    Envelope envelope;
    // Of the compiler's sources. Code depends on many layouts, and this changes with any of them.
    char digest[32];
    uint64_t options; // an options_key
    Extent functions;
    Extent order;
    Extent veneers;
    Extent tables;
    Extent code;
    uint64_t code_takes_functions; // as validation has found
} FileHeader;

enum {
    HEADER_OFFSET = sizeof(ElfHeader),
    CHECKSUM_OFFSET = HEADER_OFFSET + offsetof(Envelope, checksum),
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
    const LinkedCode *linked;
    Arena arena;
    Error error;
    FileHeader header;
    ElfFile elf;
} Draft;

static Extent extent_of(const ElfFile *elf, uint32_t section) {
    return (Extent){elf_section_offset(elf, section), elf->sections.items[section].bytes.size};
}

static uint64_t checksum_of_draft(const Draft *draft) {
    Checksum checksum = {0};
    for (uint32_t index = 0; index < draft->elf.pieces.count; index++) {
        Bytes piece = draft->elf.pieces.items[index];
        if (piece.data == (const uint8_t *)&draft->header) {
            checksum_add(&checksum, (Bytes){piece.data, offsetof(Envelope, checksum)});
            size_t rest = offsetof(Envelope, file_size);
            piece = (Bytes){piece.data + rest, piece.size - rest};
        }
        checksum_add(&checksum, piece);
    }
    return checksum_finish(&checksum);
}

static void lay_out_file(void *context) {
    Draft *draft = context;
    const CompiledModule *compiled = draft->compiled;
    const Image *image = &draft->linked->image;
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
    uint32_t code =
        elf_add_code(elf, image->code,
                     image->target == TARGET_AARCH64 ? LARGEST_AARCH64_PAGE : CODE_BASE_ALIGNMENT);
    elf_add_debug_sections(elf, &image->debug);
    add_function_symbols(elf, compiled->module, image);
    elf_finish(elf);

    *header = (FileHeader){
        .envelope = {.file_size = elf->size,
                     .module = extent_of(elf, module),
                     .format_version = FORMAT_VERSION},
        .options = options_key(&compiled->settings.options),
        .functions = extent_of(elf, functions),
        .order = extent_of(elf, order),
        .veneers = extent_of(elf, veneers),
        .tables = extent_of(elf, tables),
        .code = extent_of(elf, code),
        .code_takes_functions = compiled->module->code_takes_functions,
    };
    memcpy(header->envelope.magic, magic, sizeof magic);
    memcpy(header->digest, SOURCE_DIGEST, sizeof header->digest);
    header->envelope.checksum = checksum_of_draft(draft);
}

// The draft is to be freed also if this fails.
static bool draft_init(Draft *draft, const CompiledModule *compiled, Error *error) {
    *draft = (Draft){.compiled = compiled, .linked = &compiled->linked};
    error_init(&draft->error);
    arena_init(&draft->arena, &draft->error);
    if (compiled->settings.records_hints) {
        return error_set(error, ERROR_UNSUPPORTED, "code that records hints cannot be saved");
    }
    if (compiled->lazy != NULL || !compiled->has_code) {
        CompileStats stats;
        draft->linked = &draft->own_code;
        Supervisor supervisor;
        supervisor_init(&supervisor, compiled->settings.limits, NULL);
        if (!compile_eagerly(compiled, &supervisor, &draft->own_code, &stats, error)) {
            return false;
        }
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

static bool is_inside(Bytes file, Extent extent) {
    return extent.offset <= file.size && extent.size <= file.size - extent.offset;
}

static Bytes bytes_at(Bytes file, Extent extent) {
    return (Bytes){file.data + extent.offset, extent.size};
}

// Past the envelope, the header means something only in a file of this version.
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
    if (checksum_finish(&checksum) != envelope->checksum || !is_inside(file, envelope->module)) {
        return error_set(error, ERROR_MALFORMED, "the compiled file is damaged: wrong checksum");
    }
    return true;
}

static bool is_of_this_version(Bytes file, const FileHeader *header) {
    return header->envelope.format_version == FORMAT_VERSION &&
           memcmp(header->digest, SOURCE_DIGEST, sizeof header->digest) == 0 &&
           is_inside(file, header->functions) && is_inside(file, header->order) &&
           is_inside(file, header->veneers) && is_inside(file, header->tables) &&
           is_inside(file, header->code);
}

// Code may do more than is asked: count fuel, check instead of faulting, be deterministic.
static bool suits(const CompileOptions *had, const CompileOptions *wanted) {
    return had->target == wanted->target && had->metered >= wanted->metered &&
           had->no_signals >= wanted->no_signals && had->deterministic >= wanted->deterministic &&
           !wanted->debug_info &&
           (had->bounds == BOUNDS_EXPLICIT || wanted->bounds == BOUNDS_GUARD);
}

// ---- Loading ------------------------------------------------------------------------------------

// Private pages that hold a file, and are given to the module that is made from them.
typedef struct LoadedFile {
    Reservation pages;
    Bytes bytes;
    FileHeader header;
} LoadedFile;

// Profilers look up names only for anonymous memory, and a file system may forbid execution.
static bool move_code_out_of_file(LinkedCode *linked, Error *error) {
    Bytes *code = &linked->image.code;
    if (!code_pages_grow(&linked->pages, code->size + 1)) {
        return error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
    }
    code->data = memcpy(linked->pages.base, code->data, code->size);
    return true;
}

static bool adopt_code(CompiledModule *compiled, const LoadedFile *file, Error *error) {
    const FileHeader *header = &file->header;
    if (!compiled_module_decode(compiled, bytes_at(file->bytes, header->envelope.module), error)) {
        return false;
    }
    // The checksum shows that this is the module that was validated, but not for which features.
    Supervisor supervisor;
    supervisor_init(&supervisor, compiled->settings.limits, NULL);
    if (compiled->settings.disabled_features != 0 &&
        !compiled_module_validate_bodies(compiled, &supervisor, error)) {
        return false;
    }
    compiled->module->code_takes_functions = header->code_takes_functions != 0;
    compiled->settings.options = options_from_key(header->options);
    compiled->linked.image = (Image){
        .target = compiled->settings.options.target,
        .code = bytes_at(file->bytes, header->code),
        .tables = bytes_at(file->bytes, header->tables),
        .first_function = first_defined_function(compiled->module),
        .function_count = defined_function_count(compiled->module),
        .functions = (const void *)bytes_at(file->bytes, header->functions).data,
        .order = (const void *)bytes_at(file->bytes, header->order).data,
        .veneer_count = (uint32_t)(header->veneers.size / sizeof(Veneer)),
        .veneers = (const void *)bytes_at(file->bytes, header->veneers).data,
    };
    if (compiled->settings.profile != PROFILE_NONE || !compiled_module_publish(compiled, error)) {
        error->code = ERROR_NONE;
        if (!move_code_out_of_file(&compiled->linked, error) ||
            !compiled_module_publish(compiled, error)) {
            return false;
        }
    }
    if (compiled->linked.pages.size != 0) {
        code_pages_trim(&compiled->file, header->code.offset); // the code is not held twice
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
    if (!adopt_code(compiled, file, error)) {
        compiled_module_free(compiled);
        return NULL;
    }
    return compiled;
}

static CompiledModule *recompile(const CompileSettings *settings, const LoadedFile *file,
                                 Error *error) {
    CompileSettings merged = *settings;
    if (file->header.envelope.format_version == FORMAT_VERSION) {
        // These two change what the program does, so they last.
        CompileOptions had = options_from_key(file->header.options);
        merged.options.metered |= had.metered;
        merged.options.deterministic |= had.deterministic;
    }
    Bytes module = bytes_at(file->bytes, file->header.envelope.module);
    uint8_t *copy = malloc(module.size + 1);
    if (copy != NULL) {
        memcpy(copy, module.data, module.size);
    }
    pages_release(file->pages);
    if (copy == NULL) {
        error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    return compile_through_cache(&merged, (Bytes){copy, module.size}, NULL, error);
}

static CompiledModule *load(const CompileSettings *settings, LoadedFile *file, Error *error) {
    if (!read_header(file->bytes, &file->header, error)) {
        pages_release(file->pages);
        return NULL;
    }
    CompileOptions had = options_from_key(file->header.options);
    return is_of_this_version(file->bytes, &file->header) && suits(&had, &settings->options) &&
                   !settings->records_hints
               ? adopt(settings, file, error)
               : recompile(settings, file, error);
}

static bool map_file(LoadedFile *file, int descriptor, Error *error) {
    if (!file_map(descriptor, &file->pages)) {
        error_set(error, ERROR_SYSTEM, "cannot map the compiled file: %s", strerror(errno));
        return false;
    }
    file->bytes = (Bytes){file->pages.base, file->pages.size};
    return true;
}

CompiledModule *compiled_module_map(const CompileSettings *settings, int descriptor, Error *error) {
    LoadedFile file;
    return map_file(&file, descriptor, error) ? load(settings, &file, error) : NULL;
}

CompiledModule *compiled_module_deserialize(const CompileSettings *settings, Bytes file,
                                            Error *error) {
    LoadedFile copy = {0};
    if (!code_pages_grow(&copy.pages, file.size + 1)) {
        error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    copy.bytes = (Bytes){copy.pages.base, file.size};
    if (file.size != 0) {
        memcpy(copy.pages.base, file.data, file.size);
    }
    return load(settings, &copy, error);
}

CompiledModule *map_exact_compiled_file(const CompileSettings *settings, int descriptor,
                                        Bytes binary) {
    Error ignored;
    error_init(&ignored);
    LoadedFile file;
    if (!map_file(&file, descriptor, &ignored)) {
        return NULL;
    }
    const FileHeader *header = &file.header;
    if (read_header(file.bytes, &file.header, &ignored) && is_of_this_version(file.bytes, header) &&
        header->options == options_key(&settings->options) &&
        header->envelope.module.size == binary.size &&
        memcmp(file.bytes.data + header->envelope.module.offset, binary.data, binary.size) == 0) {
        return adopt(settings, &file, &ignored);
    }
    pages_release(file.pages);
    return NULL;
}
