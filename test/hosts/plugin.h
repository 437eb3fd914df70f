// What plugin.c offers. It is built twice, each time with its own copy of libwasmunch.a.
#pragma once

#include "wasmunch.h"

typedef struct PluginGuest PluginGuest;

typedef struct Plugin {
    // Its memory holds the secret. `on_pause` may be null. Null if that fails.
    PluginGuest *(*start)(int32_t secret, void (*on_pause)(void));
    // Pauses, and gives the i32 at this address, or the negated wm_trap.
    int32_t (*load)(PluginGuest *guest, int32_t address);
    // Pauses and spins until the timeout, and gives the wm_trap.
    wm_trap (*spin)(PluginGuest *guest, uint64_t nanoseconds);
    void (*stop)(PluginGuest *guest);
} Plugin;

extern const Plugin plugin;
