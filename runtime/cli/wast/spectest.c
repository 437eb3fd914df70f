// The `spectest` module, which scripts import from.

#include <inttypes.h>
#include <stdio.h>

#include "runtime/cli/wast/wast.h"

static const struct {
    const char *name;
    const char *signature;
} functions[] = {
    {"print", ""},
    {"print_i32", "i32"},
    {"print_i64", "i64"},
    {"print_f32", "f32"},
    {"print_f64", "f64"},
    {"print_i32_f32", "i32 f32"},
    {"print_f64_f64", "f64 f64"},
};

typedef struct SpectestExtern {
    const char *name;
    wm_extern_kind kind;
    unsigned flags;
    uint64_t minimum;
    uint64_t maximum;
    wm_value value;
} SpectestExtern;

static const SpectestExtern externs[WAST_SPECTEST_EXTERNS] = {
    {"global_i32", WM_EXTERN_GLOBAL, .value = {WM_I32, .i32 = 666}},
    {"global_i64", WM_EXTERN_GLOBAL, .value = {WM_I64, .i64 = 666}},
    {"global_f32", WM_EXTERN_GLOBAL, .value = {WM_F32, .f32 = 666.6F}},
    {"global_f64", WM_EXTERN_GLOBAL, .value = {WM_F64, .f64 = 666.6}},
    {"table", WM_EXTERN_TABLE, .minimum = 10, .maximum = 20},
    {"table64", WM_EXTERN_TABLE, WM_ADDRESS_64, .minimum = 10, .maximum = 20},
    {"memory", WM_EXTERN_MEMORY, .minimum = 1, .maximum = 2},
    {"shared_memory", WM_EXTERN_MEMORY, WM_SHARED, .minimum = 1, .maximum = 2},
};

static wm_error *print_arguments(wm_caller *caller, void *data, const wm_value *arguments,
                                 wm_value *results) {
    (void)data;
    (void)results;
    for (size_t index = 0; index < wm_signature_parameter_count(wm_caller_signature(caller));
         index++) {
        wm_value value = arguments[index];
        if (value.kind == WM_I32 || value.kind == WM_I64) {
            printf("%" PRId64, value.kind == WM_I32 ? value.i32 : value.i64);
        } else {
            printf("%g", value.kind == WM_F32 ? value.f32 : value.f64);
        }
        printf(" : %s\n", wm_type_name(value.kind));
    }
    return NULL;
}

static wm_extern *create_extern(WastRun *run, const SpectestExtern *item) {
    if (item->kind == WM_EXTERN_GLOBAL) {
        wm_global *global = NULL;
        wast_check(run,
                   wm_global_new(run->store, item->value.kind, item->flags, item->value, &global));
        return wm_global_extern(global);
    }
    if (item->kind == WM_EXTERN_TABLE) {
        wm_table *table = NULL;
        wast_check(run, wm_table_new(run->store, WM_FUNCREF, item->minimum, item->maximum,
                                     item->flags, NULL, &table));
        return wm_table_extern(table);
    }
    wm_memory *memory = NULL;
    wast_check(run, wm_memory_new(run->store, item->minimum, item->maximum, item->flags, &memory));
    return wm_memory_extern(memory);
}

void wast_create_spectest(WastRun *run) {
    for (size_t index = 0; index < COUNT_OF(externs); index++) {
        run->spectest[index] = create_extern(run, &externs[index]);
    }
}

void wast_reset_linker(WastRun *run) {
    wm_linker *linker = NULL;
    wast_check(run, wm_linker_new(run->engine, &linker));
    wm_linker_free(run->linker);
    run->linker = linker;
    for (size_t index = 0; index < COUNT_OF(functions); index++) {
        wast_check(run, wm_linker_define_func(linker, "spectest", functions[index].name,
                                              functions[index].signature, print_arguments, NULL));
    }
    for (size_t index = 0; index < COUNT_OF(externs); index++) {
        wast_check(run,
                   wm_linker_define(linker, "spectest", externs[index].name, run->spectest[index]));
    }
}
