// Whether this processor can run generated code.
#pragma once

// The names of the instruction set extensions that code uses and this machine lacks, with commas
// between them. Null if there are none.
const char *processor_missing_extensions(void);
