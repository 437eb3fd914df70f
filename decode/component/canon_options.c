#include "decode/component/canon_options.h"

#include "decode/component/core_types.h"
#include "wasm/limits.h"

enum {
    ENCODING_OPTIONS = (1 << CANON_OPTION_MEMORY) - 1
};

static const char option_names[CANON_OPTION_COUNT][13] = {
    "utf8", "utf16", "latin1-utf16", "memory", "realloc", "post-return", "async", "callback",
};

void read_canon_memory(ComponentDecoder *decoder, Canon *canon) {
    canon->memory = read_sort_index(decoder, SORT_CORE_MEMORY);
    const CoreItem *memory = scope_entry(decoder->scope, SORT_CORE_MEMORY, canon->memory).item;
    if (memory->is_shared || memory->page_size_log2 != DEFAULT_PAGE_SIZE_LOG2) {
        REFUSE(decoder, "canonical option `memory` names a memory that %s",
               memory->is_shared ? "is shared" : "has a custom page size");
    }
    canon->width = memory->limits.is_64 ? ADDRESSES_64 : ADDRESSES_32;
}

void check_option_signature(const ComponentDecoder *decoder, CanonOption option, uint32_t function,
                            FunctionType expected) {
    if (function != NO_INDEX &&
        !core_signatures_equal(core_signature_at(decoder, function), expected)) {
        REFUSE(decoder, "canonical option `%s` uses a core function with an incorrect signature",
               option_names[option]);
    }
}

static void read_option(ComponentDecoder *decoder, Canon *canon, CanonOption option) {
    switch (option) {
    case CANON_OPTION_MEMORY:
        read_canon_memory(decoder, canon);
        break;
    case CANON_OPTION_REALLOC:
        canon->realloc = read_sort_index(decoder, SORT_CORE_FUNCTION);
        break;
    case CANON_OPTION_POST_RETURN:
        canon->post_return = read_sort_index(decoder, SORT_CORE_FUNCTION);
        break;
    case CANON_OPTION_CALLBACK:
        canon->callback = read_sort_index(decoder, SORT_CORE_FUNCTION);
        break;
    case CANON_OPTION_ASYNC:
        canon->is_async = true;
        break;
    default:
        canon->encoding = (StringEncoding)option;
        break;
    }
}

static void check_combination(const ComponentDecoder *decoder, const Canon *canon) {
    if (canon->realloc != NO_INDEX && canon->memory == NO_INDEX) {
        REFUSE(decoder, "canonical option `realloc` requires `memory` to also be specified");
    }
    if (canon->callback != NO_INDEX && !canon->is_async) {
        REFUSE(decoder, "canonical option `callback` requires `async` to also be specified");
    }
    if (canon->post_return != NO_INDEX && canon->is_async) {
        REFUSE(decoder, "canonical option `post-return` cannot be specified with `async`");
    }
    ValueType address = canon_address_type(canon);
    const ValueType addresses[] = {address, address, address, address};
    check_option_signature(decoder, CANON_OPTION_REALLOC, canon->realloc,
                           (FunctionType){addresses, addresses, COUNT_OF(addresses), 1});
    const ValueType event[] = {TYPE_I32, TYPE_I32, TYPE_I32};
    check_option_signature(decoder, CANON_OPTION_CALLBACK, canon->callback,
                           (FunctionType){event, event, COUNT_OF(event), 1});
}

void read_canon_options(ComponentDecoder *decoder, Canon *canon, unsigned allowed) {
    allowed |= ENCODING_OPTIONS | 1 << CANON_OPTION_MEMORY;
    unsigned seen = 0;
    for (uint32_t left = read_item_count(decoder, "options"); left > 0; left--) {
        uint8_t option = read_byte(&decoder->reader, "an option");
        if (option >= CANON_OPTION_COUNT) {
            raise_leading_byte(decoder, "canonical option");
        }
        unsigned bit = 1U << option;
        if ((bit & ENCODING_OPTIONS) && (seen & ENCODING_OPTIONS)) {
            REFUSE(decoder, "canonical encoding option `%s` conflicts with option `%s`",
                   option_names[canon->encoding], option_names[option]);
        }
        if (bit & seen) {
            REFUSE(decoder, "canonical option `%s` is specified more than once",
                   option_names[option]);
        }
        if ((bit & allowed) == 0) {
            REFUSE(decoder, "canonical option `%s` cannot be specified for %s",
                   option_names[option],
                   canon->kind == CANON_LOWER ? "lowerings" : "this built-in");
        }
        seen |= bit;
        read_option(decoder, canon, option);
    }
    check_combination(decoder, canon);
}

void require_canon_options(const ComponentDecoder *decoder, const Canon *canon, bool needs_memory,
                           bool needs_realloc) {
    if ((needs_memory || needs_realloc) && canon->memory == NO_INDEX) {
        REFUSE(decoder, "canonical option `memory` is required");
    }
    if (needs_realloc && canon->realloc == NO_INDEX) {
        REFUSE(decoder, "canonical option `realloc` is required");
    }
}
