// Sets of the proposals in features.def, and the lists of names by which a host chooses them.
#pragma once

#include "wasm/support/error.h"

enum {
#define FEATURE(id, name, base, version) FEATURE_ROW_##id,
#include "wasm/features.def"
    FEATURE_COUNT
};

// A sum of the bits below.
typedef uint32_t FeatureSet;

enum {
    FEATURE_NONE = 0,
#define FEATURE(id, name, base, version) FEATURE_##id = 1 << FEATURE_ROW_##id,
#include "wasm/features.def"
};

// Null past the last row.
const char *feature_name(size_t row);
// The feature of that row, and all that it builds on.
FeatureSet feature_with_bases(size_t row);

// Applies a list as wm_config_set_features takes it. If it fails it changes nothing.
bool features_choose(FeatureSet *disabled, const char *list, Error *error);
