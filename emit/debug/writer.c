// Writes the numbers and strings of which DWARF is made.
#include "emit/debug/writer.h"

// Hosts and targets are all little-endian.
void dwarf_put_fixed(Output *output, uint64_t value, size_t size) {
    memcpy(VECTOR_EXTEND(output->arena, &output->bytes, size), &value, size);
}

void dwarf_put_byte(Output *output, unsigned byte) {
    VECTOR_PUSH(output->arena, &output->bytes, (uint8_t)byte);
}

void dwarf_put_unsigned(Output *output, uint64_t value) {
    if (value < 1 << 7) {
        dwarf_put_byte(output, value);
    } else if (value < 1 << 14) {
        dwarf_put_byte(output, value | 0x80);
        dwarf_put_byte(output, value >> 7);
    } else {
        bytes_append_unsigned_leb(output->arena, &output->bytes, value);
    }
}

void dwarf_put_signed(Output *output, int64_t value) {
    bytes_append_signed_leb(output->arena, &output->bytes, value);
}

void dwarf_put_bytes(Output *output, Bytes bytes) {
    bytes_append(output->arena, &output->bytes, bytes.data, bytes.size);
}

void dwarf_put_string(Output *output, const char *string) {
    bytes_append(output->arena, &output->bytes, string, strlen(string) + 1);
}

void patch_offset(Output *output, uint32_t place, uint32_t value) {
    memcpy(output->bytes.items + place, &value, sizeof value);
}

uint32_t begin_length(Output *output) {
    dwarf_put_fixed(output, 0, OFFSET_SIZE);
    return output->bytes.count - OFFSET_SIZE;
}

void end_length(Output *output, uint32_t place) {
    patch_offset(output, place, output->bytes.count - place - OFFSET_SIZE);
}

void put_reference(UnitWriter *writer, DebugSection section, DebugSection target, uint32_t offset) {
    Output *output = &writer->sections[section];
    writer->header.fixups[writer->header.fixup_count++] =
        (Fixup){section, output->bytes.count, target};
    dwarf_put_fixed(output, offset, target == DEBUG_CODE ? ADDRESS_SIZE : OFFSET_SIZE);
}
