// The table of AArch64 opcodes, and the printer of a MachineInstruction of this target. Also
// unpacks one into an A64Instruction, for the encoder.
#include "munch/a64/instruction.h"

const A64OpcodeInfo a64_opcodes[A64_OPCODE_END] = {
#define A64_OPCODE(name, result, sources, form, weight, bits) \
    [A64_##name] = {bits, A64_RESULT_##result, sources, A64_FORM_##form, weight},
#include "munch/a64/opcodes.def"
#undef A64_OPCODE
};

// The A64_USE value of a source, or NO_VREG if it is an operand.
static Vreg implied_source(A64Detail detail, unsigned source) {
    return NO_VREG - (detail.implied >> 2 * source & 3);
}

A64Instruction a64_unpack(const MachineFunction *function, const MachineInstruction *machine,
                          uint32_t locals_offset) {
    const A64OpcodeInfo *info = &a64_opcodes[machine->opcode];
    A64Detail detail = {.bits = machine->detail};
    A64Instruction instruction = {
        .opcode = machine->opcode,
        .size = detail.size,
        .integer_size = detail.integer_size,
        .modifier = detail.modifier,
        .amount = detail.amount,
        .condition = detail.condition,
        .lane = detail.lane,
        .is_upper = detail.is_upper,
        .immediate = machine->immediate,
    };
    uint32_t operand = machine->first_operand;
    if (a64_has_result(info)) {
        instruction.result = function->operands.items[operand++].location;
    }
    for (unsigned source = 0; source < info->source_count; source++) {
        switch (implied_source(detail, source)) {
        case A64_USE_ZERO:
            instruction.sources[source] = A64_ZERO;
            break;
        case A64_USE_MEMORY_BASE:
            instruction.sources[source] = A64_MEMORY_BASE;
            break;
        case A64_USE_FRAME:
            instruction.sources[source] = A64_STACK_POINTER;
            instruction.immediate += locals_offset;
            break;
        default:
            instruction.sources[source] = function->operands.items[operand++].location;
        }
    }
    return instruction;
}

static void print_name(Text *text, A64Opcode opcode) {
    static const char names[A64_OPCODE_END][sizeof "COMPARE_EXCHANGE"] = {
#define A64_OPCODE(name, ...) [A64_##name] = #name,
#include "munch/a64/opcodes.def"
#undef A64_OPCODE
    };
    for (const char *letter = names[opcode]; *letter != '\0'; letter++) {
        bool is_capital = *letter >= 'A' && *letter <= 'Z';
        text_print(text, "%c", is_capital ? *letter - 'A' + 'a' : *letter);
    }
}

static void print_modifier(Text *text, A64Detail detail) {
    static const char names[][sizeof "uxtb"] = {
        [A64_LSL] = "lsl",   [A64_LSR] = "lsr",   [A64_ASR] = "asr",   [A64_ROR] = "ror",
        [A64_UXTB] = "uxtb", [A64_UXTH] = "uxth", [A64_UXTW] = "uxtw", [A64_UXTX] = "uxtx",
        [A64_SXTB] = "sxtb", [A64_SXTH] = "sxth", [A64_SXTW] = "sxtw",
    };
    if (detail.amount != 0) {
        text_print(text, " %s=%u", names[detail.modifier], detail.amount);
    } else if (detail.modifier != A64_LSL) {
        text_print(text, " %s", names[detail.modifier]);
    }
}

static void print_condition(Text *text, A64Condition condition) {
    static const char names[][sizeof "eq"] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs",
                                              "vc", "hi", "ls", "ge", "lt", "gt", "le"};
    text_print(text, " %s", names[condition]);
}

static void print_fields(Text *text, const MachineInstruction *machine, A64Detail detail) {
    long long immediate = machine->immediate;
    switch (a64_opcodes[machine->opcode].form) {
    case A64_FORM_SHIFTED:
    case A64_FORM_EXTENDED:
        print_modifier(text, detail);
        break;
    case A64_FORM_ARITHMETIC:
        text_print(text, " imm=%lld", immediate);
        break;
    case A64_FORM_LOGICAL:
        text_print(text, " imm=%#llx", immediate & UINT64_MAX >> (64 - a64_bits(detail.size)));
        break;
    case A64_FORM_FIELD_DOWN:
    case A64_FORM_FIELD_UP:
        text_print(text, " bit=%u width=%lld", detail.amount, immediate);
        break;
    case A64_FORM_FUNNEL:
    case A64_FORM_LEFT_SHIFT:
    case A64_FORM_RIGHT_SHIFT:
    case A64_FORM_WINDOW:
        text_print(text, " by=%u", detail.amount);
        break;
    case A64_FORM_CONDITIONAL:
    case A64_FORM_FLOAT_CONDITIONAL:
        print_condition(text, detail.condition);
        break;
    case A64_FORM_CHAINED:
        print_condition(text, detail.condition);
        text_print(text, " else=%u", detail.amount);
        if (machine->opcode != A64_CCMP) {
            text_print(text, " imm=%lld", immediate);
        }
        break;
    case A64_FORM_CONVERSION:
        text_print(text, " i%u", a64_bits(detail.integer_size));
        break;
    case A64_FORM_LANE:
        text_print(text, " lane=%u", detail.amount);
        if (machine->opcode == A64_INS_LANE) {
            text_print(text, " from=%lld", immediate);
        }
        break;
    case A64_FORM_LANE_ACCESS:
        text_print(text, " lane=%u", detail.lane);
        __attribute__((fallthrough));
    case A64_FORM_ACCESS:
    case A64_FORM_REPLICATE:
    case A64_FORM_ORDERED:
    case A64_FORM_ADDRESS:
        print_modifier(text, detail);
        if (immediate != 0) {
            text_print(text, " offset=%lld", immediate);
        }
        break;
    case A64_FORM_BRANCH:
        if (machine->opcode == A64_B_COND) {
            print_condition(text, detail.condition);
        } else if (machine->opcode == A64_TBZ || machine->opcode == A64_TBNZ) {
            text_print(text, " bit=%u", detail.amount);
        }
        break;
    case A64_FORM_EXCLUSIVE:
        if (machine->opcode == A64_UPDATE) {
            text_print(text, " ");
            print_name(text, immediate);
        }
        break;
    }
}

void a64_print_instruction(Text *text, const MachineInstruction *machine) {
    const A64OpcodeInfo *info = &a64_opcodes[machine->opcode];
    A64Detail detail = {.bits = machine->detail};
    print_name(text, machine->opcode);
    if (info->form != A64_FORM_FIXED && info->form != A64_FORM_BITSELECT &&
        machine->opcode != A64_B_COND) {
        text_print(text, ".%u", a64_bits(detail.size));
    }
    if (detail.is_upper) {
        text_print(text, " upper");
    }
    print_fields(text, machine, detail);
    bool has_address = info->form >= A64_FORM_ACCESS && info->form <= A64_FORM_ADDRESS;
    for (unsigned source = 0; source < info->source_count; source++) {
        Vreg implied = implied_source(detail, source);
        bool is_index = has_address && source + 1 == info->source_count;
        if (implied == A64_USE_ZERO && !is_index) {
            text_print(text, " source%u=zero", source + 1);
        } else if (implied == A64_USE_MEMORY_BASE || implied == A64_USE_FRAME) {
            text_print(text, " base=%s", implied == A64_USE_FRAME ? "frame" : "memory");
        }
    }
}
