// Decodes a module's sections, and finds the first cause if they are malformed.
#include "decode/decode.h"

typedef struct Decoding {
    Arena *arena;
    Bytes bytes;
    FeatureSet disabled;
    Module *module;
} Decoding;

static void read_module(void *context) {
    const Decoding *decoding = context;
    decode_sections(decoding->arena, decoding->bytes, decoding->disabled, decoding->module);
}

static void validate_found_bodies(void *context) {
    const Decoding *decoding = context;
    const Module *module = decoding->module;
    for (uint32_t index = module->imported[EXTERN_FUNCTION];
         index < module->function_count && module->functions[index].body_offset != 0; index++) {
        validate_function(decoding->arena, module, index);
        arena_reset(decoding->arena);
    }
}

// A body of the wrong size garbles all that follows it, so its fault is the one worth reporting.
static void prefer_fault_in_body(Module *module, Error *error) {
    Error earlier;
    Arena scratch;
    error_init(&earlier);
    arena_init(&scratch, &earlier);
    Decoding decoding = {.arena = &scratch, .module = module};
    if (!error_catch(&earlier, validate_found_bodies, &decoding) &&
        earlier.code == ERROR_MALFORMED) {
        earlier.catcher = error->catcher;
        *error = earlier;
    }
    arena_free(&scratch);
}

Module *decode_module(Arena *arena, Bytes bytes, FeatureSet disabled) {
    Decoding decoding = {arena, bytes, disabled, ARENA_ARRAY(arena, Module, 1)};
    if (!error_catch(arena->error, read_module, &decoding)) {
        if (arena->error->code == ERROR_MALFORMED) {
            prefer_fault_in_body(decoding.module, arena->error);
        }
        error_propagate(arena->error);
    }
    return decoding.module;
}
