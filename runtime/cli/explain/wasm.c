// Lists the instructions of a validated function body. Indices and types are shown as numbers.
#include "runtime/cli/cli.h"
#include "runtime/cli/explain/explain.h"

#include <inttypes.h>

#include "decode/module/reader.h"
#include "runtime/compile/tools/symbols.h"
#include "wasm/encoding.h"

enum {
    DEEPEST_INDENT = 24,
};

typedef struct Lister {
    Text *text;
    const Module *module;
    Reader reader;
} Lister;

static void print_indices(Lister *lister, uint64_t count) {
    for (; count > 0; count--) {
        text_print(lister->text, " %u", read_u32(&lister->reader));
    }
}

// A value type, a block type or a heap type: each starts with a signed number of 33 bits.
static void print_type(Lister *lister) {
    static const char *const names[] = {
        [TYPE_CODE_I32] = " i32",
        [TYPE_CODE_I64] = " i64",
        [TYPE_CODE_F32] = " f32",
        [TYPE_CODE_F64] = " f64",
        [TYPE_CODE_V128] = " v128",
        [TYPE_CODE_NOEXN] = " noexn",
        [TYPE_CODE_NOFUNC] = " nofunc",
        [TYPE_CODE_NOEXTERN] = " noextern",
        [TYPE_CODE_NONE] = " none",
        [TYPE_CODE_FUNC] = " func",
        [TYPE_CODE_EXTERN] = " extern",
        [TYPE_CODE_ANY] = " any",
        [TYPE_CODE_EQ] = " eq",
        [TYPE_CODE_I31] = " i31",
        [TYPE_CODE_STRUCT] = " struct",
        [TYPE_CODE_ARRAY] = " array",
        [TYPE_CODE_EXN] = " exn",
        [TYPE_CODE_CONT] = " cont",
        [TYPE_CODE_NOCONT] = " nocont",
        [TYPE_CODE_REF] = " ref",
        [TYPE_CODE_REF_NULL] = " ref null",
        [TYPE_CODE_EMPTY] = "",
    };
    unsigned code = 0;
    do {
        int64_t number = read_integer(&lister->reader, 33);
        if (number >= 0) {
            text_print(lister->text, " (type %" PRId64 ")", number);
            return;
        }
        code = (unsigned)(number + LEB_CONTINUES);
        text_print(lister->text, "%s", names[code]);
    } while (code == TYPE_CODE_REF || code == TYPE_CODE_REF_NULL);
}

static void print_catches(Lister *lister) {
    static const char *const names[] = {"catch", "catch_ref", "catch_all", "catch_all_ref"};
    for (uint32_t count = read_u32(&lister->reader); count > 0; count--) {
        uint8_t kind = read_byte(&lister->reader, "a clause");
        text_print(lister->text, " (%s", names[kind]);
        print_indices(lister, kind & CATCH_ANY_TAG ? 1 : 2);
        text_print(lister->text, ")");
    }
}

static void print_on_clauses(Lister *lister) {
    for (uint32_t count = read_u32(&lister->reader); count > 0; count--) {
        bool is_switch = read_byte(&lister->reader, "a clause") == ON_SWITCH;
        text_print(lister->text, " (on");
        print_indices(lister, is_switch ? 1 : 2);
        text_print(lister->text, "%s)", is_switch ? " switch" : "");
    }
}

// The flags tell which of the two types take null.
static void print_branch_cast(Lister *lister) {
    uint8_t flags = read_byte(&lister->reader, "flags");
    print_indices(lister, 1);
    for (unsigned type = 0; type < 2; type++) {
        text_print(lister->text, " (ref%s", flags >> type & 1 ? " null" : "");
        print_type(lister);
        text_print(lister->text, ")");
    }
}

static void print_memory_access(Lister *lister) {
    if (read_u32(&lister->reader) & MEMARG_HAS_MEMORY) {
        print_indices(lister, 1);
    }
    uint64_t offset = read_u64(&lister->reader);
    if (offset != 0) {
        text_print(lister->text, " offset=%" PRIu64, offset);
    }
}

static void print_bytes(Lister *lister, unsigned count) {
    for (; count > 0; count--) {
        text_print(lister->text, " %u", read_byte(&lister->reader, "a lane"));
    }
}

static void print_constant(Lister *lister, ImmediateKind kind) {
    if (kind == IMMEDIATE_F32) {
        float value = 0;
        memcpy(&value, read_bytes(&lister->reader, sizeof value, "a constant"), sizeof value);
        text_print(lister->text, " %.9g", (double)value);
    } else if (kind == IMMEDIATE_F64) {
        double value = 0;
        memcpy(&value, read_bytes(&lister->reader, sizeof value, "a constant"), sizeof value);
        text_print(lister->text, " %.17g", value);
    } else if (kind == IMMEDIATE_V128) {
        text_print(lister->text, " i64x2 0x%" PRIx64,
                   read_fixed(&lister->reader, sizeof(uint64_t)));
        text_print(lister->text, " 0x%" PRIx64, read_fixed(&lister->reader, sizeof(uint64_t)));
    } else {
        text_print(lister->text, " %" PRId64, read_integer(&lister->reader, 64));
    }
}

static void print_immediates(Lister *lister, ImmediateKind kind) {
    Reader *reader = &lister->reader;
    switch (kind) {
    case IMMEDIATE_NONE:
        break;
    case IMMEDIATE_BLOCK:
    case IMMEDIATE_HEAP_TYPE:
    case IMMEDIATE_CAST:
        print_type(lister);
        break;
    case IMMEDIATE_TRY_TABLE:
        print_type(lister);
        print_catches(lister);
        break;
    case IMMEDIATE_RESUME:
    case IMMEDIATE_RESUME_THROW:
        print_indices(lister, kind == IMMEDIATE_RESUME ? 1 : 2);
        print_on_clauses(lister);
        break;
    case IMMEDIATE_LABEL_TABLE:
        print_indices(lister, (uint64_t)read_u32(reader) + 1);
        break;
    case IMMEDIATE_FUNCTION:
        text_print(lister->text, " ");
        print_function_name(lister->text, lister->module, read_u32(reader), cli_demangle);
        break;
    case IMMEDIATE_VALUE_TYPES:
        for (uint32_t count = read_u32(reader); count > 0; count--) {
            print_type(lister);
        }
        break;
    case IMMEDIATE_BRANCH_CAST:
        print_branch_cast(lister);
        break;
    case IMMEDIATE_MEMARG:
    case IMMEDIATE_MEMARG_LANE:
        print_memory_access(lister);
        print_bytes(lister, kind == IMMEDIATE_MEMARG_LANE);
        break;
    case IMMEDIATE_LANE:
    case IMMEDIATE_SHUFFLE:
        print_bytes(lister, kind == IMMEDIATE_LANE ? 1 : V128_SIZE);
        break;
    case IMMEDIATE_ZERO_BYTE:
        read_byte(reader, "a zero");
        break;
    case IMMEDIATE_I32:
    case IMMEDIATE_I64:
    case IMMEDIATE_F32:
    case IMMEDIATE_F64:
    case IMMEDIATE_V128:
        print_constant(lister, kind);
        break;
    default:
        print_indices(lister, kind >= IMMEDIATE_TYPE_TABLE ? 2 : 1);
        break;
    }
}

void list_wasm(Listing *listing, const Module *module, uint32_t function, uint32_t base) {
    const Function *declared = &module->functions[function];
    Bytes body = {module->bytes.data + declared->body_offset, declared->body_size};
    Text *text = &listing->text;
    Lister lister = {text, module, reader_of(module->bytes, body, text->arena->error)};
    text_print(text, "%6x function %u\n", base + declared->body_offset, function);
    listing_end_lines(listing, declared->body_offset);
    for (uint32_t groups = read_u32(&lister.reader); groups > 0; groups--) {
        text_print(text, "        locals: %u of", read_u32(&lister.reader));
        print_type(&lister);
        text_print(text, "\n");
    }
    listing_end_lines(listing, NO_POSITION);

    int depth = 1;
    while (reader_remaining(&lister.reader) > 0) {
        uint32_t position = reader_offset(&lister.reader);
        Opcode opcode = read_opcode(&lister.reader);
        const OpcodeInfo *info = opcode_info(opcode);
        bool divides =
            opcode == OPCODE_ELSE || opcode == OPCODE_CATCH || opcode == OPCODE_CATCH_ALL;
        depth -= divides || opcode == OPCODE_END || opcode == OPCODE_DELEGATE;
        text_print(text, "%6x %*s%s", base + position, MIN(depth, DEEPEST_INDENT), "",
                   info->mnemonic);
        print_immediates(&lister, info->immediate);
        text_print(text, "\n");
        listing_end_lines(listing, position);
        depth +=
            divides || info->immediate == IMMEDIATE_BLOCK || info->immediate == IMMEDIATE_TRY_TABLE;
    }
}
