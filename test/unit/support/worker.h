// A component for the tests of calls that wait, and the imports that it needs.
//
// Each of these is async unless it says otherwise, and takes and gives a u32.
//
//   quick      gives its argument plus one at once
//   block      gives the length of what `slow` gives, for which it waits on its stack
//   await      the same with a callback; it passes a cancellation on
//   park       waits in a callback for nothing but its cancellation
//   stand      recurses so deep, and then waits on its stack for ever, without the lock
//   count      counts up to its argument, and keeps that in its context meanwhile
//   pressure   not async: turns backpressure on or off
//   poke       not async: calls `hook`, and adds the number of strings that arrived meanwhile
//   hold       not async: gives what `hook` gives
//   crash      traps
//
// And with other types:
//
//   shout(stream<u8>) -> stream<u8>    adds one to each byte
//   twice(future<u32>) -> future<u32>
//   keep(thing) -> u32                 keeps the thing, and parks
//   first(stream<thing>) -> thing      reads one, and drops the stream
#pragma once

#include "test/unit/support/component_host.h"

enum {
    MOST_DEFERRED = 8
};

typedef struct Worker Worker;
typedef wm_error *Hook(Worker *worker, wm_call *call, uint32_t argument);

struct Worker {
    Host *host;
    Hook *hook;
    wm_call *deferred[MOST_DEFERRED]; // the calls of `slow`, by their arguments
    unsigned cancel_count;
};

extern const PartText worker_text;
extern const wm_member worker_imports[3];

// The worker lasts as long as the test.
Worker *worker_new(Host *host);
// Ends a call of `slow`.
wm_error *worker_answer(Worker *worker, uint32_t argument, const char *answer);

// What a wm_result_callback has been given.
typedef struct Outcome {
    unsigned count;
    bool has_result;
    wm_val result; // without its parts
    wm_call *call;
} Outcome;

void note_outcome(void *outcome, const wm_val *result);
// The outcome lasts as long as the test.
Outcome *start_call(Host *host, const char *name, wm_val argument);

#define EXPECT_PENDING(outcome) assert_int_equal((outcome)->count, 0)
#define EXPECT_NO_RESULT(outcome) assert_true((outcome)->count == 1 && !(outcome)->has_result)
#define EXPECT_RESULT(outcome, number) \
    assert_true((outcome)->count == 1 && (outcome)->has_result && (outcome)->result.u32 == (number))
