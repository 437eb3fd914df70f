// The table of x86-64 opcodes, and the printer of a MachineInstruction of this target.
#include "munch/x64/instruction.h"

#include <ctype.h>

const X64OpcodeInfo x64_opcode_info[X64_OPCODE_END] = {
#define X64_OPCODE(name, form, encoding, code, digit, immediate, weight, traits) \
    [X64_##name] = {X64_FORM_##form, X64_IN_##encoding,         code,            \
                    digit,           X64_IMMEDIATE_##immediate, weight,          \
                    traits},
#include "munch/x64/opcodes.def"
#undef X64_OPCODE
};

const char *x64_opcode_name(X64Opcode opcode) {
    static const char names[X64_OPCODE_END][sizeof "VPSLLW_IMMEDIATE"] = {
#define X64_OPCODE(name, ...) [X64_##name] = #name,
#include "munch/x64/opcodes.def"
#undef X64_OPCODE
    };
    return names[opcode];
}

// The base and the index are the instruction's last operands, so only their roles are shown.
static void print_address(Text *text, const MachineInstruction *instruction) {
    static const char *const spaces[] = {[X64_HOST] = "[",
                                         [X64_FRAME] = "frame[",
                                         [X64_GUEST] = "gs[",
                                         [X64_GUEST_WRAPPING] = "gs32["};
    X64Detail detail = x64_detail(instruction);
    int32_t displacement = x64_displacement(instruction);
    text_print(text, " %s%s", spaces[detail.space], detail.has_base ? "base" : "");
    if (detail.has_index) {
        text_print(text, "%sindex*%d", detail.has_base ? "+" : "", 1 << detail.scale);
    }
    if (!detail.has_base && !detail.has_index) {
        text_print(text, "%d", displacement);
    } else if (displacement != 0) {
        text_print(text, "%+d", displacement);
    }
    text_print(text, "]");
}

void x64_print_instruction(Text *text, const MachineInstruction *instruction) {
    static const char *const consumers[] = {
        [X64_THEN_BRANCH] = "branch", [X64_THEN_TRAP] = "trap",
        [X64_THEN_SET] = "set",       [X64_THEN_SELECT] = "select",
        [X64_THEN_ADD_CARRY] = "adc", [X64_THEN_SUBTRACT_BORROW] = "sbb",
    };
    static const char conditions[][sizeof "fne"] = {"o",  "no", "b",  "ae", "e",   "ne",
                                                    "be", "a",  "s",  "ns", "p",   "np",
                                                    "l",  "ge", "le", "g",  "feq", "fne"};
    X64Detail detail = x64_detail(instruction);
    if (detail.consumer != X64_NO_CONSUMER) {
        text_print(text, "%s.%s ", consumers[detail.consumer], conditions[detail.condition]);
    }
    if (detail.locks) {
        text_print(text, "lock ");
    }
    for (const char *letter = x64_opcode_name(instruction->opcode); *letter != '\0'; letter++) {
        text_print(text, "%c", tolower(*letter));
    }
    if (detail.size != 0) {
        text_print(text, ".%d", 8 * detail.size);
    }
    const X64OpcodeInfo *info = &x64_opcode_info[instruction->opcode];
    if (info->immediate != X64_IMMEDIATE_NONE && info->form != X64_FORM_BLEND) {
        text_print(text, " imm=%d", x64_immediate(instruction));
    }
    if (x64_is_memory(detail.space)) {
        print_address(text, instruction);
    }
}
