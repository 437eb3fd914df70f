// Charges fuel for the runtime's work, and looks for an interruption between its steps.
#include "runtime/instance/meter.h"

#include <string.h>

#include "runtime/instance/thread_group.h"

enum {
    // A fill copies a run of elements over and over. One of this size stays in the nearest cache.
    LONGEST_FILL_RUN = 8 << 10
};

bool meter_may_go_on(Meter *meter) {
    if (meter->store != NULL && meter->store->interruptions != 0) {
        meter->trap = TRAP_INTERRUPTED;
    }
    return meter->trap == TRAP_NONE;
}

bool meter_spend(Meter *meter, uint64_t fuel) {
    if (meter->spends_fuel) {
        store_draw_fuel(meter->store, fuel);
        uint64_t left = (uint64_t)MAX(store_fuel(meter->store), 0);
        // Past the end of a slice this goes below the floor, and the code pauses at its next
        // charge.
        meter->store->context.fuel = (int64_t)(left - MIN(left, fuel)) - meter->store->fuel_offset;
        if (fuel > left) {
            meter->trap = TRAP_OUT_OF_FUEL;
        }
    }
    return meter_may_go_on(meter);
}

bool meter_count(Meter *meter, uint64_t bytes) {
    uint64_t paid = fuel_for_bytes(meter->bytes);
    meter->bytes += bytes;
    return meter->bytes <= FREE_BYTES || meter_spend(meter, fuel_for_bytes(meter->bytes) - paid);
}

void meter_refund(Meter *meter) {
    if (meter->spends_fuel) {
        meter->store->context.fuel += (int64_t)fuel_for_bytes(meter->bytes);
    }
}

uint64_t meter_affordable_bytes(const Meter *meter) {
    int64_t fuel = meter->spends_fuel ? store_fuel_in_reach(meter->store) : INT64_MAX;
    return (uint64_t)MIN(fuel, INT64_MAX / BYTES_PER_FUEL) * BYTES_PER_FUEL +
           (FREE_BYTES - MIN(meter->bytes, FREE_BYTES));
}

bool move_in_steps(Meter *meter, void *to, const void *from, size_t size) {
    Steps steps = {.meter = meter, .left = size, .is_backward = (uintptr_t)to > (uintptr_t)from};
    while (steps_next(&steps)) {
        memmove((uint8_t *)to + steps.offset, (const uint8_t *)from + steps.offset, steps.size);
    }
    return steps.left == 0;
}

static void repeat_element(uint8_t *to, const void *element, size_t element_size, size_t size) {
    if (element_size == 1) {
        memset(to, *(const uint8_t *)element, size);
        return;
    }
    memcpy(to, element, element_size);
    size_t run = element_size;
    for (size_t filled = element_size; filled < size;) {
        run = filled <= LONGEST_FILL_RUN ? filled : run;
        memcpy(to + filled, to, MIN(run, size - filled));
        filled += run;
    }
}

bool fill_in_steps(Meter *meter, void *to, const void *element, size_t element_size, size_t size) {
    Steps steps = {.meter = meter, .left = size};
    while (steps_next(&steps)) {
        repeat_element((uint8_t *)to + steps.offset, element, element_size, steps.size);
    }
    return steps.left == 0;
}
