#include "runtime/component/plan/shortcuts.h"

#include "decode/module/reader.h"
#include "wasm/encoding.h"

enum {
    // Each instance of a function is read, so this bounds the work. A longer one gains little.
    LONGEST_MEMORYLESS_BODY = 256
};

static void append_sized(Arena *arena, ByteVector *bytes, const void *data, size_t size) {
    bytes_append_unsigned_leb(arena, bytes, size);
    bytes_append(arena, bytes, data, size);
}

Bytes thread_slot_section(Arena *arena, const Plan *plan, const Module *module,
                          const CoreItem *imports) {
    ByteVector pairs = {0};
    uint32_t count = 0;
    for (uint32_t index = 0; index < module->import_count; index++) {
        const Canon *canon = imports[index].source == CORE_CANON
                                 ? plan->canons.items[imports[index].index].canon
                                 : NULL;
        if (canon != NULL && accesses_context(canon)) {
            bytes_append_unsigned_leb(arena, &pairs, module->imports[index].index);
            bytes_append_unsigned_leb(arena, &pairs, canon->operand);
            count++;
        }
    }
    if (count == 0) {
        return (Bytes){0};
    }
    ByteVector contents = {0};
    append_sized(arena, &contents, THREAD_SLOT_SECTION, strlen(THREAD_SLOT_SECTION));
    bytes_append_unsigned_leb(arena, &contents, count);
    bytes_append(arena, &contents, pairs.items, pairs.count);
    ByteVector section = {0};
    VECTOR_PUSH(arena, &section, SECTION_CUSTOM);
    append_sized(arena, &section, contents.items, contents.count);
    return (Bytes){section.items, section.count};
}

// ---- Functions that only compute ----------------------------------------------------------------

typedef struct Scan {
    Reader reader;
    bool only_computes;
} Scan;

static bool is_number_code(uint8_t code) {
    return code >= TYPE_CODE_F64 && code <= TYPE_CODE_I32;
}

// Reads one instruction. Whatever is not listed here counts as touching memory.
static bool read_harmless_instruction(Reader *reader) {
    Opcode opcode = read_opcode(reader);
    switch (opcode) {
    case OPCODE_BLOCK:
    case OPCODE_IF: {
        uint8_t type = read_byte(reader, "a type");
        return type == TYPE_CODE_EMPTY || is_number_code(type);
    }
    case OPCODE_BR:
    case OPCODE_BR_IF:
    case OPCODE_LOCAL_GET:
    case OPCODE_LOCAL_SET:
    case OPCODE_LOCAL_TEE:
    case OPCODE_GLOBAL_GET:
    case OPCODE_GLOBAL_SET:
        read_u32(reader);
        return true;
    case OPCODE_I32_CONST:
    case OPCODE_I64_CONST:
        read_signed(reader, 64);
        return true;
    case OPCODE_F32_CONST:
    case OPCODE_F64_CONST:
        read_fixed(reader, opcode == OPCODE_F32_CONST ? sizeof(float) : sizeof(double));
        return true;
    case OPCODE_UNREACHABLE:
    case OPCODE_NOP:
    case OPCODE_ELSE:
    case OPCODE_END:
    case OPCODE_RETURN:
    case OPCODE_DROP:
    case OPCODE_SELECT:
        return true;
    default:
        return opcode_info(opcode)->opcode_class == OPCODE_CLASS_SCALAR;
    }
}

static void scan_body(void *context) {
    Scan *scan = context;
    Reader *reader = &scan->reader;
    for (uint32_t left = read_u32(reader); left > 0; left--) {
        read_u32(reader);
        if (!is_number_code(read_byte(reader, "a type"))) {
            return;
        }
    }
    while (reader_remaining(reader) > 0) {
        if (!read_harmless_instruction(reader)) {
            return;
        }
    }
    scan->only_computes = true;
}

// The body is not validated yet. If it is malformed, the component is refused later.
bool is_memoryless(const Plan *plan, CoreItem function) {
    if (function.source != CORE_EXPORT) {
        return false;
    }
    const Module *module = plan->core_instances.items[function.owner].decoded;
    const Function *defined = &module->functions[module->exports[function.index].index];
    if (defined->body_offset == 0 || defined->body_size > LONGEST_MEMORYLESS_BODY) {
        return false;
    }
    Error ignored;
    error_init(&ignored);
    Bytes body = {module->bytes.data + defined->body_offset, defined->body_size};
    Scan scan = {reader_of(module->bytes, body, &ignored), false};
    return error_catch(&ignored, scan_body, &scan) && scan.only_computes;
}
