// The core functions that `canon` defines, and those that adapters import.
#pragma once

#include "runtime/component/execute/threads.h"

// It takes its arguments from the slots, and leaves its result in the first.
typedef Progress Builtin(const Binding *builtin, wm_raw *slots);

// Runs the one that the binding's canon names.
Builtin builtin_run;
// The same as a raw host function, whose data is the binding.
wm_error *builtin_call(wm_caller *caller, void *binding, wm_raw *slots);

// The raw host function for an import of the adapter that stands for a binding.
wm_raw_host_func adapter_helper(AdapterImport import);

// Removes the handle and gives what it was. It runs the host's destructor, but not a guest's.
bool resource_drop(const Binding *builtin, uint32_t number, Handle *handle);

// calls.c
Builtin builtin_lower;
Builtin builtin_subtask_cancel;
Builtin builtin_subtask_drop;
// tasks.c
Builtin builtin_task_return;
Builtin builtin_task_cancel;
// waitables.c
Builtin builtin_waitable_set_new;
Builtin builtin_waitable_set_wait;
Builtin builtin_waitable_set_drop;
Builtin builtin_waitable_join;
// channels.c, each for streams and futures
Builtin builtin_channel_new;
Builtin builtin_channel_copy;
Builtin builtin_channel_cancel;
Builtin builtin_channel_drop;
// thread_builtins.c
Builtin builtin_thread_index;
Builtin builtin_thread_new_indirect;
Builtin builtin_thread_resume_later;
Builtin builtin_thread_block;
Builtin builtin_thread_switch;
// error_contexts.c
Builtin builtin_error_context_new;
Builtin builtin_error_context_message;
Builtin builtin_error_context_drop;
