// Lifts and lowers strings, in the three encodings.
//
// A guest sees how its realloc is called, so the sizes here are those of the specification: a
// guess, the worst case once the guess has failed, and then what was used.
#include "decode/module/reader.h"
#include "runtime/component/execute/values.h"

enum {
    LAST_ASCII = 0x7f,
    LAST_LATIN1 = 0xff,
    SURROGATE_BITS = 10,
    SURROGATE_MASK = (1 << SURROGATE_BITS) - 1,
    FIRST_PAIRED = 0x10000,
    CONTINUATION = 0x80,
    CONTINUATION_BITS = 6,
    CONTINUATION_MASK = (1 << CONTINUATION_BITS) - 1,
};

// What is left of a string. It was valid when it was lifted. If the guest has changed it since,
// the characters are nonsense, but no access leaves the range.
typedef struct Source {
    const uint8_t *next;
    const uint8_t *end;
    StringForm form;
} Source;

static bool is_wide(StringForm form) {
    return form == STRING_UTF16 || form == STRING_TAGGED_UTF16;
}

static uint32_t read_unit(Source *source) {
    uint16_t unit = 0;
    memcpy(&unit, source->next, sizeof unit);
    source->next += sizeof unit;
    return unit;
}

static bool is_surrogate(uint32_t unit, uint32_t first) {
    return (unit & ~(uint32_t)SURROGATE_MASK) == first;
}

// A surrogate without its partner is given as it is.
static uint32_t read_utf16(Source *source) {
    uint32_t high = read_unit(source);
    Source rest = *source;
    if (!is_surrogate(high, HIGH_SURROGATE) || rest.next == rest.end) {
        return high;
    }
    uint32_t low = read_unit(&rest);
    if (!is_surrogate(low, LOW_SURROGATE)) {
        return high;
    }
    *source = rest;
    return FIRST_PAIRED + ((high & SURROGATE_MASK) << SURROGATE_BITS | (low & SURROGATE_MASK));
}

// The bytes of the character that starts with this one.
static unsigned utf8_size(uint8_t first) {
    return first <= LAST_ASCII ? 1 : (unsigned)__builtin_clz(~((uint32_t)first << 24));
}

static uint32_t read_character(Source *source) {
    if (is_wide(source->form)) {
        return read_utf16(source);
    }
    uint32_t code = *source->next++;
    if (source->form == STRING_LATIN1 || code <= LAST_ASCII) {
        return code;
    }
    unsigned size = utf8_size((uint8_t)code);
    code &= LAST_ASCII >> size;
    for (; size > 1 && source->next < source->end; size--) {
        code = code << CONTINUATION_BITS | (*source->next++ & CONTINUATION_MASK);
    }
    return code;
}

static size_t encode(uint32_t code, StringForm form, uint8_t bytes[4]) {
    if (is_wide(form)) {
        uint16_t units[2] = {(uint16_t)code};
        if (code >= FIRST_PAIRED) {
            units[0] = (uint16_t)(HIGH_SURROGATE | (code - FIRST_PAIRED) >> SURROGATE_BITS);
            units[1] = (uint16_t)(LOW_SURROGATE | (code & SURROGATE_MASK));
        }
        memcpy(bytes, units, sizeof units);
        return code >= FIRST_PAIRED ? 4 : 2;
    }
    if (form == STRING_LATIN1 || code <= LAST_ASCII) {
        bytes[0] = (uint8_t)code;
        return 1;
    }
    size_t size = code < 0x800 ? 2 : code < FIRST_PAIRED ? 3 : 4;
    for (size_t index = size - 1; index > 0; index--) {
        bytes[index] = (uint8_t)(CONTINUATION | (code & CONTINUATION_MASK));
        code >>= CONTINUATION_BITS;
    }
    bytes[0] = (uint8_t)(0xff00U >> size | code);
    return size;
}

// Writes characters from `used` on, until one is above `last` or does not fit. Gives the new
// `used`.
static size_t transcode(Source *source, StringForm form, uint32_t last, const GuestBlock *block,
                        size_t used) {
    while (source->next < source->end) {
        Source rest = *source;
        uint32_t code = read_character(&rest);
        uint8_t bytes[4];
        size_t size = encode(code, form, bytes);
        if (code > last || size > block->size - used) {
            break;
        }
        for (size_t index = 0; index < size; index++) {
            block->data[used++] = bytes[index];
        }
        *source = rest;
    }
    return used;
}

// The most bytes that it can take as UTF-8.
static size_t longest_utf8(const Source *source) {
    size_t size = (size_t)(source->end - source->next);
    return is_wide(source->form) ? size / 2 * 3 : size * 2;
}

static uint64_t utf16_tag(const Binding *binding) {
    return (uint64_t)1 << (binding->canon->width == ADDRESSES_32 ? 31 : 63);
}

// ---- Lifting ------------------------------------------------------------------------------------

static bool check_utf8(ComponentState *state, Bytes text) {
    if (is_utf8(text)) {
        return true;
    }
    size_t start = text.size - 1;
    while (start > 0 && (text.data[start] & ~CONTINUATION_MASK) == CONTINUATION) {
        start--;
    }
    unsigned size = utf8_size(text.data[start]);
    bool is_cut = size <= 4 && size > text.size - start && is_utf8((Bytes){text.data, start});
    return state_trap(state, is_cut ? "incomplete utf-8 byte sequence" : "invalid utf-8");
}

static bool check_utf16(ComponentState *state, Source source) {
    while (source.next < source.end) {
        if (!is_character(read_utf16(&source))) {
            return state_trap(state, "invalid utf-16: a surrogate has no partner");
        }
    }
    return true;
}

static bool convert_for_host(Lifter *lifter, Source source, wm_val *string) {
    GuestBlock block = {.size = longest_utf8(&source)};
    block.data = lifter_count(lifter, block.size) ? lifter_allocate(lifter, block.size) : NULL;
    if (block.data == NULL) {
        return false;
    }
    *string =
        wm_val_text((char *)block.data, transcode(&source, STRING_UTF8, LAST_CHARACTER, &block, 0));
    return true;
}

bool lift_string(Lifter *lifter, uint64_t address, uint64_t length, wm_val *string) {
    const Binding *from = lifter->from;
    StringForm form = from->canon->encoding == ENCODING_UTF8 ? STRING_UTF8 : STRING_UTF16;
    if (from->canon->encoding == ENCODING_LATIN1_OR_UTF16) {
        form = (length & utf16_tag(from)) != 0 ? STRING_TAGGED_UTF16 : STRING_LATIN1;
        length &= ~utf16_tag(from);
    }
    bool is_for_host = lifter->destination >= TO_HOST;
    const char *complaint = is_for_host ? "string pointer/length out of bounds of memory"
                                        : "string content out-of-bounds";
    uint64_t size = length << is_wide(form);
    if (length > MAX_LIST_BYTES || size > MAX_LIST_BYTES) {
        return state_trap(from->state, "%s: a string must be shorter than 256 MiB", complaint);
    }
    const uint8_t *bytes = guest_range(from, address, size, form == STRING_UTF8 ? 1 : 2, complaint);
    bytes = bytes != NULL && lifter_count(lifter, size) ? lifter_keep(lifter, bytes, size) : NULL;
    if (bytes == NULL) {
        return false;
    }
    Source source = {bytes, bytes + size, form};
    if (form == STRING_UTF8 ? !check_utf8(from->state, (Bytes){bytes, size})
                            : is_wide(form) && !check_utf16(from->state, source)) {
        return false;
    }
    if (is_for_host && form != STRING_UTF8) {
        return convert_for_host(lifter, source, string);
    }
    *string = wm_val_text((const char *)bytes, size);
    string->index = form;
    return true;
}

// ---- Lowering -----------------------------------------------------------------------------------

typedef struct StringLowerer {
    Lowerer *lowerer;
    Source source;
    size_t unit_count; // of the source
    GuestBlock block;
    bool is_tagged;
} StringLowerer;

static bool resize(StringLowerer *string, uint32_t alignment, size_t size) {
    return block_resize(string->lowerer, &string->block, alignment, size);
}

static bool trim(StringLowerer *string, uint32_t alignment, size_t used) {
    return used == string->block.size || resize(string, alignment, used);
}

static size_t write_rest(StringLowerer *string, StringForm form, size_t used) {
    return transcode(&string->source, form, LAST_CHARACTER, &string->block, used);
}

static bool copy_as_it_is(StringLowerer *string, uint32_t alignment) {
    size_t size = (size_t)(string->source.end - string->source.next);
    if (!resize(string, alignment, size)) {
        return false;
    }
    memmove(string->block.data, string->source.next, size);
    return true;
}

static bool lower_to_utf8(StringLowerer *string) {
    Source *source = &string->source;
    if (source->form == STRING_UTF8) {
        return copy_as_it_is(string, 1);
    }
    size_t longest = longest_utf8(source);
    if (!resize(string, 1, string->unit_count)) {
        return false;
    }
    size_t used = transcode(source, STRING_UTF8, LAST_ASCII, &string->block, 0);
    return source->next == source->end ||
           (resize(string, 1, longest) && trim(string, 1, write_rest(string, STRING_UTF8, used)));
}

static bool lower_to_utf16(StringLowerer *string) {
    return is_wide(string->source.form) ? copy_as_it_is(string, 2)
                                        : resize(string, 2, 2 * string->unit_count) &&
                                              trim(string, 2, write_rest(string, STRING_UTF16, 0));
}

// It was UTF-16 where Latin-1 would have been allowed, so it probably has to stay so.
static bool lower_tagged(StringLowerer *string) {
    if (!copy_as_it_is(string, 2)) {
        return false;
    }
    for (Source rest = string->source; rest.next < rest.end;) {
        if (read_unit(&rest) > LAST_LATIN1) {
            string->is_tagged = true;
            return true;
        }
    }
    return resize(string, 1, write_rest(string, STRING_LATIN1, 0));
}

static bool lower_to_either(StringLowerer *string) {
    Source *source = &string->source;
    if (source->form == STRING_LATIN1 || source->form == STRING_TAGGED_UTF16) {
        return source->form == STRING_LATIN1 ? copy_as_it_is(string, 2) : lower_tagged(string);
    }
    if (!resize(string, 2, string->unit_count)) {
        return false;
    }
    size_t used = transcode(source, STRING_LATIN1, LAST_LATIN1, &string->block, 0);
    if (source->next == source->end) {
        return trim(string, 2, used);
    }
    if (!resize(string, 2, 2 * string->unit_count)) {
        return false;
    }
    uint8_t *data = string->block.data;
    for (size_t index = used; index-- > 0;) {
        data[2 * index] = data[index];
        data[(2 * index) + 1] = 0;
    }
    string->is_tagged = true;
    return trim(string, 2, write_rest(string, STRING_UTF16, 2 * used));
}

bool lower_string(Lowerer *lowerer, const wm_val *string, uint64_t *address, uint64_t *length) {
    StringEncoding encoding = lowerer->to->canon->encoding;
    StringForm form = lowerer->is_from_host ? STRING_UTF8 : (StringForm)string->index;
    const uint8_t *bytes = (const uint8_t *)(string->string.size > 0 ? string->string.data : "");
    StringLowerer work = {
        .lowerer = lowerer,
        .source = {bytes, bytes + string->string.size, form},
        .unit_count = string->string.size >> is_wide(form),
    };
    bool is_lowered = encoding == ENCODING_UTF8    ? lower_to_utf8(&work)
                      : encoding == ENCODING_UTF16 ? lower_to_utf16(&work)
                                                   : lower_to_either(&work);
    *address = work.block.address;
    *length = work.block.size >> (encoding == ENCODING_UTF16 || work.is_tagged);
    *length |= work.is_tagged ? utf16_tag(lowerer->to) : 0;
    return is_lowered;
}
