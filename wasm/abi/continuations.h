// How generated code switches stacks.
//
// Each instruction of stack switching is one call of a helper, and all of its values travel in the
// *passing slots*, which are those of the overflow buffer. The first slot takes the operand that is
// on top of the stack, if that is a continuation or a function, and the values below it follow in
// their order. So no stack needs to know the types or registers of another.
//
// Afterwards the values that the instruction gives lie in the same way. The first slot then has
// what cont.new or cont.bind has made, or how a resume has ended.
#pragma once

#include "wasm/abi/abi.h"

enum {
    SUBJECT_SLOT,
    FIRST_VALUE_SLOT,
};

// How a resume has ended, as an i32: its continuation has returned, or else has suspended to a
// clause. Those are numbered from FIRST_CLAUSE on, and get the new continuation as a last value.
enum {
    RESUME_RETURNED,
    FIRST_CLAUSE,
};

// What a reference to a continuation points to. Each can be used once, so every suspension makes a
// new one.
typedef struct ContinuationObject {
    ObjectHeader object;
    struct Continuation *continuation;       // null once it has been used
    struct ContinuationObject *next_to_mark; // the collector's own
} ContinuationObject;
