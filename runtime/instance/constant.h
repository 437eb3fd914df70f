// Evaluates the constant expressions of a module for one of its instances.
#pragma once

#include "runtime/instance/instance.h"

// A value on the evaluator's stack, where the collector can find it.
struct Operand {
    wm_raw value;
    bool is_traced;
};

// The globals that the expression reads must have their values. An absent expression gives zeros.
// A reference in the result is not rooted. The meter counts each instruction, and each object.
wm_error *constant_evaluate(wm_instance *instance, const ConstantExpression *expression,
                            Meter *meter, wm_raw *result);
