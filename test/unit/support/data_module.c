// The module that tests of data images use.
#include "test/unit/support/data_module.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DATA_SIZE = 100000
};

// A shared memory never moves, so it gets the image also where bounds are explicit.
wm_module *data_module(const Guest *guest, char letter) {
    static const char code[] = WAT(
        (memory (export "memory") 2 2 shared)
        (func (export "swap") (param i32) (result i32)
          (i32.load8_u (local.get 0))
          (i32.store8 (local.get 0) (i32.const 1))));
    char *data = calloc(DATA_SIZE + 1, 1);
    char *text = NULL;
    memset(data, letter, DATA_SIZE);
    assert_true(asprintf(&text, "%s (data (i32.const 0) \"%s\")", code, data) > 0);
    wm_module *module = guest_compile(guest, text);
    free(text);
    free(data);
    return module;
}

void check_and_spoil_data(const Guest *guest, wm_module *module, char letter) {
    wm_store *store = NULL;
    wm_instance *instance = NULL;
    EXPECT_OK(wm_store_new(guest->engine, &store));
    EXPECT_OK(wm_instance_new(store, module, NULL, 0, &instance));
    assert_int_equal(guest_result(instance, "swap", 0), letter);
    assert_int_equal(guest_result(instance, "swap", DATA_SIZE - 1), letter);
    assert_int_equal(guest_result(instance, "swap", DATA_SIZE), 0);
    assert_int_equal(guest_result(instance, "swap", 0), 1);
    wm_store_free(store);
}
