// A C++ exception leaves a host function, passes the guest, and is caught with all as it was.
#include <cstdio>
#include <stdexcept>
#include <string>

extern "C" {
#include "test/hosts/plugin.h"
}

namespace {

PluginGuest *thrower;
int destroyed_count;

struct Counted {
    ~Counted() {
        destroyed_count++;
    }
};

void throw_error() {
    throw std::runtime_error("thrown");
}

// The sums are live across the call, so they lie in registers that the unwinder must restore.
__attribute__((noinline)) long catch_error(long seed) {
    long first = seed * 3, second = seed * 5, third = seed * 7, fourth = seed * 11;
    asm volatile("" : "+r"(first), "+r"(second), "+r"(third), "+r"(fourth));
    try {
        Counted counted;
        plugin.load(thrower, 0);
    } catch (const std::runtime_error &error) {
        return first + second + third + fourth + (error.what() == std::string("thrown"));
    }
    return 0;
}

long caught_sum;

void catch_below_guest() {
    caught_sum += catch_error(100);
}

} // namespace

int main() {
    thrower = plugin.start(111, throw_error);
    PluginGuest *outer = plugin.start(222, catch_below_guest);
    caught_sum = catch_error(1);
    int32_t secret = plugin.load(outer, 0);
    int32_t trap = -plugin.load(outer, -1);
    plugin.stop(thrower);
    plugin.stop(outer);
    std::printf("sum %ld, destroyed %d, secret %d, trap %d\n", caught_sum, destroyed_count, secret,
                trap);
    bool is_right = caught_sum == 27 + 2 * 2601 && destroyed_count == 3 && secret == 222 &&
                    trap == WM_TRAP_MEMORY_OUT_OF_BOUNDS;
    return is_right ? 0 : 1;
}
