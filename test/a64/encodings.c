// Checks the AArch64 encoder against the GNU assembler.
//
//   a64_encodings          prints assembly for every opcode, with each field at its edges
//   a64_encodings FILE     compares FILE, that code linked at address 0, with the encoder's words
//
// Going from text to words needs no knowledge of which aliases a disassembler prefers.
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "emit/a64/writer.h"
#include "emit/stubs.h"

enum {
    B = 1 << A64_8,
    H = 1 << A64_16,
    S = 1 << A64_32,
    D = 1 << A64_64,
    Q = 1 << A64_128,
    WORDS = S | D,
    NARROW = B | H | S,
    LANES = NARROW | D,
    LONGEST_LINE = FIRST_CALL_STUB_SIZE / A64_INSTRUCTION_SIZE, // in words
};

typedef struct Syntax {
    A64Opcode opcode;
    unsigned sizes;
    const char *text;
} Syntax;

static const Syntax syntaxes[] = {
#define SYNTAX(opcode, sizes, text) {A64_##opcode, sizes, text},
#include "test/a64/syntax.def"
#undef SYNTAX
};

typedef struct Checker {
    FILE *assembled; // null while printing
    char line[200];
    size_t length;
    uint32_t address; // of the line
    unsigned count;
    unsigned failures;
    const Syntax *syntax;
    double float_value;
} Checker;

PRINTF_LIKE(2) static void append(Checker *checker, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    checker->length += vsnprintf(checker->line + checker->length,
                                 sizeof checker->line - checker->length, format, arguments);
    va_end(arguments);
}

// The line so far must assemble to these bytes.
static void finish_line(Checker *checker, const void *code, size_t size) {
    uint32_t ours[LONGEST_LINE] = {0};
    uint32_t theirs[LONGEST_LINE] = {0};
    memcpy(ours, code, size);
    if (checker->assembled == NULL) {
        puts(checker->line);
    } else if (fread(theirs, size, 1, checker->assembled) != 1 || memcmp(ours, theirs, size) != 0) {
        printf("%s:\n", checker->line);
        for (size_t word = 0; word < size / A64_INSTRUCTION_SIZE; word++) {
            printf("    encoded %08x, assembled %08x\n", ours[word], theirs[word]);
        }
        checker->failures++;
    }
    checker->length = 0;
    checker->address += size;
    checker->count++;
}

// ---- Text ---------------------------------------------------------------------------------------

static void print_integer_register(Checker *checker, uint32_t reg, bool is_wide,
                                   bool may_be_stack) {
    if (reg != A64_ZERO) {
        append(checker, "%c%u", is_wide ? 'x' : 'w', reg);
    } else if (may_be_stack) {
        append(checker, is_wide ? "sp" : "wsp");
    } else {
        append(checker, is_wide ? "xzr" : "wzr");
    }
}

// Prints the register, and moves it to the class that the letter implies.
static void print_register(Checker *checker, const A64Instruction *instruction, char letter,
                           uint32_t *reg) {
    static const char widths[] = "bhsdq";
    unsigned size = instruction->size;
    unsigned number = *reg % REGISTERS_PER_CLASS;
    switch (letter) {
    case 'r': // of the instruction's size
    case 'p': // the same, or the stack pointer
        print_integer_register(checker, number, size == A64_64, letter == 'p');
        return;
    case 'w':
    case 'x':
    case 's': // a base
        print_integer_register(checker, number, letter != 'w', letter == 's');
        return;
    case 'e': // extended
        print_integer_register(checker, number, instruction->modifier == A64_UXTX, false);
        return;
    case 'i': // of a conversion
        print_integer_register(checker, number, instruction->integer_size == A64_64, false);
        return;
    case 'f': // a scalar
    case 'g': // a scalar of twice the size
        append(checker, "%c%u", widths[size + (letter == 'g')], number);
        break;
    case 'l': // a lane
        append(checker, "v%u.%c", number, widths[size]);
        break;
    case 'h': // the half that is widened or narrowed
        append(checker, "v%u.%u%c", number, (8U << instruction->is_upper) >> size, widths[size]);
        break;
    default: // v: all lanes; u: lanes of twice the size
        size += letter == 'u';
        append(checker, "v%u.%u%c", number, 16U >> size, widths[size]);
    }
    *reg = A64_V(number);
}

static const char *const modifier_names[] = {
    "lsl", "lsr", "asr", "ror", [A64_UXTB] = "uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw",
};

static void print_address(Checker *checker, A64Instruction *access) {
    uint32_t *address = access->sources + a64_opcodes[access->opcode].source_count - 2;
    append(checker, "[");
    print_register(checker, access, 's', &address[0]);
    if (access->modifier == A64_LSL) {
        address[1] = A64_ZERO;
        if (access->immediate != 0) {
            append(checker, ", #%" PRId64, access->immediate);
        }
    } else {
        address[1] %= A64_ZERO;
        append(checker, ", ");
        print_register(checker, access, 'e', &address[1]);
        if (access->amount != 0 || access->modifier == A64_UXTW) {
            append(checker, access->modifier == A64_UXTW ? ", uxtw" : ", lsl");
        }
        if (access->amount != 0) {
            append(checker, " #%u", access->amount);
        }
    }
    append(checker, "]");
}

static void print_field(Checker *checker, A64Instruction *instruction, char letter) {
    static const char *const conditions[] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs",
                                             "vc", "hi", "ls", "ge", "lt", "gt", "le"};
    switch (letter) {
    case 'A':
        append(checker, "%u", instruction->amount);
        break;
    case 'C':
        append(checker, "%s", conditions[instruction->condition]);
        break;
    case 'F':
        append(checker, "%.8f", checker->float_value);
        break;
    case 'I':
        append(checker, "%" PRId64, instruction->immediate);
        break;
    case 'K': // a byte for each bit
        append(checker, "0x");
        for (unsigned bit = 8; bit-- > 0;) {
            append(checker, (instruction->immediate >> bit & 1) != 0 ? "ff" : "00");
        }
        break;
    case 'L':
        append(checker, "%u", instruction->lane);
        break;
    case 'M':
        append(checker, "%s", modifier_names[instruction->modifier]);
        break;
    case 'P':
        print_address(checker, instruction);
        break;
    case 'T':
        append(checker, "%s",
               instruction->size == A64_8    ? "b"
               : instruction->size == A64_16 ? "h"
                                             : "");
        break;
    case 'U':
        append(checker, "%s", instruction->is_upper ? "2" : "");
        break;
    default: // Z
        print_integer_register(checker, A64_ZERO, instruction->size == A64_64, false);
    }
}

// ---- Fields -------------------------------------------------------------------------------------

// With registers that put 0, 30 and 31 in every place.
static void check(Checker *checker, A64Instruction instruction) {
    static const uint8_t choices[][4] = {
        {31, 0, 30, 1}, {0, 31, 1, 30}, {30, 1, 31, 0}, {1, 30, 0, 31}, {21, 10, 5, 26}};
    for (unsigned choice = 0; choice < COUNT_OF(choices); choice++) {
        uint32_t *registers[] = {&instruction.result, &instruction.sources[0],
                                 &instruction.sources[1], &instruction.sources[2]};
        for (unsigned place = 0; place < COUNT_OF(registers); place++) {
            *registers[place] = choices[choice][place];
        }
        for (const char *text = checker->syntax->text; *text != '\0'; text++) {
            if (*text != '%') {
                append(checker, "%c", *text);
            } else if (text[1] >= 'a') {
                print_register(checker, &instruction, text[1], registers[text[2] - '0']);
                text += 2;
            } else {
                print_field(checker, &instruction, *++text);
            }
        }
        uint32_t word = a64_encode(&instruction);
        finish_line(checker, &word, sizeof word);
    }
}

static bool has_field(const Checker *checker, const char *field) {
    return strstr(checker->syntax->text, field) != NULL;
}

static void check_amounts(Checker *checker, A64Instruction instruction, unsigned first,
                          unsigned end, unsigned step) {
    for (unsigned amount = first; amount < end; amount += step) {
        instruction.amount = amount;
        check(checker, instruction);
    }
}

static void check_immediates(Checker *checker, A64Instruction instruction, const int64_t *values,
                             size_t count) {
    for (size_t index = 0; index < count; index++) {
        instruction.immediate = values[index];
        check(checker, instruction);
    }
}

#define CHECK_IMMEDIATES(checker, instruction, ...)                        \
    check_immediates(checker, instruction, (const int64_t[]){__VA_ARGS__}, \
                     COUNT_OF(((const int64_t[]){__VA_ARGS__})))

// All of them, made as the manual describes.
static void check_logical_immediates(Checker *checker, A64Instruction instruction) {
    unsigned bits = a64_bits(instruction.size);
    for (unsigned period = 2; period <= bits; period *= 2) {
        for (unsigned ones = 1; ones < period; ones++) {
            for (unsigned rotation = 0; rotation < period; rotation++) {
                uint64_t value = 0;
                for (unsigned bit = 0; bit < bits; bit++) {
                    value |= (uint64_t)((bit + rotation) % period < ones) << bit;
                }
                instruction.immediate = (int64_t)value;
                check(checker, instruction);
            }
        }
    }
}

// All of them: 16 to 31 sixteenths, times 2^-3 to 2^4, of either sign.
static void check_float_immediates(Checker *checker, A64Instruction instruction) {
    for (int index = 0; index < 256; index++) {
        double value = ldexp((16 + index % 16) / 16.0, index / 16 % 8 - 3) * (index < 128 ? 1 : -1);
        float single = (float)value;
        uint64_t bits = 0;
        memcpy(&bits, instruction.size == A64_32 ? (void *)&single : (void *)&value,
               1U << instruction.size);
        uint8_t packed = 0;
        uint8_t unused = 0;
        checker->failures += !a64_is_float_immediate(bits, instruction.size, &packed) ||
                             a64_is_float_immediate(bits + 1, instruction.size, &unused);
        checker->float_value = value;
        instruction.immediate = packed;
        check(checker, instruction);
    }
}

static void check_modifiers(Checker *checker, A64Instruction instruction, A64Form form) {
    A64Opcode opcode = instruction.opcode;
    bool adds = opcode == A64_ADD || opcode == A64_SUB || opcode == A64_CMP || opcode == A64_CMN;
    unsigned first = form == A64_FORM_SHIFTED ? A64_LSL : A64_UXTB;
    unsigned last = form == A64_FORM_EXTENDED ? A64_SXTW : adds ? A64_ASR : A64_ROR;
    for (instruction.modifier = first; instruction.modifier <= last; instruction.modifier++) {
        if (instruction.modifier != A64_UXTX || instruction.size == A64_64) {
            check_amounts(checker, instruction, 0,
                          form == A64_FORM_SHIFTED ? a64_bits(instruction.size) : 5, 1);
        }
    }
}

static void check_conditions(Checker *checker, A64Instruction instruction) {
    for (instruction.condition = A64_EQ; instruction.condition <= A64_LE; instruction.condition++) {
        for (int immediate = 0; immediate <= 31 * has_field(checker, "%I"); immediate += 31) {
            instruction.immediate = immediate;
            check_amounts(checker, instruction, 0, has_field(checker, "%A") ? 16 : 1, 1);
        }
    }
}

static void check_addresses(Checker *checker, A64Instruction access) {
    int64_t bytes = 1 << access.size;
    CHECK_IMMEDIATES(checker, access, 0, 1, -1, 255, -256, bytes, 4095 * bytes, 2730 * bytes);
    for (unsigned is_scaled = 0; is_scaled < 2; is_scaled++) {
        access.amount = is_scaled * access.size;
        access.modifier = A64_UXTW;
        check(checker, access);
        access.modifier = A64_UXTX;
        check(checker, access);
    }
}

static void check_lanes(Checker *checker, A64Instruction instruction) {
    unsigned lanes = 16U >> instruction.size;
    for (unsigned lane = 0; lane < lanes; lane++) {
        instruction.lane = lane;
        instruction.immediate = has_field(checker, "%I") ? lane : 0;
        check_amounts(checker, instruction, 0, has_field(checker, "%A") ? lanes : 1, 1);
    }
}

static void check_fields(Checker *checker, A64Instruction instruction) {
    A64Form form = a64_opcodes[instruction.opcode].form;
    unsigned bits = a64_bits(instruction.size);
    int64_t bytes = bits / 8;
    if (has_field(checker, "%F")) {
        check_float_immediates(checker, instruction);
    } else if (has_field(checker, "%C")) {
        check_conditions(checker, instruction);
    } else if (has_field(checker, "%M")) {
        check_modifiers(checker, instruction, form);
    } else if (form == A64_FORM_ARITHMETIC) {
        CHECK_IMMEDIATES(checker, instruction, 0, 1, 0xfff, 0x1000, 0xfff000);
    } else if (form == A64_FORM_PAGE) {
        CHECK_IMMEDIATES(checker, instruction, 0, 1, 2, 4, -1, 0x55555, 0xfffff, -0x100000);
    } else if (form == A64_FORM_LOGICAL) {
        check_logical_immediates(checker, instruction);
    } else if (form == A64_FORM_HALFWORD || form == A64_FORM_VECTOR_IMMEDIATE) {
        unsigned step = form == A64_FORM_HALFWORD ? 16 : 8;
        for (unsigned ones = 0; ones <= step; ones++) {
            instruction.immediate = (int64_t)a64_low_bits(ones);
            check_amounts(checker, instruction, 0, has_field(checker, "%A") ? bits : 1, step);
        }
    } else if (form == A64_FORM_FIELD_DOWN || form == A64_FORM_FIELD_UP) {
        for (unsigned width = 1; width <= bits; width++) {
            instruction.immediate = width;
            check_amounts(checker, instruction, 0, bits - width + 1, 1);
        }
    } else if (form == A64_FORM_LANE || form == A64_FORM_LANE_ACCESS || form == A64_FORM_WINDOW) {
        check_lanes(checker, instruction);
    } else if (form == A64_FORM_ACCESS) {
        check_addresses(checker, instruction);
    } else if (form == A64_FORM_PAIR) {
        CHECK_IMMEDIATES(checker, instruction, 0, bytes, -bytes, 63 * bytes, -64 * bytes);
    } else {
        check_amounts(checker, instruction, form == A64_FORM_RIGHT_SHIFT,
                      has_field(checker, "%A") ? bits : 1, 1);
    }
}

static void check_syntax(Checker *checker, const Syntax *syntax) {
    checker->syntax = syntax;
    FOR_EACH_BIT (size, syntax->sizes) {
        A64Instruction instruction = {.opcode = syntax->opcode, .size = size, .integer_size = size};
        check_fields(checker, instruction);
        if (has_field(checker, "%U")) {
            instruction.is_upper = true;
            check_fields(checker, instruction);
        } else if (has_field(checker, "%i")) {
            instruction.integer_size = size == A64_32 ? A64_64 : A64_32;
            check_fields(checker, instruction);
        }
    }
}

// ---- Distances ----------------------------------------------------------------------------------

// `near` and `far` are the text before the distance, in the short and the long form.
static void check_branch(Checker *checker, const LabelUse *use, uint32_t detail, const char *near,
                         const char *far) {
    uint8_t code[3 * A64_INSTRUCTION_SIZE];
    int32_t shorts[] = {use->short_minimum, -4, 4, use->short_maximum};
    for (unsigned index = 0; index < COUNT_OF(shorts); index++) {
        use->encode(code, detail, shorts[index], false);
        append(checker, "%s .%+d", near, shorts[index]);
        finish_line(checker, code, use->short_size);
    }
    int32_t longs[] = {-use->long_reach, use->short_minimum - 4, use->short_maximum + 4,
                       use->long_reach};
    for (unsigned index = 0; far != NULL && index < COUNT_OF(longs); index++) {
        use->encode(code, detail, longs[index], true);
        append(checker, "%s .+8; b .%+d", far, longs[index] - 4);
        finish_line(checker, code, use->long_size);
    }
}

static void check_data(Checker *checker, const LabelUse *use, uint32_t detail, const char *near,
                       const char *last) {
    uint8_t code[3 * A64_INSTRUCTION_SIZE];
    check_branch(checker, use, detail, near, NULL);
    int32_t longs[] = {use->short_maximum + 4, use->long_reach};
    for (unsigned index = 0; index < COUNT_OF(longs); index++) {
        use->encode(code, detail, longs[index], true);
        append(checker, "adr x16, .+%d; movz w17, #%d, lsl #16; %s", longs[index] % 65536,
               longs[index] / 65536, last);
        finish_line(checker, code, use->long_size);
    }
}

static void check_calls(Checker *checker) {
    Error error;
    Arena arena;
    error_init(&error);
    arena_init(&arena, &error);
    for (int sign = -1; sign <= 1; sign += 2) {
        int32_t distance = sign * encoder_a64.call_reach;
        Assembler assembler = {.arena = &arena};
        a64_transfer(&assembler, MACHINE_CALL, NO_REGISTER);
        a64_transfer(&assembler, MACHINE_TAIL_CALL, NO_REGISTER);
        a64_link_call(assembler.buffer.items, distance);
        a64_link_call(assembler.buffer.items + A64_INSTRUCTION_SIZE, distance);
        append(checker, "bl .%+d; b .%+d", distance, distance);
        finish_line(checker, assembler.buffer.items, assembler.buffer.count);
    }
    arena_free(&arena);
}

static void check_distances(Checker *checker) {
    check_branch(checker, &a64_jump, 0, "b", NULL);
    check_branch(checker, &a64_conditional_branch,
                 a64_encode(A64(A64_B_COND, 0, .condition = A64_LE)), "b.le", "b.gt");
    check_branch(checker, &a64_conditional_branch,
                 a64_encode(A64(A64_CBZ, A64_32, .sources = {29})), "cbz w29,", "cbnz w29,");
    check_branch(checker, &a64_bit_branch,
                 a64_encode(A64(A64_TBNZ, A64_64, .sources = {29}, .amount = 63)), "tbnz x29, #63,",
                 "tbz x29, #63,");
    check_data(checker, &a64_table_address, 0, "adr x16,", "add x16, x16, x17, uxtx");
    check_data(checker, &a64_literal_load, A64_32 << 8 | A64_V(0), "ldr s0,", "ldr s0, [x16, x17]");
    check_data(checker, &a64_literal_load, A64_64 << 8 | A64_V(9), "ldr d9,", "ldr d9, [x16, x17]");
    check_data(checker, &a64_literal_load, A64_128 << 8 | A64_V(31), "ldr q31,",
               "ldr q31, [x16, x17]");
    check_calls(checker);
}

// ---- Stubs --------------------------------------------------------------------------------------

static void check_slot_call(Checker *checker, uint32_t slot, MachineOpcode opcode) {
    Error error;
    Arena arena;
    error_init(&error);
    arena_init(&arena, &error);
    Assembler assembler = {.arena = &arena};
    while (assembler.buffer.count < stubs_a64.slot_call_room) {
        assembler_word(&assembler, 0);
    }
    a64_transfer(&assembler, opcode, NO_REGISTER);
    stubs_a64.slot_call(assembler.buffer.items + stubs_a64.slot_call_room,
                        checker->address + stubs_a64.slot_call_room, slot);
    append(checker, "adrp x16, start+%u; ldr x16, [x16, :lo12:start+%u]; %s x16", slot, slot,
           opcode == MACHINE_CALL ? "blr" : "br");
    finish_line(checker, assembler.buffer.items, assembler.buffer.count);
    arena_free(&arena);
}

static void check_stubs(Checker *checker) {
    static const uint32_t targets[] = {0, 0xff8, 0x12345678, 0x7ffffff8};
    static const uint32_t functions[] = {0, 0xffff, 0x10000, 0xabcde};
    uint8_t code[LONGEST_LINE * A64_INSTRUCTION_SIZE];
    for (unsigned index = 0; index < COUNT_OF(targets); index++) {
        uint32_t target = targets[index];
        stubs_a64.veneer(code, checker->address, target);
        append(checker, "adrp x16, start+%u; add x16, x16, :lo12:start+%u; br x16; udf #0", target,
               target);
        finish_line(checker, code, VENEER_SIZE);

        stubs_a64.first_call(code, checker->address, functions[index], target);
        append(checker, "adrp x17, start+%u; ldr x17, [x17, :lo12:start+%u]; ", target, target);
        append(checker, "movz w16, #%u; movk w16, #%u, lsl #16; br x17", functions[index] % 65536,
               functions[index] / 65536);
        finish_line(checker, code, FIRST_CALL_STUB_SIZE);

        check_slot_call(checker, target, MACHINE_TAIL_CALL);
        // The adrp ends one page, and the call that it serves lies in the next.
        while ((checker->address + A64_INSTRUCTION_SIZE) % CODE_BASE_ALIGNMENT != 0) {
            append(checker, "nop");
            finish_line(checker, &a64_opcodes[A64_NOP].bits, A64_INSTRUCTION_SIZE);
        }
        check_slot_call(checker, target, MACHINE_CALL);
    }
}

// Only the opcodes that stand for sequences have no bits of their own.
static void check_every_opcode_has_syntax(Checker *checker) {
    for (unsigned opcode = MACHINE_FIRST_TARGET_OPCODE; opcode < A64_OPCODE_END; opcode++) {
        bool is_listed = a64_opcodes[opcode].bits == 0;
        for (unsigned row = 0; row < COUNT_OF(syntaxes); row++) {
            is_listed |= syntaxes[row].opcode == opcode;
        }
        if (!is_listed) {
            fprintf(stderr, "syntax.def has no row for the bits %08x\n", a64_opcodes[opcode].bits);
            checker->failures++;
        }
    }
}

int main(int argument_count, char **arguments) {
    Checker checker = {.assembled = argument_count > 1 ? fopen(arguments[1], "rb") : NULL};
    if (argument_count > 1 && checker.assembled == NULL) {
        perror(arguments[1]);
        return EXIT_FAILURE;
    }
    if (checker.assembled == NULL) {
        puts("start:");
    }
    check_every_opcode_has_syntax(&checker);
    for (unsigned row = 0; row < COUNT_OF(syntaxes); row++) {
        check_syntax(&checker, &syntaxes[row]);
    }
    check_distances(&checker);
    check_stubs(&checker);
    if (checker.assembled != NULL) {
        fclose(checker.assembled);
        printf("%u encodings, %u failures\n", checker.count, checker.failures);
    }
    return checker.failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
