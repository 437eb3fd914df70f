// Instructions on references as such: null, equality, casts, i31, and the branches on them.
//
// Only the decoder knows static types, so a test or cast that they decide is dropped here.
#include "decode/body/decoder.h"

static ValueType without_null(ValueType reference) {
    return REFERENCE_TYPE(type_heap(reference));
}

static SsaValue null_reference(BodyDecoder *body, ValueType type) {
    if (!body->flow.is_live) {
        return NO_VALUE;
    }
    return ssa_constant(body->flow.builder, ssa_type_of(body->module->types, type), 0);
}

static SsaValue are_equal(BodyDecoder *body, SsaValue left, SsaValue right) {
    return body->flow.is_live ? ssa_binary(body->flow.builder, SSA_EQ, SSA_I32, left, right)
                              : NO_VALUE;
}

static SsaValue is_null(BodyDecoder *body, ValueType type, SsaValue reference) {
    if (body->flow.is_live && !type_is_nullable(type)) {
        return ssa_constant(body->flow.builder, SSA_I32, false);
    }
    return are_equal(body, reference, null_reference(body, type));
}

static void decode_ref_func(BodyDecoder *body) {
    SsaWasmOperation operation = {.opcode = OPCODE_REF_FUNC};
    operation.index = read_index(&body->reader, body->module->function_count, "function");
    const Function *function = &body->module->functions[operation.index];
    if (!function->is_referenced) {
        REJECT(body,
               "undeclared function reference: no segment, global or export names function %u",
               operation.index);
    }
    module_note_function_taken(body->module);
    finish_operation(body, &operation, 0, REFERENCE_TYPE(heap_of_index(function->type)));
}

static void finish_cast(BodyDecoder *body, const SsaWasmOperation *cast, ValueType result) {
    if (body->flow.is_live) {
        body->flow.builder->function->has_casts = true;
    }
    finish_operation(body, cast, 1, result);
}

static void decode_ref_as_non_null(BodyDecoder *body) {
    ValueType type = pop_reference(body);
    if (type_is_nullable(type)) {
        finish_cast(body, &(SsaWasmOperation){.opcode = OPCODE_REF_AS_NON_NULL},
                    without_null(type));
    } else {
        push_types(body, &type, 1);
    }
}

// Branches with the reference, as a `passed`, on top of the other operands, and pops it after.
static void branch_with_reference(BodyDecoder *body, const Construct *target, ValueType passed,
                                  Condition condition) {
    if (branch_types(target).count == 0) {
        REJECT(body, "type mismatch: the label takes no reference");
    }
    push_types(body, &passed, 1);
    branch_if(body, target, condition);
    body->height--;
}

static void decode_br_on_null(BodyDecoder *body, Opcode opcode) {
    const Construct *target = read_label(body);
    ValueType type = pop_reference(body);
    SsaValue reference = *popped_values(body);
    Condition condition = {is_null(body, type, reference), opcode == OPCODE_BR_ON_NON_NULL,
                           BRANCH_UNKNOWN};
    if (opcode == OPCODE_BR_ON_NON_NULL) {
        branch_with_reference(body, target, without_null(type), condition);
    } else {
        branch_if(body, target, condition);
        push_operand(body, without_null(type), reference);
    }
}

// Whether the reference just popped, a `known`, is also a `wanted`.
static SsaValue build_test(BodyDecoder *body, ValueType known, ValueType wanted) {
    SsaBuilder *builder = body->flow.builder;
    if (!body->flow.is_live) {
        return NO_VALUE;
    }
    if (type_is_subtype(body->module->types, known, wanted)) {
        return ssa_constant(builder, SSA_I32, true);
    }
    SsaWasmOperation test = {.opcode =
                                 type_is_nullable(wanted) ? OPCODE_REF_TEST_NULL : OPCODE_REF_TEST,
                             .second_index = known,
                             .type = wanted};
    return ssa_wasm(builder, SSA_WASM, SSA_I32, &test, popped_values(body), 1);
}

static HeapType read_cast_type(BodyDecoder *body) {
    HeapType heap = read_heap_type(&body->reader, body->module);
    if (heap_top(body->module->types, heap) == HEAP_CONT) {
        REJECT(body, "invalid cast: the type of a continuation cannot be tested");
    }
    return heap;
}

static void decode_cast(BodyDecoder *body, Opcode opcode) {
    const DefinedType *types = body->module->types;
    HeapType heap = read_cast_type(body);
    ValueType wanted =
        type_reference(heap, opcode == OPCODE_REF_TEST_NULL || opcode == OPCODE_REF_CAST_NULL);
    ValueType known = pop_matching(body, NULLABLE_TYPE(heap_top(types, heap)));
    if (opcode == OPCODE_REF_TEST || opcode == OPCODE_REF_TEST_NULL) {
        push_operand(body, TYPE_I32, build_test(body, known, wanted));
    } else if (type_is_subtype(types, known, wanted)) {
        push_types(body, &wanted, 1);
    } else {
        SsaWasmOperation cast = {.opcode = opcode, .second_index = known, .type = wanted};
        finish_cast(body, &cast, wanted);
    }
}

static void decode_br_on_cast(BodyDecoder *body, Opcode opcode) {
    Reader *reader = &body->reader;
    uint8_t flags = read_byte(reader, "cast flags");
    if (flags > (CAST_SOURCE_NULLABLE | CAST_TARGET_NULLABLE)) {
        MALFORMED(reader, reader->next - 1, "malformed br_on_cast flags 0x%02x", flags);
    }
    const Construct *target = read_label(body);
    ValueType source = type_reference(read_cast_type(body), flags & CAST_SOURCE_NULLABLE);
    ValueType wanted = type_reference(read_cast_type(body), flags & CAST_TARGET_NULLABLE);
    if (!type_is_subtype(body->module->types, wanted, source)) {
        REJECT(body, "type mismatch: a cast from %s to %s, which is no subtype of it",
               type_name(source).text, type_name(wanted).text);
    }
    ValueType rest = type_is_nullable(wanted) ? without_null(source) : source;
    bool on_failure = opcode == OPCODE_BR_ON_CAST_FAIL;
    ValueType known = pop_matching(body, source);
    Condition condition = {build_test(body, known, wanted), on_failure, BRANCH_UNKNOWN};
    branch_with_reference(body, target, on_failure ? rest : wanted, condition);
    push_types(body, on_failure ? &wanted : &rest, 1);
}

// Both hierarchies have the same representation, so only the type changes.
static void convert(BodyDecoder *body, HeapType from, HeapType to) {
    ValueType type = type_reference(to, type_is_nullable(pop_matching(body, NULLABLE_TYPE(from))));
    push_types(body, &type, 1);
}

void decode_reference_instruction(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation operation = {.opcode = opcode};
    switch (opcode) {
    case OPCODE_REF_NULL: {
        ValueType type = NULLABLE_TYPE(read_heap_type(&body->reader, body->module));
        push_operand(body, type, null_reference(body, type));
        break;
    }
    case OPCODE_REF_IS_NULL: {
        ValueType type = pop_reference(body);
        push_operand(body, TYPE_I32, is_null(body, type, *popped_values(body)));
        break;
    }
    case OPCODE_REF_EQ: {
        SsaValue right = pop_operand(body, NULLABLE_TYPE(HEAP_EQ));
        SsaValue left = pop_operand(body, NULLABLE_TYPE(HEAP_EQ));
        push_operand(body, TYPE_I32, are_equal(body, left, right));
        break;
    }
    case OPCODE_REF_FUNC:
        decode_ref_func(body);
        break;
    case OPCODE_REF_AS_NON_NULL:
        decode_ref_as_non_null(body);
        break;
    case OPCODE_BR_ON_NULL:
    case OPCODE_BR_ON_NON_NULL:
        decode_br_on_null(body, opcode);
        break;
    case OPCODE_BR_ON_CAST:
    case OPCODE_BR_ON_CAST_FAIL:
        decode_br_on_cast(body, opcode);
        break;
    case OPCODE_ANY_CONVERT_EXTERN:
        convert(body, HEAP_EXTERN, HEAP_ANY);
        break;
    case OPCODE_EXTERN_CONVERT_ANY:
        convert(body, HEAP_ANY, HEAP_EXTERN);
        break;
    case OPCODE_REF_I31:
        APPLY(body, &operation, REFERENCE_TYPE(HEAP_I31), TYPE_I32);
        break;
    case OPCODE_I31_GET_S:
    case OPCODE_I31_GET_U:
        APPLY(body, &operation, TYPE_I32, NULLABLE_TYPE(HEAP_I31));
        break;
    default:
        decode_cast(body, opcode);
        break;
    }
}
