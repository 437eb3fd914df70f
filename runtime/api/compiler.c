// The compiler as a tier of another engine: one function at a time, on the host's own threads.
#include <stdlib.h>

#include "runtime/instance/failure.h"
#include "runtime/instance/module.h"
#include "wasm/positions.h"

struct wm_compiler {
    wm_module *module; // has no code until it is finished
    atomic_bool is_cancelled;
    Lock finishing;
    ForkGuard fork_guard;
    bool is_finished;
};

struct wm_code {
    FunctionCode *function;
    size_t site_count;
    wm_site sites[];
};

wm_error *wm_compiler_new(wm_engine *engine, const void *bytes, size_t size,
                          wm_compiler **compiler) {
    wm_compiler *result = malloc(sizeof *result);
    Bytes binary = result == NULL ? (Bytes){0} : copy_binary(bytes, size);
    if (binary.data == NULL) {
        free(result);
        return failure_out_of_memory();
    }
    *result = (wm_compiler){0};
    fork_guard_add(&result->fork_guard, &result->finishing, NULL);
    Error failure;
    error_init(&failure);
    CompiledModule *compiled = compiled_module_validate(&engine->settings, binary, &failure);
    wm_error *error = module_adopt(engine, compiled, &failure, &result->module);
    if (error != NULL) {
        wm_compiler_free(result);
        return error;
    }
    *compiler = result;
    return NULL;
}

void wm_compiler_free(wm_compiler *compiler) {
    if (compiler != NULL) {
        fork_guard_remove(&compiler->fork_guard);
        wm_module_free(compiler->module);
        free(compiler);
    }
}

uint32_t wm_compiler_first_function(const wm_compiler *compiler) {
    return compiler->module->decoded->imported[EXTERN_FUNCTION];
}

uint32_t wm_compiler_function_count(const wm_compiler *compiler) {
    return compiler->module->decoded->function_count;
}

void wm_compiler_cancel(wm_compiler *compiler) {
    compiler->is_cancelled = true;
}

static wm_error *cancellation(void) {
    return failure_new(WM_ERROR_CANCELLED, "the compilation was cancelled");
}

wm_error *wm_compiler_finish(wm_compiler *compiler, wm_module **module) {
    if (compiler->is_cancelled) {
        return cancellation();
    }
    Error error;
    error_init(&error);
    lock_acquire(&compiler->finishing);
    bool is_finished =
        compiler->is_finished ||
        compiled_module_compile(compiler->module->compiled, &compiler->is_cancelled, &error);
    compiler->is_finished = is_finished;
    lock_release(&compiler->finishing);
    if (!is_finished) {
        return failure_from_error(&error);
    }
    *module = wm_module_copy(compiler->module);
    return NULL;
}

static size_t count_sites(const FunctionCode *function) {
    size_t count = function->relocation_count;
    for (SiteReader reader = side_tables_sites(function->tables); site_reader_next(&reader);) {
        count++;
    }
    return count;
}

static void list_sites(wm_code *code) {
    const FunctionCode *function = code->function;
    for (SiteReader reader = side_tables_sites(function->tables); site_reader_next(&reader);) {
        Site site = reader.site;
        bool is_call = site.trap == TRAP_NONE;
        code->sites[code->site_count++] = (wm_site){
            .kind = is_call ? WM_SITE_CALL : WM_SITE_TRAP,
            .code_offset = site.offset,
            .module_offset =
                outermost_offset(side_tables_inlined_calls(function->tables), site.position),
            .detail = is_call ? side_tables_call(function->tables, site.offset).handler : site.trap,
        };
    }
    for (uint32_t number = 0; number < function->relocation_count; number++) {
        Relocation relocation = function->relocations[number];
        code->sites[code->site_count++] =
            (wm_site){WM_SITE_RELOCATION, relocation.offset, 0, relocation.callee};
    }
}

wm_error *wm_compiler_compile(wm_compiler *compiler, uint32_t function, wm_code **code) {
    if (function < wm_compiler_first_function(compiler) ||
        function >= wm_compiler_function_count(compiler)) {
        return failure_new(WM_ERROR_ARGUMENT, "function %u has no body in this module", function);
    }
    if (compiler->is_cancelled) {
        return cancellation();
    }
    Error error;
    error_init(&error);
    FunctionCode *compiled = compiled_module_compile_function(compiler->module->compiled, function,
                                                              &compiler->is_cancelled, &error);
    if (compiled == NULL) {
        return failure_from_error(&error);
    }
    wm_code *result = malloc(sizeof *result + count_sites(compiled) * sizeof(wm_site));
    if (result == NULL) {
        free(compiled);
        return failure_out_of_memory();
    }
    *result = (wm_code){.function = compiled};
    list_sites(result);
    *code = result;
    return NULL;
}

void wm_code_free(wm_code *code) {
    if (code != NULL) {
        free(code->function);
        free(code);
    }
}

wm_bytes wm_code_bytes(const wm_code *code) {
    return (wm_bytes){code->function->bytes.data, code->function->bytes.size};
}

uint32_t wm_code_frame_size(const wm_code *code) {
    return side_tables_frame_size(code->function->tables);
}

size_t wm_code_site_count(const wm_code *code) {
    return code->site_count;
}

wm_site wm_code_site(const wm_code *code, size_t index) {
    return code->sites[index];
}

static CallSite call_at(const wm_code *code, size_t site) {
    return code->sites[site].kind == WM_SITE_CALL
               ? side_tables_call(code->function->tables, code->sites[site].code_offset)
               : (CallSite){0};
}

size_t wm_code_root_count(const wm_code *code, size_t site) {
    return call_at(code, site).root_count;
}

uint32_t wm_code_root(const wm_code *code, size_t site, size_t index) {
    CallSite call = call_at(code, site);
    return index < call.root_count ? call.roots[index] : 0;
}
