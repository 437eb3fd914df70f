// Writes loads, stores and exclusive loops.
//
// An access adds either an index or an offset to its base, and the offset is short. The part of an
// address that is left over goes into a scratch register, where the next accesses may find it: so
// the fields of one structure share the sum of the memory's base and their pointer, and large
// offsets close to each other share their upper bits.
#include "emit/a64/writer.h"

enum {
    UNSCALED_OFFSET_MASK = 0xff,
    PAIR_OFFSET_BITS = 7,
};

static void put_offset(A64Writer *writer, Register to, Register base, int64_t offset) {
    uint64_t magnitude = offset < 0 ? -(uint64_t)offset : (uint64_t)offset;
    if (magnitude >= A64_TWO_ADDITIONS_LIMIT) {
        a64_put_integer(writer, to, offset);
        a64_put(writer, A64(A64_ADD_EXTENDED, A64_64, .result = to, .sources = {base, to},
                            .modifier = A64_UXTX));
        return;
    }
    A64Instruction *addition =
        A64(offset < 0 ? A64_SUB_IMMEDIATE : A64_ADD_IMMEDIATE, A64_64, .result = to,
            .sources = {base}, .immediate = (int64_t)magnitude);
    if (!a64_is_arithmetic_immediate(magnitude)) {
        addition->immediate = (int64_t)magnitude & ~A64_ARITHMETIC_MASK;
        a64_put(writer, addition);
        addition->sources[0] = to;
        addition->immediate = (int64_t)magnitude & A64_ARITHMETIC_MASK;
    }
    a64_put(writer, addition);
}

static void put_sum(A64Writer *writer, Register to, const A64Sum *sum) {
    Register base = sum->base;
    if (sum->offset != 0 || sum->index == A64_ZERO) {
        put_offset(writer, to, base, sum->offset);
        base = to;
    }
    if (sum->index != A64_ZERO) {
        a64_put(writer, A64(A64_ADD_EXTENDED, A64_64, .result = to, .sources = {base, sum->index},
                            .modifier = sum->extension, .amount = sum->shift));
    }
}

static bool is_same_sum(const A64Sum *left, const A64Sum *right) {
    return left->base == right->base && left->index == right->index &&
           left->extension == right->extension && left->shift == right->shift &&
           left->offset == right->offset;
}

// A register that holds the sum. A new sum replaces the one that was used longer ago.
static Register find_sum(A64Writer *writer, const A64Sum *sum) {
    if (sum->index == A64_ZERO && sum->offset == 0) {
        return sum->base;
    }
    for (unsigned scratch = 0; scratch < A64_SCRATCH_COUNT; scratch++) {
        if (writer->facts.sum_inputs[scratch] != 0 &&
            is_same_sum(&writer->facts.sums[scratch], sum)) {
            writer->facts.latest_sum = scratch;
            return A64_SCRATCH + scratch;
        }
    }
    unsigned scratch = writer->facts.latest_sum;
    if (writer->facts.sum_inputs[scratch] != 0) {
        scratch = 1 - scratch;
    }
    Register to = A64_SCRATCH + scratch;
    put_sum(writer, to, sum);
    writer->facts.sums[scratch] = *sum;
    writer->facts.sum_inputs[scratch] =
        register_bit(to) | register_bit(sum->base) | register_bit(sum->index);
    writer->facts.latest_sum = scratch;
    return to;
}

// The part of an offset that stays in a plain access.
static int64_t kept_offset(int64_t offset, A64Size size) {
    if (a64_offset_encodes(offset, size)) {
        return offset;
    }
    bool is_aligned = (offset & (int64_t)a64_low_bits(size)) == 0;
    return offset & (is_aligned ? A64_ARITHMETIC_MASK << size : UNSCALED_OFFSET_MASK);
}

// Turns the previous word into a pair, if it touches the bytes next to these. Accesses that may
// trap are never paired: a trap must name its instruction, and follow every store before it.
static bool join_pair(A64Writer *writer, const A64Instruction *access) {
    const A64Instruction *previous = &writer->unpaired;
    if (previous->opcode != access->opcode || previous->size != access->size) {
        return false;
    }
    bool loads = access->opcode == A64_LDR;
    uint32_t base = access->sources[!loads];
    uint32_t first = loads ? previous->result : previous->sources[0];
    uint32_t second = loads ? access->result : access->sources[0];
    int64_t bytes = 1 << access->size;
    int64_t step = access->immediate - previous->immediate;
    int64_t offset = MIN(access->immediate, previous->immediate);
    if (previous->sources[!loads] != base || register_class(first) != register_class(second) ||
        (step != bytes && step != -bytes) || offset % bytes != 0 ||
        !fits_signed(offset / bytes, PAIR_OFFSET_BITS) ||
        (loads && (first == second || first == base))) {
        return false;
    }
    writer->emitter->assembler.buffer.count -= A64_INSTRUCTION_SIZE;
    a64_put(writer, A64(loads ? A64_LDP : A64_STP, access->size,
                        .sources = {step > 0 ? first : second, step > 0 ? second : first, base},
                        .immediate = offset));
    if (loads) {
        a64_forget_register(writer, second);
    }
    return true;
}

void a64_put_access(A64Writer *writer, A64Instruction *access, bool may_trap) {
    const A64OpcodeInfo *info = &a64_opcodes[access->opcode];
    uint32_t *address = access->sources + info->source_count - 2;
    A64Sum sum = {address[0], address[1], access->modifier, access->amount, access->immediate};
    if (info->form == A64_FORM_ADDRESS) {
        put_sum(writer, access->result, &sum);
        return;
    }
    bool is_plain = info->form == A64_FORM_ACCESS;
    if (is_plain && sum.index != A64_ZERO && sum.offset == 0) {
        a64_put(writer, access);
        return;
    }
    access->immediate = is_plain ? kept_offset(sum.offset, access->size) : 0;
    sum.offset -= access->immediate;
    address[0] = find_sum(writer, &sum);
    address[1] = A64_ZERO;

    bool may_pair = !may_trap && access->size >= A64_32 &&
                    (access->opcode == A64_LDR || access->opcode == A64_STR);
    if (may_pair && join_pair(writer, access)) {
        return;
    }
    a64_put(writer, access);
    if (may_pair) {
        writer->unpaired = *access;
    }
}

// Acquiring on the load and releasing on the store makes the whole sequentially consistent.
void a64_put_exclusive_loop(A64Writer *writer, const A64Instruction *loop) {
    const Register failed = A64_SECOND_SCRATCH;
    const Assembler *assembler = &writer->emitter->assembler;
    A64Size register_size = MAX(loop->size, A64_32);
    uint32_t address = loop->sources[0];
    uint32_t stored = loop->sources[1];
    uint32_t start = assembler->buffer.count;
    a64_put(writer,
            A64(A64_LDAXR, loop->size, .result = loop->result, .sources = {address, A64_ZERO}));
    if (loop->opcode == A64_UPDATE) {
        a64_put(writer, A64(loop->immediate, register_size, .result = A64_SCRATCH,
                            .sources = {loop->result, stored}));
        stored = A64_SCRATCH;
    } else if (loop->opcode == A64_COMPARE_EXCHANGE) {
        a64_put(writer, A64(A64_CMP, register_size, .sources = {loop->result, stored}));
        // Past itself, the store and the branch back.
        a64_put_local_branch(writer, A64(A64_B_COND, 0, .condition = A64_NE), 3);
        stored = loop->sources[2];
    }
    a64_put(writer,
            A64(A64_STLXR, loop->size, .result = failed, .sources = {stored, address, A64_ZERO}));
    int32_t length = (int32_t)(assembler->buffer.count - start) / A64_INSTRUCTION_SIZE;
    a64_put_local_branch(writer, A64(A64_CBNZ, A64_32, .sources = {failed}), -length);
}
