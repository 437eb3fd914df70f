#include "runtime/component/plan/shortcuts.h"

#include "decode/module/reader.h"
#include "wasm/encoding.h"

// These bound the work for each callee. More would also put more of a module's ordinary code on the
// slower way to its memory, for a smaller share of the call's time.
enum {
    MOST_EXAMINED_BYTES = 1024,
    MOST_EXAMINED_FUNCTIONS = 16,
};

uint8_t find_used_slots(const Component *component) {
    uint8_t used = 0;
    for (uint32_t index = 0; index < component->definition_count; index++) {
        const Definition *definition = &component->definitions[index];
        if (definition->kind == DEFINITION_CANON && accesses_context(definition->canon)) {
            used |= 1U << definition->canon->operand;
        }
    }
    return used;
}

// ---- The section --------------------------------------------------------------------------------

Shortcuts find_thread_slots(Arena *arena, const Plan *plan, const Module *module,
                            const CoreItem *imports) {
    Shortcuts found = {0};
    for (uint32_t index = 0; index < module->import_count; index++) {
        const Canon *canon = imports[index].source == CORE_CANON
                                 ? plan->canons.items[imports[index].index].canon
                                 : NULL;
        if (canon != NULL && accesses_context(canon)) {
            bytes_append_unsigned_leb(arena, &found.slots, module->imports[index].index);
            bytes_append_unsigned_leb(arena, &found.slots, canon->operand);
            found.slot_count++;
        }
    }
    return found;
}

bool have_same_slots(const Shortcuts *left, const Shortcuts *right) {
    return name_compare((Bytes){left->slots.items, left->slots.count},
                        (Bytes){right->slots.items, right->slots.count}) == 0;
}

static void append_counted(Arena *arena, ByteVector *bytes, uint32_t count, ByteVector items) {
    bytes_append_unsigned_leb(arena, bytes, count);
    if (count > 0) {
        bytes_append(arena, bytes, items.items, items.count);
    }
}

void add_shortcut_section(Arena *arena, PlannedModule *module) {
    const Shortcuts *shortcuts = &module->shortcuts;
    if (shortcuts->slot_count == 0 && shortcuts->unpinned_count == 0) {
        return;
    }
    ByteVector contents = {0};
    bytes_append_unsigned_leb(arena, &contents, strlen(SHORTCUT_SECTION));
    bytes_append(arena, &contents, SHORTCUT_SECTION, strlen(SHORTCUT_SECTION));
    append_counted(arena, &contents, shortcuts->slot_count, shortcuts->slots);
    append_counted(arena, &contents, shortcuts->unpinned_count, shortcuts->unpinned);
    ByteVector section = {0};
    VECTOR_PUSH(arena, &section, SECTION_CUSTOM);
    append_counted(arena, &section, contents.count, contents);
    ByteVector binary = {0};
    VECTOR_INIT(arena, &binary, module->original.size + section.count);
    bytes_append(arena, &binary, module->original.data, module->original.size);
    bytes_append(arena, &binary, section.items, section.count);
    module->binary = (Bytes){binary.items, binary.count};
}

// ---- Short callees ------------------------------------------------------------------------------

// The bodies are not validated yet. If one is malformed, the component is refused later.
typedef struct Examination {
    const Module *module;
    bool has_thread_slots;
    uint32_t callee;
    Error error;
    uint32_t bytes_left;
    uint32_t functions_left;
    uint32_t short_functions[MOST_EXAMINED_FUNCTIONS];
    uint32_t short_count;
    bool calls_others;
} Examination;

static bool is_number_code(uint8_t code) {
    return code == TYPE_CODE_V128 || (code >= TYPE_CODE_F64 && code <= TYPE_CODE_I32);
}

static bool skip_locals(Reader *reader) {
    for (uint32_t left = read_u32(reader); left > 0; left--) {
        read_u32(reader);
        if (!is_number_code(read_byte(reader, "a type"))) {
            return false;
        }
    }
    return true;
}

static void skip_indices(Reader *reader, uint64_t count) {
    for (; count > 0; count--) {
        read_u32(reader);
    }
}

// False for a loop, a call, and all that can throw or suspend or has to do with references.
static bool skip_plain_instruction(Reader *reader, Opcode opcode) {
    const OpcodeInfo *info = opcode_info(opcode);
    switch (info->immediate) {
    case IMMEDIATE_NONE:
        return info->opcode_class != OPCODE_CLASS_SPECIAL || opcode == OPCODE_UNREACHABLE ||
               opcode == OPCODE_NOP || opcode == OPCODE_ELSE || opcode == OPCODE_END ||
               opcode == OPCODE_RETURN || opcode == OPCODE_DROP || opcode == OPCODE_SELECT;
    case IMMEDIATE_BLOCK: {
        uint8_t type = read_byte(reader, "a type");
        return (opcode == OPCODE_BLOCK || opcode == OPCODE_IF) &&
               (type == TYPE_CODE_EMPTY || is_number_code(type));
    }
    case IMMEDIATE_LABEL:
        read_u32(reader);
        return opcode == OPCODE_BR || opcode == OPCODE_BR_IF;
    case IMMEDIATE_LABEL_TABLE:
        skip_indices(reader, (uint64_t)read_u32(reader) + 1);
        return true;
    case IMMEDIATE_LOCAL:
    case IMMEDIATE_GLOBAL:
    case IMMEDIATE_MEMORY:
    case IMMEDIATE_MEMORY_MEMORY:
        skip_indices(reader, info->immediate == IMMEDIATE_MEMORY_MEMORY ? 2 : 1);
        return true;
    case IMMEDIATE_MEMARG:
    case IMMEDIATE_MEMARG_LANE:
        skip_indices(reader, read_u32(reader) >= MEMARG_HAS_MEMORY);
        read_u64(reader);
        read_bytes(reader, info->immediate == IMMEDIATE_MEMARG_LANE, "a lane");
        return true;
    case IMMEDIATE_LANE:
        read_byte(reader, "a lane");
        return true;
    case IMMEDIATE_I32:
    case IMMEDIATE_I64:
        read_signed(reader, 64);
        return true;
    case IMMEDIATE_F32:
    case IMMEDIATE_F64:
        read_fixed(reader, opcode == OPCODE_F32_CONST ? sizeof(float) : sizeof(double));
        return true;
    case IMMEDIATE_SHUFFLE:
    case IMMEDIATE_V128:
        read_bytes(reader, 2 * sizeof(uint64_t), "a constant");
        return true;
    default:
        return false;
    }
}

// Whether a call, which the reader is just past, looks as if it will not often set the base: it is
// of a panic or of the constructors, or it is of the context and so no call at all.
static bool spares_base(const Examination *examination, const Reader *reader, uint32_t function) {
    const FunctionType *type = module_function_type(examination->module, function);
    uint32_t value_count = type->parameter_count + type->result_count;
    if (function < examination->module->imported[EXTERN_FUNCTION]) {
        return examination->has_thread_slots && value_count == 1;
    }
    return value_count == 0 ||
           (reader_remaining(reader) > 0 && opcode_from_byte(*reader->next) == OPCODE_UNREACHABLE);
}

// NOLINTBEGIN(misc-no-recursion): as deep as MOST_EXAMINED_FUNCTIONS

static bool examine_function(Examination *examination, uint32_t function);

// An unpinned function must set the base for a call of any other. That costs the callee itself
// little beside what it would have paid anyway. But ordinary code may call the rest, so those must
// not have to do it often.
static bool examine_body(Examination *examination, Reader *reader, bool is_callee) {
    while (reader_remaining(reader) > 0) {
        Opcode opcode = read_opcode(reader);
        if (opcode == OPCODE_CALL || opcode == OPCODE_RETURN_CALL) {
            uint32_t function = read_index(reader, examination->module->function_count, "function");
            if (examine_function(examination, function)) {
                continue;
            }
            examination->calls_others = true;
            if (!is_callee && !spares_base(examination, reader, function)) {
                return false;
            }
        } else if (opcode == OPCODE_CALL_INDIRECT && is_callee) {
            skip_indices(reader, 2);
            examination->calls_others = true;
        } else if (!skip_plain_instruction(reader, opcode)) {
            return false;
        }
    }
    return true;
}

// Whether it is short. One that calls itself uses up the allowance.
static bool examine_function(Examination *examination, uint32_t function) {
    const Module *module = examination->module;
    const Function *defined = &module->functions[function];
    uint32_t known_count = examination->short_count;
    for (uint32_t index = 0; index < known_count; index++) {
        if (examination->short_functions[index] == function) {
            return true;
        }
    }
    if (defined->body_offset == 0 || defined->body_size > examination->bytes_left ||
        examination->functions_left == 0) {
        return false;
    }
    bool is_callee = examination->functions_left-- == MOST_EXAMINED_FUNCTIONS;
    examination->bytes_left -= defined->body_size;
    Bytes body = {module->bytes.data + defined->body_offset, defined->body_size};
    Reader reader = reader_of(module->bytes, body, &examination->error);
    if (!skip_locals(&reader) || !examine_body(examination, &reader, is_callee)) {
        examination->short_count = known_count;
        return false;
    }
    examination->short_functions[examination->short_count++] = function;
    return true;
}

// NOLINTEND(misc-no-recursion)

static void examine(void *context) {
    Examination *examination = context;
    examine_function(examination, examination->callee);
}

void examine_callee(Arena *arena, Plan *plan, PlannedCanon *lifted) {
    if (lifted->is_examined || lifted->operand.source != CORE_EXPORT) {
        return;
    }
    lifted->is_examined = true;
    const PlannedCoreInstance *instance = &plan->core_instances.items[lifted->operand.owner];
    Shortcuts *shortcuts = &plan->modules.items[instance->module].shortcuts;
    Examination examination = {
        .module = instance->decoded,
        .has_thread_slots = shortcuts->slot_count > 0,
        .callee = instance->decoded->exports[lifted->operand.index].index,
        .bytes_left = MOST_EXAMINED_BYTES,
        .functions_left = MOST_EXAMINED_FUNCTIONS,
    };
    error_init(&examination.error);
    if (!error_catch(&examination.error, examine, &examination) || examination.short_count == 0) {
        return;
    }
    lifted->is_self_contained = !examination.calls_others;
    if (instance->decoded->memory_count == 0) {
        return;
    }
    for (uint32_t index = 0; index < examination.short_count; index++) {
        bytes_append_unsigned_leb(arena, &shortcuts->unpinned, examination.short_functions[index]);
        shortcuts->unpinned_count++;
    }
}
