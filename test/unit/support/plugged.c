#include "test/unit/support/plugged.h"

#include <stdlib.h>

static const char text[] = WAT(
    (type $box (struct (field i32)))
    (import "host" "pause" (func $pause))
    (import "host" "pause_wide" (func $pause_wide
      (param i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64)))
    (memory (export "memory") 1)
    (tag $oops)
    (func $get (export "get") (param i32) (result i32) (i32.load (i32.const 0)))
    (func (export "pause-get") (param i32) (result i32) (call $pause) (call $get (i32.const 0)))
    (func $stray (param i32) (result i32) (i32.load (i32.const -4)))
    (func (export "pause-trap") (param i32) (result i32) (call $pause) (call $stray (i32.const 0)))
    (func (export "pause-spin") (param i32) (result i32) (call $pause) (loop (br 0)) unreachable)
    (func $half (export "half") (param i32) (result i32)
      (i32.reinterpret_f32 (f32.mul (f32.reinterpret_i32 (local.get 0)) (f32.const 0.5))))
    (func (export "pause-half") (param i32) (result i32) (call $pause) (call $half (local.get 0)))
    (func $inverse (export "inverse") (param i32) (result i32)
      (i32.reinterpret_f32 (f32.div (f32.const 1) (f32.convert_i32_s (local.get 0)))))
    (func (export "pause-inverse") (param i32) (result i32)
      (call $pause) (call $inverse (local.get 0)))
    (global $latest (mut (ref null $box)) (ref.null $box))
    (func (export "pause-keep") (param i32) (result i32) (local $kept (ref $box))
      (global.set $latest (local.tee $kept (struct.new $box (local.get 0))))
      (global.set $latest (struct.new $box (i32.const 0)))
      (call $pause)
      (struct.get $box 0 (local.get $kept)))
    (func (export "pause-wide") (param i32) (result i32) (local $zero i64)
      local.get $zero local.get $zero local.get $zero local.get $zero local.get $zero
      local.get $zero local.get $zero local.get $zero local.get $zero local.get $zero
      local.get $zero local.get $zero local.get $zero local.get $zero local.get $zero
      local.get $zero local.get $zero local.get $zero
      (call $pause_wide)
      (call $get (i32.const 0)))
    (func (export "pause-catch") (param i32) (result i32)
      (block (try_table (catch_all 0) (call $pause) (throw $oops)))
      (call $get (i32.const 0)))
    (func $descend (export "descend-pause") (param i32) (result i32)
      (if (i32.eqz (local.get 0)) (then (call $pause) (return (i32.const 0))))
      (i32.store (i32.const 4) (call $descend (i32.sub (local.get 0) (i32.const 1))))
      (local.get 0))
    (func $deep (export "deep") (param i32) (result i32)
      (i32.xor (call $deep (local.get 0)) (call $deep (i32.const 1)))));

static wm_error *pause_raw(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    (void)slots;
    Plugged *plugged = wm_store_data(wm_caller_store(caller));
    if (plugged->on_pause != NULL) {
        plugged->on_pause(plugged);
    }
    wm_error *error = plugged->error;
    plugged->error = NULL;
    return error;
}

static wm_error *pause_checked(wm_caller *caller, void *data, const wm_value *arguments,
                               wm_value *results) {
    (void)arguments;
    (void)results;
    return pause_raw(caller, data, NULL);
}

Plugged *plugged_new(const Guest *guest, int32_t secret, PauseAction *on_pause) {
    Plugged *plugged = calloc(1, sizeof *plugged);
    assert_non_null(plugged);
    plugged->on_pause = on_pause;
    EXPECT_OK(wm_linker_define_raw_func(guest->linker, "host", "pause", "", pause_raw, NULL));
    EXPECT_OK(
        wm_linker_define_func(guest->linker, "host", "pause_wide", NULL, pause_checked, NULL));
    wm_module *module = guest_compile(guest, text);
    EXPECT_OK(wm_store_new(guest->engine, &plugged->store));
    wm_store_set_data(plugged->store, plugged, free);
    EXPECT_OK(wm_linker_instantiate(guest->linker, plugged->store, module, &plugged->instance));
    wm_module_free(module);
    wm_memory *memory = wm_instance_memory(plugged->instance, "memory");
    EXPECT_OK(wm_memory_write(memory, 0, &secret, sizeof secret));
    return plugged;
}

void plugged_free(Plugged *plugged) {
    wm_store_free(plugged->store);
}

void expect_trap_of_pause(wm_error *error) {
    assert_int_equal(wm_error_frame_count(error), 2);
    assert_string_equal(wm_frame_name(wm_error_frame(error, 0)), "stray");
    assert_string_equal(wm_frame_name(wm_error_frame(error, 1)), "pause-trap");
    EXPECT_TRAP(error, WM_TRAP_MEMORY_OUT_OF_BOUNDS);
}
