// What a thread needs in order to run guest code.
#pragma once

#include <stdatomic.h>

#include "runtime/platform/pages.h"
#include "runtime/platform/stubs.h"
#include "runtime/platform/sync.h"
#include "runtime/platform/thread_local.h"
#include "wasm/support/float_mode.h"

enum {
    THREAD_ID_BITS = 22
};

// How the floating-point mode and the base of memory are found out, on each way into a guest.
typedef enum Inspection {
    INSPECTION_NONE,    // the base cannot be read without a system call, so it is always set
    INSPECTION_READING, // of both registers
    // Reading the mode takes 7 ns on AMD's processors, so it is inferred from a little arithmetic.
    // An exception that the host has unmasked then shows itself by a signal, which ends this. So
    // does a store without signals.
    INSPECTION_INFERRING,
} Inspection;

// Each copy of the library in a process has its own. So it holds only what no other can change.
typedef struct Thread {
    // Null whenever code of the host runs, but for a signal handler.
    struct Call *volatile running;
    // A call from a stack pointer in this range needs no preparation. It is the thread's own stack
    // without the headroom, and is empty until the thread has been prepared on that stack.
    uintptr_t stack_floor;
    size_t ready_stack_size[2]; // by whether the store uses signals
    int id;                     // zero until it is prepared
    uint8_t inspection;         // an Inspection
    bool has_met[2];            // a store without signals, and one with them
    volatile bool is_blocking;  // see wm_caller_begin_blocking
    uint8_t retry_count;        // of the interrupting signal
    int retry_timer;            // its id plus one, or zero
    uintptr_t stack_bottom;
    size_t stack_size;
    Reservation signal_stack; // empty if the thread had one already
} Thread;

extern _Thread_local Thread thread_state TLS_MODEL __attribute__((visibility("hidden")));

// A compiler takes the address of a thread's variable for a constant. But a coroutine may come back
// from a host function on another thread, so this looks each time.
#if HAS_STATIC_TLS
static inline Thread *current_thread(void) {
    Thread *thread = NULL;
#ifdef __x86_64__
    __asm__ volatile("mov %%fs:0, %0; add thread_state@gottpoff(%%rip), %0"
                     : "=r"(thread)
                     :
                     : "memory", "cc");
#else
    __asm__ volatile("adrp %0, :gottprel:thread_state; ldr %0, [%0, :gottprel_lo12:thread_state];"
                     "mrs x16, tpidr_el0; add %0, %0, x16"
                     : "=&r"(thread)
                     :
                     : "memory", "x16");
#endif
    return thread;
}
#else
Thread *current_thread(void);
#endif

// Before any thread is prepared. False if it runs out of resources.
bool threads_init(void);

// Readies the calling thread for guest code that is called from this stack pointer. False if there
// is no memory.
bool thread_prepare(uintptr_t stack_pointer, bool uses_signals);

static inline bool thread_is_ready_at(const Thread *thread, uintptr_t stack_pointer,
                                      bool uses_signals) {
    return stack_pointer - thread->stack_floor < thread->ready_stack_size[uses_signals];
}

// Whether it has been prepared for such a store, on any stack.
static inline bool thread_has_met(const Thread *thread, bool uses_signals) {
    return thread->has_met[uses_signals];
}

// False for the stack of a coroutine.
static inline bool thread_owns_stack_at(const Thread *thread, uintptr_t stack_pointer) {
    return stack_pointer - thread->stack_bottom < thread->stack_size;
}

#ifdef __x86_64__
typedef float FloatLanes __attribute__((vector_size(16)));
// Minuends, subtrahends, and numbers to round.
extern const FloatLanes float_test_operands[3] __attribute__((visibility("hidden")));

// Whether arithmetic rounds to nearest and keeps subnormal numbers. It records no exception if so.
// It cannot tell which exceptions trap, and does trap if underflow is one of them.
ALWAYS_INLINE bool float_arithmetic_is_default(void) {
    FloatLanes difference = float_test_operands[0];
    FloatLanes rounded;
    unsigned equal_lanes = 0;
    __asm__ volatile("vsubps %3, %1, %1\n"    // the last lane is subnormal, unless it is flushed
                     "vroundps $10, %1, %1\n" // upward: it becomes 1, unless it is taken for zero
                     "vroundps $12, %4, %2\n" // as the mode says
                     "vpcmpeqd %1, %2, %2\n"
                     "vmovmskps %2, %0"
                     : "=r"(equal_lanes), "+x"(difference), "=x"(rounded)
                     : "m"(float_test_operands[1]), "m"(float_test_operands[2])
                     : "memory");
    return equal_lanes == 0xf;
}
#endif

// Whether guest code with this base for memory 0 can run as the thread is. Null needs none.
ALWAYS_INLINE bool thread_is_fit(const Thread *thread, const uint8_t *base) {
#ifdef __x86_64__
    bool has_default_mode =
        LIKELY(thread->inspection == INSPECTION_INFERRING)
            ? float_arithmetic_is_default()
            : thread->inspection == INSPECTION_READING && float_mode_is_default(float_mode_get());
    if (UNLIKELY(!has_default_mode)) {
        return false;
    }
    const uint8_t *present = NULL;
    __asm__ volatile("rdgsbase %0" : "=r"(present));
    return LIKELY(base == present) || base == NULL;
#else
    (void)thread;
    (void)base;
    return float_mode_is_default(float_mode_get());
#endif
}

// Gives guest code this base, where that is a property of the thread. Null asks for nothing. On
// AArch64 the stubs load a register instead.
static inline void thread_set_memory_base(const uint8_t *base) {
#ifdef __x86_64__
    stub_set_base(base);
#else
    (void)base;
#endif
}

// Null where it is no property of the thread.
const uint8_t *thread_memory_base(void);
