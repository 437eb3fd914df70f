// The names of interfaces, and which of their versions can stand for which.
#pragma once

#include "wasm/module.h"

// Whether the two have the same name, and versions that agree up to their first number that is not
// zero. A version before a release agrees only with itself.
bool interfaces_are_compatible(Name left, Name right);

// Without its version.
Name interface_base(Name interface);
// For two of one name: negative, zero or positive, like memcmp.
int compare_versions(Name left, Name right);
