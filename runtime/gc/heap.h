// A store's collected heap: a nursery that code allocates from, and an old generation that is
// marked a step at a time. docs/collector.md explains how the parts work together.
#pragma once

#include "runtime/gc/large_space.h"
#include "runtime/gc/quota.h"
#include "runtime/types/types.h"
#include "wasm/abi/continuations.h"

typedef struct Heap Heap;
typedef struct HostObject HostObject;
typedef void RootVisitor(void *context, uint64_t *slots, size_t count);

// All that the collector knows of the program whose heap it is.
typedef struct Mutator {
    // Calls `visit` on each run of slots that hold traced references, outside the heap itself, and
    // on none twice. Gives the work that this took, where one unit is that of a slot.
    size_t (*visit_roots)(Heap *heap, RootVisitor *visit, void *context);
    // Runs the finalizer of a dead host object.
    void (*finalize)(wm_finalizer finalizer, void *data);
    // Whether whoever waits for the collection is about to be stopped, and so needs no result.
    bool (*is_interrupted)(Heap *heap);

    // The frames of a suspended continuation are like fields of its object. These two visit those
    // of one, and those of all that exist or that have run since the last minor collection.
    size_t (*visit_stack)(Heap *heap, struct Continuation *continuation, RootVisitor *visit,
                          void *context);
    void (*visit_stacks)(Heap *heap, bool only_young, RootVisitor *visit, void *context);
    // Frees those that neither visit_roots nor visit_stack has seen during this marking.
    void (*sweep_stacks)(Heap *heap);
} Mutator;

// Host objects that have finalizers.
typedef struct HostList {
    HostObject *first;
    size_t count;
} HostList;

// What a marking keeps between its steps, besides the side tables; see mark.c.
typedef struct Marking {
    bool is_active;
    size_t depth;          // of the stack
    size_t first_deferred; // no block before this one has a deferred object
    LargeObject *large_to_mark;
    ContinuationObject *stacks_to_mark; // empty between two steps
} Marking;

// Memory that holds nothing after a minor collection. It keeps its pages while the limits allow.
typedef struct Buffer {
    Reservation pages;
    size_t size; // what may have been touched
} Buffer;

// How often collecting has failed to make room for growth; see heap_yield.
typedef struct Refusals {
    uint64_t root_digest; // at the latest
    uint64_t with_same_roots;
    uint64_t with_other_roots;
    uint64_t by_system; // and not by a limit of the store
} Refusals;

// All zeros past the first five is an empty heap.
struct Heap {
    StoreContext *context; // has what generated code uses of it
    Quota *quota;
    const Mutator *mutator;
    bool is_stressed; // it collects at every allocation
    bool uses_huge_pages;

    Buffer nursery;
    Buffer remembered;         // room for the list of slots
    uint64_t *only_remembered; // stands in for that room when there is none
    OldSpace old;
    LargeSpace large;
    HostList young_hosts;
    HostList old_hosts;
    Marking marking;
    uint64_t *kept_objects; // more roots: those that a checkpoint must find again; see saved_heap.c
    size_t kept_count;

    uint64_t marking_count;  // of those that have begun
    size_t stack_bytes;      // of continuations
    size_t live_stack_bytes; // when it was last marked

    size_t bytes_charged;
    size_t nursery_goal; // the size that it has if the limits allow
    size_t root_work;    // when they were last visited
    size_t live_size;    // of the old generation, when it was last marked
    size_t live_hosts;   // likewise
    Refusals refusals;

    uint64_t minor_count;
    uint64_t major_count;
    uint64_t compaction_count;
};

// Gives `size` bytes that the caller must make into one object. It may collect first, which moves
// objects. Null if the heap is exhausted, or the mutator is interrupted.
void *heap_allocate(Heap *heap, size_t size);

// Collects if many host objects have come since the last time. This goes before making another,
// which may stand for far more than its own few bytes.
void heap_expect_host(Heap *heap);

// Counts bytes of continuations' stacks as its own. False if the limits have no room for them.
// Where it may collect, it also does so when many have come since the last marking.
bool heap_charge_stack(Heap *heap, size_t size, bool may_collect);
void heap_refund_stack(Heap *heap, size_t size);

// The write barrier, for references that the runtime has just stored in one object.
void heap_remember(Heap *heap, uint64_t *slots, size_t count);

// Frees all that is dead. False if there is no memory to do it in.
bool heap_collect(Heap *heap);

// Collects if that may leave room in the quota for `size` bytes of something else.
void heap_yield(Heap *heap, uint64_t size);
// For when the system has refused pages or addresses to something else. True if it has collected,
// so that asking again may help.
bool heap_yield_pages(Heap *heap);

// Runs every finalizer that is left.
void heap_free(Heap *heap);

static inline bool range_holds(AddressRange range, uintptr_t address) {
    return address - range.start < range.size;
}
