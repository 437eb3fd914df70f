// Reads core types with the core's own reader, and moves them into the shared type section.
#include "decode/component/core_types.h"

#include "decode/module/types.h"
#include "wasm/limits.h"

enum {
    PLAIN_SUB_PREFIX = 0x00, // tells a sub type from a module type, which has the same code
};

struct CoreTypes {
    Module shared;
    ModuleDecoder shared_decoder;
    GroupTable groups;
    // The core's reader sees this module, whose every type is its own canonical one. So it leaves
    // indices as they are written.
    Module blank;
    ModuleDecoder blank_decoder;
    VECTOR(DefinedType) blank_types;
};

CoreTypes *new_core_types(ComponentDecoder *decoder) {
    Arena *arena = decoder->arena;
    CoreTypes *core = ARENA_ZEROS(arena, CoreTypes, 1);
    core->shared_decoder =
        (ModuleDecoder){.arena = arena, .module = &core->shared, .reader = decoder->reader};
    core->groups = (GroupTable){.arena = arena, .first_types = hash_map_new(arena)};
    core->blank.disabled_features = decoder->disabled;
    core->blank_decoder = (ModuleDecoder){.arena = arena, .module = &core->blank};
    return core;
}

const DefinedType *all_core_types(const ComponentDecoder *decoder) {
    return decoder->core->shared.types;
}

// The caller takes the reader back afterwards.
static ModuleDecoder *lend_reader(ComponentDecoder *decoder, uint32_t type_count) {
    CoreTypes *core = decoder->core;
    while (core->blank_types.count < type_count) {
        VECTOR_PUSH(decoder->arena, &core->blank_types,
                    (DefinedType){.canonical = core->blank_types.count});
    }
    core->blank.types = core->blank_types.items;
    core->blank.type_count = type_count;
    core->blank.table_count = 0;
    core->blank.memory_count = 0;
    core->blank.global_count = 0;
    core->blank_decoder.reader = decoder->reader;
    return &core->blank_decoder;
}

static TypeIndex shared_index(const ComponentDecoder *decoder, const IndexVector *space,
                              TypeIndex index) {
    check_sort_index(decoder, SORT_CORE_TYPE, index, space->count);
    if (space->items[index] == NO_INDEX) {
        REFUSE(decoder, "core type index %u is a module type", index);
    }
    return space->items[index];
}

static StorageType shared_type(const ComponentDecoder *decoder, const IndexVector *space,
                               StorageType type) {
    if (!type_is_reference(type) || !heap_is_defined(type_heap(type))) {
        return type;
    }
    TypeIndex index = shared_index(decoder, space, heap_index(type_heap(type)));
    return type_reference(heap_of_index(index), type_is_nullable(type));
}

static const ValueType *shared_types(const ComponentDecoder *decoder, const IndexVector *space,
                                     const ValueType *types, uint32_t count) {
    ValueType *shared = ARENA_ARRAY(decoder->arena, ValueType, count);
    for (uint32_t index = 0; index < count; index++) {
        shared[index] = shared_type(decoder, space, types[index]);
    }
    return shared;
}

static void copy_defined_type(const ComponentDecoder *decoder, const IndexVector *space,
                              const DefinedType *source, DefinedType *type) {
    FunctionType function = source->function;
    function.parameters =
        shared_types(decoder, space, function.parameters, function.parameter_count);
    function.results = shared_types(decoder, space, function.results, function.result_count);
    FieldType *fields = ARENA_ARRAY(decoder->arena, FieldType, source->field_count);
    for (uint32_t index = 0; index < source->field_count; index++) {
        fields[index] = source->fields[index];
        fields[index].type = shared_type(decoder, space, fields[index].type);
    }
    type->form = source->form;
    type->is_final = source->is_final;
    type->function = function;
    type->fields = fields;
    type->field_count = source->field_count;
    type->supertype = NO_INDEX;
    if (source->supertype != NO_INDEX) {
        set_supertype(&decoder->core->shared_decoder, decoder->place, type,
                      shared_index(decoder, space, source->supertype));
    }
}

// The indices in `sources` are into the space, which the group's members are added to.
static void add_group(ComponentDecoder *decoder, IndexVector *space, const DefinedType *sources,
                      uint32_t size) {
    CoreTypes *core = decoder->core;
    TypeIndex start = core->shared.type_count;
    DefinedType *group = begin_recursion_group(&core->shared_decoder, decoder->place, size);
    TypeIndex *indices = VECTOR_EXTEND(decoder->arena, space, size);
    for (uint32_t member = 0; member < size; member++) {
        indices[member] = start + member;
    }
    for (uint32_t member = 0; member < size; member++) {
        copy_defined_type(decoder, space, &sources[member], &group[member]);
    }
    end_recursion_group(&core->shared_decoder, decoder->place, &core->groups, group);
    for (uint32_t member = 0; member < size; member++) {
        indices[member] = group[member].canonical;
    }
    if (group->canonical != start) {
        core->shared.type_count = start;
    }
}

void add_module_types(ComponentDecoder *decoder, IndexVector *space, const Module *module) {
    while (space->count < module->type_count) {
        const DefinedType *type = &module->types[space->count];
        if (type->canonical == space->count) {
            add_group(decoder, space, type, type->group_size);
        } else {
            VECTOR_PUSH(decoder->arena, space, space->items[type->canonical]);
        }
    }
}

static DefinedType read_sub_type(ComponentDecoder *decoder, uint32_t type_count) {
    ModuleDecoder *lent = lend_reader(decoder, type_count);
    Reader *reader = &lent->reader;
    DefinedType type = {.supertype = NO_INDEX, .is_final = !accept_byte(reader, TYPE_CODE_SUB)};
    if (!type.is_final || accept_byte(reader, TYPE_CODE_SUB_FINAL)) {
        require(lent, decoder->place, FEATURE_GC, "a sub type");
        uint32_t count = read_count(reader, UINT32_MAX, "supertypes");
        if (count > 1) {
            REFUSE(decoder, "a sub type has more than one supertype");
        }
        type.supertype = count == 0 ? NO_INDEX : read_index(reader, type_count, "type");
    }
    read_composite_type(lent, &type);
    decoder->reader = *reader;
    return type;
}

void read_core_group(ComponentDecoder *decoder, IndexVector *space) {
    Reader *reader = &decoder->reader;
    uint32_t size = 1;
    if (accept_byte(reader, PLAIN_SUB_PREFIX)) {
        expect_leading_byte(decoder, TYPE_CODE_SUB, "non-final sub type");
        reader->next--;
    } else if (accept_byte(reader, TYPE_CODE_REC)) {
        require_features(reader, decoder->place, &decoder->core->blank, FEATURE_GC,
                         "a recursion group");
        size = read_item_count(decoder, "types");
    }
    if (space->count + size > MAX_TYPES) {
        REFUSE_AS(decoder, ERROR_LIMIT, "too many core types: the limit is %u", MAX_TYPES);
    }
    DefinedType *sources = ARENA_ARRAY(decoder->arena, DefinedType, size);
    for (uint32_t member = 0; member < size; member++) {
        sources[member] = read_sub_type(decoder, space->count + size);
    }
    if (size > 0) {
        add_group(decoder, space, sources, size);
    }
}

CoreItem item_of_module(const ComponentDecoder *decoder, const IndexVector *space,
                        const Module *module, ExternKind kind, uint32_t index) {
    CoreItem item = {.kind = kind};
    switch (kind) {
    case EXTERN_FUNCTION:
        item.type = space->items[module->functions[index].type];
        break;
    case EXTERN_TABLE:
        item.type = shared_type(decoder, space, module->tables[index].element_type);
        item.limits = module->tables[index].limits;
        break;
    case EXTERN_MEMORY:
        item.limits = module->memories[index].limits;
        item.page_size_log2 = module->memories[index].page_size_log2;
        item.is_shared = module->memories[index].is_shared;
        break;
    case EXTERN_GLOBAL:
        item.type = shared_type(decoder, space, module->globals[index].type);
        item.is_mutable = module->globals[index].is_mutable;
        break;
    default:
        item.type = space->items[module->tags[index].type];
        break;
    }
    return item;
}

TypeIndex read_core_function_type(ComponentDecoder *decoder, const IndexVector *space) {
    uint32_t index = read_u32(&decoder->reader);
    TypeIndex type = shared_index(decoder, space, index);
    if (all_core_types(decoder)[type].form != FORM_FUNCTION) {
        REFUSE(decoder, "core type index %u is not a function type", index);
    }
    return type;
}

CoreItem read_core_item_type(ComponentDecoder *decoder, const IndexVector *space) {
    uint8_t kind = read_byte(&decoder->reader, "a kind");
    if (kind >= EXTERN_KIND_COUNT) {
        raise_leading_byte(decoder, "external kind");
    }
    if (kind == EXTERN_TAG) {
        require_features(&decoder->reader, decoder->place, &decoder->core->blank,
                         FEATURE_EXCEPTIONS, "a tag");
        expect_leading_byte(decoder, 0, "tag attribute");
    }
    if (kind == EXTERN_FUNCTION || kind == EXTERN_TAG) {
        return (CoreItem){.kind = kind, .type = read_core_function_type(decoder, space)};
    }
    ModuleDecoder *lent = lend_reader(decoder, space->count);
    declare_module_item(lent, kind);
    decoder->reader = lent->reader;
    return item_of_module(decoder, space, lent->module, kind, 0);
}

ValueType read_core_value_type(ComponentDecoder *decoder) {
    return read_value_type(&decoder->reader, lend_reader(decoder, 0)->module);
}

const CoreItem *core_function_of(ComponentDecoder *decoder, FunctionType signature) {
    DefinedType type = {.is_final = true, .supertype = NO_INDEX, .function = signature};
    CoreItem *item = ARENA_ZEROS(decoder->arena, CoreItem, 1);
    IndexVector space = {.items = &item->type, .capacity = 1};
    add_group(decoder, &space, &type, 1);
    return item;
}

FunctionType core_signature_at(const ComponentDecoder *decoder, uint32_t function) {
    TypeIndex type = scope_entry(decoder->scope, SORT_CORE_FUNCTION, function).item->type;
    return all_core_types(decoder)[type].function;
}

static bool lists_equal(const ValueType *left, const ValueType *right, uint32_t count) {
    return count == 0 || memcmp(left, right, count * sizeof *left) == 0;
}

bool core_signatures_equal(FunctionType left, FunctionType right) {
    return left.parameter_count == right.parameter_count &&
           left.result_count == right.result_count &&
           lists_equal(left.parameters, right.parameters, left.parameter_count) &&
           lists_equal(left.results, right.results, left.result_count);
}
