// Makes up hints for a module: well formed but wrong, and now and then damaged. Also makes
// up the section of shortcuts, which any module may bring as well.
#include "decode/body/body.h"
#include "decode/decode.h"
#include "test/fuzz/support/trial.h"
#include "wasm/encoding.h"
#include "wasm/support/hash.h"
#include "wasm/support/vector.h"

enum {
    HEADER_SIZE = 8,
    DAMAGED_ONE_IN = 8, // of the sections
};

typedef struct Forger {
    Arena *arena;
    const Module *module;
    uint64_t state;
} Forger;

static uint32_t below(Forger *forger, uint32_t limit) {
    forger->state = hash_add(forger->state, HASH_MULTIPLIER);
    return (uint32_t)(forger->state % limit);
}

static void put(Forger *forger, ByteVector *bytes, uint64_t number) {
    bytes_append_unsigned_leb(forger->arena, bytes, number);
}

static void put_sized(Forger *forger, ByteVector *bytes, const void *part, size_t size) {
    put(forger, bytes, size);
    bytes_append(forger->arena, bytes, part, size);
}

// The compiler acts on a call's target only if that has the type of the call.
static uint32_t some_callee(Forger *forger, const CountedSite *site) {
    const Module *module = forger->module;
    uint32_t type = module->bytes.data[site->offset + 1];
    uint32_t first = below(forger, module->function_count);
    for (uint32_t step = 0; step < module->function_count && type < module->type_count; step++) {
        uint32_t index = (first + step) % module->function_count;
        if (module->functions[index].type == type && module->functions[index].is_referenced) {
            return index;
        }
    }
    return first + 1;
}

static ByteVector make_value(Forger *forger, HintSection section, const CountedSite *site) {
    static const uint64_t counts[] = {0, 0, 1, 20, 5000, 1000000, UINT64_MAX};
    static const uint8_t frequencies[] = {0, 1, 20, 32, 40, 64, 100, 127};
    ByteVector value = {0};
    if (section == HINTS_OF_BRANCHES) {
        put(forger, &value, below(forger, 2));
    } else if (section == HINTS_OF_FREQUENCY) {
        put(forger, &value, frequencies[below(forger, COUNT_OF(frequencies))]);
    } else if (section == HINTS_OF_TARGETS) {
        put(forger, &value, some_callee(forger, site));
        put(forger, &value, PERCENT + 10 - below(forger, PERCENT / 3));
    } else {
        for (uint32_t left = site->way_count + below(forger, 2); left > 0; left--) {
            put(forger, &value, counts[below(forger, COUNT_OF(counts))]);
        }
    }
    return value;
}

static void put_hints_of(Forger *forger, ByteVector *bytes, HintSection section, uint32_t index) {
    uint32_t start = forger->module->functions[index].body_offset;
    CountedSites sites = list_sites(forger->arena, forger->module, index);
    put(forger, bytes, index);
    put(forger, bytes, sites.count + 1);
    for (uint32_t number = 0; number <= sites.count; number++) {
        CountedSite site =
            number == 0 ? (CountedSite){start, OPCODE_INVALID, 1} : sites.items[number - 1];
        ByteVector value = make_value(forger, section, &site);
        put(forger, bytes, site.offset - start);
        put_sized(forger, bytes, value.items, value.count);
    }
}

static void put_section(Forger *forger, ByteVector *binary, HintSection section) {
    const Module *module = forger->module;
    ByteVector bytes = {0};
    put_sized(forger, &bytes, hint_section_name(section), strlen(hint_section_name(section)));
    uint32_t name_end = bytes.count;
    put(forger, &bytes, module->function_count - module->imported[EXTERN_FUNCTION]);
    for (uint32_t index = module->imported[EXTERN_FUNCTION]; index < module->function_count;
         index++) {
        put_hints_of(forger, &bytes, section, index);
    }
    if (below(forger, DAMAGED_ONE_IN) == 0) {
        uint32_t place = name_end + below(forger, bytes.count - name_end);
        bytes.items[place] = (uint8_t)below(forger, UINT8_MAX + 1);
    }
    put(forger, binary, SECTION_CUSTOM);
    put_sized(forger, binary, bytes.items, bytes.count);
}

Bytes with_wrong_hints(Arena *arena, Bytes binary) {
    Forger forger = {arena, decode_module(arena, binary, FEATURE_NONE), binary.size};
    ByteVector hinted = {0};
    bytes_append(arena, &hinted, binary.data, HEADER_SIZE);
    for (HintSection section = 0; section < HINT_SECTION_COUNT; section++) {
        if (below(&forger, 4) != 0) {
            put_section(&forger, &hinted, section);
        }
    }
    bytes_append(arena, &hinted, binary.data + HEADER_SIZE, binary.size - HEADER_SIZE);
    return (Bytes){hinted.items, hinted.count};
}

Bytes with_unpinned_functions(Arena *arena, Bytes binary, uint32_t one_in) {
    Forger forger = {arena, decode_module(arena, binary, FEATURE_NONE), binary.size};
    uint32_t count = forger.module->function_count;
    ByteVector contents = {0};
    put_sized(&forger, &contents, SHORTCUT_SECTION, strlen(SHORTCUT_SECTION));
    put(&forger, &contents, 0); // no import stands for the context
    put(&forger, &contents, count);
    for (uint32_t index = 0; index < count; index++) {
        put(&forger, &contents, below(&forger, one_in) == 0 ? index : 0);
    }
    ByteVector changed = {0};
    bytes_append(arena, &changed, binary.data, binary.size);
    put(&forger, &changed, SECTION_CUSTOM);
    put_sized(&forger, &changed, contents.items, contents.count);
    return (Bytes){changed.items, changed.count};
}
