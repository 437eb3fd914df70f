// Writes the location lists of variables, and the range lists of inlined calls.
#include "emit/debug/writer.h"

enum {
    LISTS_VERSION = 5,
    SHORT_REGISTER_LIMIT = 32,
    STACK_WORD_BITS = 64,
};

// ---- Expressions --------------------------------------------------------------------------------

static void put_integer(Output *output, uint64_t bits) {
    put_byte(output, DW_OP_consts);
    put_signed(output, (int64_t)bits);
}

// From the frame base, which is the caller's stack pointer.
static void put_stack_address(const UnitWriter *writer, Output *output, Place place) {
    put_byte(output, DW_OP_fbreg);
    put_signed(output, (int64_t)place.number - writer->description->code->frame.size);
}

static void put_place(const UnitWriter *writer, Output *output, Place place, SsaType type) {
    if (place.kind == PLACE_STACK) {
        put_stack_address(writer, output, place);
    } else if (place.kind == PLACE_CONSTANT) {
        put_byte(output, DW_OP_implicit_value);
        put_unsigned(output, ssa_type_size(type));
        bytes_append(output->arena, &output->bytes,
                     &writer->description->constants.items[place.number], ssa_type_size(type));
    } else {
        unsigned number = dwarf_register(writer->context->target, place.number);
        if (number >= SHORT_REGISTER_LIMIT) {
            put_byte(output, DW_OP_regx);
            put_unsigned(output, number);
        } else {
            put_byte(output, DW_OP_reg0 + number);
        }
    }
}

// Pushes the integer that is in the place.
static void put_input(const UnitWriter *writer, Output *output, Place place, SsaType type) {
    if (place.kind == PLACE_STACK) {
        put_stack_address(writer, output, place);
        put_byte(output, DW_OP_deref_size);
        put_byte(output, ssa_type_size(type));
    } else if (place.kind == PLACE_CONSTANT) {
        put_integer(output, writer->description->constants.items[place.number].low);
    } else {
        put_byte(output, DW_OP_breg0 + dwarf_register(writer->context->target, place.number));
        put_signed(output, 0);
    }
}

// Extends the low bits of the top of the stack, with DW_OP_shr or DW_OP_shra.
static void put_extension(Output *output, unsigned bits, DwarfOperation shift) {
    if (bits < STACK_WORD_BITS) {
        put_integer(output, STACK_WORD_BITS - bits);
        put_byte(output, DW_OP_shl);
        put_integer(output, STACK_WORD_BITS - bits);
        put_byte(output, shift);
    }
}

// DWARF compares signed words. So the operands go to the top of theirs, and an unsigned comparison
// flips their signs.
static void put_comparison(Output *output, DwarfOperation comparison, unsigned width,
                           bool is_unsigned) {
    for (unsigned operand = 0; operand < 2; operand++) {
        put_integer(output, STACK_WORD_BITS - width);
        put_byte(output, DW_OP_shl);
        if (is_unsigned) {
            put_integer(output, (uint64_t)INT64_MIN);
            put_byte(output, DW_OP_xor);
        }
        put_byte(output, DW_OP_swap);
    }
    put_byte(output, comparison);
}

static void put_shift(Output *output, DwarfOperation shift, unsigned width) {
    put_integer(output, width - 1);
    put_byte(output, DW_OP_and);
    if (shift != DW_OP_shl) {
        put_byte(output, DW_OP_swap);
        put_extension(output, width, shift);
        put_byte(output, DW_OP_swap);
    }
    put_byte(output, shift);
}

// The bits of a word above its type's width are undefined.
static void put_operation(Output *output, SsaOp op, unsigned width) {
    static const uint8_t operations[SSA_SCALAR_OP_COUNT] = {
        [SSA_ADD] = DW_OP_plus, [SSA_SUB] = DW_OP_minus, [SSA_MUL] = DW_OP_mul,
        [SSA_AND] = DW_OP_and,  [SSA_OR] = DW_OP_or,     [SSA_XOR] = DW_OP_xor,
        [SSA_SHL] = DW_OP_shl,  [SSA_SHR_U] = DW_OP_shr, [SSA_SHR_S] = DW_OP_shra,
        [SSA_EQ] = DW_OP_eq,    [SSA_NE] = DW_OP_ne,     [SSA_LT_S] = DW_OP_lt,
        [SSA_LT_U] = DW_OP_lt,  [SSA_GT_S] = DW_OP_gt,   [SSA_GT_U] = DW_OP_gt,
        [SSA_LE_S] = DW_OP_le,  [SSA_LE_U] = DW_OP_le,   [SSA_GE_S] = DW_OP_ge,
        [SSA_GE_U] = DW_OP_ge,
    };
    switch (op) {
    case SSA_SHL ... SSA_SHR_U:
        put_shift(output, operations[op], width);
        break;
    case SSA_EQ ... SSA_GE_U:
        put_comparison(output, operations[op], width,
                       op == SSA_LT_U || op == SSA_GT_U || op == SSA_LE_U || op == SSA_GE_U);
        break;
    case SSA_EXTEND8_S ... SSA_EXTEND32_S:
        put_extension(output, CHAR_BIT << (op - SSA_EXTEND8_S), DW_OP_shra);
        break;
    case SSA_EXTEND_S:
    case SSA_EXTEND_U:
        put_extension(output, width, op == SSA_EXTEND_S ? DW_OP_shra : DW_OP_shr);
        break;
    case SSA_WRAP:
        break;
    default:
        put_byte(output, operations[op]);
    }
}

static void put_formula(const UnitWriter *writer, Output *output, const VariableRange *range) {
    for (uint32_t index = 0; index < range->formula->term_count; index++) {
        const Term *term = &range->formula->terms[index];
        if (term->op == SSA_CONSTANT) {
            put_integer(output, term->bits);
        } else if (term->op == SSA_ARGUMENT) {
            put_input(writer, output, range->places[term->bits], term->operand_type);
        } else {
            put_operation(output, term->op, ssa_type_width(term->operand_type));
        }
    }
    put_byte(output, DW_OP_stack_value);
}

// ---- Lists --------------------------------------------------------------------------------------

static void begin_lists(Output *output, uint32_t count) {
    begin_length(output);
    put_fixed(output, LISTS_VERSION, sizeof(uint16_t));
    put_byte(output, ADDRESS_SIZE);
    put_byte(output, 0); // no segments
    put_fixed(output, count, sizeof count);
    (void)VECTOR_EXTEND(output->arena, &output->bytes, (size_t)count * OFFSET_SIZE);
}

static void begin_list(Output *output, uint32_t index) {
    patch_offset(output, LISTS_HEADER_SIZE + index * OFFSET_SIZE,
                 output->bytes.count - LISTS_HEADER_SIZE);
}

static void put_range(Output *output, unsigned kind, CodeRange range) {
    put_byte(output, kind);
    put_unsigned(output, range.start);
    put_unsigned(output, range.end);
}

// The length of an expression comes before it. That of a plain place fits a byte.
static void put_location(const UnitWriter *writer, Output *output, const VariableRange *range,
                         SsaType type, Output *scratch) {
    put_range(output, DW_LLE_offset_pair, range->code);
    if (range->formula == NULL) {
        uint32_t length = output->bytes.count;
        put_byte(output, 0);
        put_place(writer, output, range->places[0], type);
        output->bytes.items[length] = output->bytes.count - length - 1;
    } else {
        scratch->bytes.count = 0;
        put_formula(writer, scratch, range);
        put_unsigned(output, scratch->bytes.count);
        bytes_append(output->arena, &output->bytes, scratch->bytes.items, scratch->bytes.count);
    }
}

uint32_t *write_location_lists(UnitWriter *writer) {
    enum {
        USUAL_ENTRY_SIZE = 8
    };
    const Description *description = writer->description;
    const SsaNotes *notes = description->ssa->notes;
    const VariableRange *ranges = description->ranges.items;
    // At first each variable has the first of a chain of ranges here.
    uint32_t *lists = ARENA_ONES(description->arena, uint32_t, notes->variables.count);
    uint32_t *next = ARENA_ARRAY(description->arena, uint32_t, description->ranges.count);
    uint32_t count = 0;
    for (uint32_t index = description->ranges.count; index-- > 0;) {
        next[index] = lists[ranges[index].variable];
        count += next[index] == NO_INDEX;
        lists[ranges[index].variable] = index;
    }
    Output *output = &writer->sections[DEBUG_LOCLISTS];
    Output scratch = {.arena = output->arena};
    VECTOR_RESERVE(output->arena, &output->bytes,
                   (size_t)description->ranges.count * USUAL_ENTRY_SIZE);
    begin_lists(output, count);
    count = 0;
    for (VariableId id = 0; id < notes->variables.count; id++) {
        if (lists[id] == NO_INDEX) {
            continue;
        }
        begin_list(output, count);
        for (uint32_t index = lists[id]; index != NO_INDEX; index = next[index]) {
            put_location(writer, output, &ranges[index], notes->variables.items[id].type, &scratch);
        }
        put_byte(output, DW_LLE_end_of_list);
        lists[id] = count++;
    }
    end_length(output, 0);
    return lists;
}

// gdb takes the first range of a list for the entry, and puts a breakpoint on the function there.
void write_range_lists(UnitWriter *writer) {
    const Description *description = writer->description;
    Output *output = &writer->sections[DEBUG_RNGLISTS];
    begin_lists(output, description->scopes.count - 1);
    for (ScopeId id = 1; id < description->scopes.count; id++) {
        const Scope *scope = &description->scopes.items[id];
        begin_list(output, id - 1);
        for (uint32_t index = 0; index < scope->ranges.count; index++) {
            put_range(output, DW_RLE_offset_pair,
                      scope->ranges.items[(scope->entry - 1 + index) % scope->ranges.count]);
        }
        put_byte(output, DW_RLE_end_of_list);
    }
    end_length(output, 0);
}
