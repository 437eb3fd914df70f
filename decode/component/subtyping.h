// Whether an item may stand where another is expected. Each function raises if it may not.
//
// Instances, components and core modules have subtypes. All other types must be equal.
#pragma once

#include "decode/component/mismatch.h"

// Compares the types of two items of one sort. An expected instance type may bind resources.
void check_item_type(ComponentDecoder *decoder, Sort sort, const ComponentType *actual,
                     const ComponentType *expected, const Trail *trail);

// Checks the arguments, which are the members of an instance, and gives the type of the new
// instance. The resources that the component makes are fresh ones of `binder`.
const ComponentType *apply_component_type(ComponentDecoder *decoder, const ComponentType *component,
                                          const ComponentType *arguments, Binder *binder,
                                          const Trail *trail);
