// The layout of compiled files, for those of modules and those of components.
//
// A FileHeader directly follows the ELF header, so loading parses no ELF. Its Envelope is the same
// in every version, which lets any version check the file and find the wasm to recompile. Code
// comes last and starts a page, so it can be run from the file's own mapping.
#pragma once

#include "emit/elf.h"
#include "runtime/compile/compiled.h"

enum {
    MODULE_FORMAT_VERSION = 1,
    COMPONENT_FORMAT_VERSION = 2,
    HEADER_OFFSET = sizeof(ElfHeader),
    LARGEST_AARCH64_PAGE = 64 << 10,
};

typedef struct Extent {
    uint64_t offset;
    uint64_t size;
} Extent;

typedef struct Envelope {
    char magic[8];
    uint64_t checksum; // of the whole file but for these 8 bytes
    uint64_t file_size;
    Extent binary; // the module or the component
    uint64_t format_version;
} Envelope;

// Where the parts of a module's Image are.
typedef struct StoredImage {
    Extent functions;
    Extent order;
    Extent veneers;
    Extent tables;
    Extent code;
    uint64_t code_takes_functions; // as validation has found
} StoredImage;

typedef struct FileHeader {
    Envelope envelope;
    // Of the compiler's sources. Code depends on many layouts, and this changes with any of them.
    char digest[32];
    uint64_t options; // an options_key
    union {
        StoredImage image; // of a module
        Extent modules;    // of a component
    };
} FileHeader;

// Private pages that hold a file.
typedef struct LoadedFile {
    Reservation pages;
    Bytes bytes;
    FileHeader header;
} LoadedFile;

static inline uint32_t code_alignment_in_file(TargetId target) {
    return target == TARGET_AARCH64 ? LARGEST_AARCH64_PAGE : CODE_BASE_ALIGNMENT;
}

static inline Extent extent_of(const ElfFile *elf, uint32_t section) {
    return (Extent){elf_section_offset(elf, section), elf->sections.items[section].bytes.size};
}

static inline bool is_inside(Bytes file, Extent extent) {
    return extent.offset <= file.size && extent.size <= file.size - extent.offset;
}

static inline bool image_is_inside(Bytes file, const StoredImage *image) {
    return is_inside(file, image->functions) && is_inside(file, image->order) &&
           is_inside(file, image->veneers) && is_inside(file, image->tables) &&
           is_inside(file, image->code);
}

static inline Bytes bytes_at(Bytes file, Extent extent) {
    return (Bytes){file.data + extent.offset, extent.size};
}

// The module's code as one image. That of a lazy module is compiled now into `own`, which starts
// zeroed and is for linked_code_free. Null on failure.
const Image *image_to_save(const CompiledModule *compiled, LinkedCode *own, Error *error)
    SHARED_AS(image_to_save);

// Fills in the digest, the options and the rest of the envelope. The header is the first section of
// the file, which is finished.
void seal_file(const ElfFile *elf, FileHeader *header, const CompileOptions *options)
    SHARED_AS(seal_file);

// Maps the open file, or with -1 copies the bytes, and checks that it is whole. Past the envelope,
// its header means something only in a file of this version.
bool loaded_file_open(LoadedFile *file, int descriptor, Bytes bytes, Error *error)
    SHARED_AS(loaded_file_open);

// Whether the file has that format, was written by this build, and has code that can serve.
bool code_suits(const FileHeader *header, uint64_t format_version, const CompileSettings *settings)
    SHARED_AS(code_suits);

// For when it does not.
CompileSettings settings_for_recompiling(const FileHeader *header, const CompileSettings *settings)
    SHARED_AS(settings_for_recompiling);

// A module whose code lies in a file that it shares with others. It holds `pages`, which keep the
// binary alive too.
CompiledModule *compiled_module_borrow(const CompileSettings *settings, const LoadedFile *file,
                                       SharedPages *pages, const StoredImage *image, Bytes binary,
                                       Error *error) SHARED_AS(compiled_module_borrow);
