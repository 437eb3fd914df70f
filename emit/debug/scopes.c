// Finds the inlined calls that have code, their ranges of it, and their variables.
#include "emit/debug/description.h"
#include "wasm/support/sort.h"

typedef struct ScopeFinder {
    Description *description;
    const SsaFunction *ssa;
    ScopeId *originals; // by inlined call: the scope of its first copy, or NO_SCOPE
} ScopeFinder;

static bool continues_scope(const ScopeFinder *finder, const Scope *scope, SsaValue value) {
    return ssa_dominates(finder->ssa, ssa_at(finder->ssa, scope->entry_value)->block,
                         ssa_at(finder->ssa, value)->block);
}

// The innermost scope of code that has this position and stands at this value.
// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_INLINING_DEPTH
static ScopeId enter_scope(const ScopeFinder *finder, uint32_t position, SsaValue value) {
    Description *description = finder->description;
    InlinedCalls calls = finder->ssa->inlined_calls;
    const InlinedCall *call = find_inlined_call(calls, position);
    if (call == NULL) {
        return 0;
    }
    ScopeId parent = enter_scope(finder, call->call, value);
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
        .function = call->callee,
        .call = source_frame_at(description->module, finder->ssa->index, calls, call->call).offset,
        .original = *original,
        .parent = parent,
        .first_child = NO_SCOPE,
        .next_sibling = description->scopes.items[parent].first_child,
        .entry_value = value,
    };
    VECTOR_PUSH(description->arena, &description->scopes, scope);
    description->scopes.items[parent].first_child = id;
    description->scopes.items[*original].latest = id;
    return id;
}

static void extend_scopes(Description *description, ScopeId innermost, const CodeStep *step) {
    for (ScopeId id = innermost; id != 0; id = description->scopes.items[id].parent) {
        Scope *scope = &description->scopes.items[id];
        if (scope->ranges.count != 0 && VECTOR_LAST(&scope->ranges).end == step->code.start) {
            VECTOR_LAST(&scope->ranges).end = step->code.end;
        } else {
            VECTOR_PUSH(description->arena, &scope->ranges, step->code);
        }
        // A trap stub has the value of its instruction, and comes later.
        if (step->value == scope->entry_value && scope->entry == 0) {
            scope->entry = scope->ranges.count;
        }
    }
}

// Steps are given their scopes in the order of the SSA, in which each copy's entry comes first.
static void find_calls(const ScopeFinder *finder, SortItem *inlined, uint32_t count) {
    Description *description = finder->description;
    ScopeId *innermost = ARENA_ZEROS(description->arena, ScopeId, description->steps.count);
    sort_items(description->arena, inlined, count);
    for (uint32_t index = 0; index < count; index++) {
        const CodeStep *step = &description->steps.items[inlined[index].index];
        innermost[inlined[index].index] = enter_scope(finder, step->position, step->value);
    }
    for (uint32_t index = 0; index < description->steps.count; index++) {
        extend_scopes(description, innermost[index], &description->steps.items[index]);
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
                (Scope){.function = ssa->index, .first_child = NO_SCOPE});
    VECTOR(SortItem) inlined = {0};
    for (uint32_t index = 0; index < description->steps.count; index++) {
        const CodeStep *step = &description->steps.items[index];
        if (position_is_inlined(step->position)) {
            VECTOR_PUSH(arena, &inlined, (SortItem){step->value, index});
        }
    }
    ScopeFinder finder = {description, ssa, ARENA_ONES(arena, ScopeId, ssa->inlined_calls.count)};
    if (inlined.count != 0) {
        find_calls(&finder, inlined.items, inlined.count);
    }
    find_variables(&finder);
}
