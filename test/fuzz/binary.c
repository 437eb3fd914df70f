// Feeds bytes to the binary decoder. A refusal must name a place in the input. Whatever validates
// must compile for both targets, under the verifiers and within the bounds on memory and code, and
// behave the same in two modes.
#include "decode/decode.h"
#include "runtime/compile/pipeline.h"
#include "runtime/compile/supervisor.h"
#include "test/fuzz/support/trial.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

enum {
    LEB_BITS = 7,
    LEB_CONTINUES = 0x80,
    MOST_GROWTH = 16, // of a body, in one mutation
    NAMED_LOCALS = 4,
};

typedef struct Decoding {
    Bytes bytes;
    Error error;
    Arena arena;
    Arena scratch;
    Module *module; // once all but the bodies is valid
} Decoding;

static void decode(void *context) {
    Decoding *decoding = context;
    decoding->module = decode_module(&decoding->arena, decoding->bytes, FEATURE_NONE);
    validate_functions(&decoding->scratch, decoding->module);
    decode_hints(&decoding->arena, decoding->module);
}

static bool start_decoding(Decoding *decoding, Bytes bytes) {
    *decoding = (Decoding){.bytes = bytes};
    error_init(&decoding->error);
    arena_init(&decoding->arena, &decoding->error);
    arena_init(&decoding->scratch, &decoding->error);
    return error_catch(&decoding->error, decode, decoding);
}

static void end_decoding(Decoding *decoding) {
    arena_free(&decoding->scratch);
    arena_free(&decoding->arena);
}

// Without the fuel and the canonical NaNs that a run needs.
static void compile_for(Arena *arena, const Module *module, TargetId target, unsigned variation) {
    CompileOptions options = {
        .target = target,
        .bounds = variation % 2 ? BOUNDS_EXPLICIT : BOUNDS_GUARD,
        .plain = variation % 3 == 0,
        .verify = true,
    };
    Pipeline pipeline;
    pipeline_init(&pipeline, arena, module, &options);
    Supervisor supervisor;
    supervisor_init(&supervisor, (CompileLimits){compile_memory_bound(module->bytes.size), 0},
                    NULL);
    Arena scratch;
    arena_init(&scratch, arena->error);
    arena_watch(&scratch, &supervisor.watcher);
    for (uint32_t index = module->imported[EXTERN_FUNCTION]; index < module->function_count;
         index++) {
        Compilation compilation = {0};
        pipeline_run(&pipeline, &scratch, index, &compilation);
        REQUIRE(compilation.code.bytes.size + compilation.code.tables_size <=
                code_bound(module->functions[index].body_size));
        decode_local_names(arena, module, index, NAMED_LOCALS);
    }
    arena_free(&scratch);
}

// Fuel does not end a wait.
static bool may_wait(const Module *module) {
    for (uint32_t index = 0; index < module->memory_count; index++) {
        if (module->memories[index].is_shared) {
            return true;
        }
    }
    return false;
}

static void try_bytes(Arena *arena, Bytes input) {
    Decoding decoding;
    if (start_decoding(&decoding, input)) {
        unsigned variation = (unsigned)input.size;
        compile_for(arena, decoding.module, TARGET_X86_64, variation);
        compile_for(arena, decoding.module, TARGET_AARCH64, variation);
        if (!may_wait(decoding.module)) {
            compare_modes(arena, input, variation, true);
        }
    } else if (decoding.error.offset > input.size) {
        report_finding("an error names no place in the input: %s", decoding.error.message);
    }
    end_decoding(&decoding);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(try_bytes, (Bytes){data, size});
    return 0;
}

// Adds to the LEB that ends just before `end`, and keeps its length.
static void adjust_size(uint8_t *end, const uint8_t *start, size_t change) {
    uint8_t *first = end - 1;
    while (first > start && (first[-1] & LEB_CONTINUES) != 0) {
        first--;
    }
    for (; first < end; first++) {
        change += *first & (LEB_CONTINUES - 1);
        *first = (uint8_t)((*first & LEB_CONTINUES) | (change & (LEB_CONTINUES - 1)));
        change >>= LEB_BITS;
    }
}

// Most mutations change one body and the sizes around it, since a wrong size hides all the rest.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    Decoding decoding;
    start_decoding(&decoding, (Bytes){data, size});
    const Module *module = decoding.module;
    if (module == NULL || module->function_count == module->imported[EXTERN_FUNCTION] ||
        seed % 4 == 0) {
        end_decoding(&decoding);
        return LLVMFuzzerMutate(data, size, room);
    }
    uint32_t body_count = module->function_count - module->imported[EXTERN_FUNCTION];
    const Function *function =
        &module->functions[module->imported[EXTERN_FUNCTION] + (seed / 4 % body_count)];
    uint8_t *body = data + function->body_offset;
    size_t rest = size - function->body_offset - function->body_size;
    size_t body_room = function->body_size + MIN(room - size, MOST_GROWTH);
    memmove(body + body_room, body + function->body_size, rest);
    size_t body_size = LLVMFuzzerMutate(body, function->body_size, body_room);
    memmove(body + body_size, body + body_room, rest);
    size_t change = body_size - function->body_size;
    adjust_size(body, data, change);
    adjust_size(data + module->code_offset, data, change);
    end_decoding(&decoding);
    return size + change;
}
