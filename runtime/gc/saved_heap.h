// A heap as it was at a checkpoint. Every object returns to the address that it had then.
#pragma once

#include "runtime/gc/heap.h"
#include "runtime/platform/page_image.h"

// All zeros may be freed.
typedef struct SavedHeap {
    Heap heap;
    PageImage old;
    PageImage *large; // in the order of their list
    size_t large_count;
    uint64_t *kept_objects; // the heap's, as they were at first
} SavedHeap;

// It collects first. False if memory is short; the result must be freed all the same.
bool heap_save(Heap *heap, SavedHeap *saved);
// Runs the finalizers of the host objects that have come since. The caller restores the roots.
void heap_restore(Heap *heap, const SavedHeap *saved, PageScanner *scanner);
void saved_heap_free(Heap *heap, SavedHeap *saved);
