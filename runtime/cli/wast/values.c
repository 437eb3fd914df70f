// Converts between the values of a script and those of the library. Floats are compared and
// passed as bits.

#include <inttypes.h>
#include <limits.h>

#include "runtime/cli/wast/wast.h"
#include "wasm/encoding.h"

static const wm_kind number_kinds[] = {
    [SCRIPT_I32] = WM_I32, [SCRIPT_I64] = WM_I64,   [SCRIPT_F32] = WM_F32,
    [SCRIPT_F64] = WM_F64, [SCRIPT_V128] = WM_V128,
};

// A host value is its number, plus one so that it is never a null pointer.
static void *host_data(uint64_t number) {
    return (void *)(uintptr_t)(number + 1);
}

wm_value wast_make_value(WastRun *run, const ScriptValue *value) {
    if (value->kind == SCRIPT_COMPONENT_VALUE) {
        WAST_FAIL(run, "cannot pass the value of a component to a module");
    }
    if (value->kind > SCRIPT_V128) {
        wm_ref *ref = NULL;
        if (value->kind == SCRIPT_HOST) {
            wast_check(run, wm_ref_new_host(run->store, host_data(value->lanes[0]), NULL, &ref));
        }
        return wm_ref_value(ref);
    }
    wm_value made = {.kind = number_kinds[value->kind], .v128 = {0}};
    size_t size = value->shape.bits / CHAR_BIT;
    for (unsigned lane = 0; lane < value->lane_count; lane++) {
        memcpy(made.v128 + lane * size, &value->lanes[lane], size);
    }
    return made;
}

static uint64_t lane_bits(const wm_value *value, unsigned bits, unsigned lane) {
    uint64_t result = 0;
    memcpy(&result, value->v128 + lane * bits / CHAR_BIT, bits / CHAR_BIT);
    return result;
}

bool wast_lane_matches(const ScriptValue *pattern, unsigned lane, uint64_t actual) {
    uint64_t canonical_nan = pattern->shape.bits == 32 ? 0x7fc00000 : 0x7ff8000000000000;
    uint64_t sign = (uint64_t)1 << (pattern->shape.bits - 1);
    switch (pattern->patterns[lane]) {
    case LANE_CANONICAL_NAN:
        return (actual & ~sign) == canonical_nan;
    case LANE_ARITHMETIC_NAN:
        return (actual & canonical_nan) == canonical_nan;
    default:
        return actual == pattern->lanes[lane];
    }
}

static wm_heap heap_of_code(uint8_t code) {
    static const uint8_t heaps[] = {
        [TYPE_CODE_FUNC] = WM_HEAP_FUNC,     [TYPE_CODE_NOFUNC] = WM_HEAP_NOFUNC,
        [TYPE_CODE_EXTERN] = WM_HEAP_EXTERN, [TYPE_CODE_NOEXTERN] = WM_HEAP_NOEXTERN,
        [TYPE_CODE_EXN] = WM_HEAP_EXN,       [TYPE_CODE_NOEXN] = WM_HEAP_NOEXN,
        [TYPE_CODE_CONT] = WM_HEAP_CONT,     [TYPE_CODE_NOCONT] = WM_HEAP_NOCONT,
        [TYPE_CODE_ANY] = WM_HEAP_ANY,       [TYPE_CODE_NONE] = WM_HEAP_NONE,
        [TYPE_CODE_EQ] = WM_HEAP_EQ,         [TYPE_CODE_I31] = WM_HEAP_I31,
        [TYPE_CODE_STRUCT] = WM_HEAP_STRUCT, [TYPE_CODE_ARRAY] = WM_HEAP_ARRAY,
    };
    return (wm_heap)heaps[code];
}

static wm_heap top_of(wm_heap heap) {
    switch (heap) {
    case WM_HEAP_FUNC:
    case WM_HEAP_NOFUNC:
        return WM_HEAP_FUNC;
    case WM_HEAP_EXTERN:
    case WM_HEAP_NOEXTERN:
        return WM_HEAP_EXTERN;
    case WM_HEAP_EXN:
    case WM_HEAP_NOEXN:
        return WM_HEAP_EXN;
    case WM_HEAP_CONT:
    case WM_HEAP_NOCONT:
        return WM_HEAP_CONT;
    default:
        return WM_HEAP_ANY;
    }
}

// One object may be seen as an externref or as an anyref, so the declared type has a say.
static bool reference_matches(const ScriptValue *pattern, const wm_ref *ref, wm_type type) {
    wm_heap heap = heap_of_code(pattern->heap);
    if (pattern->heap != 0 && top_of(heap) != top_of(wm_type_heap(type))) {
        return false;
    }
    if (pattern->kind == SCRIPT_NULL || ref == NULL) {
        return pattern->kind == SCRIPT_NULL && ref == NULL;
    }
    if (pattern->kind == SCRIPT_HOST) {
        return wm_ref_host_data(ref) == host_data(pattern->lanes[0]);
    }
    return wm_ref_has_type(ref, WM_REF_TYPE(heap, false));
}

bool wast_value_matches(const ScriptValue *pattern, wm_value value, wm_type type) {
    if (pattern->kind > SCRIPT_V128) {
        return pattern->kind != SCRIPT_COMPONENT_VALUE && value.kind == WM_REF &&
               reference_matches(pattern, value.ref, type);
    }
    bool matches = value.kind == number_kinds[pattern->kind];
    for (unsigned lane = 0; matches && lane < pattern->lane_count; lane++) {
        matches = wast_lane_matches(pattern, lane, lane_bits(&value, pattern->shape.bits, lane));
    }
    return matches;
}

void wast_print_float(Text *text, uint64_t bits, unsigned width) {
    union {
        uint64_t bits;
        float f32;
        double f64;
    } number = {bits};
    double value = width == 32 ? number.f32 : number.f64;
    if (__builtin_isnan(value)) {
        uint64_t payload = bits & (((uint64_t)1 << (width == 32 ? 23 : 52)) - 1);
        text_print(text, " %snan:0x%" PRIx64, bits >> (width - 1) != 0 ? "-" : "", payload);
    } else {
        text_print(text, " %a", value);
    }
}

static void print_vector(Text *text, const wm_value *value, const ScriptValue *like) {
    bool has_shape = like != NULL && like->kind == SCRIPT_V128;
    LaneShape shape = has_shape ? like->shape : (LaneShape){"i32x4", 32, false};
    text_print(text, " %s", shape.name);
    for (unsigned lane = 0; lane < V128_BITS / shape.bits; lane++) {
        uint64_t bits = lane_bits(value, shape.bits, lane);
        if (shape.is_float) {
            wast_print_float(text, bits, shape.bits);
        } else {
            text_print(text, " 0x%" PRIx64, bits);
        }
    }
}

static void print_reference(Text *text, const wm_ref *ref, wm_type type) {
    static const char *const names[] = {
        [WM_HEAP_FUNC] = "func", [WM_HEAP_EXTERN] = "extern", [WM_HEAP_ANY] = "any",
        [WM_HEAP_I31] = "i31",   [WM_HEAP_STRUCT] = "struct", [WM_HEAP_ARRAY] = "array",
        [WM_HEAP_EXN] = "exn",   [WM_HEAP_CONT] = "cont",
    };
    wm_heap top = top_of(wm_type_heap(type));
    if (ref == NULL) {
        text_print(text, "(ref.null %s)", names[top]);
    } else if (wm_ref_host_data(ref) != NULL) {
        text_print(text, "(ref.%s %" PRIuPTR ")", top == WM_HEAP_EXTERN ? "extern" : "host",
                   (uintptr_t)wm_ref_host_data(ref) - 1);
    } else {
        text_print(text, "(ref.%s)", names[top == WM_HEAP_ANY ? wm_ref_heap(ref) : top]);
    }
}

void wast_print_value(Text *text, wm_value value, wm_type type, const ScriptValue *like) {
    if (value.kind == WM_REF) {
        print_reference(text, value.ref, type);
        return;
    }
    text_print(text, "(%s.const", wm_type_name(value.kind));
    unsigned bits = value.kind == WM_I32 || value.kind == WM_F32 ? 32 : 64;
    if (value.kind == WM_V128) {
        print_vector(text, &value, like);
    } else if (value.kind == WM_F32 || value.kind == WM_F64) {
        wast_print_float(text, lane_bits(&value, bits, 0), bits);
    } else {
        text_print(text, " %" PRId64 " (;0x%" PRIx64 ";)", bits == 32 ? value.i32 : value.i64,
                   lane_bits(&value, bits, 0));
    }
    text_print(text, ")");
}
