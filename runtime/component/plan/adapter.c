// Writes an adapter in the text format.
//
// Numbers, and what is made of them without a payload, are converted in place. For any other
// arguments or result the adapter calls the runtime, whose one way of moving values serves the host
// and streams as well.
#include "runtime/component/plan/adapter.h"

#include "decode/text/text.h"

// NOLINTBEGIN(misc-no-recursion): as deep as a value's type

const char *adapter_failure_message(AdapterFailure failure) {
    static const char *const messages[] = {
        [FAILURE_LEAVING] = "cannot leave component instance",
        [FAILURE_CHARACTER] = "invalid `char` bit pattern",
        [FAILURE_DISCRIMINANT] = "invalid variant discriminant",
    };
    return messages[failure];
}

static void print_types(Text *text, const char *keyword, const ValueType *types, uint32_t count) {
    text_print(text, " (%s", keyword);
    for (uint32_t index = 0; index < count; index++) {
        text_print(text, " %s", type_name(types[index]).text);
    }
    text_print(text, ")");
}

static void print_import(Text *text, AdapterImport import, const char *name, FunctionType type) {
    text_print(text, "(import \"\" \"%c\" (func $%s", import, name);
    print_types(text, "param", type.parameters, type.parameter_count);
    print_types(text, "result", type.results, type.result_count);
    text_print(text, "))\n");
}

// ---- Values that stay in registers --------------------------------------------------------------

// `type` flattens to few values, which bounds the walk.
static bool is_simple(const ComponentType *type) {
    if (type->kind == KIND_FIXED_LIST) {
        return is_simple(type->element);
    }
    if (type->kind != KIND_RECORD && type->kind != KIND_TUPLE) {
        return type->kind <= KIND_CHAR || type->kind == KIND_FLAGS ||
               (kind_has_cases(type->kind) && type->flat_count == 1);
    }
    for (uint32_t index = 0; index < type->member_count; index++) {
        if (!is_simple(type->members[index].type)) {
            return false;
        }
    }
    return true;
}

static bool stays_in_registers(const ComponentType *type, uint32_t most) {
    return type == NULL || (type->flat_count <= most && is_simple(type));
}

static void print_failure(Text *text, AdapterFailure failure) {
    text_print(text, " if i32.const %d call $fail unreachable end\n", failure);
}

static void print_checks(Text *text, const ComponentType *type, uint32_t local) {
    if (type->kind == KIND_CHAR) {
        // This maps the surrogates, and only those, from within the range to just beyond it.
        text_print(text,
                   "local.get %u i32.const 0xd800 i32.xor i32.const 0x800 i32.sub "
                   "i32.const 0x10f800 i32.ge_u",
                   local);
        print_failure(text, FAILURE_CHARACTER);
    } else if (kind_has_cases(type->kind)) {
        text_print(text, "local.get %u i32.const %u i32.ge_u", local, type->member_count);
        print_failure(text, FAILURE_DISCRIMINANT);
    }
}

// Pushes a value, with its spare bits cleared, from the locals at `*local`.
static void print_simple(Text *text, const ComponentType *type, uint32_t *local) {
    static const char *const narrowings[KIND_FLAGS] = {
        [KIND_BOOL] = "i32.eqz i32.eqz",
        [KIND_S8] = "i32.const 24 i32.shl i32.const 24 i32.shr_s",
        [KIND_U8] = "i32.const 0xff i32.and",
        [KIND_S16] = "i32.const 16 i32.shl i32.const 16 i32.shr_s",
        [KIND_U16] = "i32.const 0xffff i32.and",
    };
    if (type->kind == KIND_FIXED_LIST) {
        for (uint32_t index = 0; index < type->length; index++) {
            print_simple(text, type->element, local);
        }
    } else if (type->kind == KIND_RECORD || type->kind == KIND_TUPLE) {
        for (uint32_t index = 0; index < type->member_count; index++) {
            print_simple(text, type->members[index].type, local);
        }
    } else if (type->kind == KIND_FLAGS) {
        text_print(text, "local.get %u i32.const %u i32.and\n", (*local)++,
                   UINT32_MAX >> (32 - type->member_count));
    } else {
        const char *narrowing = narrowings[type->kind];
        print_checks(text, type, *local);
        text_print(text, "local.get %u %s\n", (*local)++, narrowing != NULL ? narrowing : "");
    }
}

// ---- Values that the runtime moves --------------------------------------------------------------

static void print_as_bits(Text *text, ValueType type) {
    static const char *const conversions[] = {
        [TYPE_I32] = "i64.extend_i32_u",
        [TYPE_I64] = "",
        [TYPE_F32] = "i32.reinterpret_f32 i64.extend_i32_u",
        [TYPE_F64] = "i64.reinterpret_f64",
    };
    text_print(text, " %s\n", conversions[type]);
}

static void print_arguments(Text *text, const AdapterShape *shape) {
    const ComponentType *parameters = shape->caller->type->parameters;
    if (stays_in_registers(parameters, MOST_FLAT_PARAMETERS)) {
        print_simple(text, parameters, &(uint32_t){0});
        return;
    }
    for (uint32_t index = 0; index < shape->caller->signature.parameter_count; index++) {
        text_print(text, "local.get %u\n", index);
    }
    text_print(text, "call $arguments\n");
}

// Leaves the caller's result on the stack. The callee's goes to the first local, $returned.
static void print_result(Text *text, const AdapterShape *shape) {
    const FunctionType *caller = &shape->caller->signature;
    const ComponentType *result = shape->caller->type->element;
    if (result == NULL) {
        return;
    }
    text_print(text, "local.set $returned\n");
    if (stays_in_registers(result, MOST_FLAT_RESULTS)) {
        print_simple(text, result, &(uint32_t){caller->parameter_count});
        return;
    }
    text_print(text, "local.get $returned");
    print_as_bits(text, shape->callee->signature.results[0]);
    if (caller->result_count == 0) {
        text_print(text, "local.get %u", caller->parameter_count - 1);
        print_as_bits(text, caller->parameters[caller->parameter_count - 1]);
    } else {
        text_print(text, "i64.const 0\n");
    }
    text_print(text, "call $result\n");
}

static void print_call(Text *text, const AdapterShape *shape) {
    print_arguments(text, shape);
    text_print(text, "call $callee\n");
    print_result(text, shape);
    if (shape->callee->post_return != NO_INDEX) {
        text_print(text, "global.get $entry i32.const %d i32.or global.set $entry\n",
                   ENTRY_MAY_NOT_LEAVE);
        text_print(text, "%s call $post_return\n",
                   shape->callee->signature.result_count > 0 ? "local.get $returned" : "");
    }
}

// ---- The module ---------------------------------------------------------------------------------

static void print_call_imports(Text *text, const AdapterShape *shape) {
    static const ValueType two_words[] = {TYPE_I64, TYPE_I64};
    const ComponentType *type = shape->caller->type;
    FunctionType caller = shape->caller->signature;
    FunctionType callee = shape->callee->signature;
    if (shape->callee->post_return != NO_INDEX) {
        print_import(text, ADAPTER_POST_RETURN, "post_return",
                     (FunctionType){callee.results, NULL, callee.result_count, 0});
    }
    if (!stays_in_registers(type->parameters, MOST_FLAT_PARAMETERS)) {
        print_import(text, ADAPTER_ARGUMENTS, "arguments",
                     (FunctionType){caller.parameters, callee.parameters, caller.parameter_count,
                                    callee.parameter_count});
    }
    if (!stays_in_registers(type->element, MOST_FLAT_RESULTS)) {
        print_import(text, ADAPTER_RESULT, "result",
                     (FunctionType){two_words, caller.results, 2, caller.result_count});
    }
}

static void print_imports(Text *text, const AdapterShape *shape) {
    FunctionType destructor = {&shape->representation, NULL, 1, 0};
    print_import(text, ADAPTER_CALLEE, "callee",
                 shape->callee != NULL ? shape->callee->signature : destructor);
    text_print(text,
               "(import \"\" \"%c\" (global $entry (mut i32)))\n"
               "(import \"\" \"%c\" (global $slot0 (mut i64)))\n"
               "(import \"\" \"%c\" (global $slot1 (mut i64)))\n"
               "(import \"\" \"%c\" (func $fail (param i32)))\n"
               "(import \"\" \"%c\" (func $finish))\n",
               ADAPTER_ENTRY, ADAPTER_FIRST_SLOT, ADAPTER_SECOND_SLOT, ADAPTER_FAIL,
               ADAPTER_FINISH);
    if (shape->callee != NULL) {
        print_call_imports(text, shape);
        return;
    }
    text_print(text, "(import \"\" \"%c\" (func $drop (param i32) (result i64 i32)))\n",
               ADAPTER_DROP);
}

static bool needs_no_thread(const AdapterShape *shape) {
    const ComponentType *type = shape->caller->type;
    return shape->is_self_contained && shape->callee->post_return == NO_INDEX &&
           stays_in_registers(type->parameters, MOST_FLAT_PARAMETERS) &&
           stays_in_registers(type->element, MOST_FLAT_RESULTS);
}

static bool passes_result_as_it_is(const AdapterShape *shape) {
    const ComponentType *result = shape->caller->type->element;
    return (shape->disabled & FEATURE_TAIL_CALL) == 0 &&
           (result == NULL || (result->kind >= KIND_S32 && result->kind <= KIND_F64));
}

// The callee gets a new thread: one that is unrecorded, and whose context is zero.
static void print_body(Text *text, const AdapterShape *shape) {
    text_print(text, "global.get $entry local.tee $outer i32.const %d i32.and",
               ENTRY_MAY_NOT_LEAVE);
    print_failure(text, FAILURE_LEAVING);
    if (needs_no_thread(shape) && passes_result_as_it_is(shape)) {
        print_arguments(text, shape);
        text_print(text, "return_call $callee\n");
        return;
    }
    if (needs_no_thread(shape)) {
        print_call(text, shape);
        return;
    }
    if (shape->callee == NULL) {
        text_print(text, "local.get 0 call $drop br_if 0 local.set $returned\n");
    }
    for (unsigned slot = 0; slot < CONTEXT_SLOT_COUNT; slot++) {
        if (shape->used_slots >> slot & 1) {
            text_print(text,
                       "global.get $slot%u local.set $slot%u i64.const 0 global.set $slot%u\n",
                       slot, slot, slot);
        }
    }
    text_print(text, "i32.const %d global.set $entry\n", ENTRY_UNRECORDED);
    if (shape->callee != NULL) {
        print_call(text, shape);
    } else {
        text_print(text, "local.get $returned %s call $callee\n",
                   shape->representation == TYPE_I32 ? "i32.wrap_i64" : "");
    }
    text_print(text,
               "global.get $entry i32.const %d i32.and i32.eqz if call $finish end\n"
               "local.get $outer global.set $entry\n",
               ENTRY_UNRECORDED);
    for (unsigned slot = 0; slot < CONTEXT_SLOT_COUNT; slot++) {
        if (shape->used_slots >> slot & 1) {
            text_print(text, "local.get $slot%u global.set $slot%u\n", slot, slot);
        }
    }
}

Bytes adapter_text(Text *buffer, const AdapterShape *shape) {
    const FunctionType *caller = &shape->caller->signature;
    bool has_result = shape->callee != NULL && shape->callee->signature.result_count > 0;
    ValueType returned = has_result ? shape->callee->signature.results[0] : TYPE_I64;
    Text text = *buffer;
    text.characters.count = 0;
    text_print(&text, "(module $adapter\n");
    print_imports(&text, shape);
    text_print(&text, "(func $adapter (export \"adapter\")");
    print_types(&text, "param", caller->parameters, caller->parameter_count);
    print_types(&text, "result", caller->results, caller->result_count);
    text_print(&text,
               "\n(local $returned %s) (local $outer i32) (local $slot0 i64) (local $slot1 i64)\n",
               type_name(returned).text);
    print_body(&text, shape);
    text_print(&text, "))\n");
    *buffer = text;
    return (Bytes){(const uint8_t *)text.characters.items, text.characters.count};
}

// Translating takes far more memory than its result, so it has an arena of its own.
typedef struct AdapterTranslation {
    Arena scratch;
    Arena *arena;
    Bytes bytes;
} AdapterTranslation;

static void translate(void *context) {
    AdapterTranslation *translation = context;
    Bytes binary = wat_translate(&translation->scratch, translation->bytes).binary;
    translation->bytes =
        (Bytes){arena_copy(translation->arena, binary.data, binary.size, 1), binary.size};
}

Bytes adapter_binary(Arena *arena, Bytes text) {
    AdapterTranslation translation = {.arena = arena, .bytes = text};
    arena_init(&translation.scratch, arena->error);
    bool is_done = error_catch(arena->error, translate, &translation);
    arena_free(&translation.scratch);
    if (!is_done) {
        error_propagate(arena->error);
    }
    return translation.bytes;
}

// NOLINTEND(misc-no-recursion)
