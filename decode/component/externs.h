// The rules for what is imported or exported, apart from subtyping.
#pragma once

#include "decode/component/names.h"

// Checks the name, and that it suits the item. The resource of a constructor or method must have
// got its name in this list.
void add_extern_member(ComponentDecoder *decoder, MemberList *list, Direction direction,
                       ExternName name, Sort sort, const ComponentType *type);

// Raises unless each resource, record, variant, enum and flags that an import or export of the
// current scope uses has a name outside. Notes the names that the item itself gives.
void check_visibility(ComponentDecoder *decoder, Direction direction, Sort sort,
                      const ComponentType *type);
