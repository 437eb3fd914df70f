// Values and resources between the host and its guests.
#include "runtime/component/execute/state.h"
#include "test/unit/support/relay.h"
#include "test/unit/support/worker.h"

#define STORE (host->guest->store)

// ---- Every kind of value ------------------------------------------------------------------------

typedef struct Trial {
    Host *host;
    uint8_t input[400];
} Trial;

static void run_relay(void *context) {
    Trial *trial = context;
    relay_trial(&trial->host->arena, trial->host->guest->engine,
                (Bytes){trial->input, sizeof trial->input});
}

static void relay_values(Host *host, uint64_t seed, unsigned count) {
    host_restart(host);
    for (unsigned number = 0; number < count; number++) {
        Trial trial = {.host = host};
        for (size_t index = 0; index < sizeof trial.input; index++) {
            seed = (seed * 6364136223846793005U) + 1442695040888963407U;
            trial.input[index] = (uint8_t)(seed >> 56);
        }
        if (!error_catch(&host->error, run_relay, &trial)) {
            fail_msg("trial %u: %s", number, host->error.message);
        }
        arena_reset(&host->arena);
    }
}

static void values_cross_memories_that_move(void **state) {
    Host *host = *state;
    wm_config_set_bounds(host->guest->config, WM_BOUNDS_EXPLICIT);
    relay_values(host, 1, 200);
}

static void values_cross_guarded_memories(void **state) {
    relay_values(*state, 2, 10);
}

static void values_cross_in_each_mode_of_the_engine(void **state) {
    Host *host = *state;
    wm_config *config = host->guest->config;
    wm_config_set_no_signals(config, true);
    relay_values(host, 3, 15);
    wm_config_set_metered(config, true);
    relay_values(host, 4, 15);
    wm_config_set_lazy(config, true);
    wm_config_set_eager_limit(config, 0);
    relay_values(host, 5, 15);
    EXPECT_OK(wm_config_set_features(config, "-tail-call,-exceptions"));
    relay_values(host, 6, 15);
}

// ---- Checks and copies --------------------------------------------------------------------------

static const PartText taker = {
    WAT((import "look" (func $look (param "bytes" (list u8)) (param "text" string) (result string)))
        (type $_style (flags "a" "b")) (import "style" (type $style (eq $_style)))
        (type $_all (record (field "letter" char) (field "name" string) (field "style" $style)
          (field "pair" (list u16 2)) (field "names" (list string)) (field "maybe" (option u8))))
        (import "all" (type $all (eq $_all)))),
        CORE_IMPORTS({"look", "lower (func $look)" ALLOCATING, "(param i32 i32 i32 i32 i32)"}),
        WAT((data (i32.const 100) "bytestext")
        (func (export "take") (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
          (local.get 0))
        (func (export "show") (param i32) (result i32)
          (call $look (i32.const 100) (i32.const 5) (i32.const 105) (i32.const 4) (i32.const 8))
          (i32.const 8))),
                        WAT((func (export "take") (param "all" $all) (result u32)
          (canon lift (core func $m "take") (memory $memory) (realloc $realloc)))
        (func (export "show") (param "n" u32) (result string)
          (canon lift (core func $m "show") (memory $memory)))),
};

static wm_error *look(wm_call *call, void *data, const wm_val *arguments) {
    Host *host = data;
    const uint8_t *memory = wm_memory_data(host_func(host, "show")->memory);
    assert_ptr_equal(arguments[0].numbers.data, memory + 100);
    assert_ptr_equal(arguments[1].string.data, memory + 105);
    char answer[] = "answer";
    uint64_t bytes = wm_store_bytes_used(STORE);
    wm_error *error = wm_call_return(call, wm_val_string(answer));
    assert_string_equal(memory + 4096, answer);
    assert_int_equal(wm_store_bytes_used(STORE), bytes);
    return error;
}

static const wm_member looker[] = {
    {"look", "func(bytes: list<u8>, text: string) -> string", look, NULL},
};

static void arguments_are_lent_in_place_and_a_result_goes_straight_to_the_guest(void **state) {
    Host *host = *state;
    DEFINE(host, NULL, looker, host);
    EXPECT_OK(host_instantiate(host, host_part(host, &taker)));
    wm_val result;
    EXPECT_OK(CALL(host, "show", &result, wm_val_u32(0)));
    host_renew_store(host);
    assert_int_equal(result.string.size, 6);
    assert_memory_equal(result.string.data, "answer", 6);
    wm_val_free(&result);
    assert_int_equal(result.kind, WM_VAL_NONE);
}

static void wrong_arguments_leave_the_instance_unharmed(void **state) {
    Host *host = *state;
    DEFINE(host, NULL, looker, host);
    EXPECT_OK(host_instantiate(host, host_part(host, &taker)));
    static const uint16_t pair[2];
    const wm_val right[] = {
        wm_val_char('x'),     wm_val_string(""),
        wm_val_flags(3),      wm_val_numbers(WM_VAL_U16, pair, 2),
        wm_val_list(NULL, 0), WM_SOME(wm_val_u8(1)),
    };
    const struct {
        size_t field;
        wm_val value;
        const char *words;
    } rows[] = {
        {0, wm_val_u32('x'), "the char \"letter\" is another kind of value"},
        {0, wm_val_char(0xd800), "is no Unicode scalar value"},
        {0, wm_val_char(0x110000), "is no Unicode scalar value"},
        {1, wm_val_string("\xff"), "the string \"name\" is not UTF-8"},
        {1, wm_val_text(NULL, 1), "has a length and no text"},
        {1, wm_val_text("", 1 << 28), "256 MiB"},
        {2, wm_val_flags(4), "has an unknown flag"},
        {3, wm_val_numbers(WM_VAL_U16, pair, 1), "has another length"},
        {3, wm_val_numbers(WM_VAL_S16, pair, 2), "has other numbers"},
        {4, wm_val_list(NULL, 1), "has a length and no items"},
        {4, wm_val_list(right, SIZE_MAX), "256 MiB"},
        {4, wm_val_list(right, 1), "the string \"names\" is another kind"},
        {5, wm_val_case(2, NULL), "has no such case"},
        {5, wm_val_case(WM_CASE_SOME, NULL), "lacks its payload"},
        {5, wm_val_case(WM_CASE_NONE, right), "has a payload"},
    };
    wm_val result;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        wm_val fields[COUNT_OF(right)];
        memcpy(fields, right, sizeof right);
        fields[rows[row].field] = rows[row].value;
        EXPECT_ERROR(CALL(host, "take", &result, wm_val_record(fields, COUNT_OF(fields))),
                     WM_ERROR_ARGUMENT, rows[row].words);
    }
    wm_val all = wm_val_record(right, COUNT_OF(right));
    EXPECT_ERROR(CALL(host, "take", &result, wm_val_record(right, 5)), WM_ERROR_ARGUMENT,
                 "another number of values");
    EXPECT_ERROR(CALL(host, "take", &result, wm_val_record(NULL, 6)), WM_ERROR_ARGUMENT,
                 "no items");
    EXPECT_ERROR(CALL(host, "take", &result, all, all), WM_ERROR_ARGUMENT, "expected 1 arg");
    EXPECT_ERROR(CALL(host, "take", NULL, all), WM_ERROR_ARGUMENT, "no place");
    EXPECT_OK(CALL(host, "take", &result, all));
    assert_int_equal(result.u32, 'x');
}

static int misplaced_count;

static wm_error *wrong_hook(Worker *worker, wm_call *call, uint32_t has_result) {
    (void)worker;
    return has_result ? wm_call_return(call, counted(&misplaced_count)) : NULL;
}

static void a_wrong_result_is_a_trap(void **state) {
    Host *host = *state;
    for (uint32_t has_result = 0; has_result < 2; has_result++) {
        host_renew_store(host);
        worker_new(host)->hook = wrong_hook;
        EXPECT_HOST_TRAP(host_call(host, "hold", has_result), "wrong result: the u32");
        assert_int_equal(misplaced_count, has_result);
    }
}

static void a_value_that_holds_itself_is_not_copied(void **state) {
    (void)state;
    wm_val cycle = wm_val_case(0, &cycle);
    wm_val copy;
    EXPECT_ERROR(wm_val_copy(&cycle, &copy), WM_ERROR_LIMIT, "nested");
}

// ---- Resources ----------------------------------------------------------------------------------

// "dropped" gives the sum of the cells that it has destroyed.
static const PartText keeper = {
    WAT((import "thing" (type $thing (sub resource)))
        (import "eat" (func $eat (param "it" (own $thing))))
        (import "sniff" (func $sniff (param "it" (borrow $thing))))
        (core module $Sum
          (global $sum (mut i32) (i32.const 0))
          (func (export "add") (param i32) (global.set $sum (i32.add (global.get $sum) (local.get 0))))
          (func (export "get") (param i32) (result i32) (global.get $sum)))
        (core instance $sum (instantiate $Sum))
        (type $_cell (resource (rep i32) (dtor (core func $sum "add"))))
        (export $cell "cell" (type $_cell))),
            CORE_IMPORTS({"eat", "lower (func $eat)", "(param i32)"},
                         {"sniff", "lower (func $sniff)", "(param i32)"},
                         {"thing.drop", "resource.drop $thing", "(param i32)"},
                         {"cell.new", "resource.new $_cell", "(param i32) (result i32)"},
                         {"cell.drop", "resource.drop $_cell", "(param i32)"}),
            WAT((func (export "same") (param i32) (result i32) (local.get 0))
        (func (export "new") (param i32) (result i32) (call $cell.new (local.get 0)))
        (func (export "mix") (param i32 i32 i32) (result i32)
          (call $cell.drop (local.get 0))
          (i32.add (local.get 1) (local.get 2)))
        (func (export "drop") (param i32) (result i32) (call $thing.drop (local.get 0)) (i32.const 0))
        (func (export "eat") (param i32) (result i32) (call $eat (local.get 0)) (i32.const 0))
        (func (export "sniff") (param i32) (result i32)
          (call $sniff (local.get 0)) (call $thing.drop (local.get 0)) (i32.const 0))
        (func (export "crash") (param i32) unreachable)),
                WAT((func (export "new") (param "n" u32) (result (own $cell)) (canon lift (core func $m "new")))
        (func (export "read") (param "it" (borrow $cell)) (result u32)
          (canon lift (core func $m "same")))
        (func (export "mix") (param "a" (own $cell)) (param "b" (borrow $cell))
          (param "c" (borrow $cell)) (result u32) (canon lift (core func $m "mix")))
        (func (export "dropped") (param "n" u32) (result u32) (canon lift (core func $sum "get")))
        (func (export "keep") (param "it" (own $thing)) (result u32) (canon lift (core func $m "same")))
        (func (export "steal") (param "it" (borrow $thing)) (result u32)
          (canon lift (core func $m "same")))
        (func (export "sniff") (param "it" (borrow $thing)) (result u32)
          (canon lift (core func $m "sniff")))
        (func (export "eat-borrowed") (param "it" (borrow $thing)) (result u32)
          (canon lift (core func $m "eat")))
        (func (export "drop") (param "n" u32) (result u32) (canon lift (core func $m "drop")))
        (func (export "eat") (param "n" u32) (result u32) (canon lift (core func $m "eat")))
        (func (export "give") (param "n" u32) (result (own $thing)) (canon lift (core func $m "same")))
        (func (export "give-and-crash") async (param "n" u32) (result (own $thing))
          (canon lift (core func $m "same") (post-return (core func $m "crash"))))),
};

static wm_error *eat(wm_call *call, void *data, const wm_val *arguments) {
    (void)data;
    return wm_resource_drop(wm_call_store(call), &arguments[0]);
}

static wm_error *sniff(wm_call *call, void *data, const wm_val *arguments) {
    (void)call;
    (void)data;
    *(int *)arguments[0].resource.data += 10;
    return NULL;
}

static void start_keeper(Host *host) {
    static const wm_member members[] = {
        {"thing", NULL, NULL, &counted_type},
        {"eat", "func(it: thing)", eat, NULL},
        {"sniff", "func(it: borrow<thing>)", sniff, NULL},
    };
    host_renew_store(host);
    DEFINE(host, NULL, members, NULL);
    EXPECT_OK(host_instantiate(host, host_part(host, &keeper)));
}

static wm_val called(const Host *host, const char *name, wm_val argument) {
    wm_val result;
    EXPECT_OK(CALL(host, name, &result, argument));
    return result;
}

static void a_resource_of_the_host_is_destroyed_once(void **state) {
    Host *host = *state;
    start_keeper(host);
    int counts[5] = {0};
    uint32_t handles[4];
    for (size_t index = 0; index < COUNT_OF(handles); index++) {
        handles[index] = called(host, "keep", counted(&counts[index])).u32;
    }
    EXPECT_ERROR(wm_store_checkpoint(STORE), WM_ERROR_ARGUMENT, "holds a handle");
    host_result(host, "drop", handles[0]);
    host_result(host, "eat", handles[1]);
    assert_ptr_equal(called(host, "give", wm_val_u32(handles[2])).resource.data, &counts[2]);
    called(host, "sniff", counted(&counts[4]));
    assert_memory_equal(counts, ((int[]){1, 1, 0, 0, 10}), sizeof counts);
    EXPECT_HOST_TRAP(host_call(host, "drop", handles[0]), "unknown handle");
    host_renew_store(host);
    assert_memory_equal(counts, ((int[]){1, 1, 0, 1, 10}), sizeof counts);
}

static void a_guest_cannot_keep_what_it_has_borrowed(void **state) {
    Host *host = *state;
    int count = 0;
    wm_val result;
    start_keeper(host);
    EXPECT_HOST_TRAP(CALL(host, "steal", &result, counted(&count)), "borrow handles still remain");
    start_keeper(host);
    EXPECT_HOST_TRAP(CALL(host, "eat-borrowed", &result, counted(&count)), "borrowed resource");
    host_renew_store(host);
    assert_int_equal(count, 0);
}

static void a_result_that_a_trap_overtakes_is_destroyed(void **state) {
    Host *host = *state;
    int count = 0;
    start_keeper(host);
    EXPECT_TRAP(host_call(host, "give-and-crash", called(host, "keep", counted(&count)).u32),
                WM_TRAP_UNREACHABLE);
    assert_int_equal(count, 1);
}

static void a_resource_of_a_guest_is_checked(void **state) {
    Host *host = *state;
    start_keeper(host);
    wm_val result;
    wm_val one = called(host, "new", wm_val_u32(1));
    wm_val ten = called(host, "new", wm_val_u32(10));
    assert_string_equal(one.resource.type->name, "cell");
    EXPECT_ERROR(CALL(host, "keep", &result, one), WM_ERROR_ARGUMENT, "another kind of resource");
    EXPECT_ERROR(CALL(host, "mix", &result, one, ten, one), WM_ERROR_ARGUMENT, "is there twice");
    EXPECT_OK(CALL(host, "mix", &result, one, ten, ten));
    assert_int_equal(result.u32, 20);
    wm_val hundred = called(host, "new", wm_val_u32(100)); // in the place of the first
    EXPECT_ERROR(CALL(host, "read", &result, one), WM_ERROR_ARGUMENT, "dropped or given away");
    EXPECT_OK(wm_resource_drop(STORE, &ten));
    EXPECT_ERROR(wm_resource_drop(STORE, &ten), WM_ERROR_ARGUMENT, "dropped or given away");
    assert_int_equal(host_result(host, "dropped", 0), 11);

    wm_member member = {"cell", NULL, NULL, hundred.resource.type};
    EXPECT_ERROR(wm_component_linker_define(host->linker, NULL, &member, 1, NULL),
                 WM_ERROR_ARGUMENT, "of a guest");
    EXPECT_OK(host_instantiate(host, NULL));
    EXPECT_ERROR(CALL(host, "read", &result, hundred), WM_ERROR_ARGUMENT, "another kind");
}

static void a_started_call_has_its_resources_at_once(void **state) {
    Host *host = *state;
    start_keeper(host);
    wm_val given = called(host, "new", wm_val_u32(1));
    wm_val lent = called(host, "new", wm_val_u32(10));
    Outcome outcome = {0};
    EXPECT_OK(wm_component_func_start(host_func(host, "mix"), ARGUMENTS(given, lent, lent),
                                      note_outcome, &outcome, NULL));
    EXPECT_ERROR(wm_resource_drop(STORE, &given), WM_ERROR_ARGUMENT, "given away");
    EXPECT_ERROR(wm_resource_drop(STORE, &lent), WM_ERROR_ARGUMENT, "borrowed by a call");
    EXPECT_OK(host_run(host));
    EXPECT_RESULT(&outcome, 20);

    given = called(host, "new", wm_val_u32(100));
    outcome = (Outcome){0};
    EXPECT_OK(wm_component_func_start(host_func(host, "mix"), ARGUMENTS(given, lent, lent),
                                      note_outcome, &outcome, &outcome.call));
    wm_call_cancel(outcome.call);
    EXPECT_OK(host_run(host));
    EXPECT_NO_RESULT(&outcome);
    EXPECT_OK(wm_resource_drop(STORE, &lent));
    assert_int_equal(host_result(host, "dropped", 0), 111);
}

static void a_checkpoint_has_the_resources_of_guests(void **state) {
    Host *host = *state;
    start_keeper(host);
    wm_val result;
    wm_val older = called(host, "new", wm_val_u32(7));
    EXPECT_OK(wm_store_checkpoint(STORE));
    uint64_t bytes = wm_store_bytes_used(STORE);
    EXPECT_OK(wm_resource_drop(STORE, &older));
    wm_val newer = called(host, "new", wm_val_u32(8));
    for (unsigned count = 0; count < 100; count++) {
        called(host, "new", wm_val_u32(count));
    }
    EXPECT_OK(wm_store_restore(STORE));
    assert_int_equal(wm_store_bytes_used(STORE), bytes);
    assert_int_equal(called(host, "read", older).u32, 7);
    assert_int_equal(host_result(host, "dropped", 0), 0);
    EXPECT_ERROR(CALL(host, "read", &result, newer), WM_ERROR_ARGUMENT, "dropped or given away");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(values_cross_memories_that_move),
        HOST_TEST(values_cross_guarded_memories),
        HOST_TEST(values_cross_in_each_mode_of_the_engine),
        HOST_TEST(arguments_are_lent_in_place_and_a_result_goes_straight_to_the_guest),
        HOST_TEST(wrong_arguments_leave_the_instance_unharmed),
        HOST_TEST(a_wrong_result_is_a_trap),
        HOST_TEST(a_value_that_holds_itself_is_not_copied),
        HOST_TEST(a_resource_of_the_host_is_destroyed_once),
        HOST_TEST(a_guest_cannot_keep_what_it_has_borrowed),
        HOST_TEST(a_result_that_a_trap_overtakes_is_destroyed),
        HOST_TEST(a_resource_of_a_guest_is_checked),
        HOST_TEST(a_started_call_has_its_resources_at_once),
        HOST_TEST(a_checkpoint_has_the_resources_of_guests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
