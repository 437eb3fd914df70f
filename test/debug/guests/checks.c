// Needs no C library, so that a few bytes make a component of it.

void check(int value) {
    if (value > 2) {
        __builtin_trap();
    }
}

__attribute__((export_name("run"))) void run(void) {
    check(3);
}
