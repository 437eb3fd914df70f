// Gives a host's name in Unicode the form that resolvers take (RFC 3492).
#pragma once

#include "runtime/wasi/host/network/addresses.h"

// As host_parse_name, for valid UTF-8. What is not ASCII is neither lowered nor normalized.
bool host_parse_unicode_name(Bytes text, char name[HOST_NAME_SIZE]);
