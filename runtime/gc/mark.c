// Marks the old generation a step at a time, and then frees what is unmarked.
//
// To *shade* an object is to set the bit of its first word and push it. To *scan* it is to set the
// rest of its bits and shade what it refers to. The guest runs between steps, and must not hide an
// object behind one that is scanned. So the barrier has whatever is stored in an old object shaded,
// and each step shades the roots again. A step that empties the stack has reached all that is
// alive.
//
// An object that finds the stack full is *deferred*: the byte of its block notes the first such
// object there, and the marked ones from there to the block's end are pushed later.
#include <limits.h>

#include "runtime/gc/collector.h"

enum {
    // Objects are popped this many at a time, so that their cache misses overlap.
    BATCH_SIZE = 16,
    // An object's slots are scanned this many at a time, which bounds the stack and a step.
    SLICE_SLOTS = 32,
    PREFETCHED_WORDS = 4, // of each object that is pushed; they may lie in two cache lines
    SMALLEST_STACK = 256, // tasks, which fill the smallest page
    // The words that are scanned between two looks for an interruption.
    POLLING_WORK = 1 << 16,
};

typedef struct Task {
    Word *object;
    size_t first_slot;
} Task;

// The part of the heap that shading needs, in a form that can stay in registers.
typedef struct Marker {
    Heap *heap;
    AddressRange old;
    uint64_t *marks;
    Task *stack;
    size_t depth;
    size_t capacity;
} Marker;

ALWAYS_INLINE Marker marker_of(Heap *heap) {
    return (Marker){
        .heap = heap,
        .old = old_range(heap),
        .marks = old_space_bitmap(&heap->old, TABLE_MARKS),
        .stack = (Task *)heap->old.tables[TABLE_STACK].base,
        .depth = heap->marking.depth,
        .capacity = SMALLEST_STACK + old_range(heap).size / BYTES_PER_STACK_BYTE / sizeof(Task),
    };
}

// ---- Shading ------------------------------------------------------------------------------------

// The byte is the distance from that object to the block's end, so zero is none.
__attribute__((noinline)) static void defer(Heap *heap, size_t place) {
    size_t block = place / BLOCK_WORDS;
    uint8_t *distance = &heap->old.tables[TABLE_DEFERRED].base[block];
    *distance = MAX(*distance, BLOCK_WORDS - place % BLOCK_WORDS);
    heap->marking.first_deferred = MIN(heap->marking.first_deferred, block);
}

__attribute__((noinline)) static void shade_large(Heap *heap, LargeObject *large) {
    if (!large->is_marked) {
        large->is_marked = true;
        large->next_to_mark = heap->marking.large_to_mark;
        heap->marking.large_to_mark = large;
    }
}

ALWAYS_INLINE void shade(Marker *marker, uint64_t reference) {
    if (UNLIKELY(!range_holds(marker->old, reference))) {
        shade_large(marker->heap, large_object_of(reference));
        return;
    }
    size_t place = (reference - marker->old.start) / sizeof(Word);
    if (bit_set_has(marker->marks, place)) {
        return;
    }
    bit_set_add(marker->marks, place);
    if (LIKELY(marker->depth < marker->capacity)) {
        __builtin_prefetch((const Word *)reference);
        __builtin_prefetch((const Word *)reference + PREFETCHED_WORDS - 1);
        marker->stack[marker->depth++] = (Task){(Word *)reference, 0};
    } else {
        defer(marker->heap, place);
    }
}

ALWAYS_INLINE void shade_all(Heap *heap, const uint64_t *references, size_t count) {
    Marker marker = marker_of(heap);
    for (size_t index = 0; index < count; index++) {
        if (is_object(references[index])) {
            shade(&marker, references[index]);
        }
    }
    heap->marking.depth = marker.depth;
}

void mark_shade(Heap *heap, uint64_t reference) {
    shade_all(heap, &reference, 1);
}

static void shade_roots(void *heap, uint64_t *slots, size_t count) {
    shade_all(heap, slots, count);
}

// ---- Scanning -----------------------------------------------------------------------------------

// The references that a batch has read, and its work, which is about the words that it has read.
typedef struct Batch {
    size_t count;
    size_t work;
    uint64_t *references;
} Batch;

// A deferred block may have an object scanned twice, but never twice in one drain.
static void note_stack(Marking *marking, ContinuationObject *object) {
    if (object->continuation != NULL) {
        object->next_to_mark = marking->stacks_to_mark;
        marking->stacks_to_mark = object;
    }
}

// Gives the work.
static size_t scan_stacks(Heap *heap) {
    size_t work = 0;
    for (const ContinuationObject *object = heap->marking.stacks_to_mark; object != NULL;
         object = object->next_to_mark) {
        work += heap->mutator->visit_stack(heap, object->continuation, shade_roots, heap);
    }
    heap->marking.stacks_to_mark = NULL;
    return work;
}

// Pushes at most one task, for the rest of the object.
ALWAYS_INLINE void scan(Marker *marker, Task task, Batch *batch) {
    Layout layout = layout_of(task.object);
    if (LIKELY(task.first_slot == 0 && range_holds(marker->old, (uintptr_t)task.object))) {
        size_t place = ((uintptr_t)task.object - marker->old.start) / sizeof(Word);
        bitmap_fill(marker->marks, place, place + layout.words);
        batch->work += layout.words / BLOCK_WORDS;
    }
    if (layout.slot_count == 0 &&
        UNLIKELY(((const ObjectHeader *)task.object)->type->kind == TYPE_CONTEXT_CONTINUATION)) {
        note_stack(&marker->heap->marking, (ContinuationObject *)task.object);
    }
    size_t end = layout.slot_count;
    if (UNLIKELY(end - task.first_slot > SLICE_SLOTS)) {
        end = task.first_slot + SLICE_SLOTS;
        marker->stack[marker->depth++] = (Task){task.object, end};
    }
    for (size_t index = task.first_slot; index < end; index++) {
        uint64_t reference = *slot_of(task.object, layout, index);
        if (is_object(reference)) {
            batch->references[batch->count++] = reference;
        }
    }
    batch->work += 1 + end - task.first_slot;
}

// Scans until the stack is empty or it has done the work. Gives what it has done.
//
// A batch reads all its objects before it shades anything. Where speculative store bypass is
// disabled, as in many virtual machines, each read would else wait for the mark before it.
static size_t drain(Heap *heap, size_t work) {
    uint64_t references[BATCH_SIZE * SLICE_SLOTS];
    Batch batch = {.references = references};
    Marker marker = marker_of(heap);
    while (marker.depth > 0 && batch.work < work) {
        const Task *top = marker.stack + marker.depth;
        marker.depth -= MIN(marker.depth, BATCH_SIZE);
        batch.count = 0;
        for (const Task *task = marker.stack + marker.depth; task < top; task++) {
            scan(&marker, *task, &batch);
        }
        for (size_t index = 0; index < batch.count; index++) {
            shade(&marker, references[index]);
        }
    }
    heap->marking.depth = marker.depth;
    return batch.work;
}

static void push(Heap *heap, Word *object) {
    Task *task = &marker_of(heap).stack[heap->marking.depth++];
    task->object = object;
    task->first_slot = 0;
}

// Gives the work of looking for it.
static size_t push_deferred_block(Heap *heap) {
    uint8_t *distances = heap->old.tables[TABLE_DEFERRED].base;
    size_t first = heap->marking.first_deferred;
    size_t block_count = heap->old.end / BLOCK_WORDS + 1;
    size_t block =
        bitmap_find((const Word *)distances, first * CHAR_BIT, block_count * CHAR_BIT, true) /
        CHAR_BIT;
    heap->marking.first_deferred = block < block_count ? block + 1 : SIZE_MAX;
    if (block < block_count) {
        const uint64_t *marks = old_space_bitmap(&heap->old, TABLE_MARKS);
        size_t end = (block + 1) * BLOCK_WORDS;
        size_t place = end - distances[block];
        distances[block] = 0;
        while ((place = bitmap_find(marks, place, end, true)) < end) {
            push(heap, old_space_base(&heap->old) + place);
            place += layout_of(old_space_base(&heap->old) + place).words;
        }
    }
    return (block - first) / BLOCK_WORDS;
}

// ---- Starting and ending ------------------------------------------------------------------------

static void sweep_old_hosts(Heap *heap) {
    HostObject *host = heap->old_hosts.first;
    heap->old_hosts = (HostList){0};
    for (HostObject *next = NULL; host != NULL; host = next) {
        next = host->next;
        if (is_marked(heap, (uintptr_t)host)) {
            host_list_add(&heap->old_hosts, host);
        } else {
            heap->mutator->finalize(host->finalizer, host->data);
        }
    }
}

bool mark(Heap *heap, size_t budget) {
    Marking *marking = &heap->marking;
    if (!marking->is_active) {
        *marking = (Marking){.is_active = true, .first_deferred = SIZE_MAX};
        heap->marking_count++;
    }
    heap->root_work = heap->mutator->visit_roots(heap, shade_roots, heap);
    size_t left = budget / sizeof(Word);
    while (marking->depth > 0 || marking->large_to_mark != NULL ||
           marking->first_deferred != SIZE_MAX) {
        if (left == 0 || heap->mutator->is_interrupted(heap)) {
            return false;
        }
        size_t work = 0;
        if (marking->depth > 0) {
            work = drain(heap, MIN(left, POLLING_WORK));
            work += scan_stacks(heap);
        } else if (marking->large_to_mark != NULL) {
            push(heap, marking->large_to_mark->object);
            marking->large_to_mark = marking->large_to_mark->next_to_mark;
        } else {
            work = push_deferred_block(heap);
        }
        left -= MIN(left, work);
    }
    marking->is_active = false;
    sweep_old_hosts(heap);
    heap->mutator->sweep_stacks(heap);
    old_space_keep_marked(&heap->old);
    large_space_keep_marked(&heap->large);
    return true;
}

void mark_cancel(Heap *heap) {
    if (!heap->marking.is_active) {
        return;
    }
    heap->marking.is_active = false;
    old_space_clear_marks(&heap->old);
    for (LargeObject *large = heap->large.old.first; large != NULL; large = large->next) {
        large->is_marked = false;
    }
}
