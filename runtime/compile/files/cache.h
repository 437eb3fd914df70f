// A folder of compiled files, named by a hash of the module and the options.
//
// Only a folder that cannot be trusted is an error. A file that is missing, damaged or cannot be
// written just means compiling.
#pragma once

#include "runtime/compile/compile.h"

// As compiled_module_new, but through the cache if the settings name one.
CompiledModule *compile_through_cache(const CompileSettings *settings, Bytes binary,
                                      SharedPages *home, Supervisor *supervisor, Error *error);
