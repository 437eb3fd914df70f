// Bytes of the binary format being written, with the places in the source that they came from.
#pragma once

#include "decode/text/text.h"
#include "wasm/opcodes.h"

typedef struct Output {
    Arena *arena;
    ByteVector bytes;
    VECTOR(WatMapping) mappings; // by rising binary offset
} Output;

// Says that the bytes from here on come from this place in the source.
void put_origin(Output *output, uint32_t text_offset);

void put_byte(Output *output, uint8_t byte);
void put_bytes(Output *output, Bytes bytes);
void put_sized(Output *output, Bytes bytes); // after their length
void put_unsigned(Output *output, uint64_t value);
void put_signed(Output *output, int64_t value);
void put_little_endian(Output *output, uint64_t value, unsigned bits);
void put_opcode(Output *output, Opcode opcode);
void put_output(Output *output, const Output *other);

// The format puts counts and sizes before their items. These add one afterwards, at `offset`.
void insert_unsigned(Output *output, uint32_t offset, uint64_t value);
void insert_size(Output *output, uint32_t offset);

// Valid until the output next grows.
Bytes output_from(const Output *output, uint32_t offset);
