// Replaces the resources in a type, which is how a type is applied and how it makes fresh ones.
//
// A substitution notes what it has done in the nodes themselves. So it visits each node once, and
// it is over as soon as another begins.
#pragma once

#include "decode/component/type_graph.h"

typedef struct Substitution {
    ComponentDecoder *decoder;
    uint32_t visit;
    bool replaces_names;    // each imported type becomes the very node that was given for it
    const Binder *to_renew; // its resources become fresh ones, unless it is null
    Binder *new_binder;     // of those; null if they last only for a comparison
} Substitution;

Substitution begin_substitution(ComponentDecoder *decoder);

// Pairs the members of two instances. Each resource of `binder` among the expected ones will be
// replaced by the actual one in its place. What does not pair up is left for subtyping to report.
void bind_members(Substitution *substitution, const ComponentType *actual,
                  const ComponentType *expected, const Binder *binder);

// Gives the type itself if nothing in it changes. Null gives null.
const ComponentType *substitute_type(Substitution *substitution, const ComponentType *type);

// A copy in which the resources that the type binds on that side are fresh ones of `new_binder`.
const ComponentType *open_type(ComponentDecoder *decoder, const ComponentType *type,
                               Direction direction, Binder *new_binder);

// Whether the type mentions a resource that it does not bind: one of `binder`, or any if null.
bool has_free_resource(ComponentDecoder *decoder, const ComponentType *type, const Binder *binder);
