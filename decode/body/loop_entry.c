// Builds a function that starts at the header of one of its loops: on-stack replacement.
//
// Its one argument points to the locals and then the operands. They are loaded first, and the body
// is then decoded as dead code until the loop begins.
//
// A loop around that one would have two entries. So the rest of its current turn is peeled off: it
// is decoded as a block, whose branches lead forward to a second, whole copy of the loop.
//
//   loop A (B) end     becomes     block $exit  block $again (B) br $exit end  loop A (B) end  end
//
// The survey and the build both take these steps, so their labels agree.
#include "decode/body/decoder.h"

enum {
    // Each loop around the entry is decoded twice. Together they may be this many times the body.
    MOST_REPEATS_OF_BODY = 16,
    REPEATS_HEAD_START = 64 << 10, // bytes
};

typedef struct OuterLoop {
    const uint8_t *place;
    uint32_t depth; // the number of constructs around it
    Label *exit;
    bool is_repeated; // its whole copy has begun
} OuterLoop;

struct LoopEntry {
    const uint8_t *place;
    bool is_found;
    VECTOR(OuterLoop) outer; // outermost first
    size_t repeated_bytes;
    uint32_t open_count; // of those: begun in this pass, and not ended
    bool is_reached;     // in this pass
    TypeList operand_types;
    SsaValue *operands;
};

LoopEntry *loop_entry_new(const BodyDecoder *body, uint32_t offset) {
    LoopEntry *entry = ARENA_ZEROS(body->arena, LoopEntry, 1);
    entry->place = body->reader.file.data + MIN(offset, body->reader.file.size);
    return entry;
}

static _Noreturn void refuse(const BodyDecoder *body, ErrorCode code, const char *reason) {
    RAISE_AT(&body->reader, code, body->entry->place, "cannot enter the function here: %s", reason);
}

// ---- The pass that finds the loop ---------------------------------------------------------------

static void note_loop(BodyDecoder *body) {
    LoopEntry *entry = body->entry;
    if (body->place != entry->place) {
        VECTOR_PUSH(body->arena, &entry->outer,
                    (OuterLoop){.place = body->place, .depth = body->constructs.count});
        entry->open_count++;
        return;
    }
    for (uint32_t depth = 0; depth < body->constructs.count; depth++) {
        const Construct *construct = &body->constructs.items[depth];
        if (construct->is_unreachable) {
            refuse(body, ERROR_INVALID, "the loop is unreachable");
        }
        // Its exception is neither a local nor an operand.
        if (construct->opcode == OPCODE_CATCH || construct->opcode == OPCODE_CATCH_ALL) {
            refuse(body, ERROR_UNSUPPORTED, "the loop is in a legacy catch");
        }
    }
    entry->is_found = true;
    entry->operand_types = (TypeList){
        arena_copy(body->arena, body->types, body->height, sizeof(ValueType)),
        (uint32_t)body->height,
    };
}

uint32_t check_loop_entry(const BodyDecoder *body) {
    const LoopEntry *entry = body->entry;
    if (!entry->is_found) {
        refuse(body, ERROR_INVALID, "none of its loops begins at this offset");
    }
    if (entry->repeated_bytes >
        (size_t)body->function->body_size * MOST_REPEATS_OF_BODY + REPEATS_HEAD_START) {
        refuse(body, ERROR_LIMIT, "the loop is nested too deeply");
    }
    return body->local_count + entry->operand_types.count;
}

// ---- The survey and the build -------------------------------------------------------------------

static SsaValue load_entry_value(const BodyDecoder *body, SsaBuilder *builder, SsaValue values,
                                 uint32_t index, ValueType type) {
    SsaWasmOperation load = {.opcode = WASM_ENTRY_VALUE, .index = index};
    return ssa_wasm(builder, SSA_WASM, ssa_type_of(body->module->types, type), &load, &values, 1);
}

void receive_entry_values(BodyDecoder *body, SsaBuilder *builder) {
    LoopEntry *entry = body->entry;
    builder->function->enters_at_loop = true;
    SsaValue values = ssa_append(builder, (SsaInstruction){.op = SSA_ARGUMENT, .type = SSA_I64});
    for (uint32_t index = 0; index < body->flow.exposed.count; index++) {
        Local *local = body->flow.exposed.items[index];
        local->value =
            load_entry_value(body, builder, values, (uint32_t)(local - body->locals), local->type);
    }
    entry->operands = ARENA_ARRAY(body->arena, SsaValue, entry->operand_types.count);
    for (uint32_t index = 0; index < entry->operand_types.count; index++) {
        entry->operands[index] = load_entry_value(body, builder, values, body->local_count + index,
                                                  entry->operand_types.types[index]);
    }
    entry->is_reached = false;
}

static void reach_entry(BodyDecoder *body) {
    LoopEntry *entry = body->entry;
    entry->is_reached = true;
    if (body->flow.mode == FLOW_BUILD) {
        body->flow.is_live = true; // the entry block is still open
        memcpy(body->values, entry->operands, body->height * sizeof *body->values);
    }
}

// It is a loop to validation, and a block to the flow.
static void begin_peeled_turn(BodyDecoder *body, OuterLoop *loop, const FunctionType *type) {
    loop->exit = flow_open_label(&body->flow, type->result_count);
    loop->is_repeated = false;
    Construct *construct = begin_construct(body, OPCODE_BLOCK, type);
    construct->opcode = OPCODE_LOOP;
    construct->label->arity = type->parameter_count;
}

bool begin_loop_near_entry(BodyDecoder *body, const FunctionType *type) {
    LoopEntry *entry = body->entry;
    if (body->flow.mode == FLOW_IGNORE) {
        if (!entry->is_found) {
            note_loop(body);
        }
    } else if (!entry->is_reached && body->place == entry->place) {
        reach_entry(body);
    } else if (!entry->is_reached && entry->open_count < entry->outer.count &&
               body->place == entry->outer.items[entry->open_count].place) {
        begin_peeled_turn(body, &entry->outer.items[entry->open_count++], type);
        return true;
    }
    return false;
}

static void repeat_loop(BodyDecoder *body, OuterLoop *loop, Construct peeled, SsaValue *results) {
    flow_jump(&body->flow, loop->exit, results);
    body->height = peeled.floor;
    flow_bind(&body->flow, peeled.label,
              push_types(body, peeled.type.parameters, peeled.type.parameter_count));
    loop->is_repeated = true;
    body->place = loop->place;
    body->reader.next = loop->place + 1;
    decode_block(body, OPCODE_LOOP);
}

bool end_loop_near_entry(BodyDecoder *body, const Construct *construct, SsaValue *results) {
    LoopEntry *entry = body->entry;
    OuterLoop *loop = entry->open_count > 0 ? &entry->outer.items[entry->open_count - 1] : NULL;
    if (loop == NULL || loop->depth != body->constructs.count) {
        return false;
    }
    if (body->flow.mode != FLOW_IGNORE && !loop->is_repeated) {
        repeat_loop(body, loop, *construct, results);
        return true;
    }
    entry->open_count--;
    flow_close_loop(&body->flow, construct->label);
    if (body->flow.mode != FLOW_IGNORE) {
        flow_bind(&body->flow, loop->exit, results);
    } else if (entry->is_found) {
        entry->repeated_bytes += (size_t)(body->place - loop->place);
    } else {
        entry->outer.count--;
    }
    return true;
}
