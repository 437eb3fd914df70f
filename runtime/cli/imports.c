// What a guest may import besides WASI, and what to try when that is not enough.

#include <stdlib.h>
#include <string.h>

#include "runtime/cli/cli.h"

// The results arrive as zeros.
static wm_error *do_nothing(wm_caller *caller, void *data, const wm_value *arguments,
                            wm_value *results) {
    (void)caller;
    (void)data;
    (void)arguments;
    (void)results;
    return NULL;
}

wm_error *cli_define_zero_stubs(wm_linker *linker, const wm_module *module) {
    wm_error *error = NULL;
    for (size_t index = 0; error == NULL && index < wm_module_import_count(module); index++) {
        if (wm_extern_type_kind(wm_module_import_type(module, index)) == WM_EXTERN_FUNC) {
            wm_name from = wm_module_import_module(module, index);
            wm_name name = wm_module_import_name(module, index);
            char *names[] = {cli_copy_text(from.data, from.size),
                             cli_copy_text(name.data, name.size)};
            error = wm_linker_define_func(linker, names[0], names[1], NULL, do_nothing, NULL);
            free(names[0]);
            free(names[1]);
        }
    }
    return error;
}

wm_error *cli_define_emscripten(wm_linker *linker) {
    return wm_linker_define_func(linker, "env", CLI_EMSCRIPTEN_GROWTH, NULL, do_nothing, NULL);
}

static wm_error *try_to_link(wm_linker *linker, wm_module *module, bool traps) {
    wm_linker_set_trap_unknown_imports(linker, traps);
    wm_linked_module *linked = NULL;
    wm_error *error = wm_linker_link(linker, module, &linked);
    wm_linked_module_free(linked);
    return error;
}

void cli_note_missing_functions(wm_linker *linker, wm_module *module) {
    wm_error *strict = try_to_link(linker, module, false);
    wm_error *lenient = try_to_link(linker, module, true);
    if (strict != NULL &&
        (lenient == NULL || strcmp(wm_error_message(strict), wm_error_message(lenient)) != 0)) {
        fputs("--trap-unknown-imports links missing functions to stubs that trap if they are "
              "called.\n--preload NAME=FILE takes them from another module.\n",
              stderr);
    }
    wm_error_free(strict);
    wm_error_free(lenient);
}
