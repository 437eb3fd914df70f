// A guest with a store of its own, which lets a test do anything in the middle of a call.
//
// Every export takes and gives an i32. Those whose names start with "pause" first call the host.
//
//   get, pause-get          the secret in its memory
//   pause-trap              reads out of bounds, in a function that it calls
//   pause-spin              never returns
//   half, pause-half        half of the float with these bits
//   inverse, pause-inverse  1 divided by the argument, as the bits of a float
//   pause-keep              gives the argument, which it keeps in an object across the pause
//   pause-wide              pauses in a host function with many parameters and checked values
//   pause-catch             throws and catches, and gives the secret
//   descend-pause           recurses as deep as the argument says, and pauses there
//   deep                    overflows the stack
#pragma once

#include "test/unit/support/guest.h"

typedef struct Plugged Plugged;
typedef void PauseAction(Plugged *plugged);

struct Plugged {
    wm_store *store;
    wm_instance *instance;
    PauseAction *on_pause; // or null
    wm_error *error;       // for the host function to return, once
};

Plugged *plugged_new(const Guest *guest, int32_t secret, PauseAction *on_pause);
void plugged_free(Plugged *plugged);

// Checks that the error is the trap of "pause-trap", with both of its frames, and frees it.
void expect_trap_of_pause(wm_error *error);
