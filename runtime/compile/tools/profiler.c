// Names a module's functions for perf, in either of its formats (see jit-interface.txt and
// jitdump-specification.txt in Linux's tools/perf/Documentation).
//
// Each file belongs to the process. Every module opens it, adds to it and closes it again: a host
// may close descriptors that it does not know, and reuse their numbers.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "emit/elf.h"
#include "runtime/compile/tools/tools.h"
#include "runtime/platform/fork.h"
#include "runtime/platform/private_files.h"
#include "wasm/names.h"

enum {
    JITDUMP_MAGIC = 0x4a695444,
    JITDUMP_VERSION = 1,
    JITDUMP_CODE_LOAD = 0,
    FLUSH_SIZE = 64 << 10,
};

// Times are those of CLOCK_MONOTONIC, which `perf record -k mono` selects.
typedef struct JitdumpHeader {
    uint32_t magic;
    uint32_t version;
    uint32_t size;
    uint32_t machine;
    uint32_t padding;
    uint32_t process;
    uint64_t time;
    uint64_t flags;
} JitdumpHeader;

// The function's name follows, with a terminator, and then its code.
typedef struct JitdumpLoad {
    uint32_t kind;
    uint32_t size;
    uint64_t time;
    uint32_t process;
    uint32_t thread;
    uint64_t virtual_address;
    uint64_t code_address;
    uint64_t code_size;
    uint64_t number;
} JitdumpLoad;

typedef struct ProfileFile {
    int process;             // that began it; a child of fork begins its own
    char path[LONGEST_PATH]; // absolute from then on, since the working folder may change
    uint64_t function_count;
} ProfileFile;

static ProfileFile files[PROFILE_JITDUMP + 1]; // under process_lock

typedef struct Profiler {
    ProfileFormat format;
    Demangler *demangler;
    const Module *module;
    const Image *image;
    ProfileFile *file;
    int descriptor;
    Text pending; // whole records
} Profiler;

static _Noreturn void raise_write_error(const Profiler *profiler) {
    error_raise(profiler->pending.arena->error, ERROR_SYSTEM, "cannot write %s: %s",
                profiler->file->path, strerror(errno));
}

static void flush(Profiler *profiler) {
    Bytes bytes = {(uint8_t *)profiler->pending.characters.items,
                   profiler->pending.characters.count};
    if (!file_write(profiler->descriptor, bytes)) {
        raise_write_error(profiler);
    }
    profiler->pending.characters.count = 0;
}

static void begin_dump(Profiler *profiler) {
    if (!private_log_announce(profiler->descriptor)) {
        raise_write_error(profiler);
    }
    JitdumpHeader header = {
        .magic = JITDUMP_MAGIC,
        .version = JITDUMP_VERSION,
        .size = sizeof header,
        .machine = elf_machine(profiler->image->target),
        .process = (uint32_t)process_id(),
        .time = monotonic_time(),
    };
    text_append(&profiler->pending, &header, sizeof header);
}

// The name is known beforehand and the folder may be shared, so only a plain file of this user's is
// taken. A map keeps what it holds, which may be from another JIT in this process.
static void open_file(Profiler *profiler) {
    ProfileFile *file = profiler->file;
    bool is_first = file->process != process_id();
    if (is_first) {
        (void)snprintf(file->path, sizeof file->path,
                       profiler->format == PROFILE_PERFMAP ? "/tmp/perf-%d.map" : "jit-%d.dump",
                       process_id());
    }
    profiler->descriptor = private_log_open(file->path);
    size_t size = 0;
    if (profiler->descriptor < 0 || !file_size(profiler->descriptor, &size)) {
        raise_write_error(profiler);
    }
    if (profiler->format == PROFILE_JITDUMP && (is_first || size == 0)) {
        begin_dump(profiler);
    }
    file->process = process_id();
}

static void add_map_line(Profiler *profiler, uint32_t function, Bytes code) {
    text_print(&profiler->pending, "%" PRIxPTR " %zx ", (uintptr_t)code.data, code.size);
    print_function_name(&profiler->pending, profiler->module, function, profiler->demangler);
    text_print(&profiler->pending, "\n");
}

static void add_load_record(Profiler *profiler, uint32_t function, Bytes code) {
    Text *pending = &profiler->pending;
    JitdumpLoad load = {
        .kind = JITDUMP_CODE_LOAD,
        .time = monotonic_time(),
        .process = (uint32_t)profiler->file->process,
        .thread = (uint32_t)thread_id(),
        .virtual_address = (uintptr_t)code.data,
        .code_address = (uintptr_t)code.data,
        .code_size = code.size,
        .number = profiler->file->function_count++,
    };
    uint32_t start = pending->characters.count;
    text_append(pending, &load, sizeof load);
    print_function_name(pending, profiler->module, function, profiler->demangler);
    text_append(pending, "", 1);
    text_append(pending, code.data, code.size);
    load.size = pending->characters.count - start;
    memcpy(pending->characters.items + start, &load, sizeof load);
}

static void add_functions(void *context) {
    Profiler *profiler = context;
    const Image *image = profiler->image;
    open_file(profiler);
    for (uint32_t index = 0; index < image->function_count; index++) {
        Bytes code = {image->code.data + image->functions[index].start,
                      image->functions[index].size};
        if (profiler->format == PROFILE_PERFMAP) {
            add_map_line(profiler, image->first_function + index, code);
        } else {
            add_load_record(profiler, image->first_function + index, code);
        }
        if (profiler->pending.characters.count >= FLUSH_SIZE) {
            flush(profiler);
        }
    }
    flush(profiler);
}

bool profiler_add_code(ProfileFormat format, Demangler *demangler, const Module *module,
                       const Image *image, Error *error) {
    Arena arena;
    arena_init(&arena, error);
    Profiler profiler = {
        format, demangler, module, image, &files[format], -1, .pending.arena = &arena};
    lock_acquire(&process_lock);
    bool is_written = error_catch(error, add_functions, &profiler);
    if (profiler.descriptor >= 0) {
        file_close(profiler.descriptor);
    }
    lock_release(&process_lock);
    arena_free(&arena);
    return is_written;
}
