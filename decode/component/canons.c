// Reads `canon` definitions, and works out the signature of the core function of each.
#include "decode/component/canon_options.h"
#include "decode/component/core_types.h"
#include "wasm/support/text.h"

enum {
    FIRST_SHARED_THREAD_CODE = 0x40,
    LAST_SHARED_THREAD_CODE = 0x42,
    STEPS_OF_CANON = 4, // in proportion to its memory
};

// What follows the code of a built-in, in this order.
enum {
    HAS_RESOURCE = 1 << 0,
    HAS_STREAM = 1 << 1,
    HAS_FUTURE = 1 << 2,
    HAS_OPTIONS = 1 << 3,
    HAS_ASYNC = 1 << 4,
    HAS_CANCELLABLE = 1 << 5,
    HAS_MEMORY = 1 << 6,
    HAS_SLOT = 1 << 7,
    HAS_TABLE = 1 << 8,
};

// In a signature `i` is i32, `l` is i64, `a` is an address in the memory or table, and `v` is the
// type that an immediate gives. The result follows the colon.
typedef struct BuiltIn {
    char signature[6];
    uint16_t immediates;
} BuiltIn;

static const BuiltIn built_ins[CANON_KIND_COUNT] = {
    [CANON_RESOURCE_NEW] = {"v:i", HAS_RESOURCE},
    [CANON_RESOURCE_DROP] = {"i:", HAS_RESOURCE},
    [CANON_RESOURCE_REP] = {"i:v", HAS_RESOURCE},
    [CANON_TASK_CANCEL] = {":", 0},
    [CANON_SUBTASK_CANCEL] = {"i:i", HAS_ASYNC},
    [CANON_CONTEXT_GET] = {":v", HAS_SLOT},
    [CANON_CONTEXT_SET] = {"v:", HAS_SLOT},
    [CANON_THREAD_YIELD] = {":i", HAS_CANCELLABLE},
    [CANON_SUBTASK_DROP] = {"i:", 0},
    [CANON_STREAM_NEW] = {":l", HAS_STREAM},
    [CANON_STREAM_READ] = {"iaa:a", HAS_STREAM | HAS_OPTIONS},
    [CANON_STREAM_WRITE] = {"iaa:a", HAS_STREAM | HAS_OPTIONS},
    [CANON_STREAM_CANCEL_READ] = {"i:i", HAS_STREAM | HAS_ASYNC},
    [CANON_STREAM_CANCEL_WRITE] = {"i:i", HAS_STREAM | HAS_ASYNC},
    [CANON_STREAM_DROP_READABLE] = {"i:", HAS_STREAM},
    [CANON_STREAM_DROP_WRITABLE] = {"i:", HAS_STREAM},
    [CANON_FUTURE_NEW] = {":l", HAS_FUTURE},
    [CANON_FUTURE_READ] = {"ia:i", HAS_FUTURE | HAS_OPTIONS},
    [CANON_FUTURE_WRITE] = {"ia:i", HAS_FUTURE | HAS_OPTIONS},
    [CANON_FUTURE_CANCEL_READ] = {"i:i", HAS_FUTURE | HAS_ASYNC},
    [CANON_FUTURE_CANCEL_WRITE] = {"i:i", HAS_FUTURE | HAS_ASYNC},
    [CANON_FUTURE_DROP_READABLE] = {"i:", HAS_FUTURE},
    [CANON_FUTURE_DROP_WRITABLE] = {"i:", HAS_FUTURE},
    [CANON_ERROR_CONTEXT_NEW] = {"aa:i", HAS_OPTIONS},
    [CANON_ERROR_CONTEXT_MESSAGE] = {"ia:", HAS_OPTIONS},
    [CANON_ERROR_CONTEXT_DROP] = {"i:", 0},
    [CANON_WAITABLE_SET_NEW] = {":i", 0},
    [CANON_WAITABLE_SET_WAIT] = {"ia:i", HAS_CANCELLABLE | HAS_MEMORY},
    [CANON_WAITABLE_SET_POLL] = {"ia:i", HAS_CANCELLABLE | HAS_MEMORY},
    [CANON_WAITABLE_SET_DROP] = {"i:", 0},
    [CANON_WAITABLE_JOIN] = {"ii:", 0},
    [CANON_BACKPRESSURE_INC] = {":", 0},
    [CANON_BACKPRESSURE_DEC] = {":", 0},
    [CANON_THREAD_INDEX] = {":i", 0},
    [CANON_THREAD_NEW_INDIRECT] = {"av:i", HAS_TABLE},
    [CANON_THREAD_RESUME_LATER] = {"i:", 0},
    [CANON_THREAD_SUSPEND] = {":i", HAS_CANCELLABLE},
    [CANON_THREAD_SUSPEND_THEN_RESUME] = {"i:i", HAS_CANCELLABLE},
    [CANON_THREAD_YIELD_THEN_RESUME] = {"i:i", HAS_CANCELLABLE},
    [CANON_THREAD_SUSPEND_THEN_PROMOTE] = {"i:i", HAS_CANCELLABLE},
    [CANON_THREAD_YIELD_THEN_PROMOTE] = {"i:i", HAS_CANCELLABLE},
};

typedef struct FlatList {
    ValueType types[MOST_FLAT_PARAMETERS + 1]; // the last for the address of the result
    uint32_t count;
} FlatList;

static void set_signature(ComponentDecoder *decoder, Canon *canon, const FlatList *parameters,
                          const FlatList *results) {
    canon->signature = (FunctionType){
        arena_copy(decoder->arena, parameters->types, parameters->count, sizeof(ValueType)),
        arena_copy(decoder->arena, results->types, results->count, sizeof(ValueType)),
        parameters->count, results->count};
}

static bool is_spilled(const ComponentType *type, uint32_t most) {
    return type != NULL && type->flat_count > most;
}

static bool needs_memory(const ComponentType *type, uint32_t most) {
    return type != NULL && (type->has_addresses || type->flat_count > most);
}

// The flat types, or an address if there are more than `most`.
static FlatList flat_list(const Canon *canon, const ComponentType *type, uint32_t most) {
    FlatList list = {{canon_address_type(canon)}, type != NULL};
    if (type != NULL && type->flat_count <= most) {
        flatten_type(type, canon->width, list.types);
        list.count = type->flat_count;
    }
    return list;
}

static void check_async_type(const ComponentDecoder *decoder, const Canon *canon) {
    if (canon->is_async && !canon->type->is_async) {
        REFUSE(decoder, "the `async` canonical option requires an async function type");
    }
}

static const char *describe_types(Arena *arena, const ValueType *types, uint32_t count) {
    Text text = {.arena = arena};
    text_print(&text, "[");
    for (uint32_t index = 0; index < count; index++) {
        text_print(&text, "%s%s", index > 0 ? ", " : "", type_name(types[index]).text);
    }
    text_print(&text, "]");
    return text_string(&text);
}

static void check_lifted_types(const ComponentDecoder *decoder, const char *noun,
                               const FlatList *expected, const ValueType *actual, uint32_t count) {
    if (count != expected->count || memcmp(actual, expected->types, count * sizeof *actual) != 0) {
        REFUSE(decoder, "lowered %s types `%s` do not match %s types `%s` of the core function",
               noun, describe_types(decoder->arena, expected->types, expected->count), noun,
               describe_types(decoder->arena, actual, count));
    }
}

static void read_lift(ComponentDecoder *decoder, Canon *canon) {
    expect_leading_byte(decoder, 0, "canonical function lift");
    canon->operand = read_sort_index(decoder, SORT_CORE_FUNCTION);
    read_canon_options(decoder, canon, ALLOWS_EVERY_OPTION);
    canon->type = read_type_of_kind(decoder, KIND_FUNCTION);
    check_async_type(decoder, canon);

    const ComponentType *result = canon->type->element;
    require_canon_options(
        decoder, canon,
        needs_memory(result, canon->is_async ? MOST_FLAT_PARAMETERS : MOST_FLAT_RESULTS),
        needs_memory(canon->type->parameters, MOST_FLAT_PARAMETERS));
    FlatList parameters = flat_list(canon, canon->type->parameters, MOST_FLAT_PARAMETERS);
    FlatList results = canon->is_async ? (FlatList){{TYPE_I32}, canon->callback != NO_INDEX}
                                       : flat_list(canon, result, MOST_FLAT_RESULTS);
    FunctionType core = core_signature_at(decoder, canon->operand);
    check_lifted_types(decoder, "parameter", &parameters, core.parameters, core.parameter_count);
    check_lifted_types(decoder, "result", &results, core.results, core.result_count);
    check_option_signature(decoder, CANON_OPTION_POST_RETURN, canon->post_return,
                           (FunctionType){results.types, NULL, results.count, 0});
    canon->signature = core;
}

static void read_lower(ComponentDecoder *decoder, Canon *canon) {
    expect_leading_byte(decoder, 0, "canonical function lower");
    canon->operand = read_sort_index(decoder, SORT_FUNCTION);
    canon->type = scope_entry(decoder->scope, SORT_FUNCTION, canon->operand).type;
    read_canon_options(decoder, canon, ALLOWS_REALLOC | ALLOWS_ASYNC);
    check_async_type(decoder, canon);

    const ComponentType *result = canon->type->element;
    uint32_t most_parameters = canon->is_async ? MOST_FLAT_ASYNC_PARAMETERS : MOST_FLAT_PARAMETERS;
    bool spills_result = is_spilled(result, canon->is_async ? 0 : MOST_FLAT_RESULTS);
    require_canon_options(decoder, canon,
                          spills_result || needs_memory(canon->type->parameters, most_parameters),
                          result != NULL && result->has_addresses);
    FlatList parameters = flat_list(canon, canon->type->parameters, most_parameters);
    if (spills_result) {
        parameters.types[parameters.count++] = canon_address_type(canon);
    }
    FlatList results = canon->is_async
                           ? (FlatList){{TYPE_I32}, 1}
                           : flat_list(canon, spills_result ? NULL : result, MOST_FLAT_RESULTS);
    set_signature(decoder, canon, &parameters, &results);
}

static void read_task_return(ComponentDecoder *decoder, Canon *canon) {
    canon->type = read_result_list(decoder);
    read_canon_options(decoder, canon, 0);
    require_canon_options(decoder, canon, needs_memory(canon->type, MOST_FLAT_PARAMETERS), false);
    FlatList parameters = flat_list(canon, canon->type, MOST_FLAT_PARAMETERS);
    set_signature(decoder, canon, &parameters, &(FlatList){.count = 0});
}

static bool read_flag(ComponentDecoder *decoder) {
    uint8_t flag = read_byte(&decoder->reader, "a flag");
    if (flag > 1) {
        MALFORMED(&decoder->reader, decoder->reader.next - 1, "invalid boolean value %u", flag);
    }
    return flag;
}

// Each of the next three gives the type that `v` stands for.

static ValueType read_resource_operand(ComponentDecoder *decoder, Canon *canon) {
    canon->type = read_type_of_kind(decoder, KIND_RESOURCE);
    if (canon->kind != CANON_RESOURCE_DROP && canon->type->representation == 0) {
        REFUSE(decoder, "the type is not a local resource: this component does not define it");
    }
    return canon->type->representation;
}

static ValueType read_context_slot(ComponentDecoder *decoder, Canon *canon) {
    ValueType type = read_core_value_type(decoder);
    canon->operand = read_u32(&decoder->reader);
    if (type != TYPE_I32 && type != TYPE_I64) {
        REFUSE(decoder, "a context slot holds an i32 or an i64, not %s", type_name(type).text);
    }
    if (decoder->scope->context_type != 0 && decoder->scope->context_type != type) {
        REFUSE(decoder, "every context.get and context.set of a component must have one type");
    }
    if (canon->operand >= CONTEXT_SLOT_COUNT) {
        REFUSE(decoder, "unknown context slot %u: expected an index below %u", canon->operand,
               CONTEXT_SLOT_COUNT);
    }
    decoder->scope->context_type = type;
    return type;
}

static ValueType read_thread_start(ComponentDecoder *decoder, Canon *canon) {
    TypeIndex index = read_core_function_type(decoder, &decoder->scope->core_types);
    const DefinedType *types = all_core_types(decoder);
    FunctionType start = types[index].function;
    if (start.parameter_count != 1 || start.result_count != 0 ||
        (start.parameters[0] != TYPE_I32 && start.parameters[0] != TYPE_I64)) {
        REFUSE(decoder, "the start function of a thread takes one i32 or i64, and has no result");
    }
    canon->operand = read_sort_index(decoder, SORT_CORE_TABLE);
    const CoreItem *table = scope_entry(decoder->scope, SORT_CORE_TABLE, canon->operand).item;
    if (!type_is_subtype(types, table->type, TYPE_FUNCREF)) {
        REFUSE(decoder, "table %u does not hold functions", canon->operand);
    }
    canon->width = table->limits.is_64 ? ADDRESSES_64 : ADDRESSES_32;
    return start.parameters[0];
}

static void read_built_in_options(ComponentDecoder *decoder, Canon *canon) {
    if (canon->type == NULL) {
        read_canon_options(decoder, canon, ALLOWS_REALLOC);
        require_canon_options(decoder, canon, true, canon->kind == CANON_ERROR_CONTEXT_MESSAGE);
        return;
    }
    const ComponentType *element = canon->type->element;
    bool is_read = canon->kind == CANON_STREAM_READ || canon->kind == CANON_FUTURE_READ;
    read_canon_options(decoder, canon, ALLOWS_REALLOC | ALLOWS_ASYNC);
    require_canon_options(decoder, canon, element != NULL,
                          is_read && element != NULL && element->has_addresses);
}

static ValueType read_immediates(ComponentDecoder *decoder, Canon *canon, unsigned immediates) {
    if (immediates & (HAS_STREAM | HAS_FUTURE)) {
        canon->type =
            read_type_of_kind(decoder, immediates & HAS_STREAM ? KIND_STREAM : KIND_FUTURE);
    }
    if (immediates & HAS_OPTIONS) {
        read_built_in_options(decoder, canon);
    }
    if (immediates & HAS_ASYNC) {
        canon->is_async = read_flag(decoder);
    }
    if (immediates & HAS_CANCELLABLE) {
        canon->is_cancellable = read_flag(decoder);
    }
    if (immediates & HAS_MEMORY) {
        read_canon_memory(decoder, canon);
    }
    if (immediates & HAS_RESOURCE) {
        return read_resource_operand(decoder, canon);
    }
    if (immediates & HAS_SLOT) {
        return read_context_slot(decoder, canon);
    }
    return immediates & HAS_TABLE ? read_thread_start(decoder, canon) : TYPE_BOTTOM;
}

static void read_built_in(ComponentDecoder *decoder, Canon *canon) {
    const BuiltIn *built_in = &built_ins[canon->kind];
    ValueType given = read_immediates(decoder, canon, built_in->immediates);
    FlatList parameters = {.count = 0};
    FlatList results = {.count = 0};
    FlatList *list = &parameters;
    for (const char *letter = built_in->signature; *letter != '\0'; letter++) {
        if (*letter == ':') {
            list = &results;
        } else if (*letter == 'i' || *letter == 'l') {
            list->types[list->count++] = *letter == 'i' ? TYPE_I32 : TYPE_I64;
        } else {
            list->types[list->count++] = *letter == 'a' ? canon_address_type(canon) : given;
        }
    }
    set_signature(decoder, canon, &parameters, &results);
}

static FeatureSet features_of_kind(const Canon *canon) {
    switch (canon->kind) {
    case CANON_LIFT:
        return canon->is_async && canon->callback == NO_INDEX ? FEATURE_COMPONENT_STACKFUL : 0;
    case CANON_LOWER:
    case CANON_RESOURCE_NEW:
    case CANON_RESOURCE_DROP:
    case CANON_RESOURCE_REP:
        return 0;
    case CANON_ERROR_CONTEXT_NEW:
    case CANON_ERROR_CONTEXT_MESSAGE:
    case CANON_ERROR_CONTEXT_DROP:
        return FEATURE_COMPONENT_ERROR_CONTEXT;
    default:
        break;
    }
    // At first, reads and writes could only be async, and cancellations could not.
    unsigned immediates = built_ins[canon->kind].immediates;
    if (canon->is_async ? immediates & HAS_ASYNC : immediates & HAS_OPTIONS) {
        return FEATURE_COMPONENT_MORE_ASYNC;
    }
    return canon->kind >= CANON_THREAD_INDEX ? FEATURE_COMPONENT_THREADING
                                             : FEATURE_COMPONENT_ASYNC;
}

static void check_features(const ComponentDecoder *decoder, const Canon *canon) {
    bool has_wide_slot =
        (built_ins[canon->kind].immediates & HAS_SLOT) && decoder->scope->context_type == TYPE_I64;
    bool is_wide = has_wide_slot || canon->width == ADDRESSES_64;
    require_component_features(decoder,
                               features_of_kind(canon) | (is_wide ? FEATURE_COMPONENT_MEMORY64 : 0),
                               "this canonical function");
}

void decode_canon(ComponentDecoder *decoder) {
    uint8_t code = read_byte(&decoder->reader, "a canonical function");
    spend_steps(decoder, STEPS_OF_CANON);
    Canon *canon = ARENA_ARRAY(decoder->arena, Canon, 1);
    *canon = (Canon){.kind = code,
                     .operand = NO_INDEX,
                     .memory = NO_INDEX,
                     .realloc = NO_INDEX,
                     .post_return = NO_INDEX,
                     .callback = NO_INDEX};
    Definition definition = {.kind = DEFINITION_CANON, .sort = SORT_CORE_FUNCTION, .canon = canon};
    if (code == CANON_LIFT) {
        read_lift(decoder, canon);
        check_features(decoder, canon);
        definition.sort = SORT_FUNCTION;
        add_definition(decoder, definition, (Entry){canon->type});
        return;
    }
    if (code == CANON_LOWER) {
        read_lower(decoder, canon);
    } else if (code == CANON_TASK_RETURN) {
        read_task_return(decoder, canon);
    } else if (code < CANON_KIND_COUNT && built_ins[code].signature[0] != '\0') {
        read_built_in(decoder, canon);
    } else if (code >= FIRST_SHARED_THREAD_CODE && code <= LAST_SHARED_THREAD_CODE) {
        REFUSE_AS(decoder, ERROR_UNSUPPORTED,
                  "the built-ins of shared-everything threads are not supported");
    } else {
        raise_leading_byte(decoder, "canonical function");
    }
    check_features(decoder, canon);
    add_definition(decoder, definition,
                   (Entry){.item = core_function_of(decoder, canon->signature)});
}
