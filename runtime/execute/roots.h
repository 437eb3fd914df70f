// The collector's view of a store.
#pragma once

#include "runtime/gc/heap.h"

extern const Mutator store_mutator;
