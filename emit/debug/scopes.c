// Finds the inlined calls and the source's blocks that have code, their ranges of it, and their
// variables.
#include "emit/debug/description.h"
#include "wasm/support/hash_map.h"
#include "wasm/support/sort.h"

// About how many bytes are written for each.
enum {
    BLOCK_SIZE = 16,
    RANGE_SIZE = 4,
};

typedef struct ScopeFinder {
    Description *description;
    const SsaFunction *ssa;
    ScopeId *originals; // by inlined call: the scope of its first copy, or NO_SCOPE
    HashMap *blocks;    // within a frame, by entry of the source: its scope
} ScopeFinder;

static ScopeId add_scope(Description *description, Scope scope) {
    ScopeId id = description->scopes.count;
    scope.first_child = NO_SCOPE;
    scope.next_sibling = description->scopes.items[scope.parent].first_child;
    VECTOR_PUSH(description->arena, &description->scopes, scope);
    description->scopes.items[scope.parent].first_child = id;
    return id;
}

// NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_ENTRY
static ScopeId enter_block(const ScopeFinder *finder, ScopeId frame, EntryId entry,
                           SsaValue value) {
    Description *description = finder->description;
    const EntryTree *tree = &description->source->tree;
    if (entry == 0 || description->scopes.items[frame].source == 0 ||
        dwarf_tag(tree, entry) == DW_TAG_subprogram || description->source_budget <= 0) {
        return frame;
    }
    ScopeId *id = hash_map_at(finder->blocks, frame, KEY_OF(entry));
    if (*id == NOT_IN_MAP) {
        description->source_budget -= (int64_t)BYTE_WORK * BLOCK_SIZE;
        ScopeId parent = enter_block(finder, frame, tree->entries.items[entry].parent, value);
        *id = add_scope(
            description,
            (Scope){.source = entry, .frame = frame, .parent = parent, .entry_value = value});
    }
    return *id;
}

// A constant belongs to no block, though code may stand at its place in one.
static BlockId block_around(const SsaFunction *ssa, SsaValue value) {
    while (ssa_at(ssa, value)->block == NO_BLOCK) {
        value++;
    }
    return ssa_at(ssa, value)->block;
}

static bool continues_scope(const ScopeFinder *finder, const Scope *scope, SsaValue value) {
    return ssa_dominates(finder->ssa, block_around(finder->ssa, scope->entry_value),
                         block_around(finder->ssa, value));
}

// The innermost frame of code that has this position and stands at this value.
// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_INLINING_DEPTH
static ScopeId enter_scope(const ScopeFinder *finder, uint32_t position, SsaValue value) {
    Description *description = finder->description;
    InlinedCalls calls = finder->ssa->inlined_calls;
    const InlinedCall *call = find_inlined_call(calls, position);
    if (call == NULL) {
        return 0;
    }
    uint32_t offset =
        source_frame_at(description->module, finder->ssa->index, calls, call->call).offset;
    ScopeId parent = enter_block(finder, enter_scope(finder, call->call, value),
                                 source_scope_at(description->source, offset), value);
    ScopeId *original = &finder->originals[call - calls.items];
    if (*original != NO_SCOPE) {
        ScopeId latest = description->scopes.items[*original].latest;
        const Scope *scope = &description->scopes.items[latest];
        if (scope->parent == parent && continues_scope(finder, scope, value)) {
            return latest;
        }
    }
    ScopeId id = description->scopes.count;
    *original = MIN(*original, id);
    Scope scope = {
        .source = source_function(description->source, call->callee).entry,
        .frame = id,
        .function = call->callee,
        .call = offset,
        .original = *original,
        .parent = parent,
        .entry_value = value,
    };
    add_scope(description, scope);
    description->scopes.items[*original].latest = id;
    return id;
}

static void extend_scopes(Description *description, CodeStep *step) {
    if (description->source->functions != NULL && description->source_budget <= 0) {
        step->scope = 0;
        step->offset = outermost_offset(description->ssa->inlined_calls, step->position);
    }
    for (ScopeId id = step->scope; id != 0; id = description->scopes.items[id].parent) {
        Scope *scope = &description->scopes.items[id];
        description->source_budget--;
        if (scope->ranges.count != 0 && VECTOR_LAST(&scope->ranges).end == step->code.start) {
            VECTOR_LAST(&scope->ranges).end = step->code.end;
        } else {
            VECTOR_PUSH(description->arena, &scope->ranges, step->code);
            description->source_budget -= (int64_t)BYTE_WORK * RANGE_SIZE;
        }
        // A trap stub has the value of its instruction, and comes later.
        if (step->value == scope->entry_value && scope->entry == 0) {
            scope->entry = scope->ranges.count;
        }
    }
}

// Steps are given their scopes in the order of the SSA, in which each copy's entry comes first.
static void place_steps(const ScopeFinder *finder, SortItem *order, uint32_t count) {
    Description *description = finder->description;
    const SsaFunction *ssa = finder->ssa;
    sort_items(description->arena, order, count);
    for (uint32_t index = 0; index < count; index++) {
        CodeStep *step = &description->steps.items[order[index].index];
        step->offset =
            source_frame_at(description->module, ssa->index, ssa->inlined_calls, step->position)
                .offset;
        step->scope = enter_block(finder, enter_scope(finder, step->position, step->value),
                                  source_scope_at(description->source, step->offset), step->value);
    }
    for (uint32_t index = 0; index < description->steps.count; index++) {
        extend_scopes(description, &description->steps.items[index]);
    }
}

static void find_variables(const ScopeFinder *finder) {
    const SsaNotes *notes = finder->ssa->notes;
    const Variable *variables = notes->variables.items;
    for (VariableId first = 0, end = 0; first < notes->variables.count; first = end) {
        do {
            end++;
        } while (end < notes->variables.count && variables[end].body == variables[first].body);
        InlinedCalls calls = finder->ssa->inlined_calls;
        const InlinedCall *call = find_inlined_call(calls, variables[first].body);
        ScopeId id = call == NULL ? 0 : finder->originals[call - calls.items];
        if (id != NO_SCOPE) {
            finder->description->scopes.items[id].first_variable = first;
            finder->description->scopes.items[id].variable_count = end - first;
        }
    }
}

void find_scopes(Description *description) {
    Arena *arena = description->arena;
    const SsaFunction *ssa = description->ssa;
    VECTOR_PUSH(arena, &description->scopes,
                (Scope){.source = source_function(description->source, ssa->index).entry,
                        .function = ssa->index,
                        .first_child = NO_SCOPE});
    VECTOR_PUSH(arena, &description->scopes.items[0].ranges,
                (CodeRange){0, description->code->instructions_size});
    VECTOR(SortItem) order = {0};
    for (uint32_t index = 0; index < description->steps.count; index++) {
        const CodeStep *step = &description->steps.items[index];
        if (position_is_inlined(step->position) || description->source->functions != NULL) {
            VECTOR_PUSH(arena, &order, (SortItem){step->value, index});
        }
    }
    HashMap blocks = hash_map_new(arena);
    ScopeFinder finder = {description, ssa, ARENA_ONES(arena, ScopeId, ssa->inlined_calls.count),
                          &blocks};
    if (order.count != 0) {
        place_steps(&finder, order.items, order.count);
    }
    find_variables(&finder);
}
