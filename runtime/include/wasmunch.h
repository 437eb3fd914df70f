// wasmunch: compile WebAssembly modules to native code and run them safely.
//
//     wm_engine *engine;
//     wm_module *module;
//     wm_store *store;
//     wm_instance *instance;
//     check(wm_engine_new(NULL, &engine));
//     check(wm_module_load(engine, "add.wasm", &module));
//     check(wm_store_new(engine, &store));
//     check(wm_instance_new(store, module, NULL, 0, &instance));
//
//     wm_value arguments[] = {wm_i32(2), wm_i32(3)};
//     wm_value sum;
//     check(wm_func_call(wm_instance_func(instance, "add"), arguments, 2, &sum, 1));
//
// Errors. A function that can fail returns a `wm_error *`: null for success, and otherwise an
// error that the caller frees. Output parameters are written only on success.
//
// Ownership. Whatever has a `_free` function is freed by the caller, in any order but one: a
// wm_ref or a wm_task goes before its store, or with it. `_free` accepts null. Instances,
// functions, memories, tables, globals and tags belong to their store and last as long as it does.
// Strings and bytes passed in are copied. Those handed out last as long as what they came from.
//
// Threads. An engine, a module, a compiler and a finished linker may be used by many threads at
// once. A store and all that belongs to it may be used by any thread, but by one at a time.
//
// Hosts. A host function may yield as a coroutine, come back on another thread, change the
// floating-point mode, or leave by longjmp, a C++ exception or the end of its thread. A process may
// hold several copies of the library. From the first store on, dlclose leaves a copy loaded.
//
// Signals. The first store installs handlers for SIGSEGV, SIGBUS, SIGILL, SIGFPE and SIGTRAP, and
// the first interruption one for SIGURG. Each passes what is not its own to the handler that was
// there before, and a handler installed later must do the same. A thread's first call into a guest
// unblocks these signals, and it must not block them in later calls. On x86-64 a call into a guest
// sets the base of gs. None of this holds for an engine with wm_config_set_no_signals.
#ifndef WASMUNCH_H
#define WASMUNCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WM_API __attribute__((visibility("default")))
#define WM_MUST_CHECK __attribute__((warn_unused_result))
#define WM_FALLIBLE WM_API WM_MUST_CHECK

typedef struct wm_error wm_error;
typedef struct wm_config wm_config;
typedef struct wm_engine wm_engine;
typedef struct wm_module wm_module;
typedef struct wm_store wm_store;
typedef struct wm_linker wm_linker;
typedef struct wm_linked_module wm_linked_module;
typedef struct wm_instance wm_instance;
typedef struct wm_caller wm_caller;
typedef struct wm_task wm_task;
typedef struct wm_func wm_func;
typedef struct wm_memory wm_memory;
typedef struct wm_table wm_table;
typedef struct wm_global wm_global;
typedef struct wm_tag wm_tag;
typedef struct wm_extern wm_extern; // any of the five above
typedef struct wm_extern_type wm_extern_type;
typedef struct wm_signature wm_signature;
typedef struct wm_ref wm_ref;
typedef struct wm_wasi wm_wasi;
typedef struct wm_compiler wm_compiler;
typedef struct wm_job wm_job;
typedef struct wm_code wm_code;

// Bytes that the library owns.
typedef struct wm_bytes {
    const uint8_t *data;
    size_t size;
} wm_bytes;

// A name from a module: UTF-8, not terminated, and free to hold zero bytes and control characters.
typedef struct wm_name {
    const char *data;
    size_t size;
} wm_name;

// Releases the `data` registered with it. It must return, and not use the store that calls it.
typedef void (*wm_finalizer)(void *data);

#define WM_UNLIMITED UINT64_MAX
#define WM_NO_OFFSET SIZE_MAX
#define WM_NO_FUNCTION UINT32_MAX

// The version of the library, as "MAJOR.MINOR.PATCH".
WM_API const char *wm_version(void);

// Frees a buffer that the library allocated for the caller.
WM_API void wm_buffer_free(void *buffer);

// ---- Errors and traps ---------------------------------------------------------------------------

// Later versions may add to every enumeration in this file.
typedef enum wm_error_kind {
    WM_ERROR_NONE, // of a null error
    WM_ERROR_OUT_OF_MEMORY,
    WM_ERROR_MALFORMED,   // not in the binary or text grammar
    WM_ERROR_INVALID,     // well formed, but fails validation
    WM_ERROR_LIMIT,       // past a limit of the implementation, the engine or the store
    WM_ERROR_UNSUPPORTED, // the host or the file lacks something that is needed
    WM_ERROR_LINK,        // imports are missing or have the wrong type
    WM_ERROR_SYSTEM,      // a system call failed
    WM_ERROR_CANCELLED,   // by wm_compiler_cancel or wm_job_cancel
    WM_ERROR_INTERNAL,    // a verifier found a fault of the compiler
    WM_ERROR_ARGUMENT,    // the caller passed a wrong type, count, index or store
    WM_ERROR_TRAP,        // see wm_error_trap
    WM_ERROR_EXCEPTION,   // the guest did not catch an exception; see wm_store_take_exception
    WM_ERROR_EXIT,        // the guest asked to exit; see wm_error_exit_status
    WM_ERROR_SUSPENDED,   // from wm_suspend and wm_task_backtrace; no call ends in it
} wm_error_kind;

typedef enum wm_trap {
    WM_TRAP_NONE,
    WM_TRAP_UNREACHABLE,
    WM_TRAP_MEMORY_OUT_OF_BOUNDS,
    WM_TRAP_TABLE_OUT_OF_BOUNDS,
    WM_TRAP_ARRAY_OUT_OF_BOUNDS,
    WM_TRAP_UNDEFINED_ELEMENT,
    WM_TRAP_UNINITIALIZED_ELEMENT,
    WM_TRAP_INDIRECT_CALL_TYPE_MISMATCH,
    WM_TRAP_DIVIDE_BY_ZERO,
    WM_TRAP_INTEGER_OVERFLOW,
    WM_TRAP_INVALID_CONVERSION,
    WM_TRAP_NULL_REFERENCE,
    WM_TRAP_NULL_FUNCTION,
    WM_TRAP_NULL_STRUCTURE,
    WM_TRAP_NULL_ARRAY,
    WM_TRAP_NULL_I31,
    WM_TRAP_NULL_EXCEPTION,
    WM_TRAP_CAST_FAILURE,
    WM_TRAP_UNALIGNED_ATOMIC,
    WM_TRAP_EXPECTED_SHARED_MEMORY,
    WM_TRAP_STACK_OVERFLOW,
    WM_TRAP_HEAP_EXHAUSTED,
    WM_TRAP_OUT_OF_FUEL,
    WM_TRAP_INTERRUPTED,
    WM_TRAP_DEADLOCK, // metered code waits, and no other store could wake it
    WM_TRAP_NULL_CONTINUATION,
    WM_TRAP_CONTINUATION_CONSUMED,
    WM_TRAP_UNHANDLED_TAG, // of a suspend or a switch
    WM_TRAP_HOST = 255,    // made by wm_trap_new
} wm_trap;

WM_API void wm_error_free(wm_error *error);

// All that follow accept null, which has no kind, trap, place or frames, and an exit status of 0.
WM_API wm_error_kind wm_error_code(const wm_error *error);
// Text from the module is escaped in it, so it is safe to print. A link error has several lines.
WM_API const char *wm_error_message(const wm_error *error);
WM_API wm_trap wm_error_trap(const wm_error *error);
WM_API uint32_t wm_error_exit_status(const wm_error *error);

// Where a module is malformed or invalid. Lines and columns count from 1, and are 0 for a binary.
WM_API size_t wm_error_offset(const wm_error *error);     // or WM_NO_OFFSET
WM_API uint32_t wm_error_function(const wm_error *error); // or WM_NO_FUNCTION
WM_API uint32_t wm_error_line(const wm_error *error);
WM_API uint32_t wm_error_column(const wm_error *error);

// The guest's frames at a trap or an uncaught exception, innermost first, at most 100 of them.
// Of a deeper stack, those in the middle are left out.
typedef struct wm_frame wm_frame;
WM_API size_t wm_error_frame_count(const wm_error *error);
WM_API const wm_frame *wm_error_frame(const wm_error *error, size_t index); // null past the last
WM_API uint32_t wm_frame_function(const wm_frame *frame);
// From the name section, else the export name, else "func<INDEX>". Escaped, so safe to print.
WM_API const char *wm_frame_name(const wm_frame *frame);
// Of the instruction, from the start of the module or of the function's body; or WM_NO_OFFSET.
WM_API size_t wm_frame_module_offset(const wm_frame *frame);
WM_API size_t wm_frame_function_offset(const wm_frame *frame);
// From the module's DWARF; else null and 0. The path is escaped. A column may be 0 on its own.
WM_API const char *wm_frame_file(const wm_frame *frame);
WM_API uint32_t wm_frame_line(const wm_frame *frame);
WM_API uint32_t wm_frame_column(const wm_frame *frame);
// How many frames were left out just before this one, not counting calls that were inlined.
WM_API size_t wm_frame_omitted(const wm_frame *frame);
// Valid only while its store is.
WM_API wm_instance *wm_frame_instance(const wm_frame *frame);
// That instance's module. The frame does not hold it.
WM_API const wm_module *wm_frame_module(const wm_frame *frame);

// For a host function to return. These never give null.
WM_FALLIBLE wm_error *wm_trap_new(const char *format, ...) __attribute__((format(printf, 1, 2)));
WM_FALLIBLE wm_error *wm_trap_from_code(wm_trap trap);
WM_FALLIBLE wm_error *wm_exit_new(uint32_t status);

// ---- Types and values ---------------------------------------------------------------------------

typedef enum wm_kind {
    WM_I32 = 1,
    WM_I64,
    WM_F32,
    WM_F64,
    WM_V128,
    WM_REF,
} wm_kind;

// What a reference points to.
typedef enum wm_heap {
    WM_HEAP_FUNC = 1,
    WM_HEAP_EXTERN,
    WM_HEAP_ANY,
    WM_HEAP_EQ,
    WM_HEAP_I31,
    WM_HEAP_STRUCT,
    WM_HEAP_ARRAY,
    WM_HEAP_EXN,
    WM_HEAP_NONE,
    WM_HEAP_NOFUNC,
    WM_HEAP_NOEXTERN,
    WM_HEAP_NOEXN,
    WM_HEAP_CONT,
    WM_HEAP_NOCONT,
} wm_heap;

// A value type: WM_I32 to WM_V128, a WM_REF_TYPE, or a reference to a type that a module defines.
// The last is valid while the module is. Within an engine, equal types are equal numbers.
typedef uint64_t wm_type;

#define WM_REF_TYPE(heap, nullable) \
    ((wm_type)WM_REF | (wm_type)(heap) << 8 | (wm_type) !!(nullable) << 16)
#define WM_FUNCREF WM_REF_TYPE(WM_HEAP_FUNC, true)
#define WM_EXTERNREF WM_REF_TYPE(WM_HEAP_EXTERN, true)
#define WM_ANYREF WM_REF_TYPE(WM_HEAP_ANY, true)
#define WM_EXNREF WM_REF_TYPE(WM_HEAP_EXN, true)

WM_API wm_kind wm_type_kind(wm_type type);
// For a type that a module defines: WM_HEAP_FUNC, WM_HEAP_STRUCT, WM_HEAP_ARRAY or WM_HEAP_CONT.
WM_API wm_heap wm_type_heap(wm_type type);
WM_API bool wm_type_is_nullable(wm_type type);
WM_API bool wm_type_is_defined(wm_type type);
// As in the text format; a defined type shows as "(ref null $struct)" and the like.
WM_API const char *wm_type_name(wm_type type);
// The same reference type, with or without null. Any other type is given back as it is.
WM_API wm_type wm_type_with_nullable(wm_type type, bool nullable);

// A field of a struct, or the element of an array.
typedef struct wm_field {
    wm_type type; // WM_I32 if it is packed
    size_t size;  // in bytes: 1 or 2 if it is packed, and that of a pointer for a reference
    bool is_mutable;
} wm_field;

// Of a struct type that a module defines; 1 for such an array type, and 0 for any other type.
WM_API size_t wm_type_field_count(wm_type type);
WM_API wm_field wm_type_field(wm_type type, size_t index); // all zeros past the last
// Of a function type that a module defines, and valid while that is; otherwise null.
WM_API const wm_signature *wm_type_signature(wm_type type);

// The parameters and results of a function, or the parameters of a tag.
WM_FALLIBLE wm_error *wm_signature_new(wm_engine *engine, const wm_type *parameters,
                                       size_t parameter_count, const wm_type *results,
                                       size_t result_count, wm_signature **signature);
// From names such as i32, v128 and externref: "i32 i32 -> i64", "f64", "-> i32" or "".
WM_FALLIBLE wm_error *wm_signature_parse(wm_engine *engine, const char *text,
                                         wm_signature **signature);
WM_API void wm_signature_free(wm_signature *signature);
WM_API size_t wm_signature_parameter_count(const wm_signature *signature);
WM_API wm_type wm_signature_parameter(const wm_signature *signature, size_t index);
WM_API size_t wm_signature_result_count(const wm_signature *signature);
WM_API wm_type wm_signature_result(const wm_signature *signature, size_t index);

typedef enum wm_extern_kind {
    WM_EXTERN_FUNC,
    WM_EXTERN_TABLE,
    WM_EXTERN_MEMORY,
    WM_EXTERN_GLOBAL,
    WM_EXTERN_TAG,
} wm_extern_kind;

// Properties of memories, tables and globals, to be combined with `|`.
enum {
    WM_ADDRESS_64 = 1 << 0, // a memory or a table indexed by i64
    WM_SHARED = 1 << 1,     // a memory that threads share
    WM_BYTE_PAGES = 1 << 2, // a memory whose pages are 1 byte, not 65,536
    WM_MUTABLE = 1 << 3,    // a global that can be set
};

WM_API wm_extern_kind wm_extern_type_kind(const wm_extern_type *type);
// Of a function or a tag; otherwise null.
WM_API const wm_signature *wm_extern_type_signature(const wm_extern_type *type);
// Of a global, or of a table's elements; otherwise 0.
WM_API wm_type wm_extern_type_value(const wm_extern_type *type);
WM_API unsigned wm_extern_type_flags(const wm_extern_type *type);
// In pages or elements. The minimum of a live memory or table is its size when the type was read.
WM_API uint64_t wm_extern_type_minimum(const wm_extern_type *type);
WM_API uint64_t wm_extern_type_maximum(const wm_extern_type *type); // or WM_UNLIMITED

// A value that knows its kind. One that the library fills in with a reference holds a new wm_ref.
typedef struct wm_value {
    wm_kind kind;
    union {
        int32_t i32;
        int64_t i64;
        float f32;
        double f64;
        uint8_t v128[16];
        wm_ref *ref; // null for the null reference
    };
} wm_value;

#define WM_VALUE_MAKER(name, Type, KIND)          \
    static inline wm_value wm_##name(Type name) { \
        wm_value value = {KIND, {0}};             \
        value.name = name;                        \
        return value;                             \
    }
WM_VALUE_MAKER(i32, int32_t, WM_I32) // wm_value wm_i32(int32_t), and so on
WM_VALUE_MAKER(i64, int64_t, WM_I64)
WM_VALUE_MAKER(f32, float, WM_F32)
WM_VALUE_MAKER(f64, double, WM_F64)
#undef WM_VALUE_MAKER

static inline wm_value wm_v128(const uint8_t bytes[16]) {
    wm_value value = {WM_V128, {0}};
    memcpy(value.v128, bytes, sizeof value.v128);
    return value;
}

// Borrows the reference.
static inline wm_value wm_ref_value(wm_ref *ref) {
    wm_value value = {WM_REF, {0}};
    value.ref = ref;
    return value;
}

// Frees the references among `values`, and leaves nulls in their place.
WM_API void wm_values_free(wm_value *values, size_t count);

// A value whose type both sides know, for raw calls.
typedef union wm_raw {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
    uint8_t v128[16];
    uint64_t ref; // 0 for null; see wm_ref_from_raw
} wm_raw;

// ---- Engines ------------------------------------------------------------------------------------

typedef enum wm_target {
    WM_TARGET_HOST,
    WM_TARGET_X86_64,
    WM_TARGET_AARCH64,
} wm_target;

typedef enum wm_munch {
    WM_MUNCH_WEIGHTED,
    WM_MUNCH_SINGLE_PASS,
    WM_MUNCH_OFF,
} wm_munch;

typedef enum wm_bounds {
    WM_BOUNDS_AUTOMATIC, // guard pages, and explicit checks whenever address space is short
    WM_BOUNDS_GUARD,
    WM_BOUNDS_EXPLICIT,
} wm_bounds;

typedef enum wm_profile {
    WM_PROFILE_NONE,
    WM_PROFILE_PERFMAP, // /tmp/perf-PID.map
    WM_PROFILE_JITDUMP, // jit-PID.dump in the working folder
} wm_profile;

// Parts of the compiler that can be turned off, to measure what they buy.
typedef enum wm_technique {
    WM_TECHNIQUE_EVICTION = 1 << 0,
    WM_TECHNIQUE_SPLITTING = 1 << 1,
    WM_TECHNIQUE_REMATERIALIZATION = 1 << 2,
    WM_TECHNIQUE_SHRINK_WRAPPING = 1 << 3,
    WM_TECHNIQUE_INLINING = 1 << 4,
} wm_technique;

// Each optimization has one of the bits above those, which may change with each release. This gives
// a bit's name, as --disable takes it, or null if no technique has that bit.
WM_API const char *wm_technique_name(unsigned technique);

// The options of an engine. Each starts as the first member of its enumeration, false or 0.
WM_FALLIBLE wm_error *wm_config_new(wm_config **config);
WM_API void wm_config_free(wm_config *config);
// Modules for a machine other than the host can be saved, but not instantiated.
WM_API void wm_config_set_target(wm_config *config, wm_target target);
WM_API void wm_config_set_munch(wm_config *config, wm_munch munch);
WM_API void wm_config_set_bounds(wm_config *config, wm_bounds bounds);
// Takes a sum of wm_technique values.
WM_API void wm_config_set_disabled_techniques(wm_config *config, unsigned techniques);
// The most threads that compile one module. 0 means one for each core, and there are never more.
WM_API void wm_config_set_jobs(wm_config *config, unsigned jobs);
// Compiles each function when it is first called, or shortly before, so that a large module starts
// sooner. The whole module is still validated first. A call can then fail as compiling can.
// Statistics, a cache, profiling and debug information need all of the code, and turn this off.
WM_API void wm_config_set_lazy(wm_config *config, bool lazy);
// A lazy engine still compiles a module whole if its function bodies have at most this many bytes.
WM_API void wm_config_set_eager_limit(wm_config *config, size_t size);
// These two limit each compilation: a call that makes or validates a module, a call of a
// wm_compiler or a wm_job, and the first call of a function on a lazy engine. Past one, that call
// gives WM_ERROR_LIMIT. Memory is what all its threads hold at once, with the code that they have
// made; time is by the clock on the wall. 0 means no limit.
WM_API void wm_config_set_compile_memory_limit(wm_config *config, size_t bytes);
WM_API void wm_config_set_compile_time_limit(wm_config *config, uint64_t nanoseconds);
// Sends every function down the plain path, which is meant for those that cost too much to
// optimize. The code is several times slower, so this is for testing.
WM_API void wm_config_set_plain(wm_config *config, bool plain);
// Makes code count the operations it runs; see wm_store_set_fuel.
WM_API void wm_config_set_metered(wm_config *config, bool metered);
// Makes code count its branches and calls, for wm_module_with_hints. Such code is slower, and can
// be neither saved nor cached.
WM_API void wm_config_set_record_hints(wm_config *config, bool records);
// Makes every instruction give the same result on every machine: NaNs are canonical, and relaxed
// SIMD follows the specification's deterministic profile. Either of these two turns that on.
WM_API void wm_config_set_deterministic(wm_config *config, bool deterministic);
WM_API void wm_config_set_canonical_nans(wm_config *config, bool canonical);
// Turns proposals on or off, in the order of a list such as "-threads,-gc" or "wasm2,tail-call".
// All start on. A feature goes off with the one that it builds on, and turns that one on. "all"
// names every feature, and "mvp", "wasm1", "wasm2" and "wasm3" choose just those of a standard.
// A module that uses one that is off, also in a compiled file, gives a WM_ERROR_INVALID that names
// it. A list with an unknown name gives a WM_ERROR_ARGUMENT, and changes nothing.
WM_FALLIBLE wm_error *wm_config_set_features(wm_config *config, const char *list);
// The names of the features, from index 0; null past the last.
WM_API const char *wm_feature_name(size_t index);
// Makes code check where it would fault, for a host that owns the signal handlers. The engine's
// stores then install no handler, send and unblock no signal, and make no signal stack. Bounds are
// explicit, whatever wm_config_set_bounds says.
WM_API void wm_config_set_no_signals(wm_config *config, bool no_signals);
// Runs the compiler's verifiers after each stage.
WM_API void wm_config_set_verify(wm_config *config, bool verify);
// Times each stage; see wm_module_stats.
WM_API void wm_config_set_stats(wm_config *config, bool stats);
// Describes code to debuggers, and in compiled files.
WM_API void wm_config_set_debug_info(wm_config *config, bool debug_info);
// Names code for perf, and makes it keep a frame pointer, so that `perf record -g` sees callers.
WM_API void wm_config_set_profile(wm_config *config, wm_profile profile);
// Writes a readable form of a function's name, in UTF-8 with no terminator, and gives its length:
// 0 to keep the name, or `size` if it was cut there. Any thread may call it.
typedef size_t wm_demangler(const char *name, char *buffer, size_t size);
// For backtraces and profiles. The library has no demangler of its own.
WM_API void wm_config_set_demangler(wm_config *config, wm_demangler *demangler);
// Lets wm_module_read and wm_module_load accept a compiled file, which is trusted native code.
WM_API void wm_config_set_allow_precompiled(wm_config *config, bool allow);
// Collects at every allocation, which is slow and exposes references that were not rooted.
WM_API void wm_config_set_gc_stress(wm_config *config, bool stress);
// Asks the system to back memories, and the compiler's scratch space, with huge pages. A guest with
// megabytes of code or data starts and runs faster, but one byte that it touches can then cost
// 2 MiB, so this suits a few large instances.
WM_API void wm_config_set_huge_pages(wm_config *config, bool huge);
// Keeps up to `size_limit` bytes of compiled code in `folder` and reuses it. The folder is made
// if need be, must be private to the user, and must be out of every guest's reach: the WASI calls
// of a guest that could change it give a WM_ERROR_ARGUMENT.
WM_FALLIBLE wm_error *wm_config_set_cache(wm_config *config, const char *folder,
                                          uint64_t size_limit);

// An engine compiles modules and knows which of their types are the same. `config` may be null.
WM_FALLIBLE wm_error *wm_engine_new(const wm_config *config, wm_engine **engine);
WM_API void wm_engine_free(wm_engine *engine);
// Gives back the stacks and address space that it keeps from freed stores for later ones.
WM_API void wm_engine_trim(wm_engine *engine);

// ---- Modules ------------------------------------------------------------------------------------

// Validates and compiles a module in the binary format.
WM_FALLIBLE wm_error *wm_module_new(wm_engine *engine, const void *bytes, size_t size,
                                    wm_module **module);
// The same for the binary format, the text format or, if the engine allows it, a compiled file.
WM_FALLIBLE wm_error *wm_module_read(wm_engine *engine, const void *bytes, size_t size,
                                     wm_module **module);
// wm_module_read on the contents of a file. A compiled file is mapped, so nobody, and above all no
// guest, may write to it while the module lives.
WM_FALLIBLE wm_error *wm_module_load(wm_engine *engine, const char *path, wm_module **module);
// Validates a module in the binary format, and compiles nothing.
WM_FALLIBLE wm_error *wm_module_validate(wm_engine *engine, const void *bytes, size_t size);
// Another handle to the same module, to be freed by itself.
WM_API wm_module *wm_module_copy(wm_module *module);
WM_API void wm_module_free(wm_module *module);

typedef enum wm_format {
    WM_FORMAT_BINARY, // or a foreign file, which the decoder names in its error
    WM_FORMAT_TEXT,
    WM_FORMAT_COMPILED,
} wm_format;

// How wm_module_read would take these bytes.
WM_API wm_format wm_format_of(const void *bytes, size_t size);
// Translates the text format, without validating. Free `*binary` with wm_buffer_free.
WM_FALLIBLE wm_error *wm_text_to_binary(const char *text, size_t text_size, uint8_t **binary,
                                        size_t *binary_size);

// The module in the binary format, with what all its instances have counted so far as sections of
// hints, in place of any that it had. Its engine must record hints. Free `*bytes` with
// wm_buffer_free.
WM_FALLIBLE wm_error *wm_module_with_hints(const wm_module *module, uint8_t **bytes, size_t *size);

// A compiled file is an ELF file that holds the code and the module. Free `*bytes` with
// wm_buffer_free.
WM_FALLIBLE wm_error *wm_module_serialize(const wm_module *module, uint8_t **bytes, size_t *size);
// Writes a compiled file, syncs it and renames it into place, so that a failure or a crash leaves
// an earlier file whole. It gets that file's mode.
WM_FALLIBLE wm_error *wm_module_save(const wm_module *module, const char *path);
// Writes the parts end to end in the same way: for a file that holds a serialized module, say.
WM_FALLIBLE wm_error *wm_save_file(const char *path, const wm_bytes *parts, size_t count,
                                   bool executable);
// Loads a compiled file, which is trusted native code. One from another version, or for another
// machine, or that lacks what the engine's options ask for, is recompiled from the module in it.
WM_FALLIBLE wm_error *wm_module_deserialize(wm_engine *engine, const void *bytes, size_t size,
                                            wm_module **module);

// Indices must be below the matching count.
WM_API size_t wm_module_import_count(const wm_module *module);
WM_API wm_name wm_module_import_module(const wm_module *module, size_t index);
WM_API wm_name wm_module_import_name(const wm_module *module, size_t index);
WM_API const wm_extern_type *wm_module_import_type(const wm_module *module, size_t index);
WM_API size_t wm_module_export_count(const wm_module *module);
WM_API wm_name wm_module_export_name(const wm_module *module, size_t index);
WM_API const wm_extern_type *wm_module_export_type(const wm_module *module, size_t index);
// The type section. Each type is given as a reference to it that cannot be null.
WM_API size_t wm_module_type_count(const wm_module *module);
WM_API wm_type wm_module_type(const wm_module *module, size_t index);
// In the order of the binary. Several may have the same name.
WM_API size_t wm_module_custom_section_count(const wm_module *module);
WM_API wm_name wm_module_custom_section_name(const wm_module *module, size_t index);
WM_API wm_bytes wm_module_custom_section_at(const wm_module *module, size_t index);
// The contents of the first with this name. Its `data` is null if there is none.
WM_API wm_bytes wm_module_custom_section(const wm_module *module, const char *name);

// The module in the binary format.
WM_API wm_bytes wm_module_binary(const wm_module *module);
WM_API bool wm_module_has_start(const wm_module *module); // one that instantiation runs
WM_API bool wm_module_is_metered(const wm_module *module);
// The compiler's counters and times, as lines for people; empty without wm_config_set_stats.
WM_API const char *wm_module_stats(const wm_module *module);

// ---- Stores -------------------------------------------------------------------------------------

// A store holds instances and all that they use. It stays usable after a trap. Nothing in it is
// freed before it is, collected objects aside, so give each short job a store of its own.
WM_FALLIBLE wm_error *wm_store_new(wm_engine *engine, wm_store **store);
// Not while a call into it can still go on, unless that is a suspended task. A call that its host
// function has left is over.
WM_API void wm_store_free(wm_store *store);
// `finalizer`, which may be null, runs when the data is replaced or the store is freed.
WM_API void wm_store_set_data(wm_store *store, void *data, wm_finalizer finalizer);
WM_API void *wm_store_data(const wm_store *store);

typedef enum wm_limit {
    WM_LIMIT_TOTAL_BYTES,    // of all memories, tables and the collected heap; default: none
    WM_LIMIT_MEMORY_BYTES,   // of each memory; default: none
    WM_LIMIT_TABLE_ELEMENTS, // of each table; default: 10,000,000
    WM_LIMIT_HEAP_BYTES,     // of the collected heap; default: 4 GiB
    WM_LIMIT_STACK_BYTES,    // of the guest's stack; default: 8 MiB
    WM_LIMIT_THREADS,        // that the guest has spawned and that run at once; default: 256
    // These concern components, and can only tighten the limits of docs/limits.md.
    WM_LIMIT_HANDLES,           // in each table
    WM_LIMIT_VALUE_BYTES,       // that leave a component in one call, if more than 256
    WM_LIMIT_RANDOM_BYTES,      // of one call
    WM_LIMIT_HTTP_FIELDS_BYTES, // of a message's headers or trailers
} wm_limit;

// Past a limit, instantiation fails, `grow` gives -1, and an allocation or a call traps. A limit
// does not shrink what exists. That of the stack applies from the next outermost call.
WM_API void wm_store_set_limit(wm_store *store, wm_limit limit, uint64_t value);
// The bytes that count against WM_LIMIT_TOTAL_BYTES.
WM_API uint64_t wm_store_bytes_used(const wm_store *store);

// Metered code spends a unit for each wasm operation, the same on every machine, and traps when
// too few are left. A bulk operation, a WASI call and an instantiation also spend a unit for each 8
// bytes past their first 256. A store starts with INT64_MAX units, which is also the most it holds.
WM_API void wm_store_set_fuel(wm_store *store, uint64_t fuel);
WM_API uint64_t wm_store_fuel(const wm_store *store);

// Makes the running call and all later ones trap, until wm_store_clear_interrupt. Any thread may
// call it, and so may a signal handler. It does not wait for the guest to stop. One that is in a
// host function stops when that returns, and a system call there may fail with EINTR.
WM_API void wm_store_interrupt(wm_store *store);
// Interrupts the store once this much time has passed from now, whether a guest is running or not.
// It replaces the earlier timeout, also one that has expired. WM_UNLIMITED means none. One thread
// keeps the time for all stores, and ends when none has a timeout.
WM_FALLIBLE wm_error *wm_store_set_timeout(wm_store *store, uint64_t nanoseconds);
WM_API bool wm_store_is_interrupted(const wm_store *store);
WM_API void wm_store_clear_interrupt(wm_store *store);

// Collects now, and runs the finalizers of the host references that are unreachable.
WM_FALLIBLE wm_error *wm_store_collect(wm_store *store);

// ---- Instances and linking ----------------------------------------------------------------------

// Takes the imports in the module's order, and runs the start function.
WM_FALLIBLE wm_error *wm_instance_new(wm_store *store, wm_module *module, wm_extern *const *imports,
                                      size_t import_count, wm_instance **instance);
WM_API wm_module *wm_instance_module(const wm_instance *instance); // borrowed
// By the index of wm_module_export_name; null if there is none.
WM_API wm_extern *wm_instance_export_at(wm_instance *instance, size_t index);
// Null if nothing of that name, or of that kind, is exported.
WM_API wm_extern *wm_instance_export(wm_instance *instance, const char *name);
WM_API wm_func *wm_instance_func(wm_instance *instance, const char *name);
WM_API wm_memory *wm_instance_memory(wm_instance *instance, const char *name);
WM_API wm_table *wm_instance_table(wm_instance *instance, const char *name);
WM_API wm_global *wm_instance_global(wm_instance *instance, const char *name);
WM_API wm_tag *wm_instance_tag(wm_instance *instance, const char *name);

// Within a store, one object always has the same address.
WM_API const wm_extern_type *wm_extern_type_of(wm_extern *item);
WM_API wm_store *wm_extern_store(const wm_extern *item);
// Null if `item` is null or of another kind.
WM_API wm_func *wm_extern_func(wm_extern *item);
WM_API wm_memory *wm_extern_memory(wm_extern *item);
WM_API wm_table *wm_extern_table(wm_extern *item);
WM_API wm_global *wm_extern_global(wm_extern *item);
WM_API wm_tag *wm_extern_tag(wm_extern *item);
WM_API wm_extern *wm_func_extern(wm_func *func);
WM_API wm_extern *wm_memory_extern(wm_memory *memory);
WM_API wm_extern *wm_table_extern(wm_table *table);
WM_API wm_extern *wm_global_extern(wm_global *global);
WM_API wm_extern *wm_tag_extern(wm_tag *tag);

// A function of the host. It returns null, or an error that ends the guest's call and comes out
// of wm_func_call; the guest can catch only one from wm_throw. It may call back into the guest.
//
// `results` arrive as zeros of the right kinds. The library frees the references in `arguments`
// and `results` afterwards, so use wm_ref_copy to keep one or to return one that is kept.
typedef wm_error *(*wm_host_func)(wm_caller *caller, void *data, const wm_value *arguments,
                                  wm_value *results);
// The fast form: `slots` holds the arguments, and takes the results in their place. Nothing checks
// the results' types.
typedef wm_error *(*wm_raw_host_func)(wm_caller *caller, void *data, wm_raw *slots);

// A linker finds a module's imports by name. A later definition replaces an earlier one.
WM_FALLIBLE wm_error *wm_linker_new(wm_engine *engine, wm_linker **linker);
WM_API void wm_linker_free(wm_linker *linker);
// A host function for any store. `signature` is as for wm_signature_parse. With null, the function
// takes whatever signature the import has; see wm_caller_signature.
WM_FALLIBLE wm_error *wm_linker_define_func(wm_linker *linker, const char *module, const char *name,
                                            const char *signature, wm_host_func callback,
                                            void *data);
WM_FALLIBLE wm_error *wm_linker_define_raw_func(wm_linker *linker, const char *module,
                                                const char *name, const char *signature,
                                                wm_raw_host_func callback, void *data);
// These definitions serve only the store that they belong to, and only while it lasts.
WM_FALLIBLE wm_error *wm_linker_define(wm_linker *linker, const char *module, const char *name,
                                       wm_extern *item);
WM_FALLIBLE wm_error *wm_linker_define_instance(wm_linker *linker, const char *module,
                                                wm_instance *instance);
// Links each function that has no definition to one that traps when it is called.
WM_API void wm_linker_set_trap_unknown_imports(wm_linker *linker, bool trap);
// Gives each instance a new memory, of the import's own type, for each that has no definition.
WM_API void wm_linker_set_make_memories(wm_linker *linker, bool make);
// wm_instance_new with the linker's definitions. Its error lists the first 20 imports that are
// missing or wrong, and counts the others.
WM_FALLIBLE wm_error *wm_linker_instantiate(const wm_linker *linker, wm_store *store,
                                            wm_module *module, wm_instance **instance);
// Only finds the imports, and fills in one place of `imports` for each, in the module's order.
WM_FALLIBLE wm_error *wm_linker_resolve(const wm_linker *linker, wm_store *store, wm_module *module,
                                        wm_extern **imports);

// A module with its imports looked up and checked, to be instantiated in many stores. It keeps the
// definitions as they are now, and needs neither the linker nor the module to stay. What belongs to
// one store is checked only when it is instantiated. Many threads may use it at once.
WM_FALLIBLE wm_error *wm_linker_link(const wm_linker *linker, wm_module *module,
                                     wm_linked_module **linked);
WM_API void wm_linked_module_free(wm_linked_module *linked);
WM_FALLIBLE wm_error *wm_linked_module_instantiate(const wm_linked_module *linked, wm_store *store,
                                                   wm_instance **instance);

// ---- Checkpoints --------------------------------------------------------------------------------

// Marks the state of the store: its memories, globals, tables, segments, collected objects, fuel,
// tasks and WASI descriptors. No call may be under way but for suspended tasks, and no other store
// may share a memory. Unless it refuses, it drops the earlier checkpoint and collects.
WM_FALLIBLE wm_error *wm_store_checkpoint(wm_store *store);
// Returns to that state, under the same conditions, as often as you like. Instances, functions,
// memories, tables, globals and tags that are newer are freed, and must not be used again. A newer
// wm_ref now holds the i31 zero, and a newer task has failed; free both as usual. Limits, the
// timeout, an interruption and the store's data stay as they are. After an error, let no guest run.
WM_FALLIBLE wm_error *wm_store_restore(wm_store *store);
// Frees what the checkpoint holds, if there is one. Freeing the store does that too.
WM_API void wm_store_drop_checkpoint(wm_store *store);

// ---- Snapshots ----------------------------------------------------------------------------------

// Gives an ordinary module whose instances start in the state that this one is in: its memories,
// globals, tables, segments and collected objects. The start function and the export `_initialize`
// are taken to have run, and are left out. What cannot be kept, such as a host reference or an open
// file, is named in a WM_ERROR_UNSUPPORTED. Free `*bytes` with wm_buffer_free.
WM_FALLIBLE wm_error *wm_instance_snapshot(wm_instance *instance, uint8_t **bytes, size_t *size);
// First instantiates the module, and calls `_initialize` if there is one, and the export
// `initializer`, which is left out too. Null stands for `wizer-initialize` or `wizer.initialize`.
WM_FALLIBLE wm_error *wm_linker_snapshot(const wm_linker *linker, wm_store *store,
                                         wm_module *module, const char *initializer,
                                         uint8_t **bytes, size_t *size);

// ---- Functions ----------------------------------------------------------------------------------

// `finalizer`, which may be null, runs when the store is freed; never if this fails.
WM_FALLIBLE wm_error *wm_func_new(wm_store *store, const wm_signature *signature,
                                  wm_host_func callback, void *data, wm_finalizer finalizer,
                                  wm_func **func);
WM_FALLIBLE wm_error *wm_func_new_raw(wm_store *store, const wm_signature *signature,
                                      wm_raw_host_func callback, void *data, wm_finalizer finalizer,
                                      wm_func **func);
WM_API const wm_signature *wm_func_signature(const wm_func *func);
// Whether it has that signature or a subtype of it, as call_indirect asks.
WM_API bool wm_func_matches(const wm_func *func, const wm_signature *signature);

// Checks the counts and the types. A null `func`, as from a failed look-up, is an error too.
WM_FALLIBLE wm_error *wm_func_call(wm_func *func, const wm_value *arguments, size_t argument_count,
                                   wm_value *results, size_t result_count);
// Checks nothing. `slots` holds the arguments and takes the results, so it has room for either.
WM_FALLIBLE wm_error *wm_func_call_raw(wm_func *func, wm_raw *slots);

// A caller is valid until the host function that received it returns.
WM_API wm_store *wm_caller_store(const wm_caller *caller);
WM_API const wm_signature *wm_caller_signature(const wm_caller *caller);
// The instance that made the call, or null if the host did.
WM_API wm_instance *wm_caller_instance(const wm_caller *caller);
// That instance's export "memory", else its first memory, else null.
WM_API wm_memory *wm_caller_memory(const wm_caller *caller);
// wm_memory_span of that memory; null if there is none.
WM_API void *wm_caller_span(const wm_caller *caller, uint64_t offset, uint64_t size);
// Put these around a system call that may block, and an interruption is sure to end it with
// EINTR. The first returns false if the store is interrupted already; skip the second then.
// Without signals nothing ends the call: wait briefly, and ask again.
WM_API bool wm_caller_begin_blocking(wm_caller *caller);
WM_API void wm_caller_end_blocking(wm_caller *caller);

// ---- Calls that can wait ------------------------------------------------------------------------

// A task is a call with a stack of its own, which can be suspended and go on later, on any thread.
// It belongs to its function's store. docs/tasks.md shows how a server uses them.
typedef enum wm_task_state {
    WM_TASK_READY,          // it has not begun, or has the answer that it waited for
    WM_TASK_RUNNING,        // as its host functions see it
    WM_TASK_WAITS_FOR_HOST, // a host function has returned wm_suspend
    WM_TASK_WAITS_FOR_IO,   // a WASI call would block; see wm_task_waits
    // In these two a slice has ended between any two instructions, so the task holds its store.
    // Until it goes on or is freed, whatever would run a guest there, make or change an object,
    // change a table, make or grow a memory, or collect gives WM_ERROR_ARGUMENT.
    WM_TASK_OUT_OF_FUEL,
    WM_TASK_OUT_OF_TIME,
    WM_TASK_RETURNED, // see wm_task_results
    WM_TASK_FAILED,   // wm_task_run has given its error, or a host function has left it
} wm_task_state;

// Checks the arguments as wm_func_call does, and runs nothing yet. `func` is a guest's.
WM_FALLIBLE wm_error *wm_task_new(wm_func *func, const wm_value *arguments, size_t argument_count,
                                  wm_task **task);
// In any state. A call that has not ended is dropped where it is, as by a trap.
WM_API void wm_task_free(wm_task *task);
WM_API void wm_task_set_data(wm_task *task, void *data);
WM_API void *wm_task_data(const wm_task *task);

// Runs it until it ends or is suspended. A trap, an exception or an exit is the error. It is
// harmless to run a task too early: it is suspended again. In an interrupted store it traps.
WM_FALLIBLE wm_error *wm_task_run(wm_task *task);
WM_API wm_task_state wm_task_status(const wm_task *task);
WM_FALLIBLE wm_error *wm_task_results(const wm_task *task, wm_value *results, size_t result_count);
// A WM_ERROR_SUSPENDED with the frames of a suspended task, and in any other state with none.
WM_FALLIBLE wm_error *wm_task_backtrace(const wm_task *task);

// From the next wm_task_run on, each ends after this much of the store's fuel, or this much time.
// WM_UNLIMITED, the default, means no slices. The store's own fuel and timeout still trap. A time
// slice ends by the signal of an interruption, so a host function's system call may get EINTR.
WM_API void wm_task_set_fuel_slice(wm_task *task, uint64_t fuel);
WM_API void wm_task_set_time_slice(wm_task *task, uint64_t nanoseconds);

// The task that a host function could suspend. Null if its caller is the host, or a guest that was
// called in another way, such as from a host function of a task.
WM_API wm_task *wm_caller_task(const wm_caller *caller);
// For a host function: `return wm_suspend(caller)`. Without a task, that is a WM_ERROR_ARGUMENT.
WM_FALLIBLE wm_error *wm_suspend(wm_caller *caller);
// These two end the host function that a task waits for, and make the task ready. The second takes
// over any error that the function could have returned, also when it fails itself.
WM_FALLIBLE wm_error *wm_task_answer(wm_task *task, const wm_value *results, size_t result_count);
WM_FALLIBLE wm_error *wm_task_answer_error(wm_task *task, wm_error *error);

enum {
    WM_READABLE = 1 << 0,
    WM_WRITABLE = 1 << 1,
};

typedef struct wm_wait {
    int descriptor; // of the host; the guest may close it once it goes on
    unsigned events;
} wm_wait;

// Run a task that waits for I/O when one of these descriptors is ready, or its deadline has come.
// With neither, a stream's callback has given -EAGAIN. The array lasts until the task next runs.
WM_API const wm_wait *wm_task_waits(const wm_task *task, size_t *count);
// In nanoseconds of CLOCK_MONOTONIC; or WM_UNLIMITED.
WM_API uint64_t wm_task_deadline(const wm_task *task);

// ---- Memories, tables, globals and tags ---------------------------------------------------------

// Sizes are in pages. `maximum` may be WM_UNLIMITED unless the memory is shared.
WM_FALLIBLE wm_error *wm_memory_new(wm_store *store, uint64_t minimum, uint64_t maximum,
                                    unsigned flags, wm_memory **memory);
// Gives another store of the same engine a handle to a WM_SHARED memory. The memory's first store
// may be running meanwhile. The bytes last until every store that has them is freed.
WM_FALLIBLE wm_error *wm_memory_share(wm_memory *memory, wm_store *store, wm_memory **shared);
WM_API uint64_t wm_memory_pages(const wm_memory *memory);
WM_API size_t wm_memory_size(const wm_memory *memory); // in bytes
// The address is valid until the memory next grows, which any call into the guest may make it do.
WM_API uint8_t *wm_memory_data(const wm_memory *memory);
// The address of `size` bytes at `offset`, or null if any of them is out of bounds.
WM_API void *wm_memory_span(const wm_memory *memory, uint64_t offset, uint64_t size);
// Out of bounds these give a trap, which a host function can return as it is.
WM_FALLIBLE wm_error *wm_memory_read(const wm_memory *memory, uint64_t offset, void *bytes,
                                     size_t size);
WM_FALLIBLE wm_error *wm_memory_write(wm_memory *memory, uint64_t offset, const void *bytes,
                                      size_t size);
// `old_pages` may be null. At the store's limit, this and wm_table_grow collect before they fail.
WM_FALLIBLE wm_error *wm_memory_grow(wm_memory *memory, uint64_t pages, uint64_t *old_pages);

WM_FALLIBLE wm_error *wm_table_new(wm_store *store, wm_type element, uint64_t minimum,
                                   uint64_t maximum, unsigned flags, const wm_ref *initial,
                                   wm_table **table);
WM_API uint64_t wm_table_size(const wm_table *table);
WM_FALLIBLE wm_error *wm_table_get(const wm_table *table, uint64_t index, wm_ref **ref);
WM_FALLIBLE wm_error *wm_table_set(wm_table *table, uint64_t index, const wm_ref *ref);
// `old_size` may be null.
WM_FALLIBLE wm_error *wm_table_grow(wm_table *table, uint64_t count, const wm_ref *initial,
                                    uint64_t *old_size);

WM_FALLIBLE wm_error *wm_global_new(wm_store *store, wm_type type, unsigned flags, wm_value initial,
                                    wm_global **global);
WM_FALLIBLE wm_error *wm_global_get(const wm_global *global, wm_value *value);
WM_FALLIBLE wm_error *wm_global_set(wm_global *global, wm_value value);

// The signature has no results.
WM_FALLIBLE wm_error *wm_tag_new(wm_store *store, const wm_signature *signature, wm_tag **tag);
WM_API const wm_signature *wm_tag_signature(const wm_tag *tag);

// ---- References ---------------------------------------------------------------------------------

// A wm_ref keeps what it refers to alive until it is freed. The null reference is a null pointer.
WM_API wm_ref *wm_ref_copy(wm_ref *ref);
WM_API void wm_ref_free(wm_ref *ref);
// WM_HEAP_FUNC, _I31, _STRUCT, _ARRAY, _EXN or _CONT; _EXTERN if from wm_ref_new_host; _NONE for
// null.
WM_API wm_heap wm_ref_heap(const wm_ref *ref);
WM_API bool wm_ref_same(const wm_ref *left, const wm_ref *right);
WM_API bool wm_ref_has_type(const wm_ref *ref, wm_type type);
// Its most precise type, which is valid while the reference is; 0 for null.
WM_API wm_type wm_ref_type(const wm_ref *ref);

// Wraps a pointer of the host, as an externref or an anyref. `finalizer`, which may be null, runs
// once a collection finds the reference unreachable, or the store is freed; never if this fails.
// References with finalizers bring the next collection nearer.
WM_FALLIBLE wm_error *wm_ref_new_host(wm_store *store, void *data, wm_finalizer finalizer,
                                      wm_ref **ref);
WM_API void *wm_ref_host_data(const wm_ref *ref); // null for any other reference
WM_FALLIBLE wm_error *wm_ref_new_func(wm_func *func, wm_ref **ref);
WM_API wm_func *wm_ref_func(const wm_ref *ref); // null for any other reference
// Keeps the low 31 bits.
WM_FALLIBLE wm_error *wm_ref_new_i31(wm_store *store, int32_t value, wm_ref **ref);
WM_API int32_t wm_ref_i31(const wm_ref *ref); // sign-extended; 0 for any other reference

// The fields of a struct, the elements of an array or the values of an exception. Packed integers
// are read as zero-extended i32s.
WM_API size_t wm_ref_length(const wm_ref *ref); // 0 for any other reference
WM_FALLIBLE wm_error *wm_ref_get(const wm_ref *ref, size_t index, wm_value *value);
WM_FALLIBLE wm_error *wm_ref_set(const wm_ref *ref, size_t index, wm_value value);

// `type` is one that a module of the store's engine defines: from wm_module_type, a signature, a
// field or wm_ref_type. Whether it is nullable does not matter.
WM_FALLIBLE wm_error *wm_struct_new(wm_store *store, wm_type type, const wm_value *fields,
                                    size_t count, wm_ref **ref);
// These three copy `count` elements to or from a C array of their type: uint8_t, uint16_t, int32_t
// and so on, or `wm_ref *`. wm_type_field gives their size. A new array without `elements` has
// zeros or nulls. Each reference that is read is a new one. Out of bounds, they give a trap.
WM_FALLIBLE wm_error *wm_array_new(wm_store *store, wm_type type, const void *elements,
                                   size_t count, wm_ref **ref);
WM_FALLIBLE wm_error *wm_array_read(const wm_ref *array, size_t start, void *elements,
                                    size_t count);
WM_FALLIBLE wm_error *wm_array_write(const wm_ref *array, size_t start, const void *elements,
                                     size_t count);

// A raw reference is not rooted. It is valid only until the store next runs guest code, allocates
// an object, makes or grows a memory or a table, or collects.
WM_FALLIBLE wm_error *wm_ref_from_raw(wm_store *store, wm_type type, uint64_t raw, wm_ref **ref);
WM_API uint64_t wm_ref_to_raw(const wm_ref *ref);

// ---- Exceptions ---------------------------------------------------------------------------------

WM_FALLIBLE wm_error *wm_exception_new(wm_tag *tag, const wm_value *values, size_t count,
                                       wm_ref **exception);
WM_API wm_tag *wm_exception_tag(const wm_ref *exception); // null for any other reference
// For a host function: `return wm_throw(exception)`. Takes over the reference. Returning the
// WM_ERROR_EXCEPTION of a call back into the guest likewise throws that exception onward.
WM_FALLIBLE wm_error *wm_throw(wm_ref *exception);
// Of the exception behind a WM_ERROR_EXCEPTION; else null. Valid only while its store is.
WM_API wm_tag *wm_error_tag(const wm_error *error);
// Takes the exception behind the store's latest WM_ERROR_EXCEPTION; null if it has been taken.
WM_FALLIBLE wm_error *wm_store_take_exception(wm_store *store, wm_ref **exception);

// ---- WASI ---------------------------------------------------------------------------------------

// What a guest may see of the system. It starts with no arguments, variables or folders, an empty
// standard input, and a standard output and error that discard what they get.
WM_FALLIBLE wm_error *wm_wasi_new(wm_wasi **wasi);
WM_API void wm_wasi_free(wm_wasi *wasi);
// The first is the program's name.
WM_FALLIBLE wm_error *wm_wasi_add_argument(wm_wasi *wasi, const char *argument);
WM_FALLIBLE wm_error *wm_wasi_add_variable(wm_wasi *wasi, const char *name, const char *value);

typedef enum wm_access {
    WM_READ_ONLY,
    WM_READ_WRITE,
} wm_access;

// Opens a folder now, and shows it to the guest as `guest_path`. The guest cannot leave it.
WM_FALLIBLE wm_error *wm_wasi_add_folder(wm_wasi *wasi, const char *host_path,
                                         const char *guest_path, wm_access access);
// Lets the guest reach a folder that it has under a second name, however it spells that: "a//b/"
// and "./a/b" are "a/b". The first alias takes a descriptor, named "/", for the paths that start
// with no folder's name. So add the folders first, and no alias if one of them is "/" or ".".
WM_FALLIBLE wm_error *wm_wasi_add_alias(wm_wasi *wasi, const char *guest_path, const char *alias);
// Gives the guest a copy of a socket, listening or connected, under its lowest free number. Add the
// folders first: a guest looks for none past a socket. `number` may be null.
WM_FALLIBLE wm_error *wm_wasi_add_socket(wm_wasi *wasi, int descriptor, uint32_t *number);
// Whether its folders let the guest change what the host's `path` names, also by way of symbolic
// links or of folders on the way. True if unknown. Ask before you trust a compiled file there.
WM_API bool wm_wasi_can_change(const wm_wasi *wasi, const char *path);

typedef enum wm_stream {
    WM_STDIN,
    WM_STDOUT,
    WM_STDERR,
} wm_stream;

// Each gives the number of bytes it moved, or a negated errno value. A read of 0 is the end.
// Until it has returned or left, nothing may use the store, and no interruption takes effect.
// In a task, -EAGAIN suspends a guest that expects to wait, and the call is made again later.
typedef ptrdiff_t (*wm_read_callback)(void *data, void *buffer, size_t size);
typedef ptrdiff_t (*wm_write_callback)(void *data, const void *bytes, size_t size);

// The descriptor is duplicated, so the host keeps its own.
WM_FALLIBLE wm_error *wm_wasi_set_descriptor(wm_wasi *wasi, wm_stream stream, int descriptor);
// Lends the guest the process's descriptors 0, 1 and 2. When it closes one or sets O_NONBLOCK, that
// holds for the guest alone.
WM_FALLIBLE wm_error *wm_wasi_inherit_streams(wm_wasi *wasi);
// The same for one of them, but when the guest closes it, the other end sees that. The process's
// descriptor leads to /dev/null from then on. Freeing `wasi` does not close it.
WM_FALLIBLE wm_error *wm_wasi_give_stream(wm_wasi *wasi, wm_stream stream);
WM_API void wm_wasi_set_input(wm_wasi *wasi, wm_read_callback callback, void *data);
WM_API void wm_wasi_set_output(wm_wasi *wasi, wm_stream stream, wm_write_callback callback,
                               void *data);

// The descriptors that the guest may have open at once, streams and folders included; default: 512.
WM_API void wm_wasi_set_descriptor_limit(wm_wasi *wasi, uint32_t limit);
// A write to a pipe that has no reader gives the guest EPIPE. With this it also raises SIGPIPE in
// the host, which ends the process unless the signal is handled or ignored.
WM_API void wm_wasi_set_sigpipe(wm_wasi *wasi, bool raised);

// The store takes over `wasi` and frees it. Without one, a WASI call traps.
WM_API void wm_store_set_wasi(wm_store *store, wm_wasi *wasi);
// Defines "wasi_snapshot_preview1" and "wasi_unstable". `proc_exit` gives a WM_ERROR_EXIT.
WM_FALLIBLE wm_error *wm_linker_define_wasi(wm_linker *linker);

// Defines "thread-spawn" of wasi-threads. The module must import a shared memory, which
// wm_linker_set_make_memories can provide, and nothing else but host functions.
//
// Each thread gets an instance in a store of its own, with the data and the WASI state of yours. So
// host functions and stream callbacks may then run on several threads at once. Your store's fuel,
// interruption and limits hold for all together; only the limit on the stack is for each.
//
// A trap or an exit in any thread ends all. Your store's running call, or else its next, gives that
// error. Threads go on when a call returns, until wm_store_end_threads or wm_store_free.
WM_FALLIBLE wm_error *wm_linker_define_wasi_threads(wm_linker *linker);
// Stops the threads that the store's guest has spawned, and waits for them. Gives the error of one
// that had failed, if no call has given it yet. wm_store_set_wasi stops them too.
WM_FALLIBLE wm_error *wm_store_end_threads(wm_store *store);

// ---- As a tier of another engine: compiling -----------------------------------------------------

// An engine with an interpreter or a baseline compiler of its own can hand its hot functions to
// this library. docs/tier.md walks through one. Below, "the engine" is that one, not a wm_engine.
//
//   1. wm_compiler_new      once for a module
//   2. wm_compiler_attach   once for each of the engine's instances, which keeps its own state
//   3. wm_job_compile       for a hot function or loop, on any thread; then wm_code_install
//   4. wm_instance_call     to run compiled code, which calls the engine back for the rest
//
// Functions, types and the like go by their index in the module, where imports come first.
// Instructions go by their offset from the start of the module.

// Decodes and validates a module in the binary format, and compiles nothing yet.
WM_FALLIBLE wm_error *wm_compiler_new(wm_engine *engine, const void *bytes, size_t size,
                                      wm_compiler **compiler);
WM_API void wm_compiler_free(wm_compiler *compiler);
// Functions are numbered as in the module: imports first, then those that can be compiled.
WM_API uint32_t wm_compiler_first_function(const wm_compiler *compiler);
WM_API uint32_t wm_compiler_function_count(const wm_compiler *compiler); // imports included
// Borrowed. It lists imports, exports and types, and can be instantiated only after
// wm_compiler_finish.
WM_API wm_module *wm_compiler_module(const wm_compiler *compiler);
// The declared type of a function, table, memory, global or tag; null past the last of its kind.
WM_API const wm_extern_type *wm_compiler_type(const wm_compiler *compiler, wm_extern_kind kind,
                                              uint32_t index);
// Compiles one function on the calling thread, as a job with no loop and no counts does.
WM_FALLIBLE wm_error *wm_compiler_compile(wm_compiler *compiler, uint32_t function, wm_code **code);
// Compiles every function, as wm_module_new does.
WM_FALLIBLE wm_error *wm_compiler_finish(wm_compiler *compiler, wm_module **module);
// From any thread: makes those two return WM_ERROR_CANCELLED promptly, now and from now on.
WM_API void wm_compiler_cancel(wm_compiler *compiler);

// How often an instruction has gone one way. Counts steer the order of blocks, what is spilled and
// what is inlined. Wrong ones make code slower, and never wrong. Leave out what has not run yet.
typedef struct wm_count {
    uint32_t offset; // of the instruction, which may be in a callee that could be inlined
    // For `if` and `br_if`, the condition as 0 or 1. For `br_table`, the case, where the default is
    // the last. For `call`, `call_indirect` and `call_ref`, the function, or WM_NO_FUNCTION.
    uint32_t target;
    uint64_t count; // a call whose counts are all 0 is cold
} wm_count;

// A job is one function to compile, for the instances that are attached to the compiler. With the
// offset of one of its `loop`s, the code starts at that loop's header; see wm_instance_enter. With
// WM_NO_OFFSET it is the whole function. The counts are copied, and may come in any order.
WM_FALLIBLE wm_error *wm_job_new(wm_compiler *compiler, uint32_t function, size_t loop,
                                 const wm_count *counts, size_t count, wm_job **job);
WM_API void wm_job_free(wm_job *job);
// Compiles on the calling thread, which may be any. A loop in a legacy `catch` gives
// WM_ERROR_UNSUPPORTED. One in more than 16 large loops may give WM_ERROR_LIMIT, as does one in a
// function that costs too much to optimize.
WM_FALLIBLE wm_error *wm_job_compile(wm_job *job, wm_code **code);
// From any thread: makes that return WM_ERROR_CANCELLED promptly, now and from now on.
WM_API void wm_job_cancel(wm_job *job);

// Makes the code runnable, from any thread and while guests run. It stays so after wm_code_free.
// From now on, compiled callers in every attached instance reach a whole function directly. If it
// is installed again, the callers that have already found the earlier code may go on using that.
WM_FALLIBLE wm_error *wm_code_install(wm_code *code);
// How many values wm_instance_enter takes; 0 for a whole function.
WM_API size_t wm_code_entry_value_count(const wm_code *code);

typedef enum wm_site_kind {
    WM_SITE_TRAP,       // an instruction that may fault; `detail` is its wm_trap
    WM_SITE_CALL,       // a return address; `detail` is its handler's code offset, or 0
    WM_SITE_RELOCATION, // a direct call to be linked; `detail` is the callee's index
} wm_site_kind;

// A row of a function's side tables.
typedef struct wm_site {
    wm_site_kind kind;
    uint32_t code_offset;
    uint32_t module_offset; // of the wasm instruction; 0 for a relocation
    uint32_t detail;
} wm_site;

WM_API void wm_code_free(wm_code *code);
// Position-independent machine code for the engine's target.
WM_API wm_bytes wm_code_bytes(const wm_code *code);
WM_API uint32_t wm_code_frame_size(const wm_code *code);
WM_API size_t wm_code_site_count(const wm_code *code);
WM_API wm_site wm_code_site(const wm_code *code, size_t index);
// The stack slots that hold references while the call at a site is under way, as offsets from the
// stack pointer after its return. Other sites have none.
WM_API size_t wm_code_root_count(const wm_code *code, size_t site);
WM_API uint32_t wm_code_root(const wm_code *code, size_t site, size_t index);

// ---- As a tier of another engine: sharing state -------------------------------------------------

// Nothing is copied: the engine and compiled code read and write the same words, which must last as
// long as the store. The engine changes them only on the thread that uses the store, and only as
// the module or its host could. References are raw, and that of a function is its `wm_func *`.

// Where a memory's bytes, or the elements of a table or segment, are now, and how many there are.
// The engine grows a memory or table by changing its view, as a wm_grow_callback does.
typedef struct wm_view {
    void *data; // for a memory or table never null, and with room for one element at least
    uint64_t size;
} wm_view;

// An element of a table of functions; all zeros is null. Other tables hold a uint64_t for each.
typedef struct wm_table_entry {
    uint64_t private_words[2];
    wm_func *func;
} wm_table_entry;

WM_API wm_table_entry wm_func_table_entry(wm_func *func); // `func` may be null

// Gives the view this larger size, or returns false. The size is within the declared maximum; the
// store's limits do not apply. New bytes of a memory are zero, and the library fills in new
// elements. It must return, and must not use the store.
typedef bool (*wm_grow_callback)(void *data, uint64_t size);

// A guarded memory never moves, and each access from its end up to this offset faults.
#define WM_GUARDED_SIZE (((uint64_t)4 << 30) + (128 << 20))

// These give a handle to what the engine owns, which serves wherever another would, also as an
// import. `type` is from wm_compiler_type or wm_module_import_type. With no `grow`, growth fails.
// Attach each thing once, and use its one handle for every instance that has it.
//
// A memory that is not guarded needs WM_BOUNDS_EXPLICIT, unless it has 64-bit addresses or pages
// of one byte. It may move when it grows. A shared one must not, and grows only by wm_memory_grow.
WM_FALLIBLE wm_error *wm_memory_attach(wm_store *store, const wm_extern_type *type, wm_view *view,
                                       bool is_guarded, wm_grow_callback grow, void *data,
                                       wm_memory **memory);
WM_FALLIBLE wm_error *wm_table_attach(wm_store *store, const wm_extern_type *type, wm_view *view,
                                      wm_grow_callback grow, void *data, wm_table **table);
// `value` holds the member of a wm_raw that suits the type, and need be no larger.
WM_FALLIBLE wm_error *wm_global_attach(wm_store *store, const wm_extern_type *type, void *value,
                                       wm_global **global);

// The other way round, for what the engine imports. They last as long as the store.
WM_API const wm_view *wm_memory_view(const wm_memory *memory);
WM_API const wm_view *wm_table_view(const wm_table *table);
WM_API void *wm_global_address(const wm_global *global);

// Runs a function that has no installed code, and is otherwise like a wm_raw_host_func.
typedef wm_error *(*wm_run_callback)(wm_caller *caller, void *data, uint32_t function,
                                     wm_raw *slots);

// The collector moves objects, and finds the references in attached globals, tables and segments by
// itself. This callback shows it those in the engine's frames: it calls `visit` once for each run
// of them, and must do nothing else. References to functions are left out. Each place is shown
// once, so of the instances that share a stack, only one has this callback.
typedef void (*wm_visit)(void *visitor, uint64_t *references, size_t count);
typedef void (*wm_roots_callback)(void *data, wm_visit visit, void *visitor);

// An instance that the engine has made. An array that would be empty may be null.
typedef struct wm_attachment {
    wm_extern *const *imports; // as for wm_instance_new
    // Those that the module defines, in its order. These three arrays and `imports` are copied.
    wm_table *const *tables;
    wm_memory *const *memories;
    wm_global *const *globals;
    // For each element segment, a uint64_t for each item. Dropping it sets the size to 0.
    wm_view *elements;
    bool *data_is_dropped; // for each data segment
    wm_run_callback run;
    wm_roots_callback visit_roots; // may be null
    void *data;                    // for these callbacks
} wm_attachment;

// Lets compiled code run on the engine's state. It runs no initializer and no start function, and
// changes nothing of that state. It makes the instance's functions and tags, so the engine fills in
// its references to those afterwards, before any code runs. The instance is like any other: it has
// exports, and wm_func_call takes its functions, compiled or not.
//
// It gives WM_ERROR_SYSTEM where code cannot be added while it runs; see docs/driver.md.
WM_FALLIBLE wm_error *wm_compiler_attach(wm_compiler *compiler, wm_store *store,
                                         const wm_attachment *attachment, wm_instance **instance);

// Any function, table, memory, global or tag of an attached instance, imports included. Null past
// the last of its kind, and for an instance that is not attached.
WM_API wm_extern *wm_instance_item(wm_instance *instance, wm_extern_kind kind, uint32_t index);
// The index of a function that this attached instance defines; otherwise WM_NO_FUNCTION.
WM_API uint32_t wm_instance_function_index(const wm_instance *instance, const wm_func *func);

typedef enum wm_initializer {
    WM_INITIALIZER_GLOBAL,
    WM_INITIALIZER_TABLE,
    WM_INITIALIZER_ELEMENT, // the one numbered `item` in an element segment
} wm_initializer;

// Evaluates an initializer, for an engine that cannot make structs and arrays by itself.
WM_FALLIBLE wm_error *wm_instance_evaluate(wm_instance *instance, wm_initializer kind,
                                           uint32_t index, uint32_t item, wm_raw *value);

// ---- As a tier of another engine: running -------------------------------------------------------

// wm_func_call_raw, on behalf of an instance of the same store: a host function, such as one of
// WASI, sees that instance as its caller.
WM_FALLIBLE wm_error *wm_instance_call(wm_instance *instance, wm_func *func, wm_raw *slots);
// Takes over a call of the engine that stands at a loop's header, and runs it to its end. `code` is
// installed, and is for that loop. `slots` holds every local, parameters included, and then the
// call's whole operand stack, deepest first. It takes the results in their place, and has room for
// them. A local that is not set yet holds zero.
WM_FALLIBLE wm_error *wm_instance_enter(wm_instance *instance, const wm_code *code, wm_raw *slots);
// For a wm_run_callback to end in a tail call, which takes no stack: `return wm_tail_call(...)`.
// The function is any of the store, and its results must suit the call. The arguments are copied.
WM_FALLIBLE wm_error *wm_tail_call(wm_caller *caller, wm_func *func, const wm_raw *arguments);

// In a store with an attached instance, a backtrace grows as its error travels outward, and has
// only the frames that the error has left. The engine adds each of its own frames with this, at the
// instruction that failed or made the call. `offset` may be WM_NO_OFFSET.
WM_API void wm_error_add_frame(wm_error *error, wm_instance *instance, uint32_t function,
                               size_t offset);

#ifdef __cplusplus
}
#endif

#endif
