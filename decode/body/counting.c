// Adds the code that counts for a recording, and lists the instructions that it counts.
//
// Whatever chooses a way or a callee is on top of the stack, so each count comes before its
// instruction, and the routines of the instructions need not know.
#include "decode/body/body.h"
#include "decode/body/decoder.h"

static bool is_call(Opcode opcode) {
    return opcode >= OPCODE_CALL && opcode <= OPCODE_RETURN_CALL_REF;
}

static void count(BodyDecoder *body, CountKind kind, const uint8_t *place, SsaValue operand) {
    SsaWasmOperation operation = {
        .opcode = WASM_COUNT, .index = kind, .offset = (uint64_t)(place - body->reader.file.data)};
    ssa_wasm(body->flow.builder, SSA_WASM, SSA_VOID, &operation, &operand, 1);
}

void count_run(BodyDecoder *body) {
    count(body, COUNT_WAY, body->place, ssa_constant(body->flow.builder, SSA_I32, 0));
}

static SsaValue top_operand(const BodyDecoder *body) {
    return body->values[body->height - 1];
}

static void count_way(BodyDecoder *body, uint32_t last_way) {
    SsaBuilder *builder = body->flow.builder;
    SsaValue last = ssa_constant(builder, SSA_I32, last_way);
    SsaValue is_earlier = ssa_binary(builder, SSA_LT_U, SSA_I32, top_operand(body), last);
    count(body, COUNT_WAY, body->place, ssa_select(builder, is_earlier, top_operand(body), last));
}

static void count_callee(BodyDecoder *body, Opcode opcode) {
    SsaValue callee = top_operand(body);
    if (opcode_info(opcode)->immediate != IMMEDIATE_TYPE) {
        Reader immediates = body->reader;
        read_u32(&immediates);
        SsaWasmOperation get = {.opcode = WASM_TABLE_CALLEE, .index = read_u32(&immediates)};
        callee = ssa_wasm(body->flow.builder, SSA_WASM, SSA_I64, &get, &callee, 1);
    }
    count(body, COUNT_CALLEE, body->place, callee);
}

void count_instruction(BodyDecoder *body, Opcode opcode) {
    if (body->place == body->code) {
        count(body, COUNT_ENTRY, body->reader.file.data + body->function->body_offset,
              ssa_constant(body->flow.builder, SSA_I32, 0));
    }
    if (opcode == OPCODE_IF || opcode == OPCODE_BR_IF) {
        count_way(body, 1);
    } else if (opcode == OPCODE_BR_TABLE) {
        Reader immediates = body->reader;
        count_way(body, read_u32(&immediates));
    } else if (is_call(opcode)) {
        count_run(body);
        if (opcode_info(opcode)->immediate != IMMEDIATE_FUNCTION) {
            count_callee(body, opcode);
        }
    }
}

CountedSites list_sites(Arena *arena, const Module *module, uint32_t function) {
    VECTOR(CountedSite) sites = {0};
    BodyDecoder body;
    begin_body(&body, arena, module, function, false);
    begin_pass(&body, NULL);
    while (body.constructs.count > 0) {
        CountedSite site = {reader_offset(&body.reader), opcode_from_byte(*body.reader.next), 1};
        decode_instructions(&body, UINT32_MAX);
        if (site.opcode == OPCODE_IF || site.opcode == OPCODE_BR_IF) {
            site.way_count = 2;
        } else if (site.opcode == OPCODE_BR_TABLE) {
            site.way_count = body.table.cases.count;
        } else if (site.opcode != OPCODE_LOOP && !is_call(site.opcode)) {
            continue;
        }
        VECTOR_PUSH(arena, &sites, site);
    }
    return (CountedSites){sites.items, sites.count};
}
