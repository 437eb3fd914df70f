// A module's sections list the places that hold addresses, but not those that hold offsets in
// other sections. Only the entries of .debug_info have such offsets, so they are found by reading
// it. Frames go on referring to the first common entry, which is the same in every module.
#include "runtime/component/plan/debug_info.h"

#include "decode/module/reader.h"
#include "wasm/dwarf.h"
#include "wasm/support/hash_map.h"

enum {
    OFFSET_SIZE = 4,
    ADDRESS_SIZE = 8,
    UNIT_PREFIX_SIZE = 4, // its version, its kind and the size of an address
};

typedef struct Joiner {
    DebugSections *joined;
    uint32_t starts[DEBUG_SECTION_COUNT]; // of the module's part of each section
    Reader info;
    Reader abbreviations;
    HashMap attributes; // where their list starts, by the offset of a table and a code in it
} Joiner;

static void add_to_number(uint8_t *place, size_t size, uint64_t addend) {
    uint64_t number = 0;
    memcpy(&number, place, size);
    number += addend;
    memcpy(place, &number, size);
}

static Reader read_part(const Joiner *joiner, DebugSection section, Error *error) {
    const ByteVector *bytes = &joiner->joined->bytes[section];
    Bytes part = {bytes->items + joiner->starts[section], bytes->count - joiner->starts[section]};
    return reader_of(part, part, error);
}

static void find_abbreviations(Joiner *joiner) {
    Reader reader = joiner->abbreviations;
    for (uint32_t table = 0; reader_remaining(&reader) > 0; table = reader_offset(&reader)) {
        for (uint32_t code = read_u32(&reader); code != 0; code = read_u32(&reader)) {
            read_u32(&reader);
            read_byte(&reader, "whether it has children");
            hash_map_set(&joiner->attributes, table, KEY_OF(code), reader_offset(&reader));
            for (uint32_t name = 1; name != 0; read_u32(&reader)) {
                name = read_u32(&reader);
            }
        }
    }
}

// Gives the offset as it was.
static uint32_t move_offset(Joiner *joiner, DebugSection target) {
    uint8_t *place = (uint8_t *)joiner->info.next;
    uint32_t offset = (uint32_t)read_fixed(&joiner->info, OFFSET_SIZE);
    add_to_number(place, OFFSET_SIZE, joiner->starts[target]);
    return offset;
}

// Reads a value in one of the forms that emit/debug/ writes.
static void move_value(Joiner *joiner, DwarfAttribute name, DwarfForm form) {
    static const uint8_t sizes[] = {
        [DW_FORM_data1] = 1, [DW_FORM_data2] = 2, [DW_FORM_data4] = 4,
        [DW_FORM_data8] = 8, [DW_FORM_ref4] = 4,  [DW_FORM_addr] = ADDRESS_SIZE};
    Reader *info = &joiner->info;
    switch (form) {
    case DW_FORM_ref_addr:
        move_offset(joiner, DEBUG_INFO);
        break;
    case DW_FORM_sec_offset:
        move_offset(joiner, name == DW_AT_stmt_list       ? DEBUG_LINE
                            : name == DW_AT_loclists_base ? DEBUG_LOCLISTS
                                                          : DEBUG_RNGLISTS);
        break;
    case DW_FORM_string:
        while (read_byte(info, "a string") != 0) {
        }
        break;
    case DW_FORM_exprloc:
        read_bytes(info, read_u32(info), "an expression");
        break;
    case DW_FORM_sdata:
        read_integer(info, 64);
        break;
    case DW_FORM_udata:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
        read_u64(info);
        break;
    case DW_FORM_flag_present:
        break;
    default:
        if (form >= COUNT_OF(sizes) || sizes[form] == 0) {
            error_raise(info->error, ERROR_INTERNAL, "cannot move DWARF's form %u", form);
        }
        read_bytes(info, sizes[form], "a value");
    }
}

static void move_entry(Joiner *joiner, uint32_t table, uint32_t code) {
    Reader list = joiner->abbreviations;
    read_bytes(&list, hash_map_get(&joiner->attributes, table, KEY_OF(code)), "an abbreviation");
    for (uint32_t name = read_u32(&list); name != 0; name = read_u32(&list)) {
        move_value(joiner, name, read_u32(&list));
    }
}

static void move_unit(Joiner *joiner) {
    Reader *info = &joiner->info;
    size_t length = read_fixed(info, OFFSET_SIZE);
    size_t end = reader_offset(info) + length;
    read_bytes(info, UNIT_PREFIX_SIZE, "a unit");
    uint32_t table = move_offset(joiner, DEBUG_ABBREV);
    while (reader_offset(info) < end) {
        uint32_t code = read_u32(info);
        if (code != 0) {
            move_entry(joiner, table, code);
        }
    }
}

void join_debug_sections(DebugSections *joined, Arena *arena, const DebugSections *module,
                         uint64_t code_offset) {
    if (module->addresses.count == 0) {
        return;
    }
    Joiner joiner = {.joined = joined, .attributes = hash_map_new(arena)};
    for (DebugSection section = 0; section < DEBUG_SECTION_COUNT; section++) {
        const ByteVector *bytes = &module->bytes[section];
        joiner.starts[section] = joined->bytes[section].count;
        bytes_append(arena, &joined->bytes[section], bytes->items, bytes->count);
    }
    for (uint32_t index = 0; index < module->addresses.count; index++) {
        DebugAddress address = module->addresses.items[index];
        address.offset += joiner.starts[address.section];
        add_to_number(joined->bytes[address.section].items + address.offset, ADDRESS_SIZE,
                      code_offset);
        VECTOR_PUSH(arena, &joined->addresses, address);
    }
    joiner.info = read_part(&joiner, DEBUG_INFO, arena->error);
    joiner.abbreviations = read_part(&joiner, DEBUG_ABBREV, arena->error);
    find_abbreviations(&joiner);
    while (reader_remaining(&joiner.info) > 0) {
        move_unit(&joiner);
    }
}
