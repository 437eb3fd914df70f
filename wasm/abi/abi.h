// The contract between generated code and the runtime.
//
// There is one calling convention, with no stack arguments. The first values of each class, integer
// and vector, travel in registers. The others go through the store's overflow buffer, one slot each
// in the order of the signature, and are read before anything else runs. So a tail call is a jump,
// and a frame has one size.
//
//                     x86-64                           AArch64
//   arguments         rdi rsi rdx rcx r8 r9 rax r10    x0-x7
//                     xmm0-xmm7                        v0-v7
//   results           rax rdx rcx rsi, xmm0-xmm3       x0-x3, v0-v3
//   callee-saved      rbx rbp r12-r14                  x19-x26 x29
//   instance          r15                              x28
//   base of memory 0  the base of gs                   x27
//   free in a stub    r11                              x16 x17
//
// No vector register is callee-saved. The stack is aligned to 16 bytes at each call. An i32 in a
// register is always zero-extended, also when it comes from the host or a helper. A call returns,
// or lands in its handler, with the caller's instance and base.
//
// On x86-64 an *unpinned* function may be entered with any base in gs, and returns with that one or
// its own. It finds memory 0 through the instance, and calls the store's `set_base` before it calls
// anything but another unpinned function of its instance. So any function can safely be made one.
#pragma once

#include "wasm/types.h"

enum {
    ARGUMENT_REGISTERS = 8, // of each class
    RESULT_REGISTERS = 4,
    OVERFLOW_SLOT_SIZE = 16,
    // Inaccessible bytes after the 4 GiB of a guarded memory. An access whose static offset and
    // size reach further is checked explicitly.
    MEMORY_GUARD_SIZE = 128 << 20,
    // Inaccessible bytes below a guest stack.
    STACK_GUARD_SIZE = 64 << 10,
    // A prologue reads the stack this far ahead, so an overflow faults while that much is still
    // free. The host's signal handlers run there.
    STACK_PROBE_DISTANCE = 576 << 10,
    // A frame that is larger has a probe for each step, so that none passes over the guard. One
    // that is smaller has none if it calls only helpers, and functions that call no others. So
    // at most three steps are taken between two probes.
    STACK_PROBE_STEP = STACK_GUARD_SIZE / 4,
    // An access through a null reference faults if its offset is below this.
    NULL_GUARD_SIZE = 4096,
};

static inline bool type_takes_vector_register(ValueType type) {
    return type == TYPE_F32 || type == TYPE_F64 || type == TYPE_V128;
}

typedef struct InstanceContext InstanceContext;
typedef struct FunctionContext FunctionContext;

// A canonical type, owned by the engine. A type is a subtype of T exactly when
// `depth >= T->depth && ancestors[T->depth] == T`.
enum {
    // `ancestors` has at least this many places, the unused ones null, so that a test against a
    // shallow type needs no look at `depth`.
    SHALLOW_TYPE_DEPTH = 8
};

typedef struct TypeContext {
    uint32_t id; // never 0
    uint8_t depth;
    uint8_t kind; // a TypeContextKind
    const struct TypeContext *ancestors[];
} TypeContext;

typedef enum TypeContextKind {
    TYPE_CONTEXT_FUNCTION, // also that of an exception
    TYPE_CONTEXT_STRUCT,
    TYPE_CONTEXT_ARRAY,
    TYPE_CONTEXT_HOST,
    TYPE_CONTEXT_CONTINUATION,
} TypeContextKind;

// What an indirect call needs. Tables of functions hold these inline; null is all zeros.
//
// The key joins the type's id (low half) with a number that the store gives the owning instance
// (high half; 0 for the host). So one comparison shows that the type is right and that the callee
// is in the caller's instance. A call through a table or a reference is, branch-free:
//
//   instance->callee = entry;
//   instance->expected_key = expected;
//   call (entry->key == expected ? entry->code : instance->foreign_call)
//
// For call_ref, which needs no type check, `expected` has the entry's own low half. An import needs
// no key at all: the `code` of its entry in the instance is the stub that suits the callee.
typedef struct CallEntry {
    uint64_t key;
    const void *code;
    FunctionContext *function;
} CallEntry;

// A function reference points to one of these. It lives as long as its store, and is not traced.
struct FunctionContext {
    CallEntry entry;
    const TypeContext *type;
    InstanceContext *instance; // null for a host function
};

typedef struct MemoryContext {
    uint8_t *base;
    uint64_t size; // in bytes
} MemoryContext;

typedef struct TableContext {
    void *elements; // CallEntry for functions, else references
    uint64_t length;
} TableContext;

// A traced reference is 0 for null, `value << 1 | 1` for an i31, or else the address of an object.
typedef struct ObjectHeader {
    const TypeContext *type;
} ObjectHeader;

// The elements follow.
typedef struct ArrayHeader {
    ObjectHeader object;
    uint32_t length;
} ArrayHeader;

typedef struct AddressRange {
    uintptr_t start;
    uint64_t size;
} AddressRange;

enum {
    THREAD_SLOT_COUNT = 2
};

typedef struct StoreContext {
    uint8_t *overflow; // room for the longest signature
    uint8_t *heap_next;
    uint8_t *heap_limit;
    ObjectHeader *exception; // the one that a handler has just caught
    int64_t fuel;
    // For the write barrier; see objects.h.
    AddressRange young;
    AddressRange watched;
    uint64_t **remembered_next;
    uint64_t **remembered_last;
    // Only code without signals reads these two. A prologue that would probe the stack compares its
    // pointer with the limit instead. An interruption sets the limit's top bit, so that fails too,
    // and loops and tail calls look at that bit.
    _Atomic(uintptr_t) stack_limit;
    // Takes the place of an instruction that faults, and returns only if trap_may_resume. On
    // x86-64 it is called. On AArch64 it is jumped to, with the address of the trap in x16.
    const void *trap_call;
    int64_t fuel_floor; // code traps when `fuel` falls below it: zero, unless a slice ends earlier
    // What context.get reads, for the thread of a component that runs. An i32 is zero-extended.
    uint64_t thread_slots[THREAD_SLOT_COUNT];
    const void *set_base; // takes a `pinned_base`, and gives that to gs; null on AArch64
} StoreContext;

#define STACK_LIMIT_INTERRUPTED ((uintptr_t)1 << 63)

// What the instance register points to. A part whose layout depends on the module follows: its
// globals, memories, tables, imported functions, and the key and context of each type.
struct InstanceContext {
    StoreContext *store;
    const CallEntry *callee;
    uint64_t expected_key;
    // Takes the callee's arguments. It traps on a null entry or a wrong type, allows a subtype, and
    // calls the host or switches instance. It adds a frame that switches back, unless its own
    // return address shows that one is there already, so tail calls run in constant stack.
    const void *foreign_call;
    // Takes a Helper's number and up to five integers, and gives one. It runs the helper on the
    // host's stack. A helper may trap or throw instead of returning.
    const void *helper_call;
    uint8_t *pinned_base;
};
