// Links a module once, and in each of two stores hands its guest a string and a struct.
#include "check.h"

static const char text[] =
    "(module"
    "  (@custom \"plugin\" \"shout 1.0\")"
    "  (type $string (array (mut i8)))"
    "  (type $job (struct (field $text (ref $string)) (field $count i32)))"
    "  (import \"host\" \"upper\" (func $upper (param i32) (result i32)))"
    "  (func (export \"shout\") (param $job (ref $job))"
    "    (local $text (ref $string)) (local $at i32)"
    "    (local.set $text (struct.get $job $text (local.get $job)))"
    "    (loop $next"
    "      (array.set $string (local.get $text) (local.get $at)"
    "        (call $upper (array.get_u $string (local.get $text) (local.get $at))))"
    "      (local.set $at (i32.add (local.get $at) (i32.const 1)))"
    "      (br_if $next (i32.lt_u (local.get $at) (struct.get $job $count (local.get $job)))))))";

static wm_error *upper(wm_caller *caller, void *data, const wm_value *arguments,
                       wm_value *results) {
    (void)caller;
    (void)data;
    int32_t letter = arguments[0].i32;
    results[0].i32 = letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
    return NULL;
}

static void serve(wm_engine *engine, const wm_linked_module *linked, int32_t count) {
    wm_store *store;
    wm_instance *instance;
    check(wm_store_new(engine, &store));
    check(wm_linked_module_instantiate(linked, store, &instance));

    // The signature names the struct's type, and that names the array's.
    wm_func *shout = wm_instance_func(instance, "shout");
    wm_type job_type = wm_signature_parameter(wm_func_signature(shout), 0);
    wm_type string_type = wm_type_field(job_type, 0).type;

    char letters[] = "hello, world";
    wm_ref *string;
    wm_ref *job;
    check(wm_array_new(store, string_type, letters, strlen(letters), &string));
    wm_value fields[] = {wm_ref_value(string), wm_i32(count)};
    check(wm_struct_new(store, job_type, fields, 2, &job));

    wm_value argument = wm_ref_value(job);
    check(wm_func_call(shout, &argument, 1, NULL, 0));
    check(wm_array_read(string, 0, letters, wm_ref_length(string)));
    puts(letters);
    wm_store_free(store); // with both references
}

int main(void) {
    wm_engine *engine;
    wm_module *module;
    check(wm_engine_new(NULL, &engine));
    check(wm_module_read(engine, text, strlen(text), &module));
    wm_bytes plugin = wm_module_custom_section(module, "plugin");
    printf("%.*s\n", (int)plugin.size, (const char *)plugin.data);

    wm_linker *linker;
    wm_linked_module *linked;
    check(wm_linker_new(engine, &linker));
    check(wm_linker_define_func(linker, "host", "upper", "i32 -> i32", upper, NULL));
    check(wm_linker_link(linker, module, &linked));
    wm_linker_free(linker);
    wm_module_free(module);

    serve(engine, linked, 1);
    serve(engine, linked, 5);
    wm_linked_module_free(linked);
    wm_engine_free(engine);
    return 0;
}

// Output:
// shout 1.0
// Hello, world
// HELLO, world
