// A module with enough data to be given an image.
#pragma once

#include "test/unit/support/guest.h"

// Its data is many copies of the letter.
wm_module *data_module(const Guest *guest, char letter);
// Makes an instance in a new store, checks its data, writes over some, and frees the store.
void check_and_spoil_data(const Guest *guest, wm_module *module, char letter);
