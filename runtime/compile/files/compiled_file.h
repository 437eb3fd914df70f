// Compiled files: saves a module with its code, and loads it again.
#pragma once

#include "runtime/compile/compile.h"

bool is_compiled_file(Bytes bytes);

// The bytes are from malloc; null on failure.
Bytes compiled_module_serialize(const CompiledModule *compiled, Error *error);
bool compiled_module_save(const CompiledModule *compiled, const char *path, Error *error);

// These recompile the module inside unless its code suits the host and the settings. The first
// copies the bytes. The second maps a regular file, and leaves the descriptor open.
CompiledModule *compiled_module_deserialize(const CompileSettings *settings, Bytes file,
                                            Error *error);
CompiledModule *compiled_module_map(const CompileSettings *settings, int descriptor, Error *error);

// ---- For the cache
// --------------------------------------------------------------------------------

// The same for two sets of options exactly when they give the same compiled file.
uint64_t options_key(const CompileOptions *options);
// A hash of the sources of this build.
const char *source_digest(void);

// Writes a private file in the open folder, by renaming. Fails rather than pass `size_limit`.
bool save_compiled_file_in(const CompiledModule *compiled, int folder, const char *name,
                           uint64_t size_limit, Error *error);

// Null unless the file is whole, and holds just what compiling `binary` now would give.
CompiledModule *map_exact_compiled_file(const CompileSettings *settings, int descriptor,
                                        Bytes binary);
