// What a debugger is told of one function's machine code, before it is put into DWARF.
#pragma once

#include "decode/dwarf/program.h"
#include "emit/emit.h"
#include "munch/machine.h"
#include "wasm/ssa/notes.h"

// Offsets in the function's code. The end is not part of it.
typedef struct CodeRange {
    uint32_t start;
    uint32_t end;
} CodeRange;

typedef uint32_t ScopeId;

#define NO_SCOPE UINT32_MAX

// A run of code, during which the locals hold what they do before the wasm instruction at
// `position`.
typedef struct CodeStep {
    CodeRange code;
    uint32_t position;
    SsaValue value;  // the place in the SSA that this stands for
    ScopeId scope;   // the innermost
    uint32_t offset; // in the module. Set if the source has functions
} CodeStep;

typedef enum PlaceKind {
    PLACE_NONE,
    PLACE_REGISTER,
    PLACE_STACK,    // `number` bytes above the stack pointer of the whole frame
    PLACE_CONSTANT, // by its index in `constants`
} PlaceKind;

typedef struct Place {
    PlaceKind kind;
    uint32_t number;
} Place;

enum {
    MAX_FORMULA_PLACES = 2,
    MAX_FORMULA_TERMS = 12,
};

// One step of a stack machine: an SSA operation on integers, SSA_CONSTANT to push `bits`, or
// SSA_ARGUMENT to push what is in the place of that number.
typedef struct Term {
    uint16_t op;
    uint8_t operand_type;
    uint64_t bits;
} Term;

// Computes a value that the code never does, from those that it has.
typedef struct Formula {
    const Term *terms;
    uint32_t term_count;
    uint32_t inputs[MAX_FORMULA_PLACES]; // the analysis' own
    bool is_fallback; // the first input is the value itself, and the terms use only the second
} Formula;

// The variable is in the first place or, with a formula, is computed from the places.
typedef struct VariableRange {
    CodeRange code;
    VariableId variable;
    Place places[MAX_FORMULA_PLACES];
    const Formula *formula;
} VariableRange;

// The function itself, which is scope 0, or an inlined call that has code. Where lowering has
// copied a call, each copy is a scope, so that each gets a breakpoint. Those are *frames*, and have
// wasm locals. The other scopes are the source's lexical blocks, and the calls that its compiler
// inlined.
typedef struct Scope {
    EntryId source; // or 0
    ScopeId frame;  // itself, or the innermost around it
    uint32_t function;
    uint32_t call;    // its offset in the module
    ScopeId original; // the first copy
    ScopeId latest;   // of an original: the last copy
    ScopeId parent;
    ScopeId first_child;
    ScopeId next_sibling;
    VariableId first_variable; // these two are set in the original
    uint32_t variable_count;
    VECTOR(CodeRange) ranges; // by rising offset, with those of its children
    uint32_t entry;           // the range that runs first, counted from 1
    SsaValue entry_value;
} Scope;

enum {
    BYTE_WORK = 32 // what a byte of output takes from `source_budget`. A look at a step takes 1
};

// It starts with its arena, module, code, source and budget.
typedef struct Description {
    Arena *arena;
    const Module *module;
    const SsaFunction *ssa;
    const FunctionCode *code;
    VECTOR(CodeStep) steps; // by rising offset, with no gaps
    uint32_t body_step;     // the first after the prologue and the arrival of the arguments
    VECTOR(Scope) scopes;
    VECTOR(VariableRange) ranges; // those of one variable come by rising offset
    VECTOR(MachineConstant) constants;
    bool is_over_budget; // and so has no ranges
    const SourceProgram *source;
    int64_t
        source_budget; // when it is spent, the source's further scopes and variables are left out
} Description;

// The function must have notes, and its code origins. The result lives in the function's arena.
void describe_function(Description *description, const MachineFunction *function);

// It starts as zeros but for the arena.
typedef struct Outline {
    Arena *arena;
    VECTOR(CodeStep) steps; // only their starts and positions
    SsaNotes notes;         // only variables, which are all in the frame
} Outline;

// Adds the code, which has origins, and is to stand at `start`. Inlined code counts as its call.
void outline_add(Outline *outline, const MachineFunction *function, const FunctionCode *code,
                 uint32_t start);
void describe_outline(Description *description, uint32_t function, Outline *outline);

// scopes.c: takes the steps.
void find_scopes(Description *description);
