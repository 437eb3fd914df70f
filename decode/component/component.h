// A decoded and validated component: its definitions, in the order of the binary.
//
// Each definition adds one entry to the index space of its sort, and every index is in range. It
// lives in an arena and points into the bytes. The bodies of its core functions are not validated.
#pragma once

#include "decode/component/types.h"
#include "wasm/support/arena.h"

// X(name, its code in the binary format, its name in the text format)
#define CANONICAL_FUNCTIONS(X)                                          \
    X(LIFT, 0x00, "lift")                                               \
    X(LOWER, 0x01, "lower")                                             \
    X(RESOURCE_NEW, 0x02, "resource.new")                               \
    X(RESOURCE_DROP, 0x03, "resource.drop")                             \
    X(RESOURCE_REP, 0x04, "resource.rep")                               \
    X(TASK_CANCEL, 0x05, "task.cancel")                                 \
    X(SUBTASK_CANCEL, 0x06, "subtask.cancel")                           \
    X(TASK_RETURN, 0x09, "task.return")                                 \
    X(CONTEXT_GET, 0x0a, "context.get")                                 \
    X(CONTEXT_SET, 0x0b, "context.set")                                 \
    X(THREAD_YIELD, 0x0c, "thread.yield")                               \
    X(SUBTASK_DROP, 0x0d, "subtask.drop")                               \
    X(STREAM_NEW, 0x0e, "stream.new")                                   \
    X(STREAM_READ, 0x0f, "stream.read")                                 \
    X(STREAM_WRITE, 0x10, "stream.write")                               \
    X(STREAM_CANCEL_READ, 0x11, "stream.cancel-read")                   \
    X(STREAM_CANCEL_WRITE, 0x12, "stream.cancel-write")                 \
    X(STREAM_DROP_READABLE, 0x13, "stream.drop-readable")               \
    X(STREAM_DROP_WRITABLE, 0x14, "stream.drop-writable")               \
    X(FUTURE_NEW, 0x15, "future.new")                                   \
    X(FUTURE_READ, 0x16, "future.read")                                 \
    X(FUTURE_WRITE, 0x17, "future.write")                               \
    X(FUTURE_CANCEL_READ, 0x18, "future.cancel-read")                   \
    X(FUTURE_CANCEL_WRITE, 0x19, "future.cancel-write")                 \
    X(FUTURE_DROP_READABLE, 0x1a, "future.drop-readable")               \
    X(FUTURE_DROP_WRITABLE, 0x1b, "future.drop-writable")               \
    X(ERROR_CONTEXT_NEW, 0x1c, "error-context.new")                     \
    X(ERROR_CONTEXT_MESSAGE, 0x1d, "error-context.debug-message")       \
    X(ERROR_CONTEXT_DROP, 0x1e, "error-context.drop")                   \
    X(WAITABLE_SET_NEW, 0x1f, "waitable-set.new")                       \
    X(WAITABLE_SET_WAIT, 0x20, "waitable-set.wait")                     \
    X(WAITABLE_SET_POLL, 0x21, "waitable-set.poll")                     \
    X(WAITABLE_SET_DROP, 0x22, "waitable-set.drop")                     \
    X(WAITABLE_JOIN, 0x23, "waitable.join")                             \
    X(BACKPRESSURE_INC, 0x24, "backpressure.inc")                       \
    X(BACKPRESSURE_DEC, 0x25, "backpressure.dec")                       \
    X(THREAD_INDEX, 0x26, "thread.index")                               \
    X(THREAD_NEW_INDIRECT, 0x27, "thread.new-indirect")                 \
    X(THREAD_RESUME_LATER, 0x28, "thread.resume-later")                 \
    X(THREAD_SUSPEND, 0x29, "thread.suspend")                           \
    X(THREAD_SUSPEND_THEN_RESUME, 0x2a, "thread.suspend-then-resume")   \
    X(THREAD_YIELD_THEN_RESUME, 0x2b, "thread.yield-then-resume")       \
    X(THREAD_SUSPEND_THEN_PROMOTE, 0x2c, "thread.suspend-then-promote") \
    X(THREAD_YIELD_THEN_PROMOTE, 0x2d, "thread.yield-then-promote")

typedef enum CanonKind {
#define X(name, code, text) CANON_##name = (code),
    CANONICAL_FUNCTIONS(X)
#undef X
    CANON_KIND_COUNT,
} CanonKind;

// The values are those of the binary format.
typedef enum StringEncoding {
    ENCODING_UTF8,
    ENCODING_UTF16,
    ENCODING_LATIN1_OR_UTF16,
} StringEncoding;

enum {
    CONTEXT_SLOT_COUNT = 2 // of each thread
};

// A `canon` definition. An index that it lacks is NO_INDEX.
typedef struct Canon {
    CanonKind kind;
    // The function of lift and lower, or the resource, stream or future of a built-in. For
    // task.return the result, or null.
    const ComponentType *type;
    // The core function that it defines, or that is lifted. It has only numbers.
    FunctionType signature;
    // The core function that is lifted, the function that is lowered, the slot of context.get and
    // context.set, or the core table of thread.new-indirect.
    uint32_t operand;
    uint32_t memory;
    uint32_t realloc;
    uint32_t post_return;
    uint32_t callback;
    AddressWidth width; // of the memory
    StringEncoding encoding;
    bool is_async;
    bool is_cancellable;
} Canon;

typedef struct NamedIndex {
    Name name;
    Sort sort;
    uint32_t index;
} NamedIndex;

typedef enum DefinitionKind {
    DEFINITION_MODULE,       // `module`
    DEFINITION_COMPONENT,    // `component`
    DEFINITION_INSTANTIATE,  // the module or component at `index`, with `items` as arguments
    DEFINITION_BUNDLE,       // an instance or a core instance whose exports are `items`
    DEFINITION_ALIAS_EXPORT, // the export `name` of the instance, or core instance, at `index`
    DEFINITION_ALIAS_OUTER,  // the entry at `index` in the component `depth` levels out
    DEFINITION_TYPE,         // a type or a core type, but for the next
    DEFINITION_RESOURCE,     // `index` is the core function that destroys one, or NO_INDEX
    DEFINITION_CANON,        // `canon`
    DEFINITION_IMPORT,       // `name`
    DEFINITION_EXPORT,       // the entry at `index`, as `name`
} DefinitionKind;

typedef struct Component Component;

typedef struct Definition {
    DefinitionKind kind;
    Sort sort;
    // Of the new entry, or the entry itself if that is a type. Null for the core sorts.
    const ComponentType *type;
    Name name;
    uint32_t index;
    uint32_t depth;
    uint32_t item_count;
    union {
        Module *module;
        const Component *component;
        const NamedIndex *items;
        const Canon *canon;
    };
} Definition;

struct Component {
    const ComponentType *type;
    const Definition *definitions;
    uint32_t definition_count;
};

// Whether the bytes start as a component in the binary format does, of whatever version.
bool is_component_binary(Bytes bytes);

// It raises on the arena's error, with an offset into `bytes`.
const Component *decode_component(Arena *arena, Bytes bytes, FeatureSet disabled);
