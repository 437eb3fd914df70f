// Removes allocations that do not escape. Unlike other optimizations, it runs before the copy.
#pragma once

#include "lower/analysis/facts.h"
#include "lower/copy/log.h"

// For a pruned function, which it leaves pruned.
void replace_scalars(SsaFunction *function, const ModuleFacts *facts, OptimizationLog *log);
