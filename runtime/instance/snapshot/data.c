// Turns the contents of memories into active data segments.
//
// Code names a segment by its index, so those that have not been dropped stay in their places. An
// active segment counts as dropped too, so the new ones take the places of all others.
#include "runtime/instance/snapshot/writer.h"
#include "wasm/limits.h"

enum {
    // So many zeros end a segment. Fewer make a smaller module, which has more segments to apply.
    SHORTEST_GAP = 64
};

typedef struct Span {
    uint32_t memory;
    uint64_t start;
    uint64_t end;
} Span;

typedef VECTOR(Span) Spans;

// Without a data count, no instruction can name one.
static uint32_t named_count(const Writer *writer) {
    return writer->module->has_data_count ? writer->module->data_count : 0;
}

static Bytes live_bytes(const Writer *writer, uint32_t segment) {
    return segment < named_count(writer) ? instance_data(writer->instance, segment) : (Bytes){0};
}

uint32_t first_free_data_segment(const Writer *writer) {
    uint32_t segment = 0;
    while (live_bytes(writer, segment).size > 0) {
        segment++;
    }
    return segment;
}

static bool joins(const Spans *spans, Span span, uint64_t gap) {
    return spans->count > 0 && VECTOR_LAST(spans).memory == span.memory &&
           span.start - VECTOR_LAST(spans).end < gap;
}

static void add_span(Writer *writer, Spans *spans, Span span, uint64_t gap) {
    if (joins(spans, span, gap)) {
        VECTOR_LAST(spans).end = span.end;
    } else {
        VECTOR_PUSH(&writer->arena, spans, span);
    }
}

static void find_spans(Writer *writer, Spans *spans, uint32_t index) {
    static const uint8_t zeros[SHORTEST_GAP];
    const wm_memory *memory = writer->instance->memories[index];
    uint64_t size = memory_size(memory);
    const uint8_t *bytes = memory_span(memory, 0, size);
    for (uint64_t start = 0; start < size; start += sizeof zeros) {
        Span span = {index, start, MIN(start + sizeof zeros, size)};
        if (memcmp(bytes + start, zeros, span.end - start) == 0) {
            continue;
        }
        while (bytes[span.start] == 0) {
            span.start++;
        }
        while (bytes[span.end - 1] == 0) {
            span.end--;
        }
        add_span(writer, spans, span, SHORTEST_GAP);
    }
}

// Takes in ever longer gaps until there are few enough.
static Spans choose_spans(Writer *writer, uint32_t most) {
    Spans spans = {0};
    for (uint32_t index = 0; index < writer->module->memory_count; index++) {
        find_spans(writer, &spans, index);
    }
    for (uint64_t gap = SHORTEST_GAP; spans.count > most && gap <= MAX_MODULE_SIZE; gap *= 2) {
        uint32_t count = spans.count;
        spans.count = 0;
        for (uint32_t index = 0; index < count; index++) {
            add_span(writer, &spans, spans.items[index], gap);
        }
    }
    return spans;
}

static void put_span(Writer *writer, Output *output, Span span) {
    uint64_t size = span.end - span.start;
    check_limit(writer, output->bytes.count + size, MAX_MODULE_SIZE, "bytes");
    put_byte(output, span.memory != 0 ? SEGMENT_HAS_INDEX : 0);
    if (span.memory != 0) {
        put_unsigned(output, span.memory);
    }
    put_integer(output, writer->module->memories[span.memory].limits.is_64, span.start);
    put_opcode(output, OPCODE_END);
    const wm_memory *memory = writer->instance->memories[span.memory];
    put_sized(output, (Bytes){memory_span(memory, span.start, size), size});
}

Additions data_segments(Writer *writer) {
    Bytes array_data = output_from(&writer->array_data, 0);
    uint32_t passive_count = array_data.size > 0;
    for (uint32_t index = 0; index < named_count(writer); index++) {
        passive_count += live_bytes(writer, index).size > 0;
    }
    Spans spans = choose_spans(writer, MAX_DATA_SEGMENTS - MIN(passive_count, MAX_DATA_SEGMENTS));
    Additions data = {{.arena = &writer->arena},
                      MAX(named_count(writer), passive_count + spans.count)};
    check_limit(writer, data.count, MAX_DATA_SEGMENTS, "data segments");
    for (uint32_t index = 0, next_span = 0; index < data.count; index++) {
        Bytes passive =
            index == writer->array_data_segment ? array_data : live_bytes(writer, index);
        if (passive.size == 0 && next_span < spans.count) {
            put_span(writer, &data.output, spans.items[next_span++]);
        } else {
            put_byte(&data.output, SEGMENT_NOT_ACTIVE);
            put_sized(&data.output, passive);
        }
    }
    return data;
}
