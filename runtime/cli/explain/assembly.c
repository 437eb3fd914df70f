// Lists machine code, with labels in place of addresses, so that a change moves few lines.
//
// Capstone is opened at run time. Without it, each machine instruction is shown with its bytes.
#include "runtime/cli/explain/explain.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "runtime/cli/cli.h"
#include "runtime/compile/tools/symbols.h"

enum {
    DATA_BYTES_PER_LINE = 16
};

typedef struct Decoded {
    uint32_t size;
    const char *mnemonic;
    const char *operands;
} Decoded;

#ifdef WASMUNCH_HAVE_CAPSTONE

#include <capstone/capstone.h>

#define SPELL(number) #number
#define CAPSTONE_LIBRARY(major) "libcapstone.so." SPELL(major)
#define FIND(library, name) ((__typeof__(name) *)dlsym(library, #name))

struct Disassembler {
    void *library;
    csh handle;
    cs_insn instruction;
};

Disassembler *disassembler_open(TargetId target) {
    void *library = dlopen(CAPSTONE_LIBRARY(CS_API_MAJOR), RTLD_LAZY);
    if (library == NULL) {
        return NULL;
    }
    Disassembler *disassembler = cli_allocate(1, sizeof *disassembler);
    disassembler->library = library;
    bool is_x64 = target == TARGET_X86_64;
    if (FIND(library, cs_open)(is_x64 ? CS_ARCH_X86 : CS_ARCH_ARM64,
                               is_x64 ? CS_MODE_64 : CS_MODE_ARM,
                               &disassembler->handle) != CS_ERR_OK) {
        free(disassembler);
        return NULL;
    }
    return disassembler;
}

void disassembler_close(Disassembler *disassembler) {
    if (disassembler != NULL) {
        FIND(disassembler->library, cs_close)(&disassembler->handle);
        free(disassembler);
    }
}

// The result is valid until the next call.
static bool disassemble(Disassembler *disassembler, Bytes code, uint64_t address,
                        Decoded *decoded) {
    if (disassembler == NULL ||
        !FIND(disassembler->library, cs_disasm_iter)(disassembler->handle, &code.data, &code.size,
                                                     &address, &disassembler->instruction)) {
        return false;
    }
    const cs_insn *instruction = &disassembler->instruction;
    *decoded = (Decoded){instruction->size, instruction->mnemonic, instruction->op_str};
    return true;
}

#else

Disassembler *disassembler_open(TargetId target) {
    (void)target;
    return NULL;
}

void disassembler_close(Disassembler *disassembler) {
    (void)disassembler;
}

static bool disassemble(Disassembler *disassembler, Bytes code, uint64_t address,
                        Decoded *decoded) {
    (void)disassembler;
    (void)code;
    (void)address;
    (void)decoded;
    return false;
}

#endif

typedef struct Lister {
    Text *text;
    Disassembler *disassembler;
    const Module *module;
    const MachineFunction *machine;
    const FunctionCode *code;
    const char **labels; // by offset
    uint32_t next_relocation;
} Lister;

static const char *make_label(Arena *arena, const char *stem, uint32_t number) {
    Text label = {.arena = arena};
    text_print(&label, "%s%u", stem, number);
    return text_string(&label);
}

static void place_labels(Lister *lister) {
    const MachineFunction *machine = lister->machine;
    const FunctionCode *code = lister->code;
    Arena *arena = machine->arena;
    lister->labels = ARENA_ZEROS(arena, const char *, code->bytes.size + 1);
    for (BlockId block = 1; block < machine->blocks.count; block++) {
        if (code->block_offsets[block] != NO_BLOCK_OFFSET) {
            lister->labels[code->block_offsets[block]] = make_label(arena, "block", block);
        }
    }
    uint32_t stubs = 0;
    for (uint32_t index = 0; index < code->origin_count; index++) {
        if (code->origins[index].move == TRAP_STUB) {
            lister->labels[code->origins[index].offset] = make_label(arena, "trap", stubs++);
        }
    }
}

// Whether the last operand is an address in the code. Loads of constants count, on AArch64.
static bool ends_in_address(const Decoded *decoded) {
    static const char *const stems[] = {"j", "b.", "cbz", "cbnz", "tbz", "tbnz", "adr", "ldr"};
    bool matches = strcmp(decoded->mnemonic, "b") == 0;
    for (size_t index = 0; index < COUNT_OF(stems); index++) {
        matches |= strncmp(decoded->mnemonic, stems[index], strlen(stems[index])) == 0;
    }
    return matches && strchr(decoded->operands, '[') == NULL;
}

static void print_address(Lister *lister, uint64_t address, const char *as_written) {
    const FunctionCode *code = lister->code;
    if (address < code->bytes.size && lister->labels[address] != NULL) {
        text_print(lister->text, "%s", lister->labels[address]);
    } else if (address >= code->instructions_size && address < code->bytes.size) {
        text_print(lister->text, "data+%u", (uint32_t)address - code->instructions_size);
    } else {
        text_print(lister->text, "%s", as_written);
    }
}

static void print_operands(Lister *lister, const Decoded *decoded, uint32_t offset) {
    const FunctionCode *code = lister->code;
    const char *operands = decoded->operands;
    const char *relative = strstr(operands, "rip + ");
    const char *last = strrchr(operands, ' ') != NULL ? strrchr(operands, ' ') + 1 : operands;
    const char *digits = last + (*last == '#');
    if (lister->next_relocation < code->relocation_count &&
        code->relocations[lister->next_relocation].offset == offset) {
        uint32_t callee = code->relocations[lister->next_relocation++].callee;
        if (callee & SUPERBLOCK_LABEL) {
            text_print(lister->text, "superblock %u", callee & ~SUPERBLOCK_LABEL);
        } else {
            print_function_name(lister->text, lister->module, callee, cli_demangle);
        }
    } else if (relative != NULL) {
        char *rest = NULL;
        uint64_t distance = strtoull(relative + strlen("rip + "), &rest, 0);
        text_print(lister->text, "%.*s", (int)(relative - operands), operands);
        print_address(lister, offset + decoded->size + distance, "rip");
        text_print(lister->text, "%s", rest);
    } else if (ends_in_address(decoded) && *digits >= '0' && *digits <= '9') {
        text_print(lister->text, "%.*s", (int)(last - operands), operands);
        print_address(lister, strtoull(digits, NULL, 0), last);
    } else {
        text_print(lister->text, "%s", operands);
    }
}

static void print_bytes(Lister *lister, uint32_t start, uint32_t end) {
    text_print(lister->text, "    .byte");
    for (uint32_t offset = start; offset < end; offset++) {
        text_print(lister->text, " %02x", lister->code->bytes.data[offset]);
    }
}

// Prints one line without its end, and gives the offset of the next.
static uint32_t print_instruction(Lister *lister, const CodeOrigin *origin, uint32_t offset,
                                  uint32_t end) {
    Decoded decoded;
    if (disassemble(lister->disassembler, (Bytes){lister->code->bytes.data + offset, end - offset},
                    offset, &decoded)) {
        text_print(lister->text, "    %s%s", decoded.mnemonic, *decoded.operands ? " " : "");
        print_operands(lister, &decoded, offset);
        return offset + decoded.size;
    }
    // Capstone does not know AArch64's udf, which is a word of zeros.
    static const uint8_t udf[4] = {0};
    if (end - offset >= sizeof udf &&
        memcmp(lister->code->bytes.data + offset, udf, sizeof udf) == 0) {
        text_print(lister->text, "    udf #0");
        return offset + sizeof udf;
    }
    print_bytes(lister, offset, end);
    if (origin->move == NO_MOVE) {
        text_print(lister->text, " ; ");
        machine_print_instruction(lister->text, lister->machine, origin->instruction);
    }
    return end;
}

static void list_stretch(Lister *lister, Listing *listing, const CodeOrigin *origin, uint32_t end) {
    const MachineInstruction *instruction =
        &lister->machine->instructions.items[origin->instruction];
    for (uint32_t offset = origin->offset; offset < end;) {
        if (lister->labels[offset] != NULL) {
            text_print(lister->text, "%s:\n", lister->labels[offset]);
            listing_end_lines(listing, NO_POSITION);
        }
        bool raises = offset == origin->offset &&
                      (origin->move == TRAP_STUB ||
                       (origin->move == NO_MOVE && instruction->opcode == MACHINE_TRAP));
        offset = print_instruction(lister, origin, offset, end);
        if (raises) {
            text_print(lister->text, " ; %s",
                       trap_message(side_tables_trap(lister->code->tables, origin->offset).trap));
        }
        listing_end_machine_line(listing, instruction);
    }
}

void list_assembly(Listing *listing, Disassembler *disassembler, const Module *module,
                   const Compilation *compilation) {
    const FunctionCode *code = &compilation->code;
    Lister lister = {&listing->text, disassembler, module, compilation->machine, code, NULL, 0};
    place_labels(&lister);
    for (uint32_t index = 0; index < code->origin_count; index++) {
        bool is_last = index + 1 == code->origin_count;
        list_stretch(&lister, listing, &code->origins[index],
                     is_last ? code->instructions_size : code->origins[index + 1].offset);
    }
    uint32_t size = (uint32_t)code->bytes.size;
    for (uint32_t offset = code->instructions_size; offset < size; offset += DATA_BYTES_PER_LINE) {
        text_print(lister.text, "%s", offset == code->instructions_size ? "data:\n" : "");
        print_bytes(&lister, offset, MIN(offset + DATA_BYTES_PER_LINE, size));
        text_print(lister.text, "\n");
    }
    listing_end_lines(listing, NO_POSITION);
}
