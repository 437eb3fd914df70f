// Names the kinds of file that people hand to a WebAssembly engine by mistake.
#include "decode/module/module.h"

#define SIGNATURE(bytes, description) {bytes, sizeof(bytes) - 1, description}

static const struct Signature {
    const char *bytes;
    size_t size;
    const char *description;
} signatures[] = {
    SIGNATURE("\x1f\x8b", "a gzip file"),
    SIGNATURE("\x28\xb5\x2f\xfd", "a Zstandard file"),
    SIGNATURE("\xfd\x37zXZ", "an xz file"),
    SIGNATURE("BZh", "a bzip2 file"),
    SIGNATURE("PK\x03\x04", "a zip archive"),
    SIGNATURE("!<arch>\n", "a static library"),
    SIGNATURE("\x7f\x45LF", "an ELF file"),
    SIGNATURE("\xcf\xfa\xed\xfe", "a Mach-O file"),
    SIGNATURE("MZ", "a Windows program"),
    SIGNATURE("BC\xc0\xde", "LLVM bitcode"),
    SIGNATURE("\0webc", "a Wasmer package"),
    SIGNATURE("AGFzbQ", "a module in Base64"),
    SIGNATURE("\xff\xfe", "text in UTF-16 instead of UTF-8"),
    SIGNATURE("\xfe\xff", "text in UTF-16 instead of UTF-8"),
    SIGNATURE("#!", "a script"),
    SIGNATURE("<!DOCTYPE html", "an HTML page"),
    SIGNATURE("<!doctype html", "an HTML page"),
    SIGNATURE("<html", "an HTML page"),
    SIGNATURE("version https://git-lfs", "a Git LFS pointer"),
};

static bool has_at(Bytes bytes, size_t offset, const char *expected, size_t size) {
    return bytes.size >= offset + size && memcmp(bytes.data + offset, expected, size) == 0;
}

bool is_wasm_binary(Bytes bytes) {
    return has_at(bytes, 0, "\0asm", 4);
}

const char *describe_foreign_file(Bytes bytes) {
    enum {
        LAYER_OFFSET = 6 // the upper half of the version, which is 1 in a component
    };
    if (bytes.size == 0) {
        return "an empty file";
    }
    if (is_wasm_binary(bytes) && has_at(bytes, LAYER_OFFSET, "\1\0", 2) && bytes.data[4] != 0) {
        return "a WebAssembly component";
    }
    for (size_t index = 0; index < COUNT_OF(signatures); index++) {
        if (has_at(bytes, 0, signatures[index].bytes, signatures[index].size)) {
            return signatures[index].description;
        }
    }
    return NULL;
}
