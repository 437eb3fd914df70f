// The instructions of stack switching, as wasm/abi/continuations.h describes them.
//
// A helper changes the chain of stacks, and names a SwitchPoint. Its stub then exchanges that with
// the exit frame and the guest's registers, and so returns on another stack.
#pragma once

#include "runtime/execute/call.h"

HelperFunction helper_cont_new, helper_cont_bind, helper_suspend, helper_resume,
    helper_resume_throw, helper_resume_throw_ref, helper_switch;

// After STOP_SWITCH_AND_STEP: begins the continuation, or throws in it. Gives what
// call_demand_function would.
HostResult switching_step(Call *call);
// For a continuation whose function has returned, with its results in the Transfer.
HostResult switching_finish(Call *call);
