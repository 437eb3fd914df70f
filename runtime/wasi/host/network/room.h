// Tells how much a pipe or a socket will take without waiting.
//
// No system call says that, so it is worked out from what Linux promises, and errs on the low side.
// It can still be too high if another process writes too, or the system is short of memory.
// A device that is ready counts as a pipe.
#pragma once

#include "runtime/wasi/host/files.h"

// The most that the next write can be. It is 0 only while a poll would not find the file writable.
size_t host_room(const HostFile *file);
// What is sure to be left of that after a write, without asking the system again.
size_t host_room_after(size_t room, size_t written);
