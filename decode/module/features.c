// Knows which proposal brought each instruction and each reference type.
#include "decode/module/features.h"

// It names the latest proposal that is needed and off. If that is off because its base is, the
// base is what the host has named, so the message has both.
void raise_disabled_feature(const Reader *reader, const uint8_t *place, const Module *module,
                            FeatureSet needed, const char *what) {
    size_t row = FEATURE_COUNT - 1;
    while (((needed & module->disabled_features) >> row) == 0) {
        row--;
    }
    size_t base = (size_t)__builtin_ctz(feature_with_bases(row) & module->disabled_features);
    INVALID(reader, place, "%s needs the feature %s, which is turned off%s%s", what,
            feature_name(row), base != row ? " along with " : "",
            base != row ? feature_name(base) : "");
}

// A range is a group of neighbouring rows of opcodes.def.
static FeatureSet opcode_features(Opcode opcode) {
    switch (opcode) {
    case OPCODE_I32_EXTEND8_S ... OPCODE_I64_EXTEND32_S:
        return FEATURE_SIGN_EXTENSION;
    case OPCODE_I32_TRUNC_SAT_F32_S ... OPCODE_I64_TRUNC_SAT_F64_U:
        return FEATURE_SATURATING_FLOAT_TO_INT;
    case OPCODE_MEMORY_INIT ... OPCODE_MEMORY_FILL:
    case OPCODE_TABLE_INIT ... OPCODE_TABLE_COPY:
        return FEATURE_BULK_MEMORY;
    case OPCODE_SELECT_TYPED:
    case OPCODE_TABLE_GET:
    case OPCODE_TABLE_SET:
    case OPCODE_TABLE_GROW ... OPCODE_TABLE_FILL:
    case OPCODE_REF_NULL ... OPCODE_REF_FUNC:
        return FEATURE_REFERENCE_TYPES;
    case OPCODE_I8X16_RELAXED_SWIZZLE ... OPCODE_I32X4_RELAXED_DOT_I8X16_I7X16_ADD_S:
        return FEATURE_RELAXED_SIMD;
    case OPCODE_RETURN_CALL:
    case OPCODE_RETURN_CALL_INDIRECT:
        return FEATURE_TAIL_CALL;
    case OPCODE_RETURN_CALL_REF:
        return FEATURE_TAIL_CALL | FEATURE_FUNCTION_REFERENCES;
    case OPCODE_CALL_REF:
    case OPCODE_REF_AS_NON_NULL ... OPCODE_BR_ON_NON_NULL:
        return FEATURE_FUNCTION_REFERENCES;
    case OPCODE_REF_EQ:
        return FEATURE_GC;
    case OPCODE_THROW:
    case OPCODE_THROW_REF:
    case OPCODE_TRY_TABLE:
        return FEATURE_EXCEPTIONS;
    case OPCODE_TRY ... OPCODE_CATCH_ALL:
        return FEATURE_LEGACY_EXCEPTIONS;
    case OPCODE_CONT_NEW ... OPCODE_SWITCH:
        return FEATURE_STACK_SWITCHING;
    case OPCODE_I64_ADD128 ... OPCODE_I64_MUL_WIDE_U:
        return FEATURE_WIDE_ARITHMETIC;
    default:
        break;
    }
    uint8_t prefix = opcode_info(opcode)->prefix;
    return prefix == OPCODE_PREFIX_VECTOR   ? FEATURE_SIMD
           : prefix == OPCODE_PREFIX_GC     ? FEATURE_GC
           : prefix == OPCODE_PREFIX_ATOMIC ? FEATURE_THREADS
                                            : FEATURE_NONE;
}

void require_opcode(const Reader *reader, const uint8_t *place, const Module *module,
                    Opcode opcode) {
    require_features(reader, place, module, opcode_features(opcode), opcode_info(opcode)->mnemonic);
}

static FeatureSet heap_features(HeapType heap) {
    switch (heap) {
    case HEAP_FUNC:
        return FEATURE_NONE;
    case HEAP_EXTERN:
        return FEATURE_REFERENCE_TYPES;
    case HEAP_EXN:
    case HEAP_NOEXN:
        return FEATURE_EXCEPTIONS;
    case HEAP_CONT:
    case HEAP_NOCONT:
        return FEATURE_STACK_SWITCHING;
    default:
        // A struct or an array has been refused where it is defined.
        return heap_is_defined(heap) ? FEATURE_FUNCTION_REFERENCES : FEATURE_GC;
    }
}

void require_reference_type(const Reader *reader, const uint8_t *place, const Module *module,
                            ValueType type) {
    FeatureSet needed = heap_features(type_heap(type)) |
                        (type_is_nullable(type) ? FEATURE_NONE : FEATURE_FUNCTION_REFERENCES);
    if ((needed & module->disabled_features) != 0) {
        raise_disabled_feature(reader, place, module, needed, type_name(type).text);
    }
}
