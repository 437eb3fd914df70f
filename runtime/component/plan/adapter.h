// Adapters: the core modules that carry a call that cannot block from one part into another.
//
// An adapter stands for a `canon lower` of a function that is not async, or for the `resource.drop`
// of a resource with a destructor. So its callee runs on the caller's stack, with no frame of C in
// between, and a call that passes only numbers never leaves generated code. The core lets no
// exception and no suspension pass it; see instance_make_adapter.
//
// An adapter has one export. Each of its imports is named by the letter of an AdapterImport.
#pragma once

#include "decode/component/component.h"
#include "wasm/support/text.h"

typedef enum AdapterImport {
    ADAPTER_ENTRY = 'a', // a global: the store's sum of EntryFlags
    ADAPTER_FIRST_SLOT,  // two globals: the thread's context
    ADAPTER_SECOND_SLOT,
    ADAPTER_CALLEE, // the core function that is lifted, or the destructor; the first import
    ADAPTER_POST_RETURN,
    ADAPTER_FAIL,      // takes an AdapterFailure, and traps
    ADAPTER_FINISH,    // ends the callee's task, if that has been recorded
    ADAPTER_ARGUMENTS, // from the caller's parameters to the callee's
    ADAPTER_RESULT,    // from the callee's result and the caller's return address, as two i64s
    ADAPTER_DROP,      // from a handle to its representation as an i64, and whether it was borrowed
} AdapterImport;

typedef enum EntryFlags {
    // The running code belongs to a task that has no record yet. Most never need one.
    ENTRY_UNRECORDED = 1 << 0,
    ENTRY_MAY_NOT_LEAVE = 1 << 1, // it is a realloc or a post-return
} EntryFlags;

typedef enum AdapterFailure {
    FAILURE_LEAVING,
    FAILURE_CHARACTER,
    FAILURE_DISCRIMINANT,
} AdapterFailure;

const char *adapter_failure_message(AdapterFailure failure);

typedef struct AdapterShape {
    const Canon *caller;
    const Canon *callee;      // null for resource.drop
    ValueType representation; // of that resource
    FeatureSet disabled;
    bool is_self_contained; // the callee is; see shortcuts.h
    uint8_t used_slots;     // of the callee's part
} AdapterShape;

// In the text format. It is written over what the buffer had.
Bytes adapter_text(Text *buffer, const AdapterShape *shape);
Bytes adapter_binary(Arena *arena, Bytes text);
