// Uses a component as a library: provides its import, holds its resources, and passes it values.
// The component may be written in any language, and has the world of library.wit.
//
//     cc library.c $(pkg-config --cflags --libs wasmunch-component) && ./a.out library.wat
#include <wasmunch_component.h>

#include "check.h"

// Cases and flags are numbered in the order of the WIT.
enum {
    DOT,
    CIRCLE,
    PATH,
    NOTHING
};
enum {
    METRE,
    FOOT
};
enum {
    BOLD = 1 << 0,
    DASHED = 1 << 1,
    FILLED = 1 << 2
};

#define POINT(x, y) WM_RECORD(wm_val_f64(x), wm_val_f64(y))
// For "%.*s": a string has no zero byte at its end.
#define TEXT(value) (int)(value).string.size, (value).string.data
#define CALL(name, ...) call(name, WM_RECORD(__VA_ARGS__))

static wm_component_instance *instance;

static wm_val call(const char *name, wm_val arguments) {
    wm_component_func *func = wm_component_instance_func(instance, "munch:demo/shapes", name);
    wm_val result;
    check(wm_component_func_call(func, arguments.list.items, arguments.list.count, &result));
    return result;
}

static wm_error *log_line(wm_call *host_call, void *file, const wm_val *arguments) {
    (void)host_call;
    fprintf(file, "journal: %.*s\n", TEXT(arguments[0]));
    return NULL;
}

static const wm_member journal[] = {
    {"log", "func(line: string)", log_line, NULL},
};

static void print_shape(const wm_val *shape) {
    const wm_val *payload = shape->payload;
    switch (shape->index) {
    case DOT:
        printf("a dot at %g, %g\n", payload->list.items[0].f64, payload->list.items[1].f64);
        break;
    case CIRCLE:
        printf("a circle of radius %g\n", (double)payload->list.items[1].f32);
        break;
    case PATH:
        printf("a path of %zu points\n", payload->list.count);
        break;
    default:
        printf("nothing\n");
    }
}

static void use_resources(wm_store *store, wm_val path) {
    wm_val left = CALL("[constructor]canvas", wm_val_string("left"));
    wm_val right = CALL("[constructor]canvas", wm_val_string("right"));
    CALL("[method]canvas.add", left, WM_CASE(DOT, POINT(1, 2)));
    CALL("[method]canvas.add", left, WM_CASE(CIRCLE, WM_RECORD(POINT(0, 0), wm_val_f32(2.5F))));
    CALL("[method]canvas.add", right, path);
    wm_val both = CALL("[static]canvas.join", left, right);
    check(wm_resource_drop(store, &left));
    check(wm_resource_drop(store, &right));

    wm_val count = CALL("[method]canvas.add", both, wm_val_case(NOTHING, NULL));
    wm_val name = CALL("[method]canvas.name", both);
    wm_val shapes = CALL("[method]canvas.all", both);
    printf("%.*s has %u shapes\n", TEXT(name), count.u32);
    for (size_t index = 0; index < shapes.list.count; index++) {
        print_shape(&shapes.list.items[index]);
    }
    wm_val_free(&name);
    wm_val_free(&shapes);
    check(wm_resource_drop(store, &both));

    // A mistake of the host is an error, and does the guest no harm.
    wm_component_func *func =
        wm_component_instance_func(instance, "munch:demo/shapes", "[method]canvas.name");
    wm_error *error = wm_component_func_call(func, &both, 1, &name);
    printf("%s\n", wm_error_message(error));
    wm_error_free(error);
}

static void print_length(wm_val shape) {
    wm_val length = CALL("length", shape, wm_val_case(FOOT, NULL));
    if (length.index == WM_CASE_OK) {
        printf("%.1f feet\n", length.payload->f64);
    } else {
        printf("error: %.*s\n", TEXT(*length.payload));
    }
    wm_val_free(&length);
}

static void use_lists(void) {
    wm_val label = WM_RECORD(wm_val_string("hello"), wm_val_flags(BOLD | FILLED),
                             WM_SOME(wm_val_u8(12)), wm_val_u64(41));
    wm_val labels = CALL("shout", wm_val_list(&label, 1));
    const wm_val *fields = labels.list.items[0].list.items;
    printf("%.*s, %s, size %u, id %llu\n", TEXT(fields[0]), fields[1].u32 & BOLD ? "bold" : "thin",
           fields[2].payload->u8, (unsigned long long)fields[3].u64);
    wm_val_free(&labels);

    // A list of numbers is an array in both directions.
    wm_val flipped = CALL("flip", wm_val_bytes("stressed", 8));
    printf("%.*s\n", (int)flipped.numbers.count, (const char *)flipped.numbers.data);
    wm_val_free(&flipped);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s COMPONENT\n", argv[0]);
        return 2;
    }
    wm_engine *engine;
    wm_component *component;
    wm_component_linker *linker;
    check(wm_engine_new(NULL, &engine));
    check(wm_component_load(engine, argv[1], &component));
    check(wm_component_linker_new(engine, &linker));
    check(wm_component_linker_define(linker, "munch:demo/journal", journal, 1, stdout));
    // The runtimes of most languages import WASI. This one is given no file and no network.
    check(wm_component_linker_define_wasi(linker));
    check(wm_component_linker_define_http(linker));

    wm_store *store;
    wm_wasi *wasi;
    check(wm_store_new(engine, &store));
    check(wm_wasi_new(&wasi));
    wm_store_set_wasi(store, wasi);
    check(wm_component_linker_instantiate(linker, store, component, &instance));

    wm_val path = WM_CASE(PATH, wm_val_list(WM_VALS(POINT(0, 0), POINT(3, 4), POINT(3, 5)), 3));
    use_resources(store, path);
    print_length(path);
    print_length(WM_CASE(DOT, POINT(1, 2)));
    use_lists();

    wm_store_free(store);
    wm_component_linker_free(linker);
    wm_component_free(component);
    wm_engine_free(engine);
    return 0;
}

// Output:
// journal: new left
// journal: new right
// journal: new left+right
// left+right has 4 shapes
// a dot at 1, 2
// a circle of radius 2.5
// a path of 3 points
// nothing
// wrong argument: the borrow "self" has been dropped or given away
// 19.7 feet
// error: a dot has no length
// HELLO, bold, size 12, id 42
// desserts
