// A stand-in for an engine that uses the library as its tier. A test plays the interpreter.
#pragma once

#include "test/unit/support/guest.h"

enum {
    WASM_PAGE = 64 << 10,
    MOST_ITEMS = 4, // globals, and segments of each kind
    LOOP_OPCODE = 0x03,
};

typedef struct OtherEngine OtherEngine;
typedef wm_error *Interpreter(OtherEngine *other, wm_caller *caller, uint32_t function,
                              wm_raw *slots);

// It has at most one memory and one table. All its state starts as zeros.
struct OtherEngine {
    Guest *guest;
    wm_compiler *compiler;
    wm_instance *instance;
    bool is_guarded; // else the memory moves whenever it grows
    bool refuses_growth;
    wm_view memory;
    wm_view table;
    size_t element_size;
    wm_raw globals[MOST_ITEMS];
    wm_view elements[MOST_ITEMS];
    bool data_is_dropped[MOST_ITEMS];
    uint64_t root; // a reference in one of its frames
    Interpreter *interpreter;
    unsigned callback_count;
};

// A test whose state is an OtherEngine with no module yet. Code is verified, and bounds are
// explicit.
#define ENGINE_TEST(name) cmocka_unit_test_setup_teardown(name, other_set_up, other_tear_down)
int other_set_up(void **state);
int other_tear_down(void **state);

// Makes the compiler and the state, and attaches. Imports come from the guest's linker.
wm_error *other_attach(OtherEngine *other, const char *text);
#define ATTACH_WAT(other, ...) EXPECT_OK(other_attach(other, #__VA_ARGS__))

// These are wm_grow_callbacks.
bool other_grow_memory(void *other, uint64_t size);
bool other_grow_table(void *other, uint64_t size);

wm_func *other_func(const OtherEngine *other, uint32_t function);
// The module offset of an opcode in the code section: its occurrence `number`, counted from 0. No
// immediate before it may have the same value.
size_t other_offset(const OtherEngine *other, uint8_t opcode, unsigned number);

wm_error *other_compile(const OtherEngine *other, uint32_t function, size_t loop,
                        const wm_count *counts, size_t count, wm_code **code);
void other_install(const OtherEngine *other, uint32_t function);

// Call a function that has at most one parameter and one result, both i32s.
wm_error *other_call(const OtherEngine *other, uint32_t function, int32_t argument);
int32_t other_result(const OtherEngine *other, uint32_t function, int32_t argument);
