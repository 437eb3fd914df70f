// What the guests share that call WASI 0.2 and 0.3 directly, by the canonical ABI.
//
// They have no C library. A failed check prints its line on standard error, and exits with 101.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IMPORT_02(interface, name) \
    __attribute__((import_module("wasi:" interface "@0.2.12"), import_name(name)))
#define IMPORT_03(interface, name) \
    __attribute__((import_module("wasi:" interface "@0.3.0"), import_name(name)))
#define BUILT_IN(name) __attribute__((import_module("$root"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef uint32_t Handle;

typedef struct Text {
    const char *data;
    size_t size;
} Text;

typedef struct Texts {
    const Text *items;
    size_t count;
} Texts;

// A result<T, stream-error>, where T is nothing or a list.
typedef struct StreamResult {
    bool is_error;
    union {
        Text bytes;
        struct {
            bool is_closed;
            Handle error;
        };
    };
} StreamResult;

IMPORT_02("cli/environment", "get-arguments") void get_arguments(Texts *result);
IMPORT_02("cli/exit", "exit-with-code") _Noreturn void exit_with_code(int code);
IMPORT_02("cli/stdout", "get-stdout") Handle get_stdout(void);
IMPORT_02("cli/stderr", "get-stderr") Handle get_stderr(void);
IMPORT_02("io/streams", "[method]output-stream.blocking-write-and-flush")
void write_and_flush(Handle stream, const void *bytes, size_t size, StreamResult *result);

// Nothing is freed, but a guest may set this back to an earlier value.
static uintptr_t heap_end;
static void (*before_reallocating)(void); // or null

EXPORT("cabi_realloc") void *reallocate(void *old, size_t old_size, size_t alignment, size_t size) {
    extern char __heap_base;
    if (before_reallocating != NULL) {
        before_reallocating();
    }
    uintptr_t start =
        ((heap_end != 0 ? heap_end : (uintptr_t)&__heap_base) + alignment - 1) & ~(alignment - 1);
    heap_end = start + size;
    size_t pages = (heap_end >> 16) + 1;
    if (pages > __builtin_wasm_memory_size(0)) {
        __builtin_wasm_memory_grow(0, pages - __builtin_wasm_memory_size(0));
    }
    return __builtin_memcpy((void *)start, old, old_size);
}

static inline Text text_of(const char *string) {
    Text text = {string, 0};
    while (((const volatile char *)string)[text.size] != '\0') {
        text.size++;
    }
    return text;
}

static inline bool text_is(Text text, const char *string) {
    size_t size = 0;
    while (size < text.size && text.data[size] == string[size]) {
        size++;
    }
    return size == text.size && string[size] == '\0';
}

static inline void print_to(Handle stream, Text text) {
    write_and_flush(stream, text.data, text.size, &(StreamResult){0});
}

static inline void print(const char *string) {
    print_to(get_stdout(), text_of(string));
}

static inline void check(bool holds, const char *complaint) {
    if (!holds) {
        print_to(get_stderr(), text_of(complaint));
        exit_with_code(101);
    }
}

#define QUOTE(text) #text
#define LINE_TEXT(line) QUOTE(line)
#define CHECK(condition) check(condition, "line " LINE_TEXT(__LINE__) ": " #condition "\n")

// One of the things that a guest can be told to do, by its first argument.
typedef struct Mode {
    const char *name;
    void (*run)(void);
} Mode;

#define MODE(function) {#function, function}

// Gives the result of `run`.
static inline int run_mode(const Mode *modes, size_t count) {
    Texts arguments;
    get_arguments(&arguments);
    for (size_t index = 0; index < count; index++) {
        if (arguments.count > 1 && text_is(arguments.items[1], modes[index].name)) {
            modes[index].run();
            return 0;
        }
    }
    return 1;
}
