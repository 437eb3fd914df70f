// Reads a host's choice of features. No feature is ever left on without its base.
#include "wasm/features.h"

#include <string.h>

#include "wasm/support/basics.h"

enum {
    NO_VERSION = UINT8_MAX
};

static const struct {
    const char *name;
    FeatureSet base;
    uint8_t version;
} features[FEATURE_COUNT] = {
#define FEATURE(id, name, base, version) {name, FEATURE_##base, version},
#include "wasm/features.def"
};

// By version: the names that choose exactly the features of a standard.
static const char standards[][sizeof "wasm1"] = {"mvp", "wasm1", "wasm2", "wasm3"};

const char *feature_name(size_t row) {
    return row < FEATURE_COUNT ? features[row].name : NULL;
}

FeatureSet feature_with_bases(size_t row) {
    FeatureSet set = 0;
    for (FeatureSet next = 1U << row; next != 0; next = features[__builtin_ctz(next)].base) {
        set |= next;
    }
    return set;
}

static bool is_word(const char *name, const char *word, size_t length) {
    return strlen(name) == length && memcmp(name, word, length) == 0;
}

static bool choose_standard(FeatureSet *disabled, const char *word, size_t length) {
    for (size_t version = 0; version < COUNT_OF(standards); version++) {
        if (is_word(standards[version], word, length)) {
            *disabled = 0;
            for (size_t row = 0; row < FEATURE_COUNT; row++) {
                *disabled |= (FeatureSet)(features[row].version > version) << row;
            }
            return true;
        }
    }
    return false;
}

static bool choose_feature(FeatureSet *disabled, const char *word, size_t length) {
    bool turns_off = word[0] == '-';
    word += turns_off;
    length -= turns_off;
    FeatureSet named = 0;
    for (size_t row = 0; row < FEATURE_COUNT; row++) {
        if (is_word(features[row].name, word, length) || is_word("all", word, length)) {
            named |= 1U << row;
            *disabled &= turns_off ? ~0U : ~feature_with_bases(row);
        }
        if (turns_off && (feature_with_bases(row) & named) != 0) {
            *disabled |= 1U << row;
        }
    }
    return named != 0;
}

bool features_choose(FeatureSet *disabled, const char *list, Error *error) {
    FeatureSet chosen = *disabled;
    for (const char *word = list; word != NULL;) {
        size_t length = strcspn(word, ",");
        if (!choose_standard(&chosen, word, length) && !choose_feature(&chosen, word, length)) {
            return error_set(error, ERROR_INVALID, "unknown feature '%.*s'", (int)length, word);
        }
        word = word[length] == ',' ? word + length + 1 : NULL;
    }
    *disabled = chosen;
    return true;
}
