// What the tests use of glibc, and musl lacks.
#include <ucontext.h>

#include "test/unit/support/guest.h"
#include "wasm/support/float_mode.h"

#ifndef __GLIBC__
#include <fenv.h>

static void set_unmasked(int exceptions, bool is_unmasked) {
#ifdef __x86_64__
    FloatMode bits = (FloatMode)exceptions << 7;
    bool sets = !is_unmasked;
#else
    FloatMode bits = (FloatMode)exceptions << 8;
    bool sets = is_unmasked;
#endif
    float_mode_set(sets ? float_mode_get() | bits : float_mode_get() & ~bits);
}

void feenableexcept(int exceptions) {
    set_unmasked(exceptions, true);
}

void fedisableexcept(int exceptions) {
    set_unmasked(exceptions, false);
}

// What a context keeps in place of its registers. It has a function until it first runs.
typedef struct Place {
    void (*function)(void);
    sigjmp_buf jump;
} Place;

_Static_assert(sizeof(Place) <= sizeof(mcontext_t), "it fits");

int getcontext(ucontext_t *context) {
    return pthread_sigmask(SIG_SETMASK, NULL, &context->uc_sigmask);
}

void makecontext(ucontext_t *context, void (*function)(void), int count, ...) {
    assert_int_equal(count, 0);
    ((Place *)&context->uc_mcontext)->function = function;
}

int setcontext(const ucontext_t *context) {
    Place *place = (Place *)&context->uc_mcontext;
    if (place->function == NULL) {
        siglongjmp(place->jump, 1);
    }
    pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, NULL);
    uintptr_t top = ((uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size) / 16 * 16;
#ifdef __x86_64__
    __asm__ volatile("mov %0, %%rsp; call *%1" : : "r"(top), "r"(place->function) : "memory");
#else
    __asm__ volatile("mov sp, %0; blr %1" : : "r"(top), "r"(place->function) : "memory");
#endif
    __builtin_trap();
}

int swapcontext(ucontext_t *saved, const ucontext_t *context) {
    Place *place = (Place *)&saved->uc_mcontext;
    place->function = NULL;
    return sigsetjmp(place->jump, 1) == 0 ? setcontext(context) : 0;
}
#endif
