// Whether this processor can run generated code.
#pragma once

#include <stdbool.h>

// The names of the instruction set extensions that code uses and this machine lacks, with commas
// between them. Null if there are none.
const char *processor_missing_extensions(void);

// On x86-64 only.
bool processor_is_amd(void);
