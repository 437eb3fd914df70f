// Memory for machine code on Linux.
//
// On AArch64 new code must be cleaned from the data cache and dropped from every instruction cache,
// which __builtin___clear_cache does for all cores. Each core that runs it must then also discard
// what it has fetched ahead, which only an ISB or an exception return on that core does: hence the
// membarrier. On x86-64, bytes that no core has run need neither.
#include "runtime/platform/code_pages.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/platform/linux/kernel.h"

TargetId host_target(void) {
#ifdef __aarch64__
    return TARGET_AARCH64;
#else
    return TARGET_X86_64;
#endif
}

unsigned host_core_count(void) {
    cpu_set_t cores;
    long count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                                 : sysconf(_SC_NPROCESSORS_ONLN);
    return count < 1 ? 1 : (unsigned)count;
}

// Registering again is cheap, and saves keeping state.
static bool synchronize_cores(void) {
    return host_target() == TARGET_X86_64 ||
           (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) ==
                0 &&
            syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) == 0);
}

static void clear_caches(const uint8_t *start, size_t size) {
    __builtin___clear_cache((char *)start, (char *)start + size);
}

bool code_pages_grow(Reservation *pages, size_t size) {
    if (size <= pages->size) {
        return true;
    }
    size = align_up(MAX(size, pages->size + pages->size / 2), host_page_size());
    void *base = pages->size == 0
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : mremap(pages->base, pages->size, size, MREMAP_MAYMOVE);
    if (base == MAP_FAILED) {
        return false;
    }
    *pages = (Reservation){base, size};
    return true;
}

void code_pages_trim(Reservation *pages, size_t size) {
    size = align_up(size, host_page_size());
    if (size < pages->size && munmap(pages->base + size, pages->size - size) == 0) {
        pages->size = size;
    }
}

bool code_pages_publish(Bytes code) {
    if (code.size == 0) {
        return true;
    }
    clear_caches(code.data, code.size);
    size_t before = (uintptr_t)code.data % host_page_size();
    if (mprotect((void *)(code.data - before), before + code.size, PROT_READ | PROT_EXEC) != 0) {
        return false;
    }
    // Without the system call there is still no stale fetch: these pages were not executable.
    (void)synchronize_cores();
    return true;
}

// These two put executable zeros in place of reserved pages, and give a second mapping of them that
// is writable. Each works where the other may not: one needs a descriptor, and one a recent kernel.
static bool map_file_twice(Reservation code, Reservation *writable) {
    int file = memory_file_new("wasmunch-code", code.size);
    if (file < 0) {
        return false;
    }
    bool is_mapped = mmap(code.base, code.size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, file,
                          0) != MAP_FAILED &&
                     memory_file_view(file, code.size, writable);
    close(file);
    return is_mapped;
}

static bool map_anonymous_twice(Reservation code, Reservation *writable) {
    int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
    if (mmap(code.base, code.size, PROT_READ | PROT_EXEC, flags, -1, 0) == MAP_FAILED) {
        return false;
    }
    Reservation second = {pages_duplicate(code), code.size};
    if (second.base == NULL) {
        return false;
    }
    // This changes nothing, but qemu takes the first mapping for gone until it is named again.
    (void)mprotect(code.base, code.size, PROT_READ | PROT_EXEC);
    if (!pages_open(second.base, second.size)) {
        pages_release(second);
        return false;
    }
    *writable = second;
    return true;
}

// Profilers look up names only for anonymous memory, so that is tried first.
bool code_pages_publish_copy(Bytes code, Reservation *copy) {
    if (!pages_reserve(copy, align_up(code.size, host_page_size()))) {
        return false;
    }
    Reservation writable;
    if (!map_anonymous_twice(*copy, &writable) && !map_file_twice(*copy, &writable)) {
        pages_release(*copy);
        return false;
    }
    memcpy(writable.base, code.data, code.size);
    pages_release(writable);
    clear_caches(copy->base, code.size);
    (void)synchronize_cores();
    return true;
}

bool code_space_reopen(CodeSpace *space, size_t offset) {
    Reservation code = {space->span.base + offset, space->span.size - offset};
    Reservation writable;
    if (!map_file_twice(code, &writable) && !map_anonymous_twice(code, &writable)) {
        return false;
    }
    // A child that wrote here would change its parent's code.
    if (madvise(writable.base, writable.size, MADV_DONTFORK) != 0) {
        pages_release(writable);
        return false;
    }
    space->writable = writable;
    return true;
}

bool code_space_open(CodeSpace *space, size_t data_size, size_t code_size) {
    *space = (CodeSpace){.data_size = align_up(data_size, host_page_size())};
    if (!synchronize_cores()) {
        return false;
    }
    bool is_open = pages_reserve(&space->span, space->data_size + code_size) &&
                   pages_open(space->span.base, space->data_size) &&
                   code_space_reopen(space, space->data_size);
    if (!is_open) {
        code_space_close(space);
    }
    return is_open;
}

void code_space_close(CodeSpace *space) {
    pages_release(space->writable);
    pages_release(space->span);
    *space = (CodeSpace){0};
}

void code_space_publish(const CodeSpace *space, size_t offset, size_t size) {
    // Data caches behave as if indexed by physical address, so one mapping serves for both steps.
    clear_caches(space->span.base + offset, size);
    (void)synchronize_cores(); // it worked when the space was opened
}
