// What served_02.c and served_03.c share. The path of a request says what they do, and one that
// they do not know gives "hello N", where N counts the requests of the instance, modulo ten.
#pragma once

#include "component.h"

#define SECONDS(count) ((count) * 1000000000ULL)

typedef struct OptionalText {
    bool is_some;
    Text text;
} OptionalText;

static char hello[] = "hello 0\n";
static char filler[4096];

static inline void count_request(void) {
    static unsigned served;
    hello[sizeof "hello"] = (char)('0' + (++served % 10));
}

__attribute__((noinline)) static void crash(void) {
    __builtin_trap();
}

__attribute__((noinline)) static void spin(void) {
    static volatile bool goes_on = true;
    while (goes_on) {
    }
}

// A few processor cycles for each step.
__attribute__((noinline)) static void compute(uint64_t steps) {
    static volatile uint64_t kept;
    uint64_t value = kept;
    for (; steps > 0; steps--) {
        value = (value * value) + steps;
    }
    kept = value;
}

__attribute__((noinline)) static void exhaust(void) {
    while (__builtin_wasm_memory_grow(0, 16) != SIZE_MAX) {
    }
    __builtin_trap();
}

static inline void misbehave(Text path) {
    if (text_is(path, "/trap")) {
        crash();
    } else if (text_is(path, "/spin")) {
        spin();
    } else if (text_is(path, "/spin-in-realloc")) {
        before_reallocating = spin;
    } else if (text_is(path, "/compute")) {
        compute(400000000);
    } else if (text_is(path, "/exhaust")) {
        exhaust();
    } else if (text_is(path, "/grow")) {
        __builtin_wasm_memory_grow(0, 160);
    } else if (text_is(path, "/exit")) {
        exit_with_code(3);
    }
}
