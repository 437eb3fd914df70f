// Starts and ends the threads of a group.
//
// A failure in one thread ends all. The thread leaves its error with the group and interrupts the
// leader, and every interruption of a leader reaches its threads.
#pragma once

#include "runtime/instance/thread_group.h"

// Makes the store a leader, unless it is in a group. Null if memory is short.
ThreadGroup *threads_group(wm_store *store);

// Finds a place for a new store, which then shares the spawner's limits and is interrupted with it.
// Null if there are too many threads, or memory is short.
GuestThread *threads_admit(wm_instance *spawning, wm_store *store);
// Lets go of the thread's store, which may then be freed. An error, if any, ends all other threads.
void threads_dismiss(GuestThread *thread, wm_error *error);
// Frees its place. That is the last that a thread may do, since the leader waits for no more.
void threads_vacate(ThreadGroup *group, GuestThread *thread);

// For a call of a store in a group that has failed. Gives the error to report in its place.
wm_error *threads_on_failure(wm_store *store, wm_error *error);
// See wm_store_end_threads. It takes any store.
wm_error *threads_end(wm_store *store);
// The same for a store that is being freed. Nothing interrupts it any more.
void threads_free(wm_store *store);
