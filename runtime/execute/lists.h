// Moves lists of values for code on the plain path: see wasm/abi/slots.h.
#pragma once

#include "wasm/abi/abi.h"
#include "wasm/abi/slots.h"

void move_slots(const InstanceContext *context, ListMove kind, uint32_t index, FrameSlot *frame,
                size_t first, uint64_t word);
