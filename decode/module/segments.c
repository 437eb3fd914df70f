// Reads the element and data sections.
#include "decode/module/sections.h"
#include "decode/module/types.h"
#include "wasm/limits.h"

// The table or memory of an active segment: the first, unless the flags say that one is named.
static uint32_t read_destination(Reader *reader, uint32_t flags, uint32_t count,
                                 const char *space) {
    if (flags & SEGMENT_HAS_INDEX) {
        return read_index(reader, count, space);
    }
    if (count == 0) {
        raise_unknown_index(reader, reader->next, space, 0, count);
    }
    return 0;
}

static ValueType read_element_type(ModuleDecoder *decoder, uint32_t flags) {
    Reader *reader = &decoder->reader;
    bool is_stated = flags & (SEGMENT_NOT_ACTIVE | SEGMENT_HAS_INDEX);
    if (flags & SEGMENT_HAS_EXPRESSIONS) {
        return is_stated ? read_reference_type(reader, decoder->module) : TYPE_FUNCREF;
    }
    if (is_stated && read_byte(reader, "an element kind") != EXTERN_FUNCTION) {
        MALFORMED(reader, reader->next - 1, "malformed element kind %u: expected 0",
                  reader->next[-1]);
    }
    return REFERENCE_TYPE(HEAP_FUNC);
}

static void read_element_items(ModuleDecoder *decoder, ElementSegment *segment, uint32_t flags) {
    uint32_t count = read_count(&decoder->reader, MAX_SEGMENT_ELEMENTS, "elements");
    ConstantExpression *items = ARENA_ARRAY(decoder->arena, ConstantExpression, count);
    for (uint32_t index = 0; index < count; index++) {
        if (flags & SEGMENT_HAS_EXPRESSIONS) {
            items[index] = read_constant_expression(decoder, segment->type);
        } else {
            ConstantInstruction *reference = ARENA_ZEROS(decoder->arena, ConstantInstruction, 1);
            reference->operation = CONSTANT_REF_FUNC;
            reference->index = read_referenced_function(decoder);
            items[index] = (ConstantExpression){reference, 1};
        }
    }
    segment->items = items;
    segment->item_count = count;
}

static void read_element_segment(ModuleDecoder *decoder, ElementSegment *segment) {
    Reader *reader = &decoder->reader;
    const Module *module = decoder->module;
    const uint8_t *place = reader->next;
    uint32_t flags = read_u32(reader);
    if (flags > (SEGMENT_NOT_ACTIVE | SEGMENT_HAS_INDEX | SEGMENT_HAS_EXPRESSIONS)) {
        MALFORMED(reader, place, "malformed elements segment kind %u: expected 0 to 7", flags);
    }
    if (flags & (SEGMENT_NOT_ACTIVE | SEGMENT_HAS_EXPRESSIONS)) {
        require(decoder, place, FEATURE_BULK_MEMORY,
                flags & SEGMENT_NOT_ACTIVE ? "a segment that is not active"
                                           : "a segment of expressions");
    }
    const Table *table = NULL;
    if (flags & SEGMENT_NOT_ACTIVE) {
        segment->mode = flags & SEGMENT_HAS_INDEX ? SEGMENT_DECLARATIVE : SEGMENT_PASSIVE;
    } else {
        segment->mode = SEGMENT_ACTIVE;
        segment->table = read_destination(reader, flags, module->table_count, "table");
        table = &module->tables[segment->table];
        segment->offset = read_constant_expression(decoder, limits_address_type(&table->limits));
    }
    segment->type = read_element_type(decoder, flags);
    read_element_items(decoder, segment, flags);
    if (table != NULL && !type_is_subtype(module->types, segment->type, table->element_type)) {
        INVALID(reader, place, "type mismatch: table %u holds %s but the segment has %s",
                segment->table, type_name(table->element_type).text, type_name(segment->type).text);
    }
}

void read_element_section(ModuleDecoder *decoder) {
    Module *module = decoder->module;
    module->element_count = read_count(&decoder->reader, MAX_ELEMENT_SEGMENTS, "element segments");
    module->elements = ARENA_ARRAY(decoder->arena, ElementSegment, module->element_count);
    for (uint32_t index = 0; index < module->element_count; index++) {
        module->elements[index] = (ElementSegment){0};
        read_element_segment(decoder, &module->elements[index]);
    }
}

static void read_data_segment(ModuleDecoder *decoder, DataSegment *segment) {
    Reader *reader = &decoder->reader;
    const Module *module = decoder->module;
    const uint8_t *place = reader->next;
    uint32_t flags = read_u32(reader);
    if (flags > SEGMENT_HAS_INDEX) {
        MALFORMED(reader, place, "malformed data segment kind %u: expected 0 to 2", flags);
    }
    if (flags & SEGMENT_NOT_ACTIVE) {
        require(decoder, place, FEATURE_BULK_MEMORY, "a segment that is not active");
        segment->mode = SEGMENT_PASSIVE;
    } else {
        segment->mode = SEGMENT_ACTIVE;
        segment->memory = read_destination(reader, flags, module->memory_count, "memory");
        const Limits *limits = &module->memories[segment->memory].limits;
        segment->offset = read_constant_expression(decoder, limits_address_type(limits));
    }
    segment->bytes = read_sized(reader, "bytes of data");
}

void read_data_section(ModuleDecoder *decoder) {
    Module *module = decoder->module;
    module->data_count = read_count(&decoder->reader, MAX_DATA_SEGMENTS, "data segments");
    module->data = ARENA_ZEROS(decoder->arena, DataSegment, module->data_count);
    for (uint32_t index = 0; index < module->data_count; index++) {
        read_data_segment(decoder, &module->data[index]);
    }
}
