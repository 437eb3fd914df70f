// Speeds up the survey of a valid body, which needs only its branches, labels and locals.
//
// Four in five instructions are none of the first two. A processor cannot predict which comes next,
// so one path with no branch steps over them all. The others go to their routines, on the stack of
// unreachable code, which holds whatever is asked of it.
#include "decode/body/codes.h"
#include "decode/body/decoder.h"
#include "wasm/encoding.h"

// For the first 8 bytes of an instruction: the highest bit of each that may be its last.
#define ENDS_AT_ONCE 0x80ULL
#define ENDS_FROM(byte) (0x8080808080808080ULL << (byte) * CHAR_BIT)

typedef enum Trait {
    TRAIT_LOCAL = 1 << 0,
    TRAIT_WRITES = 1 << 1,
    TRAIT_CALLS = 1 << 2,
    // The bits of its second byte, an alignment, that announce more than an offset.
    TRAIT_ACCESSES = LEB_CONTINUES | MEMARG_HAS_MEMORY,
} Trait;

// clang-format off
// By first byte. An instruction with none goes to its routine.
static const uint64_t possible_ends[UINT8_MAX + 1] = {
    [CODE_NOP] = ENDS_AT_ONCE,
    [CODE_CALL] = ENDS_FROM(1),
    [CODE_DROP ... CODE_SELECT] = ENDS_AT_ONCE,
    [CODE_LOCAL_GET ... CODE_GLOBAL_SET] = ENDS_FROM(1),
    [CODE_I32_CONST ... CODE_I64_CONST] = ENDS_FROM(1),
#define SCALAR_OPCODE(name, mnemonic, prefix, code, ...) IF_ONE_BYTE_##prefix([code] = ENDS_AT_ONCE,)
#define MEMORY_OPCODE(name, mnemonic, prefix, code, ...) IF_ONE_BYTE_##prefix([code] = ENDS_FROM(2),)
#include "wasm/opcodes.def"
};

static const uint8_t traits[UINT8_MAX + 1] = {
    [CODE_CALL] = TRAIT_CALLS,
    [CODE_LOCAL_GET] = TRAIT_LOCAL,
    [CODE_LOCAL_SET ... CODE_LOCAL_TEE] = TRAIT_LOCAL | TRAIT_WRITES,
#define MEMORY_OPCODE(name, mnemonic, prefix, code, ...) IF_ONE_BYTE_##prefix([code] = TRAIT_ACCESSES,)
#include "wasm/opcodes.def"
};
// clang-format on

static uint64_t peek(const uint8_t *next, const uint8_t *end) {
    uint64_t bytes = 0;
    if (LIKELY(end - next >= (ptrdiff_t)sizeof bytes)) {
        memcpy(&bytes, next, sizeof bytes);
        return bytes;
    }
    while (end != next) {
        bytes = bytes << CHAR_BIT | *--end;
    }
    return bytes;
}

__attribute__((noinline)) static Local *find_local(BodyDecoder *body, const uint8_t *immediate) {
    body->reader.next = immediate;
    return read_local(body);
}

// Stops at the first instruction that needs its routine. `spare` takes the accesses of those that
// have no local.
ALWAYS_INLINE void skim(BodyDecoder *body, Local *spare) {
    const uint8_t *next = body->reader.next;
    const uint8_t *last = NULL;
    const uint8_t *before_last = NULL;
    unsigned stops = innermost(body)->handler != NULL ? TRAIT_CALLS : 0;
    uint32_t short_indices = MIN(body->ready_count, LEB_CONTINUES);
    spare->stretch = body->flow.stretch;
    for (;;) {
        uint64_t bytes = peek(next, body->reader.end);
        uint64_t ends = (~bytes | ENDS_AT_ONCE) & possible_ends[*next];
        unsigned trait = traits[*next];
        uint8_t second = (uint8_t)(bytes >> CHAR_BIT);
        if (ends == 0 || UNLIKELY(trait & (stops | (second & TRAIT_ACCESSES)))) {
            break;
        }
        uint32_t index = choose(trait & TRAIT_LOCAL, second, 0);
        Local *locals[] = {spare, body->locals};
        Local *local = UNLIKELY(index + (trait & TRAIT_LOCAL) > short_indices)
                           ? find_local(body, next + 1)
                           : locals[trait & TRAIT_LOCAL] + index;
        flow_record_access(&body->flow, local, trait & TRAIT_WRITES ? EVENT_WRITE : EVENT_READ);
        before_last = last;
        last = next;
        next += ((unsigned)__builtin_ctzll(ends) / CHAR_BIT) + 1;
    }
    body->reader.next = next;
    // A jump through a dispatcher is a constant, a local.set and a branch.
    body->last_constant =
        before_last != NULL && *before_last == CODE_I32_CONST ? before_last : NULL;
}

void decode_to_end(BodyDecoder *body) {
    if (body->flow.mode != FLOW_SURVEY || !body->module->bodies_are_valid || body->entry != NULL) {
        decode_instructions(body, 0);
        return;
    }
    Local spare = {.is_exposed = true};
    while (body->constructs.count > 0) {
        skim(body, &spare);
        mark_unreachable(body);
        decode_instructions(body, UINT32_MAX);
    }
}
