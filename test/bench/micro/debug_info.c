// The largest function of a real module, compiled with debug information and, in turns, without.
#include <math.h>
#include <stdlib.h>

#include "runtime/compile/compiled.h"
#include "test/bench/shim.h"

static CompiledModule *open_module(bool debug_info, Error *error) {
    size_t size = 0;
    const uint8_t *bytes = bench_real_module(&size);
    uint8_t *copy = malloc(size);
    if (copy == NULL) {
        error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    CompileSettings settings = {.options = {.target = host_target(), .debug_info = debug_info}};
    return compiled_module_validate(&settings, (Bytes){memcpy(copy, bytes, size), size}, error);
}

static uint32_t largest_function(const Module *module) {
    uint32_t largest = 0;
    for (uint32_t index = 0; index < module->function_count; index++) {
        if (module->functions[index].body_size > module->functions[largest].body_size) {
            largest = index;
        }
    }
    return largest;
}

static double time_function(const CompiledModule *compiled, uint32_t function, Error *error) {
    uint64_t start = monotonic_time();
    free(compiled_module_compile_function(compiled, function, NULL, NULL, error));
    return (double)(monotonic_time() - start) / 1e9;
}

// The ratio is that of the best times.
static void time_largest(BenchState *state, const void *argument) {
    (void)argument;
    Error error;
    error_init(&error);
    CompiledModule *plain = open_module(false, &error);
    CompiledModule *described = open_module(true, &error);
    if (plain != NULL && described != NULL) {
        uint32_t function = largest_function(plain->module);
        double best_plain = INFINITY;
        double best_described = INFINITY;
        while (error.code == ERROR_NONE && bench_keep_running(state)) {
            double seconds = time_function(plain, function, &error);
            best_plain = MIN(best_plain, seconds);
            seconds = time_function(described, function, &error);
            best_described = MIN(best_described, seconds);
            bench_set_seconds(state, seconds);
        }
        bench_set_counter(state, "bytes", plain->module->functions[function].body_size);
        bench_set_counter(state, "over plain", best_described / best_plain);
    }
    if (error.code != ERROR_NONE) {
        bench_fail(state, error.message);
    }
    compiled_module_free(plain);
    compiled_module_free(described);
}

void register_benchmarks(void) {
    bench_register_self_timed("largest function with debug information", time_largest, NULL);
}
