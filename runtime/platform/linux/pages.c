// Address space on Linux.
#include "runtime/platform/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    RESERVE_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
};

// For stacks, heaps, unguarded memories and the host: 8,000 stores with the default stack.
static const size_t address_space_to_keep = (size_t)64 << 30;

size_t host_page_size(void) {
    return (size_t)getpagesize();
}

static bool adopt(Reservation *reservation, void *base, size_t size) {
    if (base == MAP_FAILED) {
        return false;
    }
    *reservation = (Reservation){base, size};
    return true;
}

bool pages_reserve(Reservation *reservation, size_t size) {
    return adopt(reservation, mmap(NULL, size, PROT_NONE, RESERVE_FLAGS, -1, 0), size);
}

// Linux leaves the addresses below a position-independent program for last. They are asked for in
// rotation, and one that is still taken only means a place somewhere else.
bool pages_reserve_low(Reservation *reservation, size_t size) {
    static const size_t area_size = (size_t)4 << 30;
    static atomic_size_t taken_size;
    uintptr_t program = getauxval(AT_PHDR) / host_page_size() * host_page_size();
    size_t distance = atomic_fetch_add(&taken_size, size) % area_size + size;
    void *hint = program / 2 > distance ? (void *)(program - distance) : NULL;
    return adopt(reservation, mmap(hint, size, PROT_NONE, RESERVE_FLAGS, -1, 0), size);
}

void pages_release(Reservation reservation) {
    if (reservation.size != 0) {
        munmap(reservation.base, reservation.size);
    }
}

bool pages_open(uint8_t *start, size_t size) {
    return size == 0 || mprotect(start, size, PROT_READ | PROT_WRITE) == 0;
}

void pages_discard(uint8_t *start, size_t size) {
    // Locked pages cannot be discarded.
    if (size != 0 && madvise(start, size, MADV_DONTNEED) != 0) {
        memset(start, 0, size);
    }
}

bool pages_close(uint8_t *start, size_t size) {
    return size == 0 || mmap(start, size, PROT_NONE, RESERVE_FLAGS | MAP_FIXED, -1, 0) == start;
}

bool pages_allocate(Reservation *reservation, size_t size) {
    return adopt(reservation, mmap(NULL, size, PROT_READ | PROT_WRITE, RESERVE_FLAGS, -1, 0), size);
}

bool pages_extend(Reservation *reservation, size_t size) {
    void *base = mremap(reservation->base, reservation->size, size, MREMAP_MAYMOVE);
    return adopt(reservation, base, size);
}

bool pages_resize(Reservation *reservation, size_t size) {
    size = align_up(size, host_page_size());
    if (size > reservation->size) {
        return reservation->size == 0 ? pages_allocate(reservation, size)
                                      : pages_extend(reservation, size);
    }
    if (size < reservation->size &&
        munmap(reservation->base + size, reservation->size - size) != 0) {
        return false;
    }
    *reservation = (Reservation){size == 0 ? NULL : reservation->base, size};
    return true;
}

void pages_prefer_huge(void *start, size_t size) {
    enum {
        LEAST_WORTHWHILE_SIZE = 4 << 20 // holds an aligned huge page of the usual size
    };
    if (size >= LEAST_WORTHWHILE_SIZE) {
        size_t before = (uintptr_t)start % host_page_size();
        (void)madvise((uint8_t *)start - before, before + size, MADV_HUGEPAGE);
    }
}

int memory_file_new(const char *name, size_t size) {
    // Passing the limit on file size raises a signal.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size) {
        return -1;
    }
    int file = memfd_create(name, MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, (off_t)size) != 0) {
        close(file);
        return -1;
    }
    return file;
}

bool memory_file_view(int file, size_t size, Reservation *view) {
    return adopt(view, mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), size);
}

// Linux can do this for a file, or for shared memory, since 5.13.
uint8_t *pages_duplicate(Reservation pages) {
    void *base =
        mremap(pages.base, pages.size, pages.size, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    return base == MAP_FAILED ? NULL : base;
}

// Some kernels refuse a clone only after they have unmapped its place, so one is tried elsewhere.
bool prototype_new(int file, size_t size, Reservation *prototype) {
    if (!adopt(prototype, mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_NORESERVE, file, 0),
               size)) {
        return false;
    }
    uint8_t *trial = pages_duplicate(*prototype);
    pages_release(trial != NULL ? (Reservation){trial, size} : *prototype);
    return trial != NULL;
}

// Only locked pages cannot be discarded. Those stay, since a clone would not be locked.
bool prototype_clone(Reservation prototype, uint8_t *start) {
    return madvise(start, host_page_size(), MADV_DONTNEED) == 0 &&
           mremap(prototype.base, prototype.size, prototype.size,
                  MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, start) == start;
}

size_t mapping_limit(void) {
    enum {
        USUAL_LIMIT = 65530
    };
    static atomic_size_t limit;
    if (limit == 0) {
        char text[16] = "";
        int file = open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC);
        bool is_known = file >= 0 && read(file, text, sizeof text - 1) > 0;
        limit = is_known ? strtoul(text, NULL, 10) : USUAL_LIMIT;
        if (file >= 0) {
            close(file);
        }
    }
    return limit;
}

bool address_space_allows(uint64_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
           limit.rlim_cur >= size;
}

// Linux refuses a mapping that is neither private nor shared, but only once it has found a place
// for it. So asking for one takes nothing from other threads. qemu would never give that place
// back; a flag that Linux ignores has it refuse at once. A limit is checked later, and needs a real
// mapping.
bool address_space_has_room(size_t size) {
    if (address_space_allows(UINT64_MAX)) {
        void *refused = mmap(NULL, size, PROT_GROWSDOWN, MAP_ANONYMOUS, -1, 0);
        return refused == MAP_FAILED && errno == EINVAL;
    }
    Reservation trial = {0};
    bool has_room = pages_reserve(&trial, size);
    pages_release(trial);
    return has_room;
}

bool address_space_can_spare(size_t size) {
    return address_space_has_room(size + address_space_to_keep);
}

void pool_init(ReservationPool *pool) {
    *pool = (ReservationPool){0};
    fork_guard_add(&pool->fork_guard, &pool->lock, NULL);
}

void pool_free(ReservationPool *pool) {
    pool_drain(pool);
    fork_guard_remove(&pool->fork_guard);
}

void pool_drain(ReservationPool *pool) {
    lock_acquire(&pool->lock);
    while (pool->count > 0) {
        pages_release(pool->spare[--pool->count]);
    }
    lock_release(&pool->lock);
}

static Reservation pool_remove(ReservationPool *pool, uint32_t index) {
    Reservation removed = pool->spare[index];
    pool->count--;
    memmove(&pool->spare[index], &pool->spare[index + 1], (pool->count - index) * sizeof removed);
    return removed;
}

bool pool_take(ReservationPool *pool, size_t size, Reservation *reservation) {
    lock_acquire(&pool->lock);
    uint32_t end = pool->count;
    while (end > 0 && pool->spare[end - 1].size != size) {
        end--;
    }
    if (end > 0) {
        *reservation = pool_remove(pool, end - 1);
    }
    lock_release(&pool->lock);
    return end > 0;
}

void pool_give(ReservationPool *pool, Reservation reservation) {
    Reservation oldest = {0};
    lock_acquire(&pool->lock);
    if (pool->count == RESERVATION_POOL_SIZE) {
        oldest = pool_remove(pool, 0);
    }
    pool->spare[pool->count++] = reservation;
    lock_release(&pool->lock);
    pages_release(oldest);
}
