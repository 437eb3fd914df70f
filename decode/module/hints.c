// Reads the sections of hints, from any producer, as the counts that they stand for.
//
// A fault in a section ends the reading of it, and whatever came before is kept. A hint on the
// wrong kind of instruction is ignored. An offset gets no more rows than its instruction has ways,
// so looking them up costs no more than decoding it.
#include "decode/module/module.h"
#include "decode/module/reader.h"
#include "wasm/support/sort.h"
#include "wasm/support/vector.h"

enum {
    // Without counts of our own, a function is taken to be called as often as its share of the time
    // says, out of 2^this.
    ALL_CALLS_LOG2 = 40,
    USUAL_PRIORITY = 10,
    // A hot call has this share of all calls. Smaller shares inline more that hardly matters.
    HOT_CALL_DIVISOR = 1 << 12,
};

// More than enough to make the other way of a branch cold, or any call hot.
static const uint64_t SURE_COUNT = UINT64_C(1) << 56;

typedef struct FunctionHints {
    uint64_t calls;
    uint32_t priority; // of optimizing
    bool has_counts;   // which leave its branch hints nothing to add
} FunctionHints;

typedef struct HintReader {
    Arena *arena; // raises on the caller's error, so running out of memory is not ignored
    const Module *module;
    HintSection section;
    Reader reader;
    FunctionHints *functions;
    VECTOR(Count) rows;
    uint32_t sorted_count; // of the rows: those of the earlier sections
    VECTOR(SortItem) priorities;
    uint64_t counted_calls;
} HintReader;

typedef struct Hint {
    uint32_t function;
    uint32_t offset; // in the module
    Opcode opcode;   // there, or OPCODE_INVALID for a hint on the whole function
    Reader value;
} Hint;

static void add_row(HintReader *hints, const Hint *hint, uint32_t target, uint64_t count) {
    VECTOR_PUSH(hints->arena, &hints->rows, (Count){hint->offset, target, count});
}

static uint64_t calls_at_priority(uint32_t priority) {
    return UINT64_C(1) << (ALL_CALLS_LOG2 - MIN(priority, ALL_CALLS_LOG2));
}

static void read_priority(HintReader *hints, Hint *hint) {
    VECTOR_PUSH(hints->arena, &hints->priorities,
                (SortItem){read_u32(&hint->value), hint->function});
    if (reader_remaining(&hint->value) > 0) {
        uint32_t priority = read_u32(&hint->value);
        hints->functions[hint->function] =
            (FunctionHints){calls_at_priority(priority), priority, false};
    }
}

static void read_call_count(HintReader *hints, Hint *hint) {
    uint64_t calls = read_u64(&hint->value);
    hints->functions[hint->function].calls = MIN(calls, SURE_COUNT);
    hints->functions[hint->function].has_counts = true;
    hints->counted_calls = MIN(hints->counted_calls + MIN(calls, SURE_COUNT), SURE_COUNT);
}

static void read_ways(HintReader *hints, Hint *hint) {
    uint32_t last_way = 1;
    if (hint->opcode == OPCODE_BR_TABLE) {
        Reader table = reader_of(hints->module->bytes, hints->module->bytes, hint->value.error);
        table.next += hint->offset + 1;
        last_way = read_u32(&table);
    }
    for (uint32_t way = 0; way <= last_way && reader_remaining(&hint->value) > 0; way++) {
        uint64_t count = read_u64(&hint->value);
        if (count > 0) {
            add_row(hints, hint, way, count);
        }
    }
}

static void read_branch_hint(HintReader *hints, Hint *hint) {
    if (reader_remaining(&hint->value) == 1 && *hint->value.next <= 1 &&
        !hints->functions[hint->function].has_counts) {
        add_row(hints, hint, *hint->value.next, SURE_COUNT);
    }
}

static void read_frequency(HintReader *hints, Hint *hint) {
    uint8_t frequency = read_byte(&hint->value, "a frequency");
    if (frequency == FREQUENCY_ALWAYS_OPTIMIZE) {
        add_row(hints, hint, NO_INDEX, SURE_COUNT);
    } else if (frequency <= FREQUENCY_LEAST) {
        add_row(hints, hint, NO_INDEX, 0);
    } else if (frequency <= FREQUENCY_MOST) {
        double runs = (double)hints->functions[hint->function].calls *
                      (double)(UINT64_C(1) << (frequency - 1)) /
                      (double)(UINT64_C(1) << (FREQUENCY_ONCE - 1));
        add_row(hints, hint, NO_INDEX, (uint64_t)MIN(runs, (double)SURE_COUNT) + 1);
    }
}

// The row of the call's frequency keeps those calls that go to none of the targets.
static void read_targets(HintReader *hints, Hint *hint) {
    uint32_t end =
        count_starts_up_to(hints->rows.items, hints->sorted_count, sizeof(Count), hint->offset);
    if (end == 0 || hints->rows.items[end - 1].offset != hint->offset) {
        add_row(hints, hint, NO_INDEX, MAX(hints->functions[hint->function].calls, PERCENT));
        end = hints->rows.count;
    }
    uint64_t total = hints->rows.items[end - 1].count;
    for (int left = MOST_CALL_TARGETS; left > 0 && reader_remaining(&hint->value) > 0; left--) {
        uint32_t callee = read_u32(&hint->value);
        uint32_t percentage = read_u32(&hint->value);
        uint64_t *others = &hints->rows.items[end - 1].count;
        uint64_t calls = MIN(total * MIN(percentage, PERCENT) / PERCENT, *others);
        // No other function has a reference in an instance, for a test to compare with.
        if (callee < hints->module->function_count &&
            hints->module->functions[callee].is_referenced) {
            *others -= calls;
            add_row(hints, hint, callee, calls);
        }
    }
}

static void read_hint(HintReader *hints, Hint *hint) {
    HintSection section = hints->section;
    bool is_whole = hint->offset == hints->module->functions[hint->function].body_offset;
    Opcode opcode = is_whole ? OPCODE_INVALID : hint->opcode;
    bool is_branch = opcode == OPCODE_IF || opcode == OPCODE_BR_IF;
    bool is_call = opcode >= OPCODE_CALL && opcode <= OPCODE_RETURN_CALL_REF;
    if (section == HINTS_OF_PRIORITY && is_whole) {
        read_priority(hints, hint);
    } else if (section == HINTS_OF_COUNTS && is_whole) {
        read_call_count(hints, hint);
    } else if (section == HINTS_OF_COUNTS && (is_branch || opcode == OPCODE_BR_TABLE)) {
        read_ways(hints, hint);
    } else if (section == HINTS_OF_BRANCHES && is_branch) {
        read_branch_hint(hints, hint);
    } else if (section == HINTS_OF_FREQUENCY && is_call) {
        read_frequency(hints, hint);
    } else if (section == HINTS_OF_TARGETS && is_call &&
               opcode_info(opcode)->immediate != IMMEDIATE_FUNCTION) {
        read_targets(hints, hint);
    }
}

// False after one that is out of order or outside the body.
static bool read_hints_of(HintReader *hints, uint32_t index) {
    Reader *reader = &hints->reader;
    const Function *function = &hints->module->functions[index];
    uint32_t least_offset = 0;
    // In V8's form of priorities, the one hint at offset 0 has no count before it.
    bool lacks_count =
        hints->section == HINTS_OF_PRIORITY && reader_remaining(reader) > 0 && *reader->next == 0;
    for (uint32_t left = lacks_count ? 1 : read_u32(reader); left > 0; left--) {
        uint32_t offset = read_u32(reader);
        Bytes value = read_sized(reader, "bytes of a hint");
        if (offset < least_offset || offset >= function->body_size) {
            return false;
        }
        least_offset = offset + 1;
        offset += function->body_offset;
        Hint hint = {index, offset, opcode_from_byte(reader->file.data[offset]),
                     reader_of(reader->file, value, reader->error)};
        read_hint(hints, &hint);
    }
    return true;
}

static void read_section(void *context) {
    HintReader *hints = context;
    uint32_t least_index = 0;
    for (uint32_t left = read_u32(&hints->reader); left > 0; left--) {
        uint32_t index = read_index(&hints->reader, hints->module->function_count, "function");
        if (index < least_index || !read_hints_of(hints, index)) {
            return;
        }
        least_index = index + 1;
    }
}

// The rows of each section are sorted already.
static void merge_rows(HintReader *hints) {
    Count *rows = hints->rows.items;
    uint32_t earlier = hints->sorted_count;
    uint32_t later = hints->rows.count - earlier;
    hints->sorted_count = hints->rows.count;
    if (earlier == 0 || later == 0) {
        return;
    }
    Count *added = arena_copy(hints->arena, rows + earlier, later, sizeof *added);
    while (later > 0) {
        Count *place = &rows[earlier + later - 1];
        bool is_earlier_last = earlier > 0 && rows[earlier - 1].offset > added[later - 1].offset;
        *place = is_earlier_last ? rows[--earlier] : added[--later];
    }
    arena_release(hints->arena, added);
}

static void read_leniently(HintReader *hints, const CustomSection *section) {
    const Module *module = hints->module;
    if (hints->functions == NULL) {
        hints->functions = ARENA_ARRAY(hints->arena, FunctionHints, module->function_count);
        for (uint32_t index = 0; index < module->function_count; index++) {
            hints->functions[index] =
                (FunctionHints){calls_at_priority(USUAL_PRIORITY), USUAL_PRIORITY, false};
        }
    }
    Error ignored;
    error_init(&ignored);
    hints->reader = reader_of(module->bytes, section->contents, &ignored);
    (void)error_catch(&ignored, read_section, hints);
    hints->reader.error = NULL;
    merge_rows(hints);
}

// Those that have priorities, by their present keys.
static const uint32_t *sort_functions(HintReader *hints) {
    sort_items(hints->arena, hints->priorities.items, hints->priorities.count);
    uint32_t *functions = ARENA_ARRAY(hints->arena, uint32_t, hints->priorities.count);
    for (uint32_t index = 0; index < hints->priorities.count; index++) {
        functions[index] = hints->priorities.items[index].index;
    }
    return functions;
}

void decode_hints(Arena *arena, Module *module) {
    HintReader hints = {.arena = arena, .module = module};
    for (; hints.section < HINT_SECTION_COUNT; hints.section++) {
        const CustomSection *section =
            module_find_custom_section(module, hint_section_name(hints.section));
        if (section != NULL) {
            read_leniently(&hints, section);
        }
    }
    if (hints.functions == NULL) {
        return;
    }
    const uint32_t *needed = sort_functions(&hints);
    for (uint32_t index = 0; index < hints.priorities.count; index++) {
        hints.priorities.items[index].key = hints.functions[needed[index]].priority;
    }
    uint64_t all_calls = hints.counted_calls > 0 ? hints.counted_calls : calls_at_priority(0);
    module->hints = (Hints){
        .counts = {hints.rows.items, hints.rows.count, all_calls / HOT_CALL_DIVISOR},
        .needed = needed,
        .hottest = sort_functions(&hints),
        .needed_count = hints.priorities.count,
    };
    arena_release(arena, hints.functions);
}
