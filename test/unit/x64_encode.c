// Encodes every row of the x86-64 opcode table with operands at their edges, and has Capstone read
// the bytes back.
#include <capstone/capstone.h>
#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "emit/x64/writer.h"

typedef struct Fixture {
    Error error;
    Arena arena;
    Assembler assembler;
    csh capstone;
    cs_insn *decoded;
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = calloc(1, sizeof *fixture);
    error_init(&fixture->error);
    arena_init(&fixture->arena, &fixture->error);
    assert_int_equal(cs_open(CS_ARCH_X86, CS_MODE_64, &fixture->capstone), CS_ERR_OK);
    cs_option(fixture->capstone, CS_OPT_DETAIL, CS_OPT_ON);
    fixture->decoded = cs_malloc(fixture->capstone);
    *state = fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    cs_free(fixture->decoded, 1);
    cs_close(&fixture->capstone);
    arena_free(&fixture->arena);
    free(fixture);
    return 0;
}

// Label 0 is bound where the code starts.
static Assembler *start(Fixture *fixture) {
    arena_reset(&fixture->arena);
    assembler_init(&fixture->assembler, &fixture->arena, 64, 1);
    assembler_bind(&fixture->assembler, 0);
    return &fixture->assembler;
}

static void decode_one(Fixture *fixture, Bytes code, const char *what) {
    uint64_t address = 0;
    if (!cs_disasm_iter(fixture->capstone, &code.data, &code.size, &address, fixture->decoded) ||
        code.size != 0) {
        fail_msg("%s is not exactly one instruction", what);
    }
}

static void assert_reads_as(Fixture *fixture, Bytes code, const char *expected) {
    decode_one(fixture, code, expected);
    const cs_insn *decoded = fixture->decoded;
    char text[256];
    snprintf(text, sizeof text, "%s%s%s", decoded->mnemonic, decoded->op_str[0] ? " " : "",
             decoded->op_str);
    assert_string_equal(text, expected);
}

static void assert_wrote(Fixture *fixture, size_t size, const char *expected) {
    Bytes code = assembler_finish(&fixture->assembler, x64_pad);
    assert_reads_as(fixture, code, expected);
    assert_int_equal(code.size, size);
}

// The hardware's number for any part of a register; the high bytes have none.
static unsigned number_of(x86_reg reg) {
    static const x86_reg first_eight[][4] = {
        {X86_REG_AL, X86_REG_AX, X86_REG_EAX, X86_REG_RAX},
        {X86_REG_CL, X86_REG_CX, X86_REG_ECX, X86_REG_RCX},
        {X86_REG_DL, X86_REG_DX, X86_REG_EDX, X86_REG_RDX},
        {X86_REG_BL, X86_REG_BX, X86_REG_EBX, X86_REG_RBX},
        {X86_REG_SPL, X86_REG_SP, X86_REG_ESP, X86_REG_RSP},
        {X86_REG_BPL, X86_REG_BP, X86_REG_EBP, X86_REG_RBP},
        {X86_REG_SIL, X86_REG_SI, X86_REG_ESI, X86_REG_RSI},
        {X86_REG_DIL, X86_REG_DI, X86_REG_EDI, X86_REG_RDI},
    };
    static const x86_reg eighth[] = {X86_REG_R8B, X86_REG_R8W, X86_REG_R8D, X86_REG_R8};
    for (unsigned part = 0; part < 4; part++) {
        for (unsigned number = 0; number < 8; number++) {
            if (reg == first_eight[number][part]) {
                return number;
            }
            if (reg == eighth[part] + number) {
                return 8 + number;
            }
        }
    }
    if (reg >= X86_REG_YMM0 && reg <= X86_REG_YMM15) {
        return reg - X86_REG_YMM0;
    }
    return reg >= X86_REG_XMM0 && reg <= X86_REG_XMM15 ? reg - X86_REG_XMM0 : NO_REGISTER;
}

static bool is_register(const cs_x86_op *operand, unsigned number) {
    return operand->type == X86_OP_REG && number_of(operand->reg) == number;
}

static bool is_rm(const cs_insn *decoded, const cs_x86_op *operand, X64RegMem rm) {
    if (rm.kind == X64_AT_REGISTER) {
        return is_register(operand, rm.base);
    }
    const x86_op_mem *memory = &operand->mem;
    if (rm.kind == X64_AT_LABEL) {
        return operand->type == X86_OP_MEM && memory->base == X86_REG_RIP &&
               memory->disp == -(int64_t)decoded->size;
    }
    bool wraps = rm.kind == X64_AT_WRAPPING_GUEST_ADDRESS;
    return operand->type == X86_OP_MEM &&
           (memory->segment == X86_REG_GS) == (rm.kind != X64_AT_ADDRESS) &&
           decoded->detail->x86.addr_size == (wraps ? 4 : 8) &&
           number_of(memory->base) == rm.base && number_of(memory->index) == rm.index &&
           (rm.index == NO_REGISTER || memory->scale == 1 << rm.scale) &&
           (int32_t)memory->disp == rm.displacement;
}

// The operands as the manuals list them: Reg, Vvvv, the Place in r/m, and the Mask of a blend.
static const char *operand_order(X64Opcode opcode) {
    switch (opcode) {
    case X64_SHLX:
    case X64_SHRX:
    case X64_SARX:
    case X64_BZHI:
        return "RPV";
    case X64_CMP:
    case X64_VUCOMISS:
    case X64_VUCOMISD:
    case X64_VPTEST:
        return "RP";
    case X64_XCHG:
    case X64_XADD:
        return "PR";
    default:
        break;
    }
    switch (x64_opcode_info[opcode].form) {
    case X64_FORM_UNARY:
    case X64_FORM_COUNT:
    case X64_FORM_TIED:
        return "RP";
    case X64_FORM_MERGE:
    case X64_FORM_BINARY:
    case X64_FORM_HIGH_HALF:
    case X64_FORM_ACCUMULATE:
        return "RVP";
    case X64_FORM_BLEND:
        return "RVPM";
    case X64_FORM_DIGIT_UNARY:
        return "VP";
    case X64_FORM_TIED_REVERSED:
    case X64_FORM_EXTRACT:
    case X64_FORM_READ:
        return "PR";
    default:
        return "P";
    }
}

static bool has_operands(const cs_insn *decoded, const X64Fields *fields) {
    const cs_x86 *x86 = &decoded->detail->x86;
    const char *order = operand_order(fields->opcode);
    bool matches = x86->op_count >= strlen(order);
    for (unsigned i = 0; matches && order[i] != '\0'; i++) {
        const cs_x86_op *operand = &x86->operands[i];
        matches = order[i] == 'P'   ? is_rm(decoded, operand, fields->rm)
                  : order[i] == 'R' ? is_register(operand, fields->reg)
                  : order[i] == 'V' ? is_register(operand, fields->vvvv)
                                    : is_register(operand, (uint8_t)fields->immediate >> 4);
    }
    return matches;
}

static bool is_float_comparison(X64Opcode opcode) {
    return opcode >= X64_VCMPSS && opcode <= X64_VCMPPD;
}

static bool has_immediate(const cs_insn *decoded, const X64Fields *fields) {
    const X64OpcodeInfo *info = &x64_opcode_info[fields->opcode];
    if (info->immediate == X64_IMMEDIATE_NONE || info->form == X64_FORM_BLEND ||
        is_float_comparison(fields->opcode)) {
        return true;
    }
    const cs_x86 *x86 = &decoded->detail->x86;
    const cs_x86_op *last = &x86->operands[x86->op_count - 1];
    unsigned size = info->immediate == X64_IMMEDIATE_BYTE ? 1 : fields->size;
    return last->type == X86_OP_IMM &&
           (uint64_t)(last->imm ^ fields->immediate) << (64 - 8 * size) == 0;
}

static bool has_size(const cs_insn *decoded, const X64Fields *fields) {
    bool converts_integer = fields->opcode == X64_VCVTSI2SS || fields->opcode == X64_VCVTSI2SD;
    const cs_x86_op *sized = &decoded->detail->x86.operands[converts_integer ? 2 : 0];
    return fields->size == 0 || sized->size == fields->size;
}

// Conditions and predicates are part of the mnemonic: these are for the ones that check_row uses.
static void write_mnemonic(char *mnemonic, size_t size, X64Opcode opcode) {
    const char *name = x64_opcode_name(opcode);
    if (is_float_comparison(opcode)) {
        snprintf(mnemonic, size, "vcmplt%s", name + strlen("VCMP"));
    } else {
        snprintf(mnemonic, size, "%.*s%s", (int)strcspn(name, "_"), name,
                 opcode == X64_CMOV || opcode == X64_SET ? "g" : "");
    }
    for (char *letter = mnemonic; *letter != '\0'; letter++) {
        *letter = (char)tolower(*letter);
    }
}

static void check(Fixture *fixture, const X64Fields *fields) {
    const char *name = x64_opcode_name(fields->opcode);
    x64_encode(start(fixture), fields);
    decode_one(fixture, assembler_finish(&fixture->assembler, x64_pad), name);
    const cs_insn *decoded = fixture->decoded;
    char mnemonic[32];
    write_mnemonic(mnemonic, sizeof mnemonic, fields->opcode);
    // Capstone 4 marks with an x the conversions that narrow 16 bytes of memory.
    const char *suffix = decoded->mnemonic + strlen(mnemonic);
    bool has_mnemonic = strncmp(decoded->mnemonic, mnemonic, strlen(mnemonic)) == 0 &&
                        (*suffix == '\0' || (mnemonic[0] == 'v' && strcmp(suffix, "x") == 0));
    if (!has_mnemonic || !has_operands(decoded, fields) || !has_immediate(decoded, fields) ||
        !has_size(decoded, fields)) {
        fail_msg("%s of size %d with reg %d, vvvv %d, base %d, immediate %d reads as `%s %s`", name,
                 fields->size, fields->reg, fields->vvvv, fields->rm.base, fields->immediate,
                 decoded->mnemonic, decoded->op_str);
    }
}

// A bit for each size in bytes; bit 0 for a row that has none.
static unsigned sizes_of(X64Opcode opcode) {
    const X64OpcodeInfo *info = &x64_opcode_info[opcode];
    const unsigned words = 1 << 4 | 1 << 8;
    if ((info->encoding & X64_IS_VEX) != 0) {
        return (info->traits & X64_SIZED) != 0 ? words : 1;
    }
    switch (opcode) {
    case X64_SET:
    case X64_CALL_INDIRECT:
    case X64_JMP_INDIRECT:
        return 1;
    case X64_MOVSXD:
        return 1 << 8;
    case X64_LEA:
    case X64_IMUL_IMMEDIATE:
        return words;
    case X64_XADD:
    case X64_CMPXCHG:
        return words | 1 << 1 | 1 << 2;
    default:
        return info->encoding == X64_IN_PLAIN ? words | 1 << 1 | 1 << 2 : words;
    }
}

static bool takes_rm(X64Opcode opcode, X64RegMem rm) {
    if (rm.kind != X64_AT_REGISTER) {
        return (x64_opcode_info[opcode].traits & X64_REGISTER_ONLY) == 0 && opcode != X64_BSWAP;
    }
    return opcode != X64_LEA && opcode != X64_MOVBE && opcode != X64_MOVBE_STORE &&
           opcode != X64_XCHG && (opcode < X64_VMOVSS || opcode > X64_VMOVSD_STORE);
}

static void check_row(Fixture *fixture, X64Opcode opcode, unsigned size, X64RegMem rm) {
    static const Register registers[] = {0, 3, 4, 5, 7, 8, 12, 15};
    static const int32_t immediates[] = {2, -1, 127, 128, -128, -129, INT32_MAX, INT32_MIN};
    const char *order = operand_order(opcode);
    for (unsigned i = 0; i < COUNT_OF(registers); i++) {
        X64Fields fields = {
            .opcode = opcode,
            .size = size,
            .condition = opcode == X64_CMOV || opcode == X64_SET ? X64_GREATER : 0,
            .reg = strchr(order, 'R') != NULL ? registers[i] : 0,
            .vvvv = strchr(order, 'V') != NULL ? registers[(i + 3) % COUNT_OF(registers)] : 0,
            .has_256_bits = opcode >= X64_VINSERTI128 && opcode <= X64_VPERMQ,
            .rm = rm,
            .immediate = is_float_comparison(opcode) ? 1 : immediates[i],
        };
        check(fixture, &fields);
    }
}

static void every_row_reads_back(void **state) {
    const X64RegMem operands[] = {
        x64_at_register(X64_RCX),
        x64_at_register(X64_RSI),
        x64_at_register(X64_R13),
        x64_at_address(X64_RSP, 128),
        x64_at_label(0),
        {.kind = X64_AT_GUEST_ADDRESS, .base = X64_R13, .index = NO_REGISTER},
        {.kind = X64_AT_WRAPPING_GUEST_ADDRESS, .base = X64_RAX, .index = X64_R12, .scale = 3},
    };
    for (unsigned opcode = MACHINE_FIRST_TARGET_OPCODE; opcode < X64_OPCODE_END; opcode++) {
        if (x64_opcode_info[opcode].form == X64_FORM_SEQUENCE) {
            continue;
        }
        FOR_EACH_BIT (size, sizes_of(opcode)) {
            for (unsigned i = 0; i < COUNT_OF(operands); i++) {
                if (takes_rm(opcode, operands[i])) {
                    check_row(*state, opcode, size, operands[i]);
                }
            }
        }
    }
}

static void check_address(Fixture *fixture, X64RegMem rm) {
    static const int32_t displacements[] = {0, 127, 128, -128, -129, INT32_MAX, INT32_MIN};
    for (unsigned i = 0; i < COUNT_OF(displacements); i++) {
        rm.displacement = displacements[i];
        rm.scale = rm.index == NO_REGISTER ? 0 : i % 4;
        check(fixture, &(X64Fields){.opcode = X64_MOV, .size = 4, .reg = X64_RDX, .rm = rm});
        check(fixture, &(X64Fields){.opcode = X64_VPADDD, .reg = 9, .vvvv = 2, .rm = rm});
    }
}

static void every_address_reads_back(void **state) {
    for (unsigned kind = X64_AT_ADDRESS; kind <= X64_AT_WRAPPING_GUEST_ADDRESS; kind++) {
        // One past r15 stands for no base, and rsp, which cannot be an index, for no index.
        for (unsigned base = X64_RAX; base <= X64_R15 + 1; base++) {
            for (unsigned index = X64_RAX; index <= X64_R15; index++) {
                check_address(*state, (X64RegMem){.kind = kind,
                                                  .base = base > X64_R15 ? NO_REGISTER : base,
                                                  .index = index == X64_RSP ? NO_REGISTER : index});
            }
        }
    }
}

static void the_shortest_encoding_is_chosen(void **state) {
    Fixture *fixture = *state;
    X64RegMem rcx = x64_at_register(X64_RCX);
    x64_encode_with_immediate(start(fixture), X64_ADD_IMMEDIATE, 4, rcx, 127);
    assert_wrote(fixture, 3, "add ecx, 0x7f");
    x64_encode_with_immediate(start(fixture), X64_ADD_IMMEDIATE, 4, rcx, 128);
    assert_wrote(fixture, 6, "add ecx, 0x80");
    x64_encode_with_register(start(fixture), X64_MOV, 4, X64_RAX, x64_at_address(X64_RBX, 0));
    assert_wrote(fixture, 2, "mov eax, dword ptr [rbx]");
    x64_encode_with_register(start(fixture), X64_MOV, 4, X64_RAX, x64_at_address(X64_RBX, -128));
    assert_wrote(fixture, 3, "mov eax, dword ptr [rbx - 0x80]");
    x64_encode_with_register(start(fixture), X64_VMOVAPS, 0, X64_XMM0 + 8, rcx);
    assert_wrote(fixture, 4, "vmovaps xmm8, xmm1");
    x64_encode_integer(start(fixture), X64_RAX, UINT32_MAX);
    assert_wrote(fixture, 5, "mov eax, 0xffffffff");
    x64_encode_integer(start(fixture), X64_R9, (uint64_t)INT32_MIN);
    assert_wrote(fixture, 7, "mov r9, -0x80000000");
    x64_encode_integer(start(fixture), X64_R15, (uint64_t)UINT32_MAX + 1);
    assert_wrote(fixture, 10, "movabs r15, 0x100000000");
}

static void short_forms_read_back(void **state) {
    Fixture *fixture = *state;
    x64_encode_push(start(fixture), X64_RBX);
    assert_wrote(fixture, 1, "push rbx");
    x64_encode_pop(start(fixture), X64_R12);
    assert_wrote(fixture, 2, "pop r12");
    x64_encode_extend_into_rdx(start(fixture), 4);
    assert_wrote(fixture, 1, "cdq");
    x64_encode_extend_into_rdx(start(fixture), 8);
    assert_wrote(fixture, 2, "cqo");
    x64_encode_transfer(start(fixture), MACHINE_RETURN, NO_REGISTER);
    assert_wrote(fixture, 1, "ret");
    x64_encode_transfer(start(fixture), MACHINE_TRAP, NO_REGISTER);
    assert_wrote(fixture, 2, "ud2");
    x64_encode_transfer(start(fixture), MACHINE_TAIL_CALL_ADDRESS, X64_R11);
    assert_wrote(fixture, 3, "jmp r11");
    x64_encode_transfer(start(fixture), MACHINE_CALL, NO_REGISTER);
    x64_link_call(fixture->assembler.buffer.items, 0x12345);
    assert_wrote(fixture, 5, "call 0x12345");
    x64_encode(start(fixture),
               &(X64Fields){.opcode = X64_XADD,
                            .size = 1,
                            .reg = X64_RSI,
                            .locks = true,
                            .rm = {.kind = X64_AT_GUEST_ADDRESS, .index = NO_REGISTER}});
    assert_wrote(fixture, 6, "lock xadd byte ptr gs:[rax], sil");
}

static void check_reach(Fixture *fixture, const LabelUse *use, const char *mnemonic) {
    const int32_t distances[] = {use->short_minimum, use->short_maximum, use->short_minimum - 1,
                                 use->long_reach, -use->long_reach};
    for (unsigned i = 0; i < COUNT_OF(distances); i++) {
        bool is_long = i >= 2;
        uint8_t code[8];
        use->encode(code, X64_LESS, distances[i], is_long);
        decode_one(fixture, (Bytes){code, is_long ? use->long_size : use->short_size}, mnemonic);
        assert_string_equal(fixture->decoded->mnemonic, mnemonic);
        assert_int_equal(fixture->decoded->detail->x86.operands[0].imm, (int64_t)distances[i]);
    }
}

static void branches_reach_their_limits(void **state) {
    check_reach(*state, &x64_jump, "jmp");
    check_reach(*state, &x64_branch, "jl");
}

static void padding_is_one_nop(void **state) {
    Fixture *fixture = *state;
    uint8_t code[10];
    for (uint32_t size = 1; size <= sizeof code; size++) {
        x64_pad(code, size);
        decode_one(fixture, (Bytes){code, size}, "padding");
        assert_string_equal(fixture->decoded->mnemonic, "nop");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_reads_back),
        cmocka_unit_test(every_address_reads_back),
        cmocka_unit_test(the_shortest_encoding_is_chosen),
        cmocka_unit_test(short_forms_read_back),
        cmocka_unit_test(branches_reach_their_limits),
        cmocka_unit_test(padding_is_one_nop),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
