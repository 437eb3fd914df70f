// Refuses what needs a feature that the host has turned off.
//
// A feature is needed for what a module says, not for how it spells it: a padded index, or the long
// form of a type that has a short one, needs none.
#pragma once

#include "decode/module/reader.h"

// `what` is the subject of the message, such as "a shared memory".
__attribute__((cold)) _Noreturn void raise_disabled_feature(const Reader *reader,
                                                            const uint8_t *place,
                                                            const Module *module, FeatureSet needed,
                                                            const char *what);

static inline void require_features(const Reader *reader, const uint8_t *place,
                                    const Module *module, FeatureSet needed, const char *what) {
    if (UNLIKELY((needed & module->disabled_features) != 0)) {
        raise_disabled_feature(reader, place, module, needed, what);
    }
}

// These do not cover an instruction's immediates, nor a reference's use as a value.
void require_opcode(const Reader *reader, const uint8_t *place, const Module *module,
                    Opcode opcode);
void require_reference_type(const Reader *reader, const uint8_t *place, const Module *module,
                            ValueType type);
