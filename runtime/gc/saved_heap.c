// Saves and restores a heap, as images of its pages.
//
// Collections go on as usual in between: whatever they move or free in the old space only changes
// pages. What they could not undo is to unmap a large object, or to finalize a host object. So
// those are roots for as long as the heap is saved.
#include "runtime/gc/saved_heap.h"

#include <stdlib.h>

#include "runtime/gc/collector.h"

static bool keep_objects(Heap *heap, SavedHeap *saved) {
    size_t large_count = 0;
    for (const LargeObject *large = heap->large.old.first; large != NULL; large = large->next) {
        large_count++;
    }
    size_t count = large_count + heap->old_hosts.count;
    saved->large = calloc(large_count + 1, sizeof *saved->large);
    saved->kept_objects = calloc(2 * count + 1, sizeof *saved->kept_objects);
    if (saved->large == NULL || saved->kept_objects == NULL) {
        return false;
    }
    uint64_t *next = saved->kept_objects;
    for (const LargeObject *large = heap->large.old.first; large != NULL; large = large->next) {
        *next++ = (uintptr_t)large->object;
    }
    for (const HostObject *host = heap->old_hosts.first; host != NULL; host = host->next) {
        *next++ = (uintptr_t)host;
    }
    saved->large_count = large_count;
    heap->kept_objects = memcpy(next, saved->kept_objects, count * sizeof *next);
    heap->kept_count = count;
    return true;
}

bool heap_save(Heap *heap, SavedHeap *saved) {
    if (heap->bytes_charged > 0 && !heap_collect(heap)) {
        return false;
    }
    heap_close_holes(heap);
    if (!keep_objects(heap, saved)) {
        return false;
    }
    for (size_t index = 0; index < saved->large_count; index++) {
        LargeObject *large = large_object_of(saved->kept_objects[index]);
        large->is_kept = true;
        if (!page_image_new(&saved->large[index], (Reservation){(uint8_t *)large, large->size})) {
            return false;
        }
    }
    OldSpace *old = &heap->old;
    old->kept = (Reservation){old->objects.base, align_up(old_range(heap).size, host_page_size())};
    old->has_image |= old->kept.size > 0;
    saved->heap = *heap;
    return page_image_new(&saved->old, old->kept);
}

static void finalize_new_hosts(HostList list) {
    for (const HostObject *host = list.first; host != NULL; host = host->next) {
        if (host->finalizer != NULL) {
            host->finalizer(host->data);
        }
    }
}

static void release_new_large(LargeList list) {
    for (LargeObject *large = list.first, *next = NULL; large != NULL; large = next) {
        next = large->next;
        if (!large->is_kept) {
            pages_release((Reservation){(uint8_t *)large, large->size});
        }
    }
}

// The mappings and side tables stay as large as they have grown.
static void restore_old_space(Heap *heap, const SavedHeap *saved, PageScanner *scanner) {
    OldSpace *old = &heap->old;
    size_t end = saved->heap.old.end;
    bool has_changed = heap->minor_count != saved->heap.minor_count ||
                       heap->major_count != saved->heap.major_count;
    if (old_space_has_left(old)) {
        pages_release(old->objects);
        old->objects = old->kept;
        old->has_image = true;
        old->end = end;
        has_changed = true;
    }
    if (has_changed && old->objects.size > 0) {
        old->occupied = end;
        old_space_close_holes(old);
    }
    page_image_restore(&saved->old, scanner);
}

void heap_restore(Heap *heap, const SavedHeap *saved, PageScanner *scanner) {
    for (size_t index = saved->large_count; index < heap->kept_count; index++) {
        ((HostObject *)heap->kept_objects[index])->finalizer = NULL;
    }
    finalize_new_hosts(heap->young_hosts);
    finalize_new_hosts(heap->old_hosts);
    mark_cancel(heap);
    release_new_large(heap->large.young);
    release_new_large(heap->large.old);
    restore_old_space(heap, saved, scanner);
    for (size_t index = 0; index < saved->large_count; index++) {
        page_image_restore(&saved->large[index], scanner);
    }
    memcpy(heap->kept_objects, saved->kept_objects, heap->kept_count * sizeof *heap->kept_objects);

    Heap present = *heap;
    *heap = saved->heap;
    heap->nursery = present.nursery;
    heap->remembered = present.remembered;
    heap->old = present.old;
    heap->large.spare = present.large.spare;
    heap->bytes_charged = present.bytes_charged;
    heap_release_young(heap);
}

void saved_heap_free(Heap *heap, SavedHeap *saved) {
    for (size_t index = 0; index < saved->large_count; index++) {
        large_object_of(saved->kept_objects[index])->is_kept = false;
        page_image_free(&saved->large[index]);
    }
    if (old_space_has_left(&heap->old)) {
        pages_release(heap->old.kept);
    }
    heap->old.kept = (Reservation){0};
    heap->kept_objects = NULL;
    heap->kept_count = 0;
    page_image_free(&saved->old);
    free(saved->large);
    free(saved->kept_objects);
}
