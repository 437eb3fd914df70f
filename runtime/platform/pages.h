// Address space, in whole pages of whatever size the host has.
#pragma once

#include "runtime/platform/fork.h"
#include "wasm/support/basics.h"

size_t host_page_size(void);

// A range of addresses that fault until they are opened.
typedef struct Reservation {
    uint8_t *base;
    size_t size;
} Reservation;

bool pages_reserve(Reservation *reservation, size_t size);
// The same, and if there is room, below the program and all that it allocates.
bool pages_reserve_low(Reservation *reservation, size_t size);
void pages_release(Reservation reservation);
// Makes pages readable and writable. Those that were never written read as zeros.
bool pages_open(uint8_t *start, size_t size);
// Gives back the memory behind open pages, which then read as zeros.
void pages_discard(uint8_t *start, size_t size);
// The same, and they fault again.
bool pages_close(uint8_t *start, size_t size);
// A reservation that is open from end to end.
bool pages_allocate(Reservation *reservation, size_t size);
// Lengthens one of those, and may move it, though without copying.
bool pages_extend(Reservation *reservation, size_t size);
// Makes, lengthens, shortens or releases one, as rounded up to pages. Only lengthening may move it.
bool pages_resize(Reservation *reservation, size_t size);

// Asks that memory which is about to be filled be backed by huge pages, which fault far less often.
void pages_prefer_huge(void *start, size_t size);

// A descriptor of `size` zeros that exist only in memory, or -1.
int memory_file_new(const char *name, size_t size);
// Maps such a file, so that writes change it.
bool memory_file_view(int file, size_t size, Reservation *view);
// A second mapping of what one mapping holds, with the same protection. Null where that is refused.
uint8_t *pages_duplicate(Reservation pages);

// Makes a prototype of such a file: a mapping that is never touched, and can be cloned after the
// descriptor is closed. False where the system could not clone it.
bool prototype_new(int file, size_t size, Reservation *prototype);
// Replaces open pages by a clone, which shares each page until it is written. Whether or not that
// was done, pages_open must succeed before they are used.
bool prototype_clone(Reservation prototype, uint8_t *start);

// How many mappings the process may have.
size_t mapping_limit(void);

// Whether the limit on address space, if there is one, is at least this.
bool address_space_allows(uint64_t size);
// Whether so many bytes more could be reserved now, in one piece. An emulator may say so wrongly.
bool address_space_has_room(size_t size);
// The same for a reservation that can be done without. It must leave plenty for those that cannot.
bool address_space_can_spare(size_t size);

enum {
    // Enough for a store on each of many threads to come and go without a new mapping.
    RESERVATION_POOL_SIZE = 32
};

// Reservations that wait to be used again as they were left. Any thread may use a pool.
typedef struct ReservationPool {
    Lock lock;
    ForkGuard fork_guard;
    Reservation spare[RESERVATION_POOL_SIZE];
    uint32_t count;
} ReservationPool;

void pool_init(ReservationPool *pool);
void pool_free(ReservationPool *pool);
// Releases all that it holds.
void pool_drain(ReservationPool *pool);
// False if the pool has none of exactly this size.
bool pool_take(ReservationPool *pool, size_t size, Reservation *reservation);
// A full pool releases its oldest.
void pool_give(ReservationPool *pool, Reservation reservation);
