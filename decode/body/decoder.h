// What the files that decode a function body share: its state, and the operand and control stacks.
//
// Each instruction has one routine, which checks it and then, only if the flow is live, builds it.
// So validation is the same code as building, on a path where nothing is ever reachable.
#pragma once

#include "decode/body/guidance.h"
#include "decode/module/types.h"
#include "decode/ssa/inlining.h"
#include "decode/ssa/superblocks.h"
#include "wasm/limits.h"
#include "wasm/options.h"
#include "wasm/ssa/notes.h"
#include "wasm/ssa/wasm_operations.h"

// Stands for the result type of an instruction that has none.
#define NO_RESULT TYPE_BOTTOM

enum {
    // A call of two bytes can take and give 1,000 values. Those past this many are counted.
    LONGEST_SHORT_LIST = 16,
    // The most operands of an instruction that takes no list: array.copy has as many.
    MOST_PLAIN_OPERANDS = 5,
};

typedef struct TypeList {
    const ValueType *types;
    uint32_t count;
} TypeList;

typedef struct CatchClause {
    uint8_t kind; // CATCH_ANY_TAG and CATCH_WITH_REFERENCE
    uint32_t tag;
    Label *target;
} CatchClause;

// A block, loop, if or try that has not ended, or the function itself.
typedef struct Construct {
    Opcode opcode; // that began its current arm
    bool is_unreachable;
    FunctionType type;
    uint32_t floor;           // the height of the operand stack below it
    uint32_t set_floor;       // the same for BodyDecoder.newly_set
    const uint8_t *arm_start; // the place of that instruction
    const Label *loop;        // the innermost one that it is or is in, or null
    Label *label;
    Label *next_arm;         // the else arm, or where an exception is next matched
    Label *handler;          // where an exception thrown inside goes; null if out of the function
    SsaValue exception;      // in an arm of a legacy try
    uint32_t exception_slot; // that holds it there, on the plain path
    uint32_t clause_count;
    const CatchClause *clauses;
    uint32_t switch_number; // of the last br_table that named it, or 0
    uint32_t switch_target; // its place among the targets there
} Construct;

// Consecutive locals of one type.
typedef struct LocalRun {
    uint32_t end;
    ValueType type;
} LocalRun;

// The function whose SSA is being built, shared with the callees that are inlined into it.
typedef struct Build {
    SsaBuilder builder;
    bool is_metered;
    bool counts;              // for a recording
    bool polls;               // for an interruption
    uint32_t inlining_budget; // in bytes of callees
    uint32_t hot_budget;      // the same, for calls that have been counted as hot
    VECTOR(InlinedCall) inlined_calls;
    uint32_t next_position; // the first that no inlined call has
} Build;

typedef struct LoopEntry LoopEntry;

typedef struct BodyDecoder {
    Reader reader;
    const uint8_t *place; // of the current instruction
    const uint8_t *code;  // of the first
    const Module *module;
    bool checks_features;  // it validates, and some feature is turned off
    bool has_usual_memory; // memory 0 exists, and has 32-bit addresses
    Arena *arena;
    Flow flow;

    // The operand stack. Popping leaves the values where they are, so the operands of an
    // instruction stay in one run, and pushing types alone brings them back.
    ValueType *types;
    SsaValue *values;
    size_t height;
    size_t floor;    // that of the innermost construct
    size_t capacity; // always above the height
    size_t allocated;
    bool keeps_values; // all of them, and not just a few at the top
    bool is_plain; // the plain path measures the stack: the capacity only just exceeds the height

    VECTOR(Construct) constructs;
    // For the plain path: the depths of the open catch arms, and perhaps of some that have ended.
    IndexVector open_catches;
    uint32_t most_open_catches;
    Switch table; // scratch for br_table
    uint32_t switch_count;

    // A few bytes can declare 50,000 locals, so those from `ready_count` on are set up when used.
    Local *locals;
    uint32_t local_count;
    uint32_t ready_count;
    uint64_t *late_ready;
    VECTOR(LocalRun) local_runs;
    VECTOR(Local *) newly_set; // locals with no default value, set in open constructs

    const Function *function;
    uint64_t long_list_values;
    uint32_t weight;          // of the instructions that have been read without building
    const uint8_t *last_call; // the place of the latest call, or null
    bool has_tail_calls;
    bool has_loops;
    bool writes_locals;
    bool threads_jumps;
    const uint8_t *last_constant; // the place of the latest i32.const
    const Counts *counts;         // an engine's, or else the module's; null if there are none
    LoopEntry *entry;             // null unless the code starts at a loop

    Build *build;            // null until the survey is over
    uint32_t inlining_depth; // 0 unless the body is inlined
    uint32_t position_bias;  // turns an offset in the module into a position
    BlockId charged_block;   // where the open fuel charge stands, or NO_BLOCK
    uint32_t charge_index;   // of that charge in `wasm_operations`
} BodyDecoder;

// Without signals, code looks for an interruption wherever it could go on for ever in one frame.
static inline void poll_for_interruption(BodyDecoder *body) {
    if (body->flow.is_live && UNLIKELY(body->build->polls)) {
        SsaWasmOperation poll = {.opcode = WASM_POLL};
        ssa_wasm(body->flow.builder, SSA_WASM, SSA_VOID, &poll, NULL, 0);
    }
}

#define REJECT(body, ...) INVALID(&(body)->reader, (body)->place, __VA_ARGS__)

// Passes: body.c.

void begin_body(BodyDecoder *body, Arena *arena, const Module *module, uint32_t index,
                bool keeps_values);
void begin_pass(BodyDecoder *body, Label *handler);

// The operand stack: operands.c.

void grow_operands(BodyDecoder *body, size_t extra);
// Raises unless the top of the stack fits these types.
void check_operands(const BodyDecoder *body, const ValueType *types, uint32_t count);
// Raises unless the innermost construct leaves exactly its results.
void check_results(const BodyDecoder *body);
void count_long_list(BodyDecoder *body, uint32_t count);
const SsaValue *pop_subtypes(BodyDecoder *body, const ValueType *types, uint32_t count);
// Each gives the operand's type. Its value is then popped_values(body)[0].
ValueType pop_any(BodyDecoder *body);
ValueType pop_reference(BodyDecoder *body);
ValueType pop_matching(BodyDecoder *body, ValueType expected);

static inline SsaValue *popped_values(const BodyDecoder *body) {
    return body->values + body->height;
}

ALWAYS_INLINE const SsaValue *pop_operands(BodyDecoder *body, const ValueType *types,
                                           uint32_t count) {
    if (UNLIKELY(body->height < body->floor + count || count > LONGEST_SHORT_LIST)) {
        return pop_subtypes(body, types, count);
    }
    const ValueType *found = body->types + body->height - count;
    for (uint32_t index = 0; index < count; index++) {
        if (UNLIKELY(found[index] != types[index])) {
            return pop_subtypes(body, types, count);
        }
    }
    body->height -= count;
    return popped_values(body);
}

ALWAYS_INLINE SsaValue pop_operand(BodyDecoder *body, ValueType type) {
    return *pop_operands(body, &type, 1);
}

// For values that the instruction gives, or passes to one label.
ALWAYS_INLINE void count_values(BodyDecoder *body, uint32_t count) {
    if (UNLIKELY(count > LONGEST_SHORT_LIST)) {
        count_long_list(body, count);
    }
}

// Gives the place of their values.
ALWAYS_INLINE SsaValue *push_types(BodyDecoder *body, const ValueType *types, uint32_t count) {
    count_values(body, count);
    if (UNLIKELY(body->height + count >= body->capacity)) {
        grow_operands(body, count);
    }
    if (UNLIKELY(count > LONGEST_SHORT_LIST)) {
        memcpy(body->types + body->height, types, count * sizeof *types);
    } else {
        for (uint32_t index = 0; index < count; index++) {
            body->types[body->height + index] = types[index];
        }
    }
    body->height += count;
    return body->values + body->height - count;
}

ALWAYS_INLINE void push_operand(BodyDecoder *body, ValueType type, SsaValue value) {
    *push_types(body, &type, 1) = value;
}

// Builds an SSA_WASM over the `count` operands just popped, and pushes its result if it has one.
void finish_operation(BodyDecoder *body, const SsaWasmOperation *operation, uint32_t count,
                      ValueType result);
// Pushes the RESULTs of `producer`.
void push_results(BodyDecoder *body, SsaValue producer, const ValueType *types, uint32_t count);

// Pops operands of the listed types, and finishes the operation.
#define APPLY(body, operation, result, ...)                                 \
    do {                                                                    \
        const ValueType operand_types[] = {__VA_ARGS__};                    \
        pop_operands(body, operand_types, COUNT_OF(operand_types));         \
        finish_operation(body, operation, COUNT_OF(operand_types), result); \
    } while (0)

// Locals: locals.c.

void read_local_declarations(BodyDecoder *body, const FunctionType *type);
Local *find_late_local(BodyDecoder *body, uint32_t index);

ALWAYS_INLINE Local *read_local(BodyDecoder *body) {
    uint32_t index = read_u32(&body->reader);
    return LIKELY(index < body->ready_count) ? &body->locals[index] : find_late_local(body, index);
}

// The next one after `index` that is set up, or `local_count`.
uint32_t next_used_local(const BodyDecoder *body, uint32_t index);

// For debug information: notes.c. An inlined body's locals are retired where it ends.
Variable variable_of_local(const BodyDecoder *body, uint32_t index);
void declare_locals(BodyDecoder *body);
void retire_locals(const BodyDecoder *body);

// Constructs and branches: control.c.

static inline Construct *innermost(const BodyDecoder *body) {
    return &VECTOR_LAST(&body->constructs);
}

FunctionType read_block_type(BodyDecoder *body);
// Enters a construct, which takes its parameters from the stack.
Construct *begin_construct(BodyDecoder *body, Opcode opcode, const FunctionType *type);
// Ends an arm of the innermost construct with a jump to its end, and empties its stack.
void leave_arm(BodyDecoder *body, Opcode next);
// Leaves the innermost construct, whose arms have all been left.
void end_construct(BodyDecoder *body);
// The rest of the arm cannot be reached, and its stack holds whatever is asked of it.
void mark_unreachable(BodyDecoder *body);
_Noreturn void raise_misplaced(const BodyDecoder *body, Opcode opcode, const char *home);

ALWAYS_INLINE Construct *read_label(BodyDecoder *body) {
    return innermost(body) - read_index(&body->reader, body->constructs.count, "label");
}

// What a branch to the construct passes.
static inline TypeList branch_types(const Construct *target) {
    const FunctionType *type = &target->type;
    return target->opcode == OPCODE_LOOP ? (TypeList){type->parameters, type->parameter_count}
                                         : (TypeList){type->results, type->result_count};
}

// Branches on the condition with the operands on top of the stack, which stay there.
void branch_if(BodyDecoder *body, const Construct *target, Condition condition);
void build_return(BodyDecoder *body, const SsaValue *results, uint32_t count);

// Builds the callee's body, or part of it, in place of a call whose arguments have just been
// popped, and pushes its results. In body.c.
void inline_call(BodyDecoder *caller, uint32_t callee, Inlining how);

// The short way through a function: early_exits.c. Each runs a pass that has begun.

EarlyExit validate_with_early_exit(BodyDecoder *body);
// Decodes only that way. Every other goes to the label.
void decode_early_exit(BodyDecoder *body, Label *whole_call);

// Jumps by way of a loop and a br_table: dispatchers.c.

void look_for_dispatch(BodyDecoder *body, Label *loop);
// The case that the current br to the dispatcher is sure to reach, or null.
Label *chosen_case(const BodyDecoder *body, const Dispatch *dispatch);

// For a recording: counting.c. Each comes before the current instruction is built.

void count_instruction(BodyDecoder *body, Opcode opcode);
void count_run(BodyDecoder *body);

// What the counts say of the current instruction: counts.c.

SsaBranchHint counted_hint(const BodyDecoder *body);
CallHeat counted_heat(const BodyDecoder *body);
// The case or callee that it nearly always chooses, or NO_INDEX. It may be any number.
uint32_t likely_target(const BodyDecoder *body, SsaBranchHint *hint);
// For the br_table: the weight of each target, without the case `tested`. Null if it is not known.
const uint32_t *counted_weights(const BodyDecoder *body, uint32_t tested);

// Starting at a loop: loop_entry.c. A pass of its own finds the loop, before the survey.

LoopEntry *loop_entry_new(const BodyDecoder *body, uint32_t offset);
// Follows that pass. Raises unless the loop can be entered, and gives the number of entry values.
uint32_t check_loop_entry(const BodyDecoder *body);
// Follows the survey.
void receive_entry_values(BodyDecoder *body, SsaBuilder *builder);
// These see every loop. Each gives true if it has done all that there is to do.
bool begin_loop_near_entry(BodyDecoder *body, const FunctionType *type);
bool end_loop_near_entry(BodyDecoder *body, const Construct *construct, SsaValue *results);

// Lists of operands on the plain path: plain.c. The operands have just been popped.

// Also pushes the results of a call that is no tail call.
void plain_call(BodyDecoder *body, SsaOp op, const SsaWasmOperation *call);
// Gives the operands of the return.
SsaList plain_results(BodyDecoder *body, const SsaValue *results);
// Gives a new struct or array.
SsaValue plain_allocate(BodyDecoder *body, TypeIndex type, uint32_t count);

// Decodes an instruction, and more while over `depth` constructs are open: instructions.c.
void decode_instructions(BodyDecoder *body, uint32_t depth);
// The same up to the end of the body, and quicker in a survey: skim.c.
void decode_to_end(BodyDecoder *body);

// The routines of instructions. One that takes the opcode serves a family.

void decode_block(BodyDecoder *body, Opcode opcode);
void decode_if(BodyDecoder *body);
void decode_else(BodyDecoder *body);
void decode_end(BodyDecoder *body);
void decode_br(BodyDecoder *body);
void decode_br_if(BodyDecoder *body);
void decode_br_table(BodyDecoder *body);
void decode_return(BodyDecoder *body);

void decode_exception_instruction(BodyDecoder *body, Opcode opcode);
// Of one that exceptions may have, since it has no results.
uint32_t read_exception_tag(BodyDecoder *body);
// Builds what remains of a try or try_table after its last arm has been left.
void finish_handler(BodyDecoder *body);

void decode_continuation_instruction(BodyDecoder *body, Opcode opcode);

void decode_call(BodyDecoder *body, Opcode opcode);
void decode_tail_call(BodyDecoder *body, Opcode opcode);

void decode_access(BodyDecoder *body, Opcode opcode);
void decode_global_instruction(BodyDecoder *body, Opcode opcode);
void decode_memory_instruction(BodyDecoder *body, Opcode opcode);
void decode_table_instruction(BodyDecoder *body, Opcode opcode);
void check_data_index(const BodyDecoder *body, uint32_t index);
// The segment's items must also fit the destination.
void check_element_index(const BodyDecoder *body, uint32_t index, StorageType destination);
uint8_t read_lane(BodyDecoder *body, unsigned lane_count);

void decode_reference_instruction(BodyDecoder *body, Opcode opcode);
void decode_struct_instruction(BodyDecoder *body, Opcode opcode);
void decode_array_instruction(BodyDecoder *body, Opcode opcode);
