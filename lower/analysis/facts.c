// Works out, once for a module, what lowering would otherwise work out for each function.
#include "lower/analysis/facts.h"

#include "wasm/abi/objects.h"

enum {
    // Over all tables. A declared length is not backed by bytes of the module, so it needs a bound.
    MOST_KNOWN_ENTRIES = 1 << 18
};

static const uint32_t *place_fields(Arena *arena, const DefinedType *type) {
    uint32_t *offsets = ARENA_ARRAY(arena, uint32_t, type->field_count + 1);
    uint32_t end = STRUCT_FIELDS_OFFSET;
    for (uint32_t i = 0; i < type->field_count; i++) {
        offsets[i] = object_place_field(&end, type->fields[i].type);
    }
    offsets[type->field_count] = (uint32_t)align_up(end, OBJECT_ALIGNMENT);
    return offsets;
}

// Whether the expression is null, which gives NO_INDEX, or a function that the module defines.
static bool is_own_function(const Module *module, ConstantExpression item, uint32_t *function) {
    *function = NO_INDEX;
    if (item.count != 1) {
        return item.count == 0;
    }
    if (item.instructions[0].operation == CONSTANT_REF_FUNC) {
        *function = item.instructions[0].index;
        return *function >= module->imported[EXTERN_FUNCTION];
    }
    return item.instructions[0].operation == CONSTANT_REF_NULL;
}

static void apply_segment(const Module *module, const ElementSegment *segment, TableFacts *table) {
    const ConstantInstruction *offset = segment->offset.instructions;
    uint64_t length = module->tables[segment->table].limits.minimum;
    if (segment->offset.count != 1 || offset->operation != CONSTANT_BITS || offset->bits > length ||
        segment->item_count > length - offset->bits) {
        table->entries = NULL;
    }
    for (uint32_t i = 0; i < segment->item_count && table->holds_own_functions; i++) {
        uint32_t function = NO_INDEX;
        table->holds_own_functions = is_own_function(module, segment->items[i], &function);
        if (table->entries != NULL) {
            ((uint32_t *)table->entries)[offset->bits + i] = function;
        }
    }
}

static const uint32_t *find_sole_entries(Arena *arena, const Module *module, const Table *table,
                                         const uint32_t *entries) {
    uint32_t *sole_entries = ARENA_ONES(arena, uint32_t, module->type_count);
    for (uint32_t entry = 0; entry < table->limits.minimum; entry++) {
        if (entries[entry] != NO_INDEX) {
            uint32_t *sole = &sole_entries[module->functions[entries[entry]].type];
            *sole = *sole == NO_INDEX ? entry : SEVERAL_ENTRIES;
        }
    }
    return sole_entries;
}

static const TableFacts *study_tables(Arena *arena, const Module *module) {
    TableFacts *tables = ARENA_ZEROS(arena, TableFacts, module->table_count);
    // Through an imported table, a function can escape from an instantiation that fails before
    // every segment is in place.
    uint64_t room = module->imported[EXTERN_TABLE] == 0 ? MOST_KNOWN_ENTRIES : 0;
    for (uint32_t index = 0; index < module->table_count; index++) {
        const Table *table = &module->tables[index];
        bool is_fixed = module_table_is_fixed(module, index);
        uint32_t initial = NO_INDEX;
        tables[index].has_constant_length =
            is_fixed || table->limits.minimum == table->limits.maximum;
        tables[index].holds_own_functions = is_fixed && table_holds_functions(module, index) &&
                                            is_own_function(module, table->initializer, &initial);
        if (tables[index].holds_own_functions && initial == NO_INDEX &&
            table->limits.minimum < room) {
            tables[index].entries = ARENA_ONES(arena, uint32_t, table->limits.minimum);
            room -= table->limits.minimum;
        }
    }
    for (uint32_t index = 0; index < module->element_count; index++) {
        const ElementSegment *segment = &module->elements[index];
        if (segment->mode == SEGMENT_ACTIVE) {
            apply_segment(module, segment, &tables[segment->table]);
        }
    }
    for (uint32_t index = 0; index < module->table_count; index++) {
        if (tables[index].holds_own_functions && tables[index].entries != NULL) {
            tables[index].sole_entries =
                find_sole_entries(arena, module, &module->tables[index], tables[index].entries);
            break;
        }
    }
    return tables;
}

static void add_rewrite(ModuleFacts *facts, Optimization rewrite, const SsaOp *operations) {
    for (; *operations != SSA_NOTHING; operations++) {
        facts->rewrites[*operations] |= (uint32_t)optimization_is_on(&facts->options, rewrite)
                                        << rewrite;
    }
}

static void index_rewrites(ModuleFacts *facts) {
#define OPTIMIZATION(id, name)
#define REWRITE(id, name, function, ...) \
    add_rewrite(facts, OPTIMIZATION_##id, (const SsaOp[]){__VA_ARGS__, SSA_NOTHING});
#include "wasm/optimizations.def"
}

const ModuleFacts *module_facts_new(Arena *arena, const Module *module,
                                    const CompileOptions *options) {
    const uint32_t **field_offsets = ARENA_ZEROS(arena, const uint32_t *, module->type_count);
    for (TypeIndex index = 0; index < module->type_count; index++) {
        if (module->types[index].form == FORM_STRUCT) {
            field_offsets[index] = place_fields(arena, &module->types[index]);
        }
    }
    ModuleFacts *facts = ARENA_ARRAY(arena, ModuleFacts, 1);
    *facts = (ModuleFacts){
        .module = module,
        .layout = instance_layout_new(arena, module, options),
        .options = *options,
        .tables = study_tables(arena, module),
        .field_offsets = field_offsets,
    };
    index_rewrites(facts);
    return facts;
}

uint64_t least_memory_size(const Memory *memory) {
    uint64_t pages = memory->limits.minimum;
    return pages > (uint64_t)INT64_MAX >> memory->page_size_log2 ? INT64_MAX
                                                                 : pages << memory->page_size_log2;
}
