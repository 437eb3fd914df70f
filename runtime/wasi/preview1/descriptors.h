// A guest's descriptor table, and the check of rights that stands before every use of it.
//
// Libraries disagree on which rights to ask for, so a descriptor starts with all that suit its
// file, but for reading and writing. It loses one only by fd_fdstat_set_rights, on itself or on the
// folder that it came from. Rights are the guest's own affair: the sandbox, in host/, does not rest
// on them.
#pragma once

#include "runtime/wasi/host/files.h"
#include "runtime/wasi/preview1/abi.h"
#include "runtime/wasi/preview1/cookies.h"

typedef struct Descriptor {
    bool is_open;
    bool is_promised;   // to a call that is opening a file for it
    bool is_renumbered; // by the guest, so another host would have something else here
    HostFile file;
    uint64_t rights;
    uint64_t inherited_rights; // the most that a file which is opened through it can have
    char *preopened_name;
    Cookies cookies;
    uint32_t saved_as; // if a checkpoint owns its file and name: one more than its number then
} Descriptor;

// A file that a call uses without the table's lock; see sharing.c.
typedef struct HeldFile {
    struct HeldFile *next;
    HostFile file;
    bool is_closed; // for the guest
} HeldFile;

typedef struct DescriptorTable {
    Descriptor *items;
    uint32_t count;
    size_t capacity;
    uint32_t limit;
    uint32_t lowest_free; // no free descriptor is below it
    HeldFile *held_files;
} DescriptorTable;

// A descriptor with those of the `allowed` rights that suit the file.
Descriptor descriptor_for(HostFile file, uint64_t allowed);
WasiErrno descriptor_require(const Descriptor *descriptor, uint64_t rights);

// Null if it is not open.
static inline Descriptor *descriptors_get(const DescriptorTable *table, uint32_t number) {
    return number < table->count && table->items[number].is_open ? &table->items[number] : NULL;
}

// Gives the lowest free number, and makes room for it. It stays free until it is assigned.
WasiErrno descriptors_reserve(DescriptorTable *table, uint32_t *number);
// Assigns a promised number, or frees it if there is no file.
void descriptors_assign(DescriptorTable *table, uint32_t number, const HostFile *file,
                        uint64_t allowed);
void descriptors_release(DescriptorTable *table, const HeldFile *held);
// Closes for the guest. The number is free also after an error.
HostError descriptors_close(DescriptorTable *table, uint32_t number);
// The same for the embedding program, which keeps a stream that it gave.
void descriptors_drop(DescriptorTable *table, uint32_t number);
