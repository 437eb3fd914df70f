// Shares out a group's fuel. Generated code counts down a word of its own store, with no atomic
// operation, and the store draws another portion when that runs out.
#include "runtime/instance/thread_group.h"

enum {
    // A portion is this part of an even share. Smaller ones leave less with threads that wait, and
    // each costs a trap.
    PORTIONS_PER_SHARE = 256,
    SMALLEST_PORTION = 256,
};

bool store_draw_fuel(wm_store *store, uint64_t needed) {
    ThreadGroup *group = store->group;
    needed = MIN(needed, INT64_MAX / 2);
    if (group != NULL && store_fuel(store) < (int64_t)needed) {
        uint64_t missing = needed - (uint64_t)store_fuel(store);
        uint64_t left = group->fuel;
        uint64_t portion = left / PORTIONS_PER_SHARE / group->store_count;
        uint64_t wanted = missing + MAX(portion, SMALLEST_PORTION);
        while (!atomic_compare_exchange_weak(&group->fuel, &left, left - MIN(left, wanted))) {
        }
        // The guest may have its fuel in a register, so the floor sinks instead, unless a slice has
        // raised that.
        bool is_sliced = store->context.fuel_floor > -store->fuel_offset;
        store->fuel_offset += (int64_t)MIN(left, wanted);
        store->context.fuel_floor = is_sliced ? store->context.fuel_floor : -store->fuel_offset;
    }
    return store_fuel(store) >= (int64_t)needed;
}

int64_t store_fuel_in_reach(const wm_store *store) {
    const ThreadGroup *group = store->group;
    uint64_t own = (uint64_t)MAX(store_fuel(store), 0);
    uint64_t shared = group == NULL ? 0 : group->fuel;
    return (int64_t)MIN(own + MIN(shared, INT64_MAX), INT64_MAX);
}
