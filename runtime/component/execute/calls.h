// A call that may outlast the moment in which it is made, as its caller sees it.
//
// The caller is a guest, to which this is a subtask, or the host. The callee is a task or a
// function of the host. A call between guests that is not async goes through an adapter and has no
// record.
#pragma once

#include "runtime/component/execute/values.h"
#include "runtime/component/execute/waitables.h"

// The values are the ABI's.
typedef enum CallState {
    CALL_IS_STARTING,
    CALL_HAS_STARTED,
    CALL_HAS_RETURNED,
    CALL_WAS_CANCELLED_BEFORE_START,
    CALL_WAS_CANCELLED_BEFORE_RETURN,
} CallState;

typedef enum Held {
    HOLDS_NOTHING,
    HOLDS_LENT_ARGUMENTS,
    HOLDS_ARGUMENTS, // this and the next are copies from value_keep
    HOLDS_RESULT,    // of a host function, until the guest can take it
} Held;

struct wm_call {
    Waitable waitable; // first, since a handle points to both
    Link link;
    Job job;
    const Binding *caller; // null for the host
    const Binding *callee;
    ComponentTask *task; // until it is resolved
    CallState state;
    Held holds;
    bool is_resolved;
    bool is_reported; // the caller knows that
    bool is_cancel_requested;
    bool is_in_host;  // the function of the host has not returned yet
    bool is_deferred; // by that function
    bool is_awaited;  // by a host that blocks, and takes `value` as a copy from malloc
    Lenders lenders;
    wm_finalizer on_cancel; // of the host as callee
    void *cancel_data;
    wm_result_callback on_result; // of the host as caller
    void *result_data;
    wm_val value;
    wm_raw slots[MOST_SLOTS]; // a guest's arguments; the first takes its result
};

// ---- For the callee -----------------------------------------------------------------------------

// Moves the arguments into the task's slots.
bool call_pass_arguments(wm_call *call, wm_raw *slots);
// Lifts the result through the binding, which is the callee or its task.return, and delivers it.
bool call_pass_result(wm_call *call, const Binding *from, uint32_t most_flat, const wm_raw *slots);
void call_confirm_cancel(wm_call *call);
// As wm_call_return.
bool call_return_from_host(wm_call *call, const wm_val *result);

// ---- For the caller -----------------------------------------------------------------------------

// The payload of its event.
uint32_t call_report(wm_call *call);

// The arguments are a record, and have been checked. They are copied, and the call begins when the
// scheduler next runs.
wm_call *call_from_host(const Binding *function, const wm_val *arguments);
void call_cancel_from_host(wm_call *call);
// Runs the store until the call is over.
bool call_and_wait(const Binding *function, const wm_val *arguments, wm_val *result);

// In a store that has failed: tells the host that the call is over.
void call_abandon(wm_call *call);
