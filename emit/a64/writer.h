// What the parts of the AArch64 emitter share: the words written so far, and what they left in the
// scratch registers and the flags.
//
// That knowledge lets an instruction be left out. It lasts along straight code and into the later
// blocks that have no other predecessor, but never across a call.
#pragma once

#include "emit/a64/encode.h"
#include "emit/emitter.h"

enum {
    A64_SCRATCH_COUNT = 2
};

// base + extend(index) << shift + offset
typedef struct A64Sum {
    Register base;
    Register index; // A64_ZERO for none
    uint8_t extension;
    uint8_t shift;
    int64_t offset;
} A64Sum;

// Each fact holds until one of its inputs is written. One with no inputs is unknown.
typedef struct A64Facts {
    A64Sum sums[A64_SCRATCH_COUNT];
    RegisterMask sum_inputs[A64_SCRATCH_COUNT];
    unsigned latest_sum;
    uint32_t comparison; // the word that set the flags
    RegisterMask comparison_inputs;
} A64Facts;

typedef struct A64Writer {
    Emitter *emitter;
    // Where it last wrote. Shared code may have written a call or started a block since.
    uint32_t end;
    BlockId block;
    A64Facts facts;
    const A64Facts **facts_at_start; // by block: what held at the branch to it, or null
    // The last word, if it is an access that may become half of a pair; else its opcode is 0.
    A64Instruction unpaired;
} A64Writer;

// peephole.c

// The function's writer, rid of what may no longer hold.
A64Writer *a64_writer(Emitter *emitter);

// For a block that ends in a conditional branch.
void a64_pass_facts_to_successors(A64Writer *writer);

// Writes one word, and forgets what depended on its result.
void a64_put(A64Writer *writer, const A64Instruction *instruction);

// For an instruction that reaches the assembler by another way.
void a64_forget_register(A64Writer *writer, unsigned reg);

// moves.c
void a64_put_integer(A64Writer *writer, Register to, uint64_t value);
void a64_put_vector_copy(A64Writer *writer, uint32_t to, uint32_t from);
void a64_move(Emitter *emitter, SsaType type, Location to, Location from);

// memory.c
// An instruction with an address, whether or not that encodes.
void a64_put_access(A64Writer *writer, A64Instruction *access, bool may_trap);
void a64_put_exclusive_loop(A64Writer *writer, const A64Instruction *loop);

// branches.c
extern const LabelUse a64_jump;
extern const LabelUse a64_conditional_branch; // the detail of these two is the branch's word
extern const LabelUse a64_bit_branch;
extern const LabelUse a64_table_address; // into A64_SCRATCH
extern const LabelUse a64_literal_load;  // its detail is `size << 8 | register`
void a64_put_branch(A64Writer *writer, const A64Instruction *branch, TrapCode trap);
void a64_put_switch(A64Writer *writer, Register index, uint64_t highest_index, SsaList cases);
// A branch over a few instructions of one sequence; `count` is negative for a loop.
void a64_put_local_branch(A64Writer *writer, const A64Instruction *branch, int32_t count);
void a64_put_literal_load(A64Writer *writer, Register to, A64Size size, CodeLabel label);
void a64_transfer(Assembler *assembler, MachineOpcode opcode, Register address);
void a64_trap_call(Assembler *assembler, bool may_return);
bool a64_is_tail_call(const uint8_t *instruction); // of a direct call or tail call
void a64_link_call(uint8_t *instruction, int32_t distance);

// A load of the 64 bits at an offset from a register.
#define A64_LOAD_WORD(to, base, offset) \
    A64(A64_LDR, A64_64, .result = (to), .sources = {base, A64_ZERO}, .immediate = (offset))

// frame.c
void a64_prologue(Emitter *emitter);
void a64_set_frame_pointer(Emitter *emitter);
void a64_epilogue(Emitter *emitter);
