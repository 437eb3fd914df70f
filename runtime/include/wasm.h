// The standard WebAssembly C API, on top of wasmunch.h.
//
// The names and the binary layout are those of the WebAssembly/wasm-c-api proposal, so a program
// compiled against its header runs on this library. wasmunch.h offers more: error messages, WASI,
// limits, vectors, 64-bit addresses and exceptions.
//
// Ownership. The caller deletes what a function gives it, unless that is const or the result of an
// `_as_` cast. A vector owns its elements. A constructor takes over the arguments marked
// WASM_TAKES.
// `_delete` accepts null. Short of memory, a function gives null, false or an empty vector.
//
// A store is used by one thread at a time. Deleting it leaves its objects good only for `_delete`;
// modules and traps' messages outlive it.
//
// An instance or an extern that nothing can reach is freed when its store later makes another, or
// by wm_store_collect.
#ifndef WASM_H
#define WASM_H

#include <assert.h> // programs written for the standard header count on these includes
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef WASM_API_EXTERN
#define WASM_API_EXTERN __attribute__((visibility("default")))
#endif
#define WASM_TAKES

typedef char byte_t;
typedef float float32_t;
typedef double float64_t;

// ---- Families of functions ----------------------------------------------------------------------

#define WASM_DECLARE_OWN(name)                      \
    typedef struct wasm_##name##_t wasm_##name##_t; \
    WASM_API_EXTERN void wasm_##name##_delete(wasm_##name##_t *self);

// `star` is `*` for a vector of pointers, and empty for one of values. The elements of an
// "uninitialized" vector are zeros, so it may be deleted before it is full.
#define WASM_DECLARE_VEC(name, star)                                                              \
    typedef struct wasm_##name##_vec_t {                                                          \
        size_t size;                                                                              \
        wasm_##name##_t star *data;                                                               \
    } wasm_##name##_vec_t;                                                                        \
    WASM_API_EXTERN void wasm_##name##_vec_new_empty(wasm_##name##_vec_t *out);                   \
    WASM_API_EXTERN void wasm_##name##_vec_new_uninitialized(wasm_##name##_vec_t *out,            \
                                                             size_t size);                        \
    WASM_API_EXTERN void wasm_##name##_vec_new(wasm_##name##_vec_t *out, size_t size,             \
                                               WASM_TAKES wasm_##name##_t star const elements[]); \
    WASM_API_EXTERN void wasm_##name##_vec_copy(wasm_##name##_vec_t *out,                         \
                                                const wasm_##name##_vec_t *self);                 \
    WASM_API_EXTERN void wasm_##name##_vec_delete(wasm_##name##_vec_t *self);

#define WASM_DECLARE_TYPE(name) \
    WASM_DECLARE_OWN(name)      \
    WASM_DECLARE_VEC(name, *)   \
    WASM_API_EXTERN wasm_##name##_t *wasm_##name##_copy(const wasm_##name##_t *self);

// A cast gives the same handle under another type. One from `base` gives null if it does not fit.
#define WASM_DECLARE_CASTS(name, base)                                               \
    WASM_API_EXTERN wasm_##base##_t *wasm_##name##_as_##base(wasm_##name##_t *self); \
    WASM_API_EXTERN wasm_##name##_t *wasm_##base##_as_##name(wasm_##base##_t *self); \
    WASM_API_EXTERN const wasm_##base##_t *wasm_##name##_as_##base##_const(          \
        const wasm_##name##_t *self);                                                \
    WASM_API_EXTERN const wasm_##name##_t *wasm_##base##_as_##name##_const(          \
        const wasm_##base##_t *self);

// A copy is another handle to the same object. Host info belongs to the object. Its finalizer runs
// when the info is replaced, or once neither the host nor a store can reach the object.
#define WASM_DECLARE_REF_BASE(name)                                                      \
    WASM_DECLARE_OWN(name)                                                               \
    WASM_API_EXTERN wasm_##name##_t *wasm_##name##_copy(const wasm_##name##_t *self);    \
    WASM_API_EXTERN bool wasm_##name##_same(const wasm_##name##_t *left,                 \
                                            const wasm_##name##_t *right);               \
    WASM_API_EXTERN void *wasm_##name##_get_host_info(const wasm_##name##_t *self);      \
    WASM_API_EXTERN void wasm_##name##_set_host_info(wasm_##name##_t *self, void *info); \
    WASM_API_EXTERN void wasm_##name##_set_host_info_with_finalizer(                     \
        wasm_##name##_t *self, void *info, void (*finalizer)(void *));

#define WASM_DECLARE_REF(name)  \
    WASM_DECLARE_REF_BASE(name) \
    WASM_DECLARE_CASTS(name, ref)

// clang-format off
WASM_DECLARE_OWN(config)
WASM_DECLARE_OWN(engine)
WASM_DECLARE_OWN(store)
WASM_DECLARE_OWN(shared_module)

WASM_DECLARE_TYPE(valtype)
WASM_DECLARE_TYPE(functype)
WASM_DECLARE_TYPE(globaltype)
WASM_DECLARE_TYPE(tabletype)
WASM_DECLARE_TYPE(memorytype)
WASM_DECLARE_TYPE(tagtype)
WASM_DECLARE_TYPE(externtype)
WASM_DECLARE_TYPE(importtype)
WASM_DECLARE_TYPE(exporttype)
WASM_DECLARE_TYPE(frame)
WASM_DECLARE_CASTS(functype, externtype)
WASM_DECLARE_CASTS(globaltype, externtype)
WASM_DECLARE_CASTS(tabletype, externtype)
WASM_DECLARE_CASTS(memorytype, externtype)
WASM_DECLARE_CASTS(tagtype, externtype)

WASM_DECLARE_REF_BASE(ref)
WASM_DECLARE_REF(trap)
WASM_DECLARE_REF(foreign)
WASM_DECLARE_REF(module)
WASM_DECLARE_REF(instance)
WASM_DECLARE_REF(func)
WASM_DECLARE_REF(global)
WASM_DECLARE_REF(table)
WASM_DECLARE_REF(memory)
WASM_DECLARE_REF(extern)
WASM_DECLARE_VEC(extern, *)
WASM_DECLARE_CASTS(func, extern)
WASM_DECLARE_CASTS(global, extern)
WASM_DECLARE_CASTS(table, extern)
WASM_DECLARE_CASTS(memory, extern)
// clang-format on

// ---- Bytes and names ----------------------------------------------------------------------------

typedef byte_t wasm_byte_t;
WASM_DECLARE_VEC(byte, )

typedef wasm_byte_vec_t wasm_name_t;
typedef wasm_name_t wasm_message_t; // its last byte is zero

#define wasm_name wasm_byte_vec
#define wasm_name_new wasm_byte_vec_new
#define wasm_name_new_empty wasm_byte_vec_new_empty
#define wasm_name_new_new_uninitialized wasm_byte_vec_new_uninitialized
#define wasm_name_copy wasm_byte_vec_copy
#define wasm_name_delete wasm_byte_vec_delete

static inline void wasm_name_new_from_string(wasm_name_t *out, const char *string) {
    wasm_byte_vec_new(out, strlen(string), string);
}

// With its terminator.
static inline void wasm_name_new_from_string_nt(wasm_name_t *out, const char *string) {
    wasm_byte_vec_new(out, strlen(string) + 1, string);
}

// Initializers for vectors that borrow their elements. Do not delete those.
#define WASM_EMPTY_VEC {0, NULL}
#define WASM_ARRAY_VEC(array) {sizeof(array) / sizeof((array)[0]), array}

// ---- Engines and stores -------------------------------------------------------------------------

WASM_API_EXTERN wasm_config_t *wasm_config_new(void);
WASM_API_EXTERN wasm_engine_t *wasm_engine_new(void);
WASM_API_EXTERN wasm_engine_t *wasm_engine_new_with_config(WASM_TAKES wasm_config_t *config);
WASM_API_EXTERN wasm_store_t *wasm_store_new(wasm_engine_t *engine);

// Not in the standard: the objects of wasmunch.h behind these, to set options and limits on.
WASM_API_EXTERN struct wm_config *wm_config_from_standard(wasm_config_t *config);
WASM_API_EXTERN struct wm_store *wm_store_from_standard(wasm_store_t *store);

// ---- Types --------------------------------------------------------------------------------------

// A reference to any function type shows as WASM_FUNCREF, and any other as WASM_EXTERNREF.
typedef uint8_t wasm_valkind_t;
enum wasm_valkind_enum {
    WASM_I32,
    WASM_I64,
    WASM_F32,
    WASM_F64,
    WASM_V128, // not in the standard: a type can have it, but a value cannot
    WASM_EXTERNREF = 128,
    WASM_FUNCREF,
};

typedef uint8_t wasm_externkind_t;
enum wasm_externkind_enum {
    WASM_EXTERN_FUNC,
    WASM_EXTERN_GLOBAL,
    WASM_EXTERN_TABLE,
    WASM_EXTERN_MEMORY,
    WASM_EXTERN_TAG, // the standard can only pass one from an export to an import
};

typedef uint8_t wasm_mutability_t;
enum wasm_mutability_enum {
    WASM_CONST,
    WASM_VAR,
};

// Larger bounds of a 64-bit memory or table show as the largest number that fits.
typedef struct wasm_limits_t {
    uint32_t min;
    uint32_t max;
} wasm_limits_t;

static const uint32_t wasm_limits_max_default = UINT32_MAX; // no maximum

WASM_API_EXTERN wasm_valtype_t *wasm_valtype_new(wasm_valkind_t kind);
WASM_API_EXTERN wasm_valkind_t wasm_valtype_kind(const wasm_valtype_t *type);

WASM_API_EXTERN wasm_functype_t *wasm_functype_new(WASM_TAKES wasm_valtype_vec_t *params,
                                                   WASM_TAKES wasm_valtype_vec_t *results);
WASM_API_EXTERN const wasm_valtype_vec_t *wasm_functype_params(const wasm_functype_t *type);
WASM_API_EXTERN const wasm_valtype_vec_t *wasm_functype_results(const wasm_functype_t *type);

WASM_API_EXTERN wasm_globaltype_t *wasm_globaltype_new(WASM_TAKES wasm_valtype_t *content,
                                                       wasm_mutability_t mutability);
WASM_API_EXTERN const wasm_valtype_t *wasm_globaltype_content(const wasm_globaltype_t *type);
WASM_API_EXTERN wasm_mutability_t wasm_globaltype_mutability(const wasm_globaltype_t *type);

WASM_API_EXTERN wasm_tabletype_t *wasm_tabletype_new(WASM_TAKES wasm_valtype_t *element,
                                                     const wasm_limits_t *limits);
WASM_API_EXTERN const wasm_valtype_t *wasm_tabletype_element(const wasm_tabletype_t *type);
WASM_API_EXTERN const wasm_limits_t *wasm_tabletype_limits(const wasm_tabletype_t *type);

WASM_API_EXTERN wasm_memorytype_t *wasm_memorytype_new(const wasm_limits_t *limits);
WASM_API_EXTERN const wasm_limits_t *wasm_memorytype_limits(const wasm_memorytype_t *type);

// The parameters of the function type are the values of an exception.
WASM_API_EXTERN wasm_tagtype_t *wasm_tagtype_new(WASM_TAKES wasm_functype_t *functype);
WASM_API_EXTERN const wasm_functype_t *wasm_tagtype_functype(const wasm_tagtype_t *type);

WASM_API_EXTERN wasm_externkind_t wasm_externtype_kind(const wasm_externtype_t *type);

WASM_API_EXTERN wasm_importtype_t *wasm_importtype_new(WASM_TAKES wasm_name_t *module,
                                                       WASM_TAKES wasm_name_t *name,
                                                       WASM_TAKES wasm_externtype_t *type);
WASM_API_EXTERN const wasm_name_t *wasm_importtype_module(const wasm_importtype_t *self);
WASM_API_EXTERN const wasm_name_t *wasm_importtype_name(const wasm_importtype_t *self);
WASM_API_EXTERN const wasm_externtype_t *wasm_importtype_type(const wasm_importtype_t *self);

WASM_API_EXTERN wasm_exporttype_t *wasm_exporttype_new(WASM_TAKES wasm_name_t *name,
                                                       WASM_TAKES wasm_externtype_t *type);
WASM_API_EXTERN const wasm_name_t *wasm_exporttype_name(const wasm_exporttype_t *self);
WASM_API_EXTERN const wasm_externtype_t *wasm_exporttype_type(const wasm_exporttype_t *self);

// ---- Values -------------------------------------------------------------------------------------

typedef struct wasm_val_t {
    wasm_valkind_t kind;
    union {
        int32_t i32;
        int64_t i64;
        float32_t f32;
        float64_t f64;
        wasm_ref_t *ref; // null for the null reference
    } of;
} wasm_val_t;

WASM_DECLARE_VEC(val, )
WASM_API_EXTERN void wasm_val_delete(wasm_val_t *value);
WASM_API_EXTERN void wasm_val_copy(wasm_val_t *out, const wasm_val_t *value);

// An object that has nothing but an identity and host info, to pass as an externref.
WASM_API_EXTERN wasm_foreign_t *wasm_foreign_new(wasm_store_t *store);

// ---- Traps --------------------------------------------------------------------------------------

// Whatever ends a call early is a trap here: also an uncaught exception and a wrong argument.
WASM_API_EXTERN wasm_trap_t *wasm_trap_new(wasm_store_t *store, const wasm_message_t *message);
WASM_API_EXTERN void wasm_trap_message(const wasm_trap_t *trap, wasm_message_t *out);
WASM_API_EXTERN wasm_frame_t *wasm_trap_origin(const wasm_trap_t *trap); // null if it has no frames
WASM_API_EXTERN void wasm_trap_trace(const wasm_trap_t *trap, wasm_frame_vec_t *out);

WASM_API_EXTERN wasm_instance_t *wasm_frame_instance(const wasm_frame_t *frame); // borrowed
WASM_API_EXTERN uint32_t wasm_frame_func_index(const wasm_frame_t *frame);
WASM_API_EXTERN size_t wasm_frame_func_offset(const wasm_frame_t *frame);
WASM_API_EXTERN size_t wasm_frame_module_offset(const wasm_frame_t *frame);

// ---- Modules and instances ----------------------------------------------------------------------

WASM_API_EXTERN wasm_module_t *wasm_module_new(wasm_store_t *store, const wasm_byte_vec_t *binary);
WASM_API_EXTERN bool wasm_module_validate(wasm_store_t *store, const wasm_byte_vec_t *binary);
WASM_API_EXTERN void wasm_module_imports(const wasm_module_t *module, wasm_importtype_vec_t *out);
WASM_API_EXTERN void wasm_module_exports(const wasm_module_t *module, wasm_exporttype_vec_t *out);

// The bytes are a compiled file, which is trusted native code.
WASM_API_EXTERN void wasm_module_serialize(const wasm_module_t *module, wasm_byte_vec_t *out);
WASM_API_EXTERN wasm_module_t *wasm_module_deserialize(wasm_store_t *store,
                                                       const wasm_byte_vec_t *bytes);

// Passes a module to another store of the same engine, on any thread.
WASM_API_EXTERN wasm_shared_module_t *wasm_module_share(const wasm_module_t *module);
WASM_API_EXTERN wasm_module_t *wasm_module_obtain(wasm_store_t *store,
                                                  const wasm_shared_module_t *shared);

// Takes the imports in the module's order. `trap`, unless it is null, gets the cause of a failure.
WASM_API_EXTERN wasm_instance_t *wasm_instance_new(wasm_store_t *store, const wasm_module_t *module,
                                                   const wasm_extern_vec_t *imports,
                                                   wasm_trap_t **trap);
WASM_API_EXTERN void wasm_instance_exports(const wasm_instance_t *instance, wasm_extern_vec_t *out);

WASM_API_EXTERN wasm_externkind_t wasm_extern_kind(const wasm_extern_t *item);
WASM_API_EXTERN wasm_externtype_t *wasm_extern_type(const wasm_extern_t *item);

// ---- Functions ----------------------------------------------------------------------------------

// The library takes over the results and the trap.
typedef wasm_trap_t *(*wasm_func_callback_t)(const wasm_val_vec_t *args, wasm_val_vec_t *results);
typedef wasm_trap_t *(*wasm_func_callback_with_env_t)(void *env, const wasm_val_vec_t *args,
                                                      wasm_val_vec_t *results);

WASM_API_EXTERN wasm_func_t *wasm_func_new(wasm_store_t *store, const wasm_functype_t *type,
                                           wasm_func_callback_t callback);
// `finalizer`, which may be null, runs once nothing can reach the function, or with its store.
WASM_API_EXTERN wasm_func_t *wasm_func_new_with_env(wasm_store_t *store,
                                                    const wasm_functype_t *type,
                                                    wasm_func_callback_with_env_t callback,
                                                    void *env, void (*finalizer)(void *));
WASM_API_EXTERN wasm_functype_t *wasm_func_type(const wasm_func_t *func);
WASM_API_EXTERN size_t wasm_func_param_arity(const wasm_func_t *func);
WASM_API_EXTERN size_t wasm_func_result_arity(const wasm_func_t *func);

// Gives null for success, and then fills in as many results as `results` has room for.
WASM_API_EXTERN wasm_trap_t *wasm_func_call(const wasm_func_t *func, const wasm_val_vec_t *args,
                                            wasm_val_vec_t *results);

// ---- Globals, tables and memories ---------------------------------------------------------------

typedef uint32_t wasm_table_size_t;
typedef uint32_t wasm_memory_pages_t;

static const size_t MEMORY_PAGE_SIZE = 65536;

WASM_API_EXTERN wasm_global_t *wasm_global_new(wasm_store_t *store, const wasm_globaltype_t *type,
                                               const wasm_val_t *value);
WASM_API_EXTERN wasm_globaltype_t *wasm_global_type(const wasm_global_t *global);
WASM_API_EXTERN void wasm_global_get(const wasm_global_t *global, wasm_val_t *out);
// Does nothing if the global is constant or the value has the wrong type.
WASM_API_EXTERN void wasm_global_set(wasm_global_t *global, const wasm_val_t *value);

WASM_API_EXTERN wasm_table_t *wasm_table_new(wasm_store_t *store, const wasm_tabletype_t *type,
                                             wasm_ref_t *initial);
WASM_API_EXTERN wasm_tabletype_t *wasm_table_type(const wasm_table_t *table);
// Null also for an index that is out of bounds.
WASM_API_EXTERN wasm_ref_t *wasm_table_get(const wasm_table_t *table, wasm_table_size_t index);
WASM_API_EXTERN bool wasm_table_set(wasm_table_t *table, wasm_table_size_t index, wasm_ref_t *ref);
WASM_API_EXTERN wasm_table_size_t wasm_table_size(const wasm_table_t *table);
WASM_API_EXTERN bool wasm_table_grow(wasm_table_t *table, wasm_table_size_t count,
                                     wasm_ref_t *initial);

WASM_API_EXTERN wasm_memory_t *wasm_memory_new(wasm_store_t *store, const wasm_memorytype_t *type);
WASM_API_EXTERN wasm_memorytype_t *wasm_memory_type(const wasm_memory_t *memory);
// Valid until the memory next grows, and while the host holds the memory or its instance.
WASM_API_EXTERN byte_t *wasm_memory_data(wasm_memory_t *memory);
WASM_API_EXTERN size_t wasm_memory_data_size(const wasm_memory_t *memory);
WASM_API_EXTERN wasm_memory_pages_t wasm_memory_size(const wasm_memory_t *memory);
WASM_API_EXTERN bool wasm_memory_grow(wasm_memory_t *memory, wasm_memory_pages_t pages);

// ---- Shorthands ---------------------------------------------------------------------------------

static inline bool wasm_valkind_is_ref(wasm_valkind_t kind) {
    return kind >= WASM_EXTERNREF;
}

static inline bool wasm_valkind_is_num(wasm_valkind_t kind) {
    return !wasm_valkind_is_ref(kind);
}

static inline bool wasm_valtype_is_ref(const wasm_valtype_t *type) {
    return wasm_valkind_is_ref(wasm_valtype_kind(type));
}

static inline bool wasm_valtype_is_num(const wasm_valtype_t *type) {
    return !wasm_valtype_is_ref(type);
}

#define WASM_VALTYPE_MAKER(name, kind)                            \
    static inline wasm_valtype_t *wasm_valtype_new_##name(void) { \
        return wasm_valtype_new(kind);                            \
    }

// wasm_functype_new_P_R takes over P parameter types, and then R result types.
#define WASM_LIST(...) __VA_ARGS__
#define WASM_FUNCTYPE_MAKER(params, results, declarations, names)                        \
    static inline wasm_functype_t *wasm_functype_new_##params##_##results declarations { \
        wasm_valtype_t *types[] = {WASM_LIST names, NULL};                               \
        wasm_valtype_vec_t vectors[2];                                                   \
        wasm_valtype_vec_new(&vectors[0], params, types);                                \
        wasm_valtype_vec_new(&vectors[1], results, types + (params));                    \
        return wasm_functype_new(&vectors[0], &vectors[1]);                              \
    }
#define WASM_T wasm_valtype_t *

// clang-format off
WASM_VALTYPE_MAKER(i32, WASM_I32)
WASM_VALTYPE_MAKER(i64, WASM_I64)
WASM_VALTYPE_MAKER(f32, WASM_F32)
WASM_VALTYPE_MAKER(f64, WASM_F64)
WASM_VALTYPE_MAKER(externref, WASM_EXTERNREF)
WASM_VALTYPE_MAKER(funcref, WASM_FUNCREF)

WASM_FUNCTYPE_MAKER(0, 0, (void), (NULL))
WASM_FUNCTYPE_MAKER(0, 1, (WASM_T x), (x))
WASM_FUNCTYPE_MAKER(0, 2, (WASM_T x, WASM_T y), (x, y))
WASM_FUNCTYPE_MAKER(1, 0, (WASM_T a), (a))
WASM_FUNCTYPE_MAKER(1, 1, (WASM_T a, WASM_T x), (a, x))
WASM_FUNCTYPE_MAKER(1, 2, (WASM_T a, WASM_T x, WASM_T y), (a, x, y))
WASM_FUNCTYPE_MAKER(2, 0, (WASM_T a, WASM_T b), (a, b))
WASM_FUNCTYPE_MAKER(2, 1, (WASM_T a, WASM_T b, WASM_T x), (a, b, x))
WASM_FUNCTYPE_MAKER(2, 2, (WASM_T a, WASM_T b, WASM_T x, WASM_T y), (a, b, x, y))
WASM_FUNCTYPE_MAKER(3, 0, (WASM_T a, WASM_T b, WASM_T c), (a, b, c))
WASM_FUNCTYPE_MAKER(3, 1, (WASM_T a, WASM_T b, WASM_T c, WASM_T x), (a, b, c, x))
WASM_FUNCTYPE_MAKER(3, 2, (WASM_T a, WASM_T b, WASM_T c, WASM_T x, WASM_T y), (a, b, c, x, y))
// clang-format on

#undef WASM_T
#undef WASM_FUNCTYPE_MAKER
#undef WASM_LIST
#undef WASM_VALTYPE_MAKER
#undef WASM_TAKES

// A host pointer, carried in an i64.
static inline void wasm_val_init_ptr(wasm_val_t *out, void *pointer) {
    out->kind = WASM_I64;
    out->of.i64 = (intptr_t)pointer;
}

static inline void *wasm_val_ptr(const wasm_val_t *value) {
    return (void *)(intptr_t)value->of.i64;
}

#define WASM_VAL_OF(value_kind, member, value)           \
    {                                                    \
        .kind = (value_kind), .of = {.member = (value) } \
    }
#define WASM_I32_VAL(value) WASM_VAL_OF(WASM_I32, i32, value)
#define WASM_I64_VAL(value) WASM_VAL_OF(WASM_I64, i64, value)
#define WASM_F32_VAL(value) WASM_VAL_OF(WASM_F32, f32, value)
#define WASM_F64_VAL(value) WASM_VAL_OF(WASM_F64, f64, value)
#define WASM_REF_VAL(value) WASM_VAL_OF(WASM_EXTERNREF, ref, value)
#define WASM_INIT_VAL WASM_REF_VAL(NULL)

#ifdef __cplusplus
}
#endif

#endif
