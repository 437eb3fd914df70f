// How text and files are read, for modules and for components. `result` is passed on to a loader.
#pragma once

#include "decode/text/text.h"
#include "runtime/compile/compile.h"
#include "wasmunch.h"

// Compiles a module, as part of a compilation that has begun already. It holds the `home` that the
// bytes lie in, or without one copies them. Without settings it only validates.
wm_error *load_part(wm_engine *engine, const CompileSettings *settings, Bytes part,
                    SharedPages *home, Supervisor *supervisor, wm_module **module)
    SHARED_AS(load_part);

typedef WatModule TextTranslator(Arena *arena, Bytes source);

// The binary is lent. The supervisor has watched the translation.
typedef wm_error *TranslationLoader(wm_engine *engine, Bytes binary, Supervisor *supervisor,
                                    void *result);

// An error of either step gets the line and column of its place in the text, and an excerpt.
wm_error *load_text(wm_engine *engine, Bytes text, TextTranslator *translator,
                    TranslationLoader *loader, void *result) SHARED_AS(load_text);

typedef struct FileLoader {
    // To take over the contents, which come from malloc, it leaves them empty.
    wm_error *(*read)(wm_engine *engine, Bytes *contents, void *result);
    // Used instead for a compiled file that is allowed and can be mapped. It may be null.
    wm_error *(*map)(wm_engine *engine, int descriptor, void *result);
} FileLoader;

wm_error *load_file(wm_engine *engine, const char *path, const FileLoader *loader, void *result)
    SHARED_AS(load_file);
