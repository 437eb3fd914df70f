// Writes a module again, with the counts of its recording as sections of hints.
//
// Only functions that have run get any. The sections stand just before the code, where an engine
// that compiles a stream needs them, and earlier ones are dropped. All else stays byte for byte.
#include <stdlib.h>

#include "decode/body/body.h"
#include "decode/module/reader.h"
#include "runtime/compile/compiled.h"
#include "runtime/compile/workers.h"
#include "wasm/abi/recording.h"
#include "wasm/encoding.h"
#include "wasm/support/sort.h"

enum {
    // Engines move the other way of a hinted branch out of line, so it must be rare.
    FEWEST_HINTED_RUNS = 16,
    RARE_WAY_DIVISOR = 20,
    LEAST_TARGET_PERCENTAGE = 5,
    // A function that was called once is still worth optimizing if it has passed more sites.
    MOST_WORK_OF_RUNNING_ONCE = 10000,
    HEADER_SIZE = 8,
};

typedef struct SectionDraft {
    ByteVector functions; // those that are finished
    uint32_t function_count;
    ByteVector hints; // of the current function
    uint32_t hint_count;
} SectionDraft;

typedef struct RanFunction {
    uint32_t index;
    uint64_t calls;
    uint64_t first_call;
    uint32_t rank; // in the order of first calls
    uint64_t work; // the sites that it has passed, which stands for its time
    CountedSites sites;
} RanFunction;

typedef struct Writer {
    Error error;
    Arena arena;
    Arena scratch;
    const Module *module;
    const InstanceLayout *layout;
    const Recording *recording;
    VECTOR(RanFunction) ran;
    uint64_t total_work;
    VECTOR(Count) callees; // by rising offset, the commonest first
    SectionDraft sections[HINT_SECTION_COUNT];
    ByteVector value; // of the hint that is being written
    ByteVector output;
} Writer;

// ---- Reading the recording ----------------------------------------------------------------------

static uint64_t runs_of(const Writer *writer, const CountedSite *site) {
    uint64_t runs = 0;
    for (uint32_t way = 0; way < site->way_count; way++) {
        runs += writer->recording->counters[site->offset + way];
    }
    return runs;
}

static void list_functions(Writer *writer) {
    const Module *module = writer->module;
    for (uint32_t index = first_defined_function(module); index < module->function_count; index++) {
        const uint64_t *counters =
            writer->recording->counters + module->functions[index].body_offset;
        RanFunction ran = {.index = index,
                           .calls = counters[COUNTER_OF_CALLS],
                           .first_call = counters[COUNTER_OF_FIRST_CALL]};
        if (ran.calls == 0) {
            continue;
        }
        arena_reset(&writer->scratch);
        ran.sites = list_sites(&writer->scratch, module, index);
        ran.sites.items =
            arena_copy(&writer->arena, ran.sites.items, ran.sites.count, sizeof(CountedSite));
        ran.work = ran.calls;
        for (uint32_t site = 0; site < ran.sites.count; site++) {
            ran.work += runs_of(writer, &ran.sites.items[site]);
        }
        writer->total_work += ran.work;
        VECTOR_PUSH(&writer->arena, &writer->ran, ran);
    }
}

static int compare_first_calls(const void *left, const void *right) {
    uint64_t first = (*(const RanFunction *const *)left)->first_call;
    uint64_t second = (*(const RanFunction *const *)right)->first_call;
    return (first > second) - (first < second);
}

static void rank_functions(Writer *writer) {
    RanFunction **order = ARENA_ARRAY(&writer->arena, RanFunction *, writer->ran.count + 1);
    for (uint32_t index = 0; index < writer->ran.count; index++) {
        order[index] = &writer->ran.items[index];
    }
    qsort((void *)order, writer->ran.count, sizeof *order, compare_first_calls);
    for (uint32_t rank = 0; rank < writer->ran.count; rank++) {
        order[rank]->rank = rank;
    }
}

static int compare_callees(const void *left, const void *right) {
    const Count *first = left;
    const Count *second = right;
    if (first->offset != second->offset) {
        return first->offset < second->offset ? -1 : 1;
    }
    if (first->count != second->count) {
        return first->count > second->count ? -1 : 1;
    }
    return (first->target > second->target) - (first->target < second->target);
}

static void list_callees(Writer *writer) {
    VECTOR(SortItem) contexts = {0}; // functions by their rising places in the instance
    for (uint32_t index = 0; index < writer->module->function_count; index++) {
        if (writer->layout->functions[index] != 0) {
            VECTOR_PUSH(&writer->arena, &contexts,
                        (SortItem){writer->layout->functions[index], index});
        }
    }
    for (uint32_t index = 0; index < writer->recording->callee_capacity; index++) {
        CalleeCount *entry = &writer->recording->callees[index];
        uint64_t key = entry->key;
        uint32_t end = key == 0 ? 0
                                : count_starts_up_to(contexts.items, contexts.count,
                                                     sizeof(SortItem), (uint32_t)key);
        if (end > 0) {
            VECTOR_PUSH(
                &writer->arena, &writer->callees,
                (Count){(uint32_t)(key >> 32), contexts.items[end - 1].index, entry->count});
        }
    }
    if (writer->callees.count > 0) {
        qsort(writer->callees.items, writer->callees.count, sizeof(Count), compare_callees);
    }
}

// ---- Hints --------------------------------------------------------------------------------------

static void put_number(Writer *writer, ByteVector *bytes, uint64_t number) {
    bytes_append_unsigned_leb(&writer->arena, bytes, number);
}

// Moves the part's bytes to the end of the others.
static void put_part(Writer *writer, ByteVector *bytes, ByteVector *part) {
    bytes_append(&writer->arena, bytes, part->items, part->count);
    part->count = 0;
}

// Adds a hint with the current value, unless that is empty.
static void finish_hint(Writer *writer, HintSection section, uint32_t offset_in_body) {
    SectionDraft *draft = &writer->sections[section];
    if (writer->value.count > 0) {
        draft->hint_count++;
        put_number(writer, &draft->hints, offset_in_body);
        put_number(writer, &draft->hints, writer->value.count);
        put_part(writer, &draft->hints, &writer->value);
    }
}

// Of the quotient, rounded down. Neither is zero.
static int log2_of_ratio(uint64_t dividend, uint64_t divisor) {
    int guess = __builtin_clzll(divisor) - __builtin_clzll(dividend);
    return guess - (guess >= 0 ? dividend < divisor << guess : dividend << -guess < divisor);
}

static void hint_function(Writer *writer, const RanFunction *ran) {
    bool runs_once = ran->calls == 1 && ran->work <= MOST_WORK_OF_RUNNING_ONCE;
    put_number(writer, &writer->value, ran->rank);
    put_number(writer, &writer->value,
               runs_once ? PRIORITY_RUNS_ONCE : log2_of_ratio(writer->total_work, ran->work));
    finish_hint(writer, HINTS_OF_PRIORITY, 0);
    put_number(writer, &writer->value, ran->calls);
    finish_hint(writer, HINTS_OF_COUNTS, 0);
}

static void hint_ways(Writer *writer, const CountedSite *site, uint32_t offset_in_body) {
    const uint64_t *counters = writer->recording->counters + site->offset;
    uint64_t runs = runs_of(writer, site);
    for (uint32_t way = 0; way < site->way_count && runs > 0; way++) {
        put_number(writer, &writer->value, counters[way]);
    }
    finish_hint(writer, HINTS_OF_COUNTS, offset_in_body);
    if (site->opcode != OPCODE_BR_TABLE && runs >= FEWEST_HINTED_RUNS &&
        MIN(counters[0], counters[1]) <= runs / RARE_WAY_DIVISOR) {
        put_number(writer, &writer->value, counters[1] > counters[0]);
        finish_hint(writer, HINTS_OF_BRANCHES, offset_in_body);
    }
}

static void hint_targets(Writer *writer, const CountedSite *site, uint32_t offset_in_body) {
    const Count *callees = writer->callees.items;
    uint32_t first =
        count_starts_up_to(callees, writer->callees.count, sizeof(Count), site->offset - 1);
    uint32_t end = MIN(first + MOST_CALL_TARGETS, writer->callees.count);
    uint64_t runs = MAX(runs_of(writer, site), 1);
    uint64_t left = PERCENT; // threads may have lost some of the runs
    for (uint32_t index = first; index < end && callees[index].offset == site->offset; index++) {
        uint64_t percentage = MIN(callees[index].count * PERCENT / runs, left);
        if (percentage >= LEAST_TARGET_PERCENTAGE) {
            put_number(writer, &writer->value, callees[index].target);
            put_number(writer, &writer->value, percentage);
            left -= percentage;
        }
    }
    finish_hint(writer, HINTS_OF_TARGETS, offset_in_body);
}

static void hint_site(Writer *writer, const RanFunction *ran, const CountedSite *site) {
    uint32_t offset_in_body = site->offset - writer->module->functions[ran->index].body_offset;
    if (site->opcode == OPCODE_IF || site->opcode == OPCODE_BR_IF ||
        site->opcode == OPCODE_BR_TABLE) {
        hint_ways(writer, site, offset_in_body);
        return;
    }
    uint64_t runs = runs_of(writer, site);
    int frequency = runs == 0 ? 0 : FREQUENCY_ONCE + log2_of_ratio(runs, ran->calls);
    put_number(writer, &writer->value, MAX(FREQUENCY_LEAST, MIN(frequency, FREQUENCY_MOST)));
    finish_hint(writer, HINTS_OF_FREQUENCY, offset_in_body);
    hint_targets(writer, site, offset_in_body);
}

static void finish_function(Writer *writer, uint32_t index) {
    for (HintSection section = 0; section < HINT_SECTION_COUNT; section++) {
        SectionDraft *draft = &writer->sections[section];
        if (draft->hint_count > 0) {
            draft->function_count++;
            put_number(writer, &draft->functions, index);
            put_number(writer, &draft->functions, draft->hint_count);
            put_part(writer, &draft->functions, &draft->hints);
            draft->hint_count = 0;
        }
    }
}

// ---- The module ---------------------------------------------------------------------------------

static void put_hint_sections(Writer *writer) {
    for (HintSection section = 0; section < HINT_SECTION_COUNT; section++) {
        SectionDraft *draft = &writer->sections[section];
        if (draft->function_count == 0) {
            continue;
        }
        Name name = name_from_string(hint_section_name(section));
        put_number(writer, &writer->value, name.size);
        bytes_append(&writer->arena, &writer->value, name.data, name.size);
        put_number(writer, &writer->value, draft->function_count);
        put_part(writer, &writer->value, &draft->functions);
        put_number(writer, &writer->output, SECTION_CUSTOM);
        put_number(writer, &writer->output, writer->value.count);
        put_part(writer, &writer->output, &writer->value);
    }
}

static bool is_hint_section(Reader contents) {
    Name name = read_name(&contents);
    for (HintSection section = 0; section < HINT_SECTION_COUNT; section++) {
        if (name_equals(name, hint_section_name(section))) {
            return true;
        }
    }
    return false;
}

static void put_module(Writer *writer) {
    Bytes file = writer->module->bytes;
    Reader reader = reader_of(file, file, &writer->error);
    bytes_append(&writer->arena, &writer->output, read_bytes(&reader, HEADER_SIZE, "a header"),
                 HEADER_SIZE);
    while (reader_remaining(&reader) > 0) {
        const uint8_t *start = reader.next;
        uint8_t id = read_byte(&reader, "a section");
        Reader contents = reader_of(file, read_sized(&reader, "bytes"), &writer->error);
        if (id == SECTION_CODE) {
            put_hint_sections(writer);
        }
        if (id != SECTION_CUSTOM || !is_hint_section(contents)) {
            bytes_append(&writer->arena, &writer->output, start, (size_t)(reader.next - start));
        }
    }
}

static void write_module(void *context) {
    Writer *writer = context;
    list_functions(writer);
    rank_functions(writer);
    list_callees(writer);
    for (uint32_t index = 0; index < writer->ran.count; index++) {
        const RanFunction *ran = &writer->ran.items[index];
        hint_function(writer, ran);
        for (uint32_t site = 0; site < ran->sites.count; site++) {
            hint_site(writer, ran, &ran->sites.items[site]);
        }
        finish_function(writer, ran->index);
    }
    put_module(writer);
}

Bytes compiled_module_with_hints(const CompiledModule *compiled, Error *error) {
    Writer writer = {.module = compiled->module,
                     .layout = compiled->pipeline.facts->layout,
                     .recording = compiled->recording};
    error_init(&writer.error);
    arena_init(&writer.arena, &writer.error);
    arena_init(&writer.scratch, &writer.error);
    bool is_written = error_catch(&writer.error, write_module, &writer);
    uint8_t *bytes = is_written ? malloc(writer.output.count) : NULL;
    if (bytes != NULL) {
        memcpy(bytes, writer.output.items, writer.output.count);
    } else if (is_written) {
        error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
    } else {
        error_copy(error, &writer.error);
    }
    arena_free(&writer.scratch);
    arena_free(&writer.arena);
    return (Bytes){bytes, writer.output.count};
}
