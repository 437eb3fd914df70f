// Threads on Linux. One is prepared at its first call into a guest, and cleaned up when it ends.
#include "runtime/platform/thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/platform/alarms.h"
#include "runtime/platform/library.h"
#include "runtime/platform/processor.h"
#include "runtime/platform/signals.h"
#include "runtime/platform/stack.h"

enum {
    // For the kernel's frame, which can pass 10 KiB, and for the host's handler if we chain to it.
    SIGNAL_STACK_SIZE = 256 << 10,
    SMALLEST_SIGNAL_STACK = 16 << 10,
    // A small stack keeps a quarter as headroom, but at least this. A WASI call takes over half.
    LEAST_STACK_HEADROOM = 32 << 10,
    USUAL_MAIN_STACK = 8 << 20,
    ARCH_GET_GS = 0x1004,
    HWCAP2_X86_FSGSBASE = 1 << 1,
};

// Assembly names it, which a link-time optimizer does not see.
__attribute__((used)) _Thread_local Thread thread_state;
#ifdef __x86_64__
__attribute__((used)) const FloatLanes float_test_operands[3] = {
    {2, -2, 0, 0x1.8p-126F},
    {0, 0, 0, 0x1p-126F},
    {1.5F, -1.5F, 0.25F, 1},
};
#endif

static pthread_key_t cleanup_key;
static bool has_cleanup;
// A coroutine of ucontext.h has a signal mask of its own, which it takes from its maker. So a host
// that has been seen to block our signals may do so again in each new coroutine.
static atomic_bool host_blocks_signals;

#if !HAS_STATIC_TLS
__attribute__((noinline)) Thread *current_thread(void) {
    __asm__ volatile("" : : : "memory"); // or two calls could be merged
    return &thread_state;
}
#endif

// Its next call prepares it again.
static void forget_thread(void) {
    Thread *thread = current_thread();
    thread->id = 0;
    memset(thread->ready_stack_size, 0, sizeof thread->ready_stack_size);
    memset(thread->has_met, 0, sizeof thread->has_met);
    thread->retry_timer = 0;
}

static void clean_up(void *state) {
    Thread *thread = state;
    Reservation own = thread->signal_stack;
    stack_t current;
    if (own.size != 0 && sigaltstack(NULL, &current) == 0 &&
        (uint8_t *)current.ss_sp == own.base + host_page_size()) {
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    }
    pages_release(own);
    thread->signal_stack = (Reservation){0};
    thread->id = 0; // so that no late signal makes another timer
    atomic_signal_fence(memory_order_seq_cst);
    signals_delete_timer();
    forget_thread();
}

// In the child of a fork the thread has another id, and no timer.
static void provide_cleanup(void) {
    has_cleanup = pthread_key_create(&cleanup_key, clean_up) == 0 &&
                  pthread_atfork(NULL, NULL, forget_thread) == 0;
}

bool threads_init(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    library_stay_loaded();
    pthread_once(&once, provide_cleanup);
    return has_cleanup;
}

// Traps need none, since a guest's stack always has room. But an interruption may find the thread
// on the small stack of a coroutine.
static bool provide_signal_stack(Thread *thread) {
    stack_t current;
    if (thread->signal_stack.size != 0 ||
        (sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE) == 0 &&
         current.ss_size >= SMALLEST_SIGNAL_STACK)) {
        return true;
    }
    Reservation own;
    if (!pages_reserve(&own, host_page_size() + SIGNAL_STACK_SIZE)) {
        return false;
    }
    stack_t stack = {.ss_sp = own.base + host_page_size(), .ss_size = SIGNAL_STACK_SIZE};
    if (!pages_open(stack.ss_sp, stack.ss_size) || sigaltstack(&stack, NULL) != 0) {
        pages_release(own);
        return false;
    }
    thread->signal_stack = own;
    return true;
}

static void set_stack(Thread *thread, uintptr_t bottom, size_t size, size_t uncertainty) {
    size_t headroom = MAX(MIN(size / 4, HOST_STACK_HEADROOM), LEAST_STACK_HEADROOM);
    thread->stack_bottom = bottom;
    thread->stack_size = size;
    thread->stack_floor = bottom + MIN(uncertainty + headroom, size);
}

// The program's name lies among the arguments at the top, which take at most a quarter of the
// limit.
static void estimate_main_stack(Thread *thread, size_t limit) {
    set_stack(thread, getauxval(AT_EXECFN) - limit, limit, limit / 4);
}

// Of the main thread's stack, musl gives only the part that has been used so far.
static bool is_understated(const void *bottom, size_t limit) {
#ifdef __GLIBC__
    (void)bottom;
    (void)limit;
    return false;
#else
    return getauxval(AT_EXECFN) - (uintptr_t)bottom < limit;
#endif
}

// glibc finds the main thread's stack through /proc, which a sandboxed host may lack.
static bool measure_stack(Thread *thread) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_STACK, &limit);
    size_t main_size = limit.rlim_cur == RLIM_INFINITY ? USUAL_MAIN_STACK : limit.rlim_cur;
    pthread_attr_t attributes;
    int status = pthread_getattr_np(pthread_self(), &attributes);
    void *bottom = NULL;
    size_t size = 0;
    if (status == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    if (status == 0 && !is_understated(bottom, main_size)) {
        set_stack(thread, (uintptr_t)bottom, size, 0);
    } else if (status == 0 || limit.rlim_cur != RLIM_INFINITY) {
        estimate_main_stack(thread, main_size);
    }
    return status != ENOMEM;
}

static bool meet_thread(Thread *thread) {
    if (!measure_stack(thread) || pthread_setspecific(cleanup_key, thread) != 0 ||
        !alarms_resume()) {
        return false;
    }
#ifdef __x86_64__
    bool can_read_base = (getauxval(AT_HWCAP2) & HWCAP2_X86_FSGSBASE) != 0;
    thread->inspection = !can_read_base       ? INSPECTION_NONE
                         : processor_is_amd() ? INSPECTION_INFERRING
                                              : INSPECTION_READING;
#endif
    thread->id = thread_id();
    return true;
}

static bool prepare_for_signals(Thread *thread, bool is_on_own_stack) {
    bool is_new = !thread->has_met[true];
    if (is_new && !provide_signal_stack(thread)) {
        return false;
    }
    bool may_block =
        is_on_own_stack ? thread->ready_stack_size[true] == 0 : is_new || host_blocks_signals;
    if (may_block && signals_unblock()) {
        host_blocks_signals = true;
    }
    return true;
}

bool thread_prepare(uintptr_t stack_pointer, bool uses_signals) {
    Thread *thread = current_thread();
    if (thread->id == 0 && !meet_thread(thread)) {
        return false;
    }
    bool is_own = thread_owns_stack_at(thread, stack_pointer);
    if (uses_signals && !prepare_for_signals(thread, is_own)) {
        return false;
    }
    if (!uses_signals && thread->inspection == INSPECTION_INFERRING) {
        thread->inspection = INSPECTION_READING;
    }
    thread->has_met[uses_signals] = true;
    if (is_own) {
        thread->ready_stack_size[uses_signals] =
            thread->stack_bottom + thread->stack_size - thread->stack_floor;
    }
    return true;
}

const uint8_t *thread_memory_base(void) {
    const uint8_t *base = NULL;
#ifdef __x86_64__
    syscall(SYS_arch_prctl, ARCH_GET_GS, &base);
#endif
    return base;
}
