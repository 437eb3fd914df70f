// The code of one function: installing it, and reading its bytes and side tables.
#include <stdlib.h>

#include "runtime/api/compiler.h"
#include "wasm/positions.h"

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

wm_error *code_new(wm_module *module, uint32_t index, const Guidance *guidance,
                   FunctionCode *function, wm_code **code) {
    wm_code *result = malloc(sizeof *result + count_sites(function) * sizeof(wm_site));
    if (result == NULL) {
        free(function);
        return failure_out_of_memory();
    }
    *result = (wm_code){
        .module = module_hold(module),
        .index = index,
        .starts_at_loop = guidance->loop != 0,
        .entry_value_count = guidance->entry_value_count,
        .function = function,
    };
    list_sites(result);
    *code = result;
    return NULL;
}

void wm_code_free(wm_code *code) {
    if (code != NULL) {
        module_release(code->module);
        free(code->function);
        free(code);
    }
}

wm_error *open_for_attaching(wm_module *module) {
    Error error;
    error_init(&error);
    return compiled_module_open(module->attached->compiled, &error) ? NULL
                                                                    : failure_from_error(&error);
}

wm_error *wm_code_install(wm_code *code) {
    wm_error *error = open_for_attaching(code->module);
    if (error != NULL || code->address != NULL) {
        return error;
    }
    Error failure;
    error_init(&failure);
    const void *address = compiled_module_install(code->module->attached->compiled, code->index,
                                                  code->function, code->starts_at_loop, &failure);
    if (address == NULL) {
        return failure_from_error(&failure);
    }
    code->address = address;
    return NULL;
}

size_t wm_code_entry_value_count(const wm_code *code) {
    return code->entry_value_count;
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
    return index < call.root_count ? call_site_root(&call, index) : 0;
}
