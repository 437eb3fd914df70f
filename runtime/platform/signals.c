// A handler trusts no register until it has shown that the thread was in the code of an instance
// of the running store. It then notes where, and edits the signal's context so that the thread
// resumes in stub_leave. The guest's stack stays as it was, and the backtrace is read afterwards.
#include "runtime/platform/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "runtime/api/api.h"
#include "runtime/platform/processor.h"
#include "runtime/platform/stubs.h"

#if defined(__x86_64__)
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define STACK_POINTER(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define INSTANCE_REGISTER(context) ((context)->uc_mcontext.gregs[REG_R15])
#define LINK_REGISTER(context) 0
#elif defined(__aarch64__)
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.pc)
#define STACK_POINTER(context) ((context)->uc_mcontext.sp)
#define INSTANCE_REGISTER(context) ((context)->uc_mcontext.regs[28])
#define LINK_REGISTER(context) ((context)->uc_mcontext.regs[30])
#else
#error "wasmunch runs on x86-64 and AArch64"
#endif

enum {
    INTERRUPT_SIGNAL = SIGURG, // ignored by default, so a late one does no harm
    // Tells us that a handler of the host has returned; see guard_after_handler.
    RETURN_SIGNAL = SIGBUS,
    RED_ZONE_SIZE = 128, // that C code may use below the stack pointer
    // No frame that the kernel pushes for a signal handler is larger.
    LARGEST_SIGNAL_FRAME = 32 << 10,
    // The pause between two signals to a thread that has not answered doubles from the first.
    FIRST_PAUSE_NANOSECONDS = 10000,
    LONGEST_PAUSE_NANOSECONDS = 1000000,
};

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};

static struct sigaction earlier_actions[NSIG];
static bool is_installed;

// ---- Signals of our own -------------------------------------------------------------------------

// Unlike a pthread_t, the id of a thread that has just ended is safe to use.
static bool signal_thread(int id, int number) {
    siginfo_t info = {.si_signo = number, .si_code = SI_QUEUE};
    info.si_pid = getpid();
    info.si_uid = getuid();
    info.si_value.sival_ptr = earlier_actions;
    return syscall(SYS_rt_tgsigqueueinfo, getpid(), id, number, &info) == 0;
}

// Ours carry an address of ours.
static bool is_own_signal(const siginfo_t *info) {
    return info->si_code == SI_QUEUE && info->si_value.sival_ptr == earlier_actions;
}

// ---- Chaining -----------------------------------------------------------------------------------

// It gets the mask that the kernel would have given it, since it may leave by longjmp and keep
// that.
static void call_earlier_handler(int number, siginfo_t *info, ucontext_t *context) {
    struct sigaction action = earlier_actions[number];
    if (action.sa_flags & SA_RESETHAND) {
        earlier_actions[number].sa_handler = SIG_DFL;
    }
    if ((action.sa_flags & SA_NODEFER) == 0) {
        sigaddset(&action.sa_mask, number);
    }
    for (int other = 1; other < NSIG; other++) {
        if (sigismember(&context->uc_sigmask, other) == 1) {
            sigaddset(&action.sa_mask, other);
        }
    }
    pthread_sigmask(SIG_SETMASK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(number, info, context);
    } else {
        action.sa_handler(number);
    }
}

static void pass_on(int number, siginfo_t *info, void *context) {
    void (*earlier)(int) = earlier_actions[number].sa_handler;
    bool was_sent = info->si_code <= 0;
    if (earlier != SIG_DFL && earlier != SIG_IGN) {
        call_earlier_handler(number, info, context);
    } else if (number != INTERRUPT_SIGNAL && (earlier == SIG_DFL || !was_sent)) {
        // It stays pending until this handler returns, and then ends the process.
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(number);
    }
}

// ---- Leaving the guest --------------------------------------------------------------------------

// False if the thread is in a stub, or in a signal handler of the host.
static bool locate_guest_code(const wm_store *store, const ucontext_t *context, CodePoint *point) {
    for (uint32_t index = store->instance_count; index-- > 0;) {
        const wm_instance *instance = store->instances[index];
        if ((uintptr_t)&instance->context == (uintptr_t)INSTANCE_REGISTER(context)) {
            return compiled_module_locate(instance->module->compiled, PROGRAM_COUNTER(context),
                                          point);
        }
    }
    return false;
}

static bool is_in_stub(const ucontext_t *context) {
    uintptr_t address = PROGRAM_COUNTER(context);
    return address >= (uintptr_t)stubs_start && address < (uintptr_t)stubs_end;
}

static void leave_guest(wm_store *store, ucontext_t *context, TrapCode trap) {
    store->fault = (Fault){
        .trap = trap,
        .instance = (InstanceContext *)INSTANCE_REGISTER(context),
        .address = is_in_stub(context) ? 0 : PROGRAM_COUNTER(context),
        .link = LINK_REGISTER(context),
        .stack_pointer = (uint8_t *)STACK_POINTER(context),
    };
    PROGRAM_COUNTER(context) = (uintptr_t)stub_leave;
    STACK_POINTER(context) = (uintptr_t)store->host_stack_pointer;
}

// ---- Faults -------------------------------------------------------------------------------------

// The kernel found no room on the guest's stack for the frame of one of the host's handlers.
static bool is_failed_delivery(const wm_store *store, int number, const siginfo_t *info,
                               const ucontext_t *context) {
    return number == SIGSEGV && info->si_addr == NULL &&
           (info->si_code == SI_KERNEL || info->si_code == SEGV_ACCERR) &&
           guest_stack_is_exhausted_at(&store->stack, STACK_POINTER(context), LARGEST_SIGNAL_FRAME);
}

// The spare zone must be closed again before the guest can use it up. A signal that is blocked in
// the host's handler arrives just as that handler returns.
static void guard_after_handler(ucontext_t *handler) {
    sigaddset(&handler->uc_sigmask, RETURN_SIGNAL);
    signal_thread(guest_thread.id, RETURN_SIGNAL);
}

static void handle_return(wm_store *store, ucontext_t *context) {
    CodePoint point;
    if (guest_stack_is_exhausted_at(&store->stack, STACK_POINTER(context), RED_ZONE_SIZE) &&
        !is_in_stub(context) && !locate_guest_code(store, context, &point)) {
        guard_after_handler(context); // it was nested in another
    } else {
        guest_stack_close_spare(&store->stack);
    }
}

// False for a handler of the host that has used up the spare zone too.
static bool handle_overflow(wm_store *store, ucontext_t *context, bool is_in_guest) {
    if (is_in_guest || is_in_stub(context)) {
        leave_guest(store, context, TRAP_STACK_OVERFLOW);
    } else if (guest_stack_open_spare(&store->stack)) {
        guard_after_handler(context);
    } else {
        return false;
    }
    return true;
}

static bool handle_fault(wm_store *store, int number, const siginfo_t *info, ucontext_t *context) {
    CodePoint point;
    bool is_in_guest = store->exit_frame == NULL && locate_guest_code(store, context, &point);
    bool is_undelivered = is_failed_delivery(store, number, info, context);
    if (is_undelivered && is_in_stub(context)) {
        // A stub can be stopped anywhere: with half a frame, or with the base half set.
        leave_guest(store, context, TRAP_STACK_OVERFLOW);
        store->fault.instance = NULL;
        guest_thread.pinned_base = NULL;
        return true;
    }
    if (is_undelivered || (number == SIGSEGV && guest_stack_is_exhausted_at(
                                                    &store->stack, (uintptr_t)info->si_addr, 0))) {
        return handle_overflow(store, context, is_in_guest);
    }
    TrapCode trap = is_in_guest ? side_tables_trap(point.tables, point.offset).trap : TRAP_NONE;
    if (trap != TRAP_NONE) {
        leave_guest(store, context, trap);
    }
    return trap != TRAP_NONE;
}

static void on_fault(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    const Activation *call = guest_thread.activation;
    bool was_sent = info->si_code <= 0;
    // Past the limit on queued signals, ours lose their mark.
    if (call != NULL && was_sent && number == RETURN_SIGNAL && call->store->stack.spare_is_open) {
        handle_return(call->store, context);
    } else if (call == NULL || was_sent || !handle_fault(call->store, number, info, context)) {
        pass_on(number, info, context);
    }
    errno = saved_errno;
}

// `restart` is SA_RESTART if system calls may go on after the signal, as far as the host lets them.
static bool install(int number, void (*handler)(int, siginfo_t *, void *), int restart) {
    // The earlier action must be known before another thread can enter the new handler.
    struct sigaction *earlier = &earlier_actions[number];
    if (sigaction(number, NULL, earlier) != 0) {
        return false;
    }
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    action.sa_flags |= earlier->sa_handler == SIG_IGN ? restart : earlier->sa_flags & restart;
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, INTERRUPT_SIGNAL);
    sigaddset(&action.sa_mask, RETURN_SIGNAL);
    return sigaction(number, &action, NULL) == 0;
}

static void install_fault_handlers(void) {
    is_installed = threads_init();
    for (size_t index = 0; is_installed && index < COUNT_OF(fault_signals); index++) {
        is_installed = install(fault_signals[index], on_fault, SA_RESTART);
    }
}

// A fault whose signal is blocked ends the process, and servers often block everything in workers.
void signals_unblock(void) {
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, INTERRUPT_SIGNAL);
    for (size_t index = 0; index < COUNT_OF(fault_signals); index++) {
        sigaddset(&ours, fault_signals[index]);
    }
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
}

wm_error *signals_install(void) {
    const char *missing = processor_missing_extensions();
    if (missing != NULL) {
        return api_error(WM_ERROR_UNSUPPORTED, "this processor is too old: it lacks %s", missing);
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_fault_handlers);
    return is_installed ? NULL : api_error(WM_ERROR_SYSTEM, "cannot install signal handlers");
}

// ---- Interruption -------------------------------------------------------------------------------

static void answer_interruptions(ucontext_t *context) {
    for (const Activation *call = guest_thread.activation; call != NULL; call = call->outer) {
        wm_store *store = call->store;
        if (!store->is_interrupted) {
            continue;
        }
        CodePoint point;
        if (store->exit_frame == NULL && locate_guest_code(store, context, &point)) {
            leave_guest(store, context, TRAP_INTERRUPTED);
            store->has_answered = true;
        } else if (store->exit_frame != NULL && !store->is_blocking) {
            store->has_answered = true;
        }
    }
}

// Any signal serves for an answer: past the limit on queued signals, ours lose their mark.
static void on_interrupt(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    if (!is_own_signal(info)) {
        pass_on(number, info, context);
    }
    answer_interruptions(context);
    errno = saved_errno;
}

static void install_interrupt_handler(void) {
    install(INTERRUPT_SIGNAL, on_interrupt, 0);
}

// False if there is no need, or no way.
static bool signal_running_thread(wm_store *store) {
    pthread_mutex_lock(&store->signalling);
    int id = store->thread_id;
    bool has_sent = id != 0 && id != guest_thread.id && !store->has_answered &&
                    store->is_interrupted && signal_thread(id, INTERRUPT_SIGNAL);
    pthread_mutex_unlock(&store->signalling);
    return has_sent;
}

// A call publishes its thread and then reads the flag; this sets the flag and then reads the
// thread. So at least one of them sees the other.
void wm_store_interrupt(wm_store *store) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_interrupt_handler);
    store->has_answered = false;
    store->is_interrupted = true;
    long pause = FIRST_PAUSE_NANOSECONDS;
    while (signal_running_thread(store)) {
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
        pause = MIN(2 * pause, LONGEST_PAUSE_NANOSECONDS);
    }
}

// A pending signal is delivered on the way back from any system call.
void signals_settle(wm_store *store) {
    pthread_mutex_lock(&store->signalling);
    pthread_mutex_unlock(&store->signalling);
    syscall(SYS_gettid);
}

bool wm_store_is_interrupted(const wm_store *store) {
    return store->is_interrupted;
}

void wm_store_clear_interrupt(wm_store *store) {
    store->is_interrupted = false;
}

bool blocking_begin(wm_store *store) {
    store->is_blocking = true;
    if (store->is_interrupted) {
        store->is_blocking = false;
        return false;
    }
    return true;
}

void blocking_end(wm_store *store) {
    atomic_store_explicit(&store->is_blocking, false, memory_order_release);
}
