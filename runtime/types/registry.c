// A recursion group is spelled as a key: words that mention no module, and are the same exactly
// when the groups are equivalent. Each type is a TypeHeader and then a word for each field,
// parameter and result. The key is looked up by hash, and a new group is built from it alone.
#include "runtime/types/registry.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/types/layout.h"

// A word of a key is a wm_type with these in the spare bits of its kind.
enum {
    WORD_IN_GROUP = 0x10, // it holds an index in the group, not an address
    WORD_I8 = 0x20,
    WORD_I16 = 0x40,
    WORD_MUTABLE = 0x80,
    WORD_FLAGS = 0xf0,
};

typedef struct TypeHeader {
    uint64_t supertype; // a word, or zero
    uint16_t kind;      // a TypeContextKind
    uint16_t is_final;
    uint16_t field_count; // or of parameters
    uint16_t result_count;
    uint64_t words[];
} TypeHeader;

struct RecursionGroup {
    HashEntry entry;
    TypeRegistry *registry;
    atomic_size_t holders; // reaches and leaves zero only under the lock
    RecursionGroup *next_dead;
    CanonicalType **types;
    uint32_t type_count;
    size_t key_size; // in bytes
    uint64_t key[];
};

static size_t header_size(size_t word_count) {
    return sizeof(TypeHeader) + word_count * sizeof(uint64_t);
}

static TypeHeader *next_header(const TypeHeader *header) {
    return (TypeHeader *)(header->words + header->field_count + header->result_count);
}

static RecursionGroup *group_new(TypeRegistry *registry, uint32_t type_count, size_t key_size) {
    RecursionGroup *group = calloc(1, sizeof *group + key_size + type_count * sizeof(void *));
    if (group != NULL) {
        group->registry = registry;
        group->types = (CanonicalType **)((uint8_t *)group->key + key_size);
        group->type_count = type_count;
        group->key_size = key_size;
    }
    return group;
}

static void group_free(RecursionGroup *group) {
    TypeRegistry *registry = group->registry;
    for (uint32_t index = 0; index < group->type_count && group->types[index] != NULL; index++) {
        registry->free_ids[registry->free_id_count++] = group->types[index]->context.id;
        free(group->types[index]);
    }
    free(group);
}

// ---- From a key to types ------------------------------------------------------------------------

static wm_type resolve_word(const RecursionGroup *group, uint64_t word) {
    wm_type type = word & ~(uint64_t)WORD_FLAGS;
    if ((word & WORD_IN_GROUP) == 0) {
        return type;
    }
    wm_type abstract = type & ((1U << VALUE_ADDRESS_SHIFT) - 1);
    return value_with_definition(abstract, group->types[word >> VALUE_ADDRESS_SHIFT]);
}

static void describe_type(const RecursionGroup *group, CanonicalType *type, const uint64_t *words) {
    for (uint32_t index = 0; index < type->field_count; index++) {
        uint64_t word = words[index];
        Field *field = (Field *)&type->fields[index];
        field->type = resolve_word(group, word);
        field->size = word & WORD_I8 ? 1 : word & WORD_I16 ? 2 : value_size(field->type);
        field->is_mutable = (word & WORD_MUTABLE) != 0;
    }
    for (uint32_t index = 0; index < type->result_count; index++) {
        CallValue *result = (CallValue *)&type->results[index];
        result->type = resolve_word(group, words[type->field_count + index]);
    }
    canonical_lay_out(type);
}

// An indirect call trusts ids, so no two living types may ever share one.
static bool reserve_ids(TypeRegistry *registry, uint32_t count) {
    uint64_t needed = (uint64_t)registry->last_id + count;
    if (needed <= registry->free_id_capacity) {
        return true;
    }
    uint32_t *ids =
        needed > INT32_MAX ? NULL : realloc(registry->free_ids, 2 * needed * sizeof *ids);
    if (ids == NULL) {
        return false;
    }
    registry->free_ids = ids;
    registry->free_id_capacity = 2 * needed;
    return true;
}

static uint32_t take_id(TypeRegistry *registry) {
    return registry->free_id_count > 0 ? registry->free_ids[--registry->free_id_count]
                                       : ++registry->last_id;
}

static bool build_types(RecursionGroup *group) {
    if (!reserve_ids(group->registry, group->type_count)) {
        return false;
    }
    const TypeHeader *header = (const TypeHeader *)group->key;
    for (uint32_t index = 0; index < group->type_count; index++, header = next_header(header)) {
        const CanonicalType *supertype = value_definition(resolve_word(group, header->supertype));
        CanonicalType *type =
            canonical_allocate(header->kind, supertype, header->field_count, header->result_count);
        if (type == NULL) {
            return false;
        }
        type->group = group;
        type->context.id = take_id(group->registry);
        group->types[index] = type;
    }
    header = (const TypeHeader *)group->key;
    for (uint32_t index = 0; index < group->type_count; index++, header = next_header(header)) {
        describe_type(group, group->types[index], header->words);
    }
    return true;
}

// ---- Lifetimes ----------------------------------------------------------------------------------

typedef void GroupVisitor(RecursionGroup *group, RecursionGroup **dead);

static void visit_word(uint64_t word, GroupVisitor *visit, RecursionGroup **dead) {
    if ((word & WORD_IN_GROUP) == 0 && value_definition(word) != NULL) {
        visit(value_definition(word)->group, dead);
    }
}

// A group holds each earlier group once for each time that it mentions it.
static void visit_mentions(const RecursionGroup *group, GroupVisitor *visit,
                           RecursionGroup **dead) {
    const TypeHeader *header = (const TypeHeader *)group->key;
    for (uint32_t index = 0; index < group->type_count; index++, header = next_header(header)) {
        visit_word(header->supertype, visit, dead);
        for (const uint64_t *word = header->words; word < (uint64_t *)next_header(header); word++) {
            visit_word(*word, visit, dead);
        }
    }
}

static void hold_group(RecursionGroup *group, RecursionGroup **dead) {
    (void)dead;
    atomic_fetch_add_explicit(&group->holders, 1, memory_order_relaxed);
}

static void drop_group(RecursionGroup *group, RecursionGroup **dead) {
    if (atomic_fetch_sub(&group->holders, 1) == 1) {
        group->next_dead = *dead;
        *dead = group;
    }
}

void canonical_hold(const CanonicalType *type) {
    if (type != NULL) {
        hold_group(type->group, NULL);
    }
}

void canonical_release(const CanonicalType *type) {
    if (type == NULL) {
        return;
    }
    TypeRegistry *registry = canonical_registry(type);
    RecursionGroup *dead = NULL;
    lock_acquire(&registry->lock);
    drop_group(type->group, &dead);
    while (dead != NULL) {
        RecursionGroup *group = dead;
        dead = group->next_dead;
        visit_mentions(group, drop_group, &dead);
        hash_table_remove(&registry->groups, &group->entry);
        group_free(group);
    }
    lock_release(&registry->lock);
}

TypeRegistry *canonical_registry(const CanonicalType *type) {
    return type->group->registry;
}

static RecursionGroup *find_equivalent(const RecursionGroup *wanted) {
    HashEntry *entry = hash_table_chain(&wanted->registry->groups, wanted->entry.hash);
    for (; entry != NULL; entry = entry->next) {
        RecursionGroup *group = CONTAINER_OF(entry, RecursionGroup, entry);
        if (entry->hash == wanted->entry.hash && group->key_size == wanted->key_size &&
            memcmp(group->key, wanted->key, group->key_size) == 0) {
            return group;
        }
    }
    return NULL;
}

// Takes over a group that has only its key, and gives the registered one, held once more.
static RecursionGroup *intern(RecursionGroup *candidate) {
    TypeRegistry *registry = candidate->registry;
    candidate->entry.hash = hash_bytes((uintptr_t)registry, candidate->key, candidate->key_size);
    lock_acquire(&registry->lock);
    RecursionGroup *group = find_equivalent(candidate);
    if (group == NULL && build_types(candidate) &&
        hash_table_add(&registry->groups, &candidate->entry)) {
        group = candidate;
        visit_mentions(group, hold_group, NULL);
    } else {
        group_free(candidate);
    }
    if (group != NULL) {
        hold_group(group, NULL);
    }
    lock_release(&registry->lock);
    return group;
}

// ---- From types to a key ------------------------------------------------------------------------

typedef struct Speller {
    const Module *module;
    const CanonicalType *const *types; // of the groups before this one
    TypeIndex group_start;
} Speller;

static uint64_t spell_value(const Speller *speller, StorageType type) {
    HeapType heap = type_heap(type);
    if (type_is_reference(type) && heap >= heap_of_index(speller->group_start)) {
        uint64_t index = heap_index(heap) - speller->group_start;
        return value_type_abstract(speller->module, type) | WORD_IN_GROUP |
               index << VALUE_ADDRESS_SHIFT;
    }
    return value_type_of(speller->module, speller->types, type) | (type == TYPE_I8 ? WORD_I8 : 0) |
           (type == TYPE_I16 ? WORD_I16 : 0);
}

static void spell_type(const Speller *speller, const DefinedType *type, TypeHeader *header) {
    static const uint8_t kinds[] = {[FORM_FUNCTION] = TYPE_CONTEXT_FUNCTION,
                                    [FORM_STRUCT] = TYPE_CONTEXT_STRUCT,
                                    [FORM_ARRAY] = TYPE_CONTEXT_ARRAY,
                                    [FORM_CONTINUATION] = TYPE_CONTEXT_CONTINUATION};
    const FunctionType *function = &type->function;
    header->kind = kinds[type->form];
    header->is_final = type->is_final;
    header->field_count = type->field_count + function->parameter_count;
    header->result_count = function->result_count;
    if (type->supertype != NO_INDEX) {
        header->supertype = spell_value(speller, REFERENCE_TYPE(heap_of_index(type->supertype)));
    }
    uint64_t *word = header->words;
    for (uint32_t index = 0; index < type->field_count; index++) {
        const FieldType *field = &type->fields[index];
        *word++ = spell_value(speller, field->type) | (field->is_mutable ? WORD_MUTABLE : 0);
    }
    for (uint32_t index = 0; index < function->parameter_count; index++) {
        *word++ = spell_value(speller, function->parameters[index]);
    }
    for (uint32_t index = 0; index < function->result_count; index++) {
        *word++ = spell_value(speller, function->results[index]);
    }
}

static RecursionGroup *add_group(TypeRegistry *registry, const Speller *speller) {
    const DefinedType *first = &speller->module->types[speller->group_start];
    const DefinedType *end = first + first->group_size;
    size_t key_size = 0;
    for (const DefinedType *type = first; type < end; type++) {
        key_size += header_size(type->field_count + type->function.parameter_count +
                                type->function.result_count);
    }
    RecursionGroup *candidate = group_new(registry, first->group_size, key_size);
    if (candidate == NULL) {
        return NULL;
    }
    TypeHeader *header = (TypeHeader *)candidate->key;
    for (const DefinedType *type = first; type < end; type++, header = next_header(header)) {
        spell_type(speller, type, header);
    }
    return intern(candidate);
}

// The module holds each group once, through the first type of its first occurrence.
static bool opens_new_group(const Module *module, TypeIndex index) {
    return module->types[index].canonical == index && module->types[index].group_start == index;
}

bool registry_add_module(TypeRegistry *registry, const Module *module,
                         const CanonicalType **types) {
    for (TypeIndex index = 0; index < module->type_count; index++) {
        if (!opens_new_group(module, index)) {
            types[index] = types[module->types[index].canonical];
            continue;
        }
        const RecursionGroup *group = add_group(registry, &(Speller){module, types, index});
        if (group == NULL) {
            return false;
        }
        memcpy(&types[index], group->types, group->type_count * sizeof *types);
    }
    return true;
}

void registry_release_module(const Module *module, const CanonicalType *const *types) {
    for (TypeIndex index = 0; index < module->type_count; index++) {
        if (opens_new_group(module, index)) {
            canonical_release(types[index]);
        }
    }
}

const CanonicalType *registry_add_function(TypeRegistry *registry, const wm_type *parameters,
                                           uint32_t parameter_count, const wm_type *results,
                                           uint32_t result_count) {
    RecursionGroup *candidate = group_new(registry, 1, header_size(parameter_count + result_count));
    if (candidate == NULL) {
        return NULL;
    }
    TypeHeader *header = (TypeHeader *)candidate->key;
    header->kind = TYPE_CONTEXT_FUNCTION;
    header->is_final = true;
    header->field_count = parameter_count;
    header->result_count = result_count;
    for (uint32_t index = 0; index < parameter_count + result_count; index++) {
        header->words[index] =
            index < parameter_count ? parameters[index] : results[index - parameter_count];
    }
    const RecursionGroup *group = intern(candidate);
    return group == NULL ? NULL : group->types[0];
}

bool registry_init(TypeRegistry *registry, uint32_t host_object_size) {
    *registry = (TypeRegistry){0};
    fork_guard_add(&registry->fork_guard, &registry->lock, NULL);
    registry->host_type = canonical_allocate(TYPE_CONTEXT_HOST, NULL, 0, 0);
    if (registry->host_type == NULL) {
        return false;
    }
    registry->host_type->context.id = take_id(registry);
    registry->host_type->shape.size = host_object_size;
    return true;
}

void registry_free(TypeRegistry *registry) {
    fork_guard_remove(&registry->fork_guard);
    hash_table_free(&registry->groups, NULL);
    free(registry->free_ids);
    free(registry->host_type);
}
