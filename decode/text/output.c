#include "decode/text/output.h"

#include <limits.h>

enum {
    LONGEST_LEB = 10
};

void put_origin(Output *output, uint32_t text_offset) {
    VECTOR_PUSH(output->arena, &output->mappings, (WatMapping){output->bytes.count, text_offset});
}

void put_byte(Output *output, uint8_t byte) {
    VECTOR_PUSH(output->arena, &output->bytes, byte);
}

void put_bytes(Output *output, Bytes bytes) {
    bytes_append(output->arena, &output->bytes, bytes.data, bytes.size);
}

void put_sized(Output *output, Bytes bytes) {
    put_unsigned(output, bytes.size);
    put_bytes(output, bytes);
}

void put_unsigned(Output *output, uint64_t value) {
    bytes_append_unsigned_leb(output->arena, &output->bytes, value);
}

void put_signed(Output *output, int64_t value) {
    bytes_append_signed_leb(output->arena, &output->bytes, value);
}

void put_little_endian(Output *output, uint64_t value, unsigned bits) {
    for (unsigned shift = 0; shift < bits; shift += CHAR_BIT) {
        put_byte(output, (uint8_t)(value >> shift));
    }
}

void put_opcode(Output *output, Opcode opcode) {
    const OpcodeInfo *info = opcode_info(opcode);
    if (info->prefix == OPCODE_PREFIX_NONE) {
        put_byte(output, (uint8_t)info->code);
    } else {
        put_byte(output, info->prefix);
        put_unsigned(output, info->code);
    }
}

void put_output(Output *output, const Output *other) {
    for (uint32_t index = 0; index < other->mappings.count; index++) {
        WatMapping mapping = other->mappings.items[index];
        mapping.binary_offset += output->bytes.count;
        VECTOR_PUSH(output->arena, &output->mappings, mapping);
    }
    put_bytes(output, output_from(other, 0));
}

void insert_unsigned(Output *output, uint32_t offset, uint64_t value) {
    uint32_t end = output->bytes.count;
    put_unsigned(output, value);
    uint32_t size = output->bytes.count - end;
    uint8_t number[LONGEST_LEB];
    uint8_t *bytes = output->bytes.items;
    memcpy(number, bytes + end, size);
    memmove(bytes + offset + size, bytes + offset, end - offset);
    memcpy(bytes + offset, number, size);

    // A mapping at `offset` itself covers the number too.
    WatMapping *mappings = output->mappings.items;
    for (uint32_t index = output->mappings.count;
         index > 0 && mappings[index - 1].binary_offset > offset; index--) {
        mappings[index - 1].binary_offset += size;
    }
}

void insert_size(Output *output, uint32_t offset) {
    insert_unsigned(output, offset, output->bytes.count - offset);
}

Bytes output_from(const Output *output, uint32_t offset) {
    size_t size = output->bytes.count - offset;
    return (Bytes){size != 0 ? output->bytes.items + offset : NULL, size};
}
