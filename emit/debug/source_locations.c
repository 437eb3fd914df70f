// Translates the module's location expressions, which speak of wasm's locals, globals and memory.
//
// The result is built from operations that are known here, and none of those branches or calls. A
// piece that needs anything else, or a local that has no place, is left unknown. The guest's words
// may be narrower than the debugger's, so the bits above their width are undefined.
#include "decode/dwarf/reader.h"
#include "emit/debug/source.h"
#include "wasm/support/hash_map.h"
#include "wasm/support/sort.h"

enum {
    LARGEST_PIECE = 1 << 16
};

// What DW_OP_WASM_location names.
typedef enum WasmSpace {
    WASM_LOCAL,
    WASM_GLOBAL,
    WASM_OPERAND,
    WASM_FIXED_GLOBAL, // its index takes four bytes
} WasmSpace;

typedef enum PieceKind {
    PIECE_UNKNOWN,
    PIECE_ADDRESS, // in the guest, on top of the stack
    PIECE_VALUE,   // on top of the stack
    PIECE_PLACED,  // a whole location has been written
} PieceKind;

typedef struct Translator {
    Translation *translation;
    Output *output;
    Reader reader;
    const SourceUnit *unit;
    unsigned width; // of the widest word so far, in bits
    bool widens;    // the piece holds a pointer that is to become the host's
    bool is_known;  // some piece is
} Translator;

static void put_instance_field(const DebugContext *context, Output *output, InstanceField field) {
    Register instance = target_for(context->target)->instance_register;
    dwarf_put_byte(output, DW_OP_breg0 + dwarf_register(context->target, instance));
    dwarf_put_signed(output, field.offset);
    if (field.is_indirect) {
        dwarf_put_byte(output, DW_OP_deref);
    }
}

static void put_memory_base(const DebugContext *context, Output *output) {
    _Static_assert(offsetof(MemoryContext, base) == 0, "the base is read at the field's address");
    put_instance_field(context, output, context->layout->memories[0]);
    dwarf_put_byte(output, DW_OP_deref);
}

static void put_address_width(const DebugContext *context, Output *output) {
    put_extension(output, context->module->memories[0].limits.is_64 ? 64 : 32, DW_OP_shr);
}

void put_host_address(const DebugContext *context, Output *output) {
    put_address_width(context, output);
    put_memory_base(context, output);
    dwarf_put_byte(output, DW_OP_plus);
}

static void put_load(Output *output, unsigned size) {
    dwarf_put_byte(output, DW_OP_deref_size);
    dwarf_put_byte(output, size);
}

// ---- Locals and globals -------------------------------------------------------------------------

// Where the local is at the start of the translation's code, or null.
static const VariableRange *find_local(Translation *translation, uint64_t local) {
    if (translation->writer == NULL) {
        return NULL;
    }
    const Description *description = translation->writer->description;
    const Scope *frame = &description->scopes.items[translation->frame->original];
    const Variable *variables = description->ssa->notes->variables.items;
    VariableId id = frame->first_variable;
    VariableId end = id + frame->variable_count;
    for (VariableId high = end; id < high;) {
        VariableId middle = id + (high - id) / 2;
        if (variables[middle].local < local) {
            id = middle + 1;
        } else {
            high = middle;
        }
    }
    if (id == end || variables[id].local != local || variables[id].is_reference) {
        return NULL;
    }
    const uint32_t *first = &translation->writer->first_ranges[id];
    const VariableRange *ranges = translation->writer->ranges + first[0];
    uint32_t count = first[1] - first[0];
    CodeRange *code = &translation->code;
    uint32_t before = count_starts_up_to(ranges, count, sizeof *ranges, code->start);
    if (before != 0 && ranges[before - 1].code.end > code->start) {
        code->end = MIN(code->end, ranges[before - 1].code.end);
        return &ranges[before - 1];
    }
    code->end = before < count ? MIN(code->end, ranges[before].code.start) : code->end;
    return NULL;
}

static bool is_at_end_of_piece(const Reader *reader) {
    return reader_remaining(reader) == 0 || *reader->next == DW_OP_piece;
}

static SsaType type_of_range(const Translator *translator, const VariableRange *range) {
    const SsaNotes *notes = translator->translation->writer->description->ssa->notes;
    return notes->variables.items[range->variable].type;
}

// Settles the bits above the type's width, in case a wider word joins it.
static void end_push(Translator *translator, SsaType type) {
    put_extension(translator->output, ssa_type_width(type), DW_OP_shr);
    translator->width = MAX(translator->width, ssa_type_width(type));
}

static bool push_local(Translator *translator, const VariableRange *range) {
    if (range == NULL || !ssa_type_is_integer(type_of_range(translator, range))) {
        return false;
    }
    SsaType type = type_of_range(translator, range);
    put_range_value(translator->translation->writer, translator->output, range, type);
    if (range->formula != NULL || type != SSA_I32) {
        end_push(translator, type);
    }
    return true;
}

static bool push_global(Translator *translator, uint64_t index) {
    const DebugContext *context = translator->translation->context;
    if (index >= context->module->global_count) {
        return false;
    }
    ValueType type = context->module->globals[index].type;
    if (type != TYPE_I32 && type != TYPE_I64) {
        return false;
    }
    put_instance_field(context, translator->output, context->layout->globals[index]);
    put_load(translator->output, type == TYPE_I32 ? sizeof(uint32_t) : sizeof(uint64_t));
    end_push(translator, type == TYPE_I32 ? SSA_I32 : SSA_I64);
    return true;
}

// A global will not do: the stack pointer that it holds is only that of the innermost frame.
static bool push_frame_base(Translator *translator) {
    Translation *translation = translator->translation;
    if (translation->frame == NULL || translation->is_in_prologue) {
        return false;
    }
    Bytes base = dwarf_bytes(&translation->context->source.tree, translation->frame->source,
                             DW_AT_frame_base, VALUE_BLOCK);
    if (base.size == 0) {
        return false;
    }
    Reader reader = reader_of(base, base, translator->reader.error);
    if (!accept_byte(&reader, DW_OP_WASM_location) || !accept_byte(&reader, WASM_LOCAL)) {
        return false;
    }
    uint64_t local = dwarf_read_number(&reader);
    accept_byte(&reader, DW_OP_stack_value);
    return reader_remaining(&reader) == 0 && push_local(translator, find_local(translation, local));
}

// A local that is the whole piece keeps its own place, which may hold a float or be written.
static PieceKind translate_wasm_location(Translator *translator, bool is_first) {
    Reader *reader = &translator->reader;
    WasmSpace space = dwarf_read_byte(reader);
    uint64_t index = space == WASM_FIXED_GLOBAL ? dwarf_read_fixed(reader, sizeof(uint32_t))
                                                : dwarf_read_number(reader);
    if (space != WASM_LOCAL) {
        bool is_global = space == WASM_GLOBAL || space == WASM_FIXED_GLOBAL;
        return is_global && push_global(translator, index) ? PIECE_ADDRESS : PIECE_UNKNOWN;
    }
    const VariableRange *range = find_local(translator->translation, index);
    if (range != NULL && range->formula == NULL && is_first && !translator->widens &&
        accept_byte(reader, DW_OP_stack_value)) {
        put_place(translator->translation->writer, translator->output, range->places[0],
                  type_of_range(translator, range));
        return PIECE_PLACED;
    }
    return push_local(translator, range) ? PIECE_ADDRESS : PIECE_UNKNOWN;
}

// ---- Operations ---------------------------------------------------------------------------------

// These read the bits above the width of both operands.
static void put_wide_operation(const Translator *translator, DwarfOperation operation) {
    for (unsigned operand = 0; operand < 2; operand++) {
        put_extension(translator->output, translator->width,
                      operation == DW_OP_shr ? DW_OP_shr : DW_OP_shra);
        dwarf_put_byte(translator->output, DW_OP_swap);
    }
    dwarf_put_byte(translator->output, operation);
}

static uint64_t read_constant(Translator *translator, unsigned operation) {
    Reader *reader = &translator->reader;
    switch (operation) {
    case DW_OP_addr:
        return dwarf_read_fixed(reader, translator->unit->address_size);
    case DW_OP_addrx:
        return dwarf_indexed_address(&translator->translation->context->source.tree,
                                     translator->unit, dwarf_read_number(reader));
    case DW_OP_const1u ... DW_OP_const8s: {
        unsigned size = 1U << (operation - DW_OP_const1u) / 2;
        uint64_t sign = (uint64_t)(operation % 2) << (size * CHAR_BIT - 1);
        return (dwarf_read_fixed(reader, size) ^ sign) - sign;
    }
    case DW_OP_constu:
    case DW_OP_plus_uconst:
        return dwarf_read_number(reader);
    case DW_OP_consts:
    case DW_OP_fbreg:
        return (uint64_t)read_signed(reader, 64);
    default:
        return operation - DW_OP_lit0;
    }
}

static PieceKind translate_operation(Translator *translator, bool is_first) {
    Reader *reader = &translator->reader;
    Output *output = translator->output;
    unsigned operation = dwarf_read_byte(reader);
    switch (operation) {
    case DW_OP_WASM_location:
        return translate_wasm_location(translator, is_first);
    case DW_OP_addr:
    case DW_OP_addrx: {
        uint64_t address = read_constant(translator, operation);
        put_literal(output, address);
        // A linker gives a dropped variable all ones.
        bool is_dropped = address == UINT32_MAX || address == UINT64_MAX;
        return is_dropped ? PIECE_UNKNOWN : PIECE_ADDRESS;
    }
    case DW_OP_const1u ... DW_OP_consts:
    case DW_OP_lit0 ... DW_OP_lit31:
        put_literal(output, read_constant(translator, operation));
        return PIECE_ADDRESS;
    case DW_OP_fbreg:
    case DW_OP_plus_uconst:
        put_literal(output, read_constant(translator, operation));
        if (operation == DW_OP_fbreg && !push_frame_base(translator)) {
            return PIECE_UNKNOWN;
        }
        dwarf_put_byte(output, DW_OP_plus);
        return PIECE_ADDRESS;
    case DW_OP_deref:
    case DW_OP_deref_size: {
        unsigned size =
            operation == DW_OP_deref ? translator->unit->address_size : dwarf_read_byte(reader);
        put_host_address(translator->translation->context, output);
        put_load(output, size);
        return size != 0 && size <= translator->unit->address_size ? PIECE_ADDRESS : PIECE_UNKNOWN;
    }
    case DW_OP_dup:
    case DW_OP_swap:
    case DW_OP_and:
    case DW_OP_minus:
    case DW_OP_mul ... DW_OP_plus:
    case DW_OP_shl:
    case DW_OP_xor:
        dwarf_put_byte(output, operation);
        return PIECE_ADDRESS;
    case DW_OP_div:
    case DW_OP_shr:
    case DW_OP_shra:
    case DW_OP_eq:
    case DW_OP_ne:
        put_wide_operation(translator, operation);
        return PIECE_ADDRESS;
    case DW_OP_stack_value:
        return is_first ? PIECE_UNKNOWN : PIECE_VALUE;
    default:
        MALFORMED(reader, reader->next, "unknown operation");
    }
}

// ---- Pieces -------------------------------------------------------------------------------------

static void put_piece(Output *output, uint64_t size) {
    dwarf_put_byte(output, DW_OP_piece);
    dwarf_put_unsigned(output, size);
}

// A null pointer stays one.
static void put_host_pointer(const DebugContext *context, Output *output) {
    put_address_width(context, output);
    dwarf_put_byte(output, DW_OP_dup);
    dwarf_put_byte(output, DW_OP_lit0);
    dwarf_put_byte(output, DW_OP_ne);
    put_memory_base(context, output);
    dwarf_put_byte(output, DW_OP_mul);
    dwarf_put_byte(output, DW_OP_plus);
    dwarf_put_byte(output, DW_OP_stack_value);
}

// Takes the piece that the output has from `start` on. A size of 0 stands for the whole variable.
static bool widen_piece(const Translator *translator, PieceKind kind, uint32_t start,
                        uint64_t size) {
    const Translation *translation = translator->translation;
    Output *output = translator->output;
    unsigned pointer_size = translation->type.pointer_size;
    bool has_length = translation->type.is_slice && size == 0;
    uint32_t address_end = output->bytes.count;
    if ((size != 0 && size != pointer_size) || (has_length && kind != PIECE_ADDRESS)) {
        return false;
    }
    if (kind == PIECE_ADDRESS) {
        put_load(output, pointer_size);
    }
    if (kind != PIECE_UNKNOWN) {
        put_host_pointer(translation->context, output);
    }
    if (size != 0 || has_length) {
        put_piece(output, ADDRESS_SIZE);
    }
    if (has_length) {
        for (uint32_t index = start; index < address_end; index++) {
            dwarf_put_byte(output, output->bytes.items[index]);
        }
        dwarf_put_byte(output, DW_OP_plus_uconst);
        dwarf_put_unsigned(output, pointer_size);
        put_piece(output, pointer_size);
    }
    return true;
}

// Gives its size, or 0 if it is the whole variable.
static uint64_t translate_piece(Translator *translator) {
    Reader *reader = &translator->reader;
    Output *output = translator->output;
    uint32_t start = output->bytes.count;
    translator->width = translator->unit->address_size * CHAR_BIT;
    PieceKind kind = PIECE_UNKNOWN;
    for (bool is_first = true; !is_at_end_of_piece(reader); is_first = false) {
        bool may_go_on = is_first || kind == PIECE_ADDRESS;
        kind = translate_operation(translator, is_first);
        kind = may_go_on ? kind : PIECE_UNKNOWN;
    }
    uint64_t size = accept_byte(reader, DW_OP_piece) ? dwarf_read_number(reader) : 0;
    if (kind == PIECE_UNKNOWN) {
        output->bytes.count = start;
    } else if (kind == PIECE_ADDRESS) {
        put_host_address(translator->translation->context, output);
    }
    bool is_whole = start == 0 && reader_remaining(reader) == 0;
    if (size > LARGEST_PIECE || (size == 0 && !is_whole) ||
        (translator->widens && !widen_piece(translator, kind, start, size))) {
        MALFORMED(reader, reader->next, "unusable piece");
    }
    if (!translator->widens && kind == PIECE_VALUE) {
        dwarf_put_byte(output, DW_OP_stack_value);
    }
    if (!translator->widens && size != 0) {
        put_piece(output, size);
    }
    translator->widens = false;
    translator->is_known |= kind != PIECE_UNKNOWN;
    return size;
}

static void translate_pieces(void *context) {
    Translator *translator = context;
    uint64_t size = 0;
    while (reader_remaining(&translator->reader) > 0) {
        size += translate_piece(translator);
    }
    // gdb would fill with zeros what no piece describes.
    uint32_t whole = translator->translation->type.size;
    if (size != 0 && size < whole) {
        put_piece(translator->output, whole - size);
    }
    translator->is_known &= size <= whole;
}

void translate_location(Translation *translation, Bytes expression, Output *output) {
    output->bytes.count = 0;
    if (expression.size == 0 || expression.size > LONGEST_EXPRESSION) {
        return;
    }
    Error ignored;
    error_init(&ignored);
    Translator translator = {
        .translation = translation,
        .output = output,
        .reader = reader_of(expression, expression, &ignored),
        .unit = dwarf_unit(&translation->context->source.tree, translation->variable),
        .widens = translation->type.pointer_size != 0,
    };
    if (!error_catch(&ignored, translate_pieces, &translator) || !translator.is_known) {
        output->bytes.count = 0;
    }
}

void translate_constant(const Translation *translation, Output *output) {
    const EntryTree *tree = &translation->context->source.tree;
    EntryId holder = dwarf_holder(tree, translation->variable, DW_AT_const_value);
    const Attribute *number = dwarf_attribute(tree, holder, DW_AT_const_value, VALUE_NUMBER);
    Bytes bytes = number->kind == VALUE_NUMBER
                      ? KEY_OF(number->number)
                      : dwarf_bytes(tree, holder, DW_AT_const_value, VALUE_BLOCK);
    output->bytes.count = 0;
    if (translation->type.pointer_size != 0) {
        if (number->kind == VALUE_NUMBER && !translation->type.is_slice) {
            put_literal(output, number->number);
            put_host_pointer(translation->context, output);
        }
    } else if (bytes.size != 0 && bytes.size <= LONGEST_EXPRESSION) {
        dwarf_put_byte(output, DW_OP_implicit_value);
        dwarf_put_unsigned(output, bytes.size);
        bytes_append(output->arena, &output->bytes, bytes.data, bytes.size);
    }
}
