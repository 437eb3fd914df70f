// The two kinds of collection. Each leaves nothing alive in the nursery, and allocates nothing.
#pragma once

#include "runtime/gc/heap.h"

// The old generation must have room for the whole nursery. Gives the work of finding the roots,
// which is spent even if nothing survives.
size_t collect_minor(Heap *heap);

// Copies into `to`, which must have room for both generations. The caller then makes it the old
// one.
void collect_major(Heap *heap, Space *to);
