// Listing a component's types, and defining its imports.
#include "test/unit/support/component_host.h"

static wm_error *do_nothing(wm_call *call, void *data, const wm_val *arguments) {
    (void)call;
    (void)data;
    (void)arguments;
    return NULL;
}

static wm_error *give_data(wm_call *call, void *data, const wm_val *arguments) {
    (void)arguments;
    return wm_call_return(call, wm_val_u32((uint32_t)(uintptr_t)data));
}

static const wm_component_type *member(const wm_component_type *type, size_t index,
                                       const char *name, wm_component_kind kind) {
    wm_name found = wm_component_type_member_name(type, index);
    assert_int_equal(found.size, strlen(name));
    assert_memory_equal(found.data, name, found.size);
    assert_int_equal(wm_component_type_kind(wm_component_type_member(type, index)), kind);
    return wm_component_type_member(type, index);
}

static void types_can_be_listed(void **state) {
    Host *host = *state;
    EXPECT_OK(host_load(
        host,
        WAT((component
        (import "a:b/c@1.0.0" (instance $c
          (export "file" (type $file (sub resource)))
          (type $_mode (variant (case "read") (case "write" (list u16 3))))
          (export "mode" (type $mode (eq $_mode)))
          (export "open" (func async (param "in" (borrow $file)) (param "how" $mode)
            (result (result (stream u8) (error (map string bool))))))))
        (export "again" (func $c "open"))))));
    const wm_component_type *imports = wm_component_imports(host->component);
    assert_int_equal(wm_component_type_member_count(imports), 1);
    const wm_component_type *interface = member(imports, 0, "a:b/c@1.0.0", WM_TYPE_INSTANCE);
    assert_null(wm_component_type_member(imports, 1));
    member(interface, 0, "file", WM_TYPE_RESOURCE);
    const wm_component_type *mode = member(interface, 1, "mode", WM_TYPE_VARIANT);
    assert_true(wm_component_type_member_is_type(interface, 1));
    assert_false(wm_component_type_member_is_type(interface, 2));
    assert_null(wm_component_type_member(mode, 0));
    assert_int_equal(wm_component_type_length(member(mode, 1, "write", WM_TYPE_FIXED_LIST)), 3);

    const wm_component_type *exports = wm_component_exports(host->component);
    assert_int_equal(wm_component_type_kind(exports), WM_TYPE_INSTANCE);
    const wm_component_type *open = member(exports, 0, "again", WM_TYPE_FUNC);
    assert_true(wm_component_type_is_async(open));
    assert_int_equal(wm_component_type_member_count(open), 2);
    const wm_component_type *borrow = member(open, 0, "in", WM_TYPE_BORROW);
    assert_int_equal(wm_component_type_kind(wm_component_type_element(borrow)), WM_TYPE_RESOURCE);
    const wm_component_type *result = wm_component_type_element(open);
    member(result, WM_CASE_OK, "ok", WM_TYPE_STREAM);
    const wm_component_type *map = member(result, WM_CASE_ERR, "err", WM_TYPE_MAP);
    member(wm_component_type_element(map), 1, "", WM_TYPE_BOOL);
}

// `function` is the type of "f" in the text format, and `wit` the host's.
static wm_error *link_function(Host *host, const char *function, const char *wit) {
    static const wm_resource_type other_type = {"other", NULL};
    static const wm_member base[] = {
        {"thing", NULL, NULL, &counted_type},
        {"size", "u64", NULL, NULL},
    };
    static wm_member members[] = {
        {"f", NULL, do_nothing, NULL},
        {"thing", "use a:b/base@0.2.0", NULL, NULL},
        {"size", "use a:b/base@0.2.1", NULL, NULL},
        {"other", NULL, NULL, &other_type},
        {"alias", "thing", NULL, NULL},
        {"list", "record { %type: size, b: string, }", NULL, NULL},
        {"cycle", "cycle", NULL, NULL},
    };
    members[0].type = wit;
    DEFINE(host, "a:b/base@0.2.9", base, NULL);
    DEFINE(host, "a:b/c", members, NULL);
    return host_link(host, host_format(host, WAT((component (import "a:b/c" (instance
          (export "thing" (type $thing (sub resource)))
          (type $_pair (record (field "type" u64) (field "b" string)))
          (export "list" (type $pair (eq $_pair)))
          (export "f" (func %s)))))),
                                                 function));
}

// The test of values tries the forms of plain values at random.
static void each_form_of_wit_matches_its_type(void **state) {
    static const char *const rows[][2] = {
        {"", "func()"},
        {"async", " async\n func ( ) "},
        {"(param \"a-b\" u8) (param \"c\" char)", "func(a-b:u8,%c:char,)"},
        {"(result u64)", "func()->size"},
        {"(result $pair)", "func() -> %list"},
        {"(result (list $pair))", "func() -> list<record { type: u64, b: string }>"},
        {"(result (own $thing))", "func() -> thing"},
        {"(result (own $thing))", "func() -> own<alias>"},
        {"(param \"a\" (borrow $thing))", "func(a: borrow<thing>)"},
        {"(result (tuple (stream) (future)))", "func() -> tuple<stream, future>"},
        {"(result (stream (future (own $thing))))", "func() -> stream<future<alias>>"},
        {"(result (result (error error-context)))", "func() -> result<_, error-context>"},
        {"(result (list f32 12))", "func() -> list<f32, 12>"},
    };
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        EXPECT_OK(link_function(*state, rows[row][0], rows[row][1]));
    }
}

static void a_mismatch_says_where(void **state) {
    static const char *const rows[][3] = {
        {"(param \"a\" u8)", "func(a: s8)", "\"s8)\""},
        {"(param \"a\" u8)", "func(b: u8)", "\"b: u8)\""},
        {"(param \"a\" u8)", "func(a: u8, b: u8)", ""},
        {"(param \"a\" u8)", "func()", "\")\""},
        {"", "func() -> u8", "\"-> u8\""},
        {"(result u8)", "func()", ""},
        {"async", "func()", "\"func()\""},
        {"", "async func()", "\"async func()\""},

        {"(result u8)", "func() -> cycle", "\"cycle\""},
        {"(result u8)", "func() -> unknown", "\"unknown\""},
        {"(result (own $thing))", "func() -> other", "\"other\""},
        {"(param \"a\" (own $thing))", "func(a: borrow<thing>)", "\"borrow<thing>)\""},
        {"(param \"a\" (borrow $thing))", "func(a: thing)", "\"thing)\""},
        {"(result (list u8))", "func() -> list<u8, 2>", ""},
        {"(result (list u8 2))", "func() -> list<u8, 20>", "\"20>\""},
        {"(result (result u8))", "func() -> result<u8, u8>", ""},
        {"(result (stream))", "func() -> stream<u8>", "\"<u8>\""},
    };
    Host *host = *state;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        EXPECT_ERROR(link_function(host, rows[row][0], rows[row][1]), WM_ERROR_LINK,
                     host_format(host, "\"f\" of \"a:b/c\": it differs from the host's at %s",
                                 rows[row][2]));
    }
    EXPECT_ERROR(link_function(host, "(result u8)", "func() ->"), WM_ERROR_LINK, "too early");
}

static const wm_member getter[] = {{"get", "func() -> u32", give_data, NULL}};

static const char *importing(Host *host, const char *name) {
    return host_format(host, WAT((component
        (import %s (instance $c (export "get" (func (result u32)))))
        (export "get" (func $c "get")))),
                                  name);
}

static uint32_t got(const Host *host, const char *interface) {
    wm_val result;
    EXPECT_OK(wm_component_func_call(wm_component_instance_func(host->instance, interface, "get"),
                                     NULL, 0, &result));
    return result.u32;
}

static void an_interface_serves_compatible_versions(void **state) {
    static const struct {
        const char *defined;
        const char *imported;
        bool links;
    } rows[] = {
        {"@0.2.12", "@0.2.0", true}, {"@0.2.0", "@0.2.12", true},
        {"@1.4.0", "@1.0.7", true},  {"@1.0.0", "@1.0.0+build", true},
        {"@0.3.0", "@0.2.0", false}, {"@0.2.0", "@0.20.0", false},
        {"@0.0.1", "@0.0.2", false}, {"@1.0.0", "@10.0.0", false},
        {"@1.0.0", "", false},       {"@0.3.0", "@0.3.0-rc", false},
    };
    Host *host = *state;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        const char *defined = host_format(host, "a:b/c%zu%s", row, rows[row].defined);
        DEFINE(host, defined, getter, NULL);
        wm_error *error = host_link(
            host, importing(host, host_format(host, "\"a:b/c%zu%s\"", row, rows[row].imported)));
        EXPECT_ERROR(error, rows[row].links ? WM_ERROR_NONE : WM_ERROR_LINK,
                     rows[row].links ? "" : host_format(host, "; there is %s", defined));
    }
}

static void a_name_comes_before_what_it_implements(void **state) {
    Host *host = *state;
    const char *text = importing(host, "\"cache\" (implements \"a:b/c@1.0.0\")");
    EXPECT_ERROR(host_link(host, text), WM_ERROR_LINK, "unknown import \"get\" of \"cache\"");
    const char *const names[] = {"a:b/c@1.1.0", "cache", "cache"};
    for (uintptr_t index = 0; index < COUNT_OF(names); index++) {
        DEFINE(host, names[index], getter, (void *)index);
        EXPECT_OK(host_instantiate(host, NULL));
        assert_int_equal(got(host, NULL), index);
    }
}

static void an_export_is_found_by_a_compatible_version(void **state) {
    Host *host = *state;
    DEFINE(host, "one", getter, (void *)1);
    DEFINE(host, "two", getter, (void *)2);
    EXPECT_OK(host_instantiate(
        host, WAT((component
        (import "one" (instance $one (export "get" (func (result u32)))))
        (import "two" (instance $two (export "get" (func (result u32)))))
        (export "a:b/c@0.9.3" (instance $one))
        (export "a:b/c@0.10.0" (instance $two))))));
    assert_int_equal(got(host, "a:b/c@0.9.0"), 1);
    assert_int_equal(got(host, "a:b/c"), 2);
    assert_null(wm_component_instance_func(host->instance, "a:b/c@1.0.0", "get"));
    assert_null(wm_component_instance_func(host->instance, "a:b/c", "put"));
    assert_null(wm_component_instance_func(host->instance, NULL, "a:b/c@0.9.3"));
    EXPECT_ERROR(wm_component_func_call(NULL, NULL, 0, NULL), WM_ERROR_ARGUMENT, "no such");
}

static void missing_imports_are_listed_or_trap(void **state) {
    Host *host = *state;
    const char *imports = "";
    for (unsigned index = 0; index < 25; index++) {
        imports = host_format(host, "%s (import \"f%u\" (func))", imports, index);
    }
    const char *text = host_format(host, "(component %s (export \"g\" (func 0)))", imports);
    EXPECT_ERROR(host_link(host, text), WM_ERROR_LINK, "unknown import \"f19\"\n  and 5 more");
    wm_component_linker_set_trap_unknown_imports(host->linker, true);
    EXPECT_OK(host_instantiate(host, NULL));
    EXPECT_HOST_TRAP(wm_component_func_call(host_func(host, "g"), NULL, 0, NULL),
                     "the import \"f0\" has no definition");
    EXPECT_ERROR(host_link(host, "(component (import \"m\" (core module)))"), WM_ERROR_LINK,
                 "a host can provide only");
}

static void wrong_definitions_are_refused(void **state) {
    Host *host = *state;
    static const wm_member swapped[] = {
        {"f", NULL, NULL, &counted_type},
        {"r", "func()", do_nothing, NULL},
    };
    DEFINE(host, NULL, swapped, NULL);
    EXPECT_ERROR(host_link(host, "(component (import \"f\" (func)))"), WM_ERROR_LINK,
                 "expected a function");
    EXPECT_ERROR(host_link(host, "(component (import \"r\" (type (sub resource))))"), WM_ERROR_LINK,
                 "expected a resource");
    EXPECT_ERROR(wm_component_linker_define(host->linker, NULL, &(wm_member){.name = "f"}, 1, NULL),
                 WM_ERROR_ARGUMENT, "member 0");
    host_restart(host);
    EXPECT_ERROR(host_link(host, NULL), WM_ERROR_ARGUMENT, "another engine");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(types_can_be_listed),
        HOST_TEST(each_form_of_wit_matches_its_type),
        HOST_TEST(a_mismatch_says_where),
        HOST_TEST(an_interface_serves_compatible_versions),
        HOST_TEST(a_name_comes_before_what_it_implements),
        HOST_TEST(an_export_is_found_by_a_compatible_version),
        HOST_TEST(missing_imports_are_listed_or_trap),
        HOST_TEST(wrong_definitions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
