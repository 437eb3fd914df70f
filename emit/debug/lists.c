// Writes the location lists of variables, and the range lists of inlined calls.
#include "emit/debug/writer.h"

enum {
    LISTS_VERSION = 5,
    SHORT_REGISTER_LIMIT = 32,
    STACK_WORD_BITS = 64,
};

// ---- Expressions --------------------------------------------------------------------------------

void put_literal(Output *output, uint64_t bits) {
    dwarf_put_byte(output, DW_OP_consts);
    dwarf_put_signed(output, (int64_t)bits);
}

// From the frame base, which is the caller's stack pointer.
static void put_stack_address(const UnitWriter *writer, Output *output, Place place) {
    dwarf_put_byte(output, DW_OP_fbreg);
    dwarf_put_signed(output, (int64_t)place.number - writer->description->code->frame.size);
}

void put_place(const UnitWriter *writer, Output *output, Place place, SsaType type) {
    if (place.kind == PLACE_STACK) {
        put_stack_address(writer, output, place);
    } else if (place.kind == PLACE_CONSTANT) {
        dwarf_put_byte(output, DW_OP_implicit_value);
        dwarf_put_unsigned(output, ssa_type_size(type));
        bytes_append(output->arena, &output->bytes,
                     &writer->description->constants.items[place.number], ssa_type_size(type));
    } else {
        unsigned number = dwarf_register(writer->context->target, place.number);
        if (number >= SHORT_REGISTER_LIMIT) {
            dwarf_put_byte(output, DW_OP_regx);
            dwarf_put_unsigned(output, number);
        } else {
            dwarf_put_byte(output, DW_OP_reg0 + number);
        }
    }
}

// Pushes the integer that is in the place.
static void put_input(const UnitWriter *writer, Output *output, Place place, SsaType type) {
    if (place.kind == PLACE_STACK) {
        put_stack_address(writer, output, place);
        dwarf_put_byte(output, DW_OP_deref_size);
        dwarf_put_byte(output, ssa_type_size(type));
    } else if (place.kind == PLACE_CONSTANT) {
        put_literal(output, writer->description->constants.items[place.number].low);
    } else {
        dwarf_put_byte(output, DW_OP_breg0 + dwarf_register(writer->context->target, place.number));
        dwarf_put_signed(output, 0);
    }
}

void put_extension(Output *output, unsigned bits, DwarfOperation shift) {
    if (bits < STACK_WORD_BITS) {
        put_literal(output, STACK_WORD_BITS - bits);
        dwarf_put_byte(output, DW_OP_shl);
        put_literal(output, STACK_WORD_BITS - bits);
        dwarf_put_byte(output, shift);
    }
}

// DWARF compares signed words. So the operands go to the top of theirs, and an unsigned comparison
// flips their signs.
static void put_comparison(Output *output, DwarfOperation comparison, unsigned width,
                           bool is_unsigned) {
    for (unsigned operand = 0; operand < 2; operand++) {
        put_literal(output, STACK_WORD_BITS - width);
        dwarf_put_byte(output, DW_OP_shl);
        if (is_unsigned) {
            put_literal(output, (uint64_t)INT64_MIN);
            dwarf_put_byte(output, DW_OP_xor);
        }
        dwarf_put_byte(output, DW_OP_swap);
    }
    dwarf_put_byte(output, comparison);
}

static void put_shift(Output *output, DwarfOperation shift, unsigned width) {
    put_literal(output, width - 1);
    dwarf_put_byte(output, DW_OP_and);
    if (shift != DW_OP_shl) {
        dwarf_put_byte(output, DW_OP_swap);
        put_extension(output, width, shift);
        dwarf_put_byte(output, DW_OP_swap);
    }
    dwarf_put_byte(output, shift);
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
        dwarf_put_byte(output, operations[op]);
    }
}

void put_range_value(const UnitWriter *writer, Output *output, const VariableRange *range,
                     SsaType type) {
    if (range->formula == NULL) {
        put_input(writer, output, range->places[0], type);
        return;
    }
    for (uint32_t index = 0; index < range->formula->term_count; index++) {
        const Term *term = &range->formula->terms[index];
        if (term->op == SSA_CONSTANT) {
            put_literal(output, term->bits);
        } else if (term->op == SSA_ARGUMENT) {
            put_input(writer, output, range->places[term->bits], term->operand_type);
        } else {
            put_operation(output, term->op, ssa_type_width(term->operand_type));
        }
    }
}

// ---- Lists --------------------------------------------------------------------------------------

static void begin_lists(Output *output, uint32_t count) {
    begin_length(output);
    dwarf_put_fixed(output, LISTS_VERSION, sizeof(uint16_t));
    dwarf_put_byte(output, ADDRESS_SIZE);
    dwarf_put_byte(output, 0); // no segments
    dwarf_put_fixed(output, count, sizeof count);
    (void)VECTOR_EXTEND(output->arena, &output->bytes, (size_t)count * OFFSET_SIZE);
}

static void begin_list(Output *output, uint32_t index) {
    patch_offset(output, LISTS_HEADER_SIZE + index * OFFSET_SIZE,
                 output->bytes.count - LISTS_HEADER_SIZE);
}

static void put_range(Output *output, unsigned kind, CodeRange range) {
    dwarf_put_byte(output, kind);
    dwarf_put_unsigned(output, range.start);
    dwarf_put_unsigned(output, range.end);
}

void put_location(Output *output, CodeRange code, Bytes expression) {
    put_range(output, DW_LLE_offset_pair, code);
    dwarf_put_unsigned(output, expression.size);
    dwarf_put_bytes(output, expression);
}

uint32_t end_location_list(UnitWriter *writer, uint32_t start) {
    if (writer->lists.bytes.count == start) {
        return NO_INDEX;
    }
    dwarf_put_byte(&writer->lists, DW_LLE_end_of_list);
    VECTOR_PUSH(writer->lists.arena, &writer->list_starts, start);
    return writer->list_starts.count - 1;
}

// A counting sort.
static void group_ranges(UnitWriter *writer, uint32_t variable_count) {
    const Description *description = writer->description;
    const VariableRange *ranges = description->ranges.items;
    VariableRange *grouped =
        ARENA_ARRAY(description->arena, VariableRange, description->ranges.count);
    uint32_t *firsts = ARENA_ZEROS(description->arena, uint32_t, variable_count + 1);
    for (uint32_t index = 0; index < description->ranges.count; index++) {
        firsts[ranges[index].variable]++;
    }
    for (VariableId id = 0; id < variable_count; id++) {
        firsts[id + 1] += firsts[id];
    }
    for (uint32_t index = description->ranges.count; index-- > 0;) {
        grouped[--firsts[ranges[index].variable]] = ranges[index];
    }
    writer->ranges = grouped;
    writer->first_ranges = firsts;
}

uint32_t *list_locals(UnitWriter *writer) {
    enum {
        USUAL_ENTRY_SIZE = 8
    };
    const Description *description = writer->description;
    const SsaNotes *notes = description->ssa->notes;
    uint32_t *lists = ARENA_ARRAY(description->arena, uint32_t, notes->variables.count);
    Output *scratch = &writer->scratch[0];
    group_ranges(writer, notes->variables.count);
    VECTOR_RESERVE(description->arena, &writer->lists.bytes,
                   (size_t)description->ranges.count * USUAL_ENTRY_SIZE);
    const VariableRange *range = writer->ranges;
    for (VariableId id = 0; id < notes->variables.count; id++) {
        uint32_t start = writer->lists.bytes.count;
        SsaType type = notes->variables.items[id].type;
        for (; range != writer->ranges + writer->first_ranges[id + 1]; range++) {
            scratch->bytes.count = 0;
            if (range->formula == NULL) {
                put_place(writer, scratch, range->places[0], type);
            } else {
                put_range_value(writer, scratch, range, type);
                dwarf_put_byte(scratch, DW_OP_stack_value);
            }
            put_location(&writer->lists, range->code,
                         (Bytes){scratch->bytes.items, scratch->bytes.count});
        }
        lists[id] = end_location_list(writer, start);
    }
    return lists;
}

void write_location_lists(UnitWriter *writer) {
    Output *output = &writer->sections[DEBUG_LOCLISTS];
    uint32_t count = writer->list_starts.count;
    begin_lists(output, count);
    for (uint32_t index = 0; index < count; index++) {
        patch_offset(output, LISTS_HEADER_SIZE + index * OFFSET_SIZE,
                     count * OFFSET_SIZE + writer->list_starts.items[index]);
    }
    if (count != 0) {
        dwarf_put_bytes(output, (Bytes){writer->lists.bytes.items, writer->lists.bytes.count});
    }
    end_length(output, 0);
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
        dwarf_put_byte(output, DW_RLE_end_of_list);
    }
    end_length(output, 0);
}
