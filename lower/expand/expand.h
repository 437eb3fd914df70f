// The copy of a pruned function that expands every wasm operation.
#pragma once

#include "lower/analysis/facts.h"
#include "lower/analysis/roots.h"
#include "lower/copy/log.h"

SsaFunction *expand_function(const SsaFunction *function, const ModuleFacts *facts,
                             const Roots *roots, OptimizationLog *log);
