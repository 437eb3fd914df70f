// Compiled files of components: ELF objects that hold a component, and code for each of its plan's
// modules. The plan is not stored, since the same build makes the same one again.
#pragma once

#include "runtime/component/plan/component.h"

// Whether this is the start of one.
bool is_compiled_component(Bytes bytes);

// The bytes are from malloc.
wm_error *component_serialize(const wm_component *component, uint8_t **bytes, size_t *size);
wm_error *component_save(const wm_component *component, const char *path);

// Maps the open file, or with -1 copies the bytes. It recompiles the component inside unless the
// code suits the host and the engine.
wm_error *component_load_compiled(wm_engine *engine, int descriptor, Bytes bytes,
                                  wm_component **component);
