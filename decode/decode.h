// The binary format: bytes to a validated module, and a function body to SSA.
#pragma once

#include "decode/body/body.h"
#include "decode/module/module.h"

// Decodes and validates everything but the function bodies. The module points into `bytes`.
// It raises on the arena's error, as validation later does for a body that uses a disabled feature.
Module *decode_module(Arena *arena, Bytes bytes, FeatureSet disabled);
