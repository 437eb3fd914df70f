// Signals on Linux.
//
// SIGURG interrupts a thread: it is ignored by default, so a late one does no harm. One signal may
// come at a bad moment, such as just before a system call, and its sender does not stay to see. So
// the handler itself asks a timer for another.
#include "runtime/platform/signals.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "runtime/platform/linux/signal_context.h"
#include "runtime/platform/thread.h"

enum {
    INTERRUPT_SIGNAL = SIGURG,
    HANDLER_FLAGS = SA_SIGINFO | SA_ONSTACK,
    // The pause before a retry doubles each time, up to about a second.
    FIRST_PAUSE_NANOSECONDS = 25000,
    MOST_DOUBLINGS = 15,
};

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};

static _Atomic(const SignalHandlers *) runtime;
static struct sigaction earlier_actions[NSIG];
static bool handles_faults;

// A signal of ours carries the first, which differs between copies of the library. Once it has done
// its work it carries the second, which does not.
#define OWN_MARK ((void *)earlier_actions)
#define SPENT_MARK ((void *)0x7761736d756e6368)

// ---- Chaining -----------------------------------------------------------------------------------

static bool is_function(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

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
    sigset_t ours;
    pthread_sigmask(SIG_SETMASK, &action.sa_mask, &ours);
    if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(number, info, context);
    } else {
        action.sa_handler(number);
    }
    pthread_sigmask(SIG_SETMASK, &ours, NULL);
}

// Ours blocks every signal, since another would run on the signal stack, which may be small.
static bool install(int number, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction earlier;
    if (sigaction(number, NULL, &earlier) != 0) {
        return false;
    }
    // A signal that the host does not handle has never made a system call fail.
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = HANDLER_FLAGS};
    action.sa_flags |= is_function(&earlier) ? earlier.sa_flags & SA_RESTART : SA_RESTART;
    sigfillset(&action.sa_mask);
    // The earlier action must be known before any thread can enter the new handler. But another
    // copy of the library may install its own meanwhile.
    earlier_actions[number] = earlier;
    struct sigaction replaced;
    if (sigaction(number, &action, &replaced) != 0) {
        return false;
    }
    if (replaced.sa_sigaction != earlier.sa_sigaction) {
        earlier_actions[number] = replaced;
    }
    return true;
}

// ---- Faults -------------------------------------------------------------------------------------

static bool was_sent(const siginfo_t *info) {
    return info->si_code <= 0;
}

static void pass_fault_on(int number, siginfo_t *info, ucontext_t *context) {
    if (is_function(&earlier_actions[number])) {
        call_earlier_handler(number, info, context);
    } else if (earlier_actions[number].sa_handler == SIG_DFL || !was_sent(info)) {
        // It stays pending until this handler returns, and then ends the process.
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(number);
    }
}

static bool handle_fault(int number, const siginfo_t *info, ucontext_t *context) {
    if (number == SIGFPE && info->si_code != FPE_INTDIV && info->si_code != FPE_INTOVF) {
        bool is_handled = runtime->on_float_exception(context_float_mode(context));
        if (is_handled) {
            context_reset_float_mode(context);
        }
        return is_handled;
    }
    Registers registers = context_registers(context);
    bool is_handled =
        runtime->on_fault(&registers, number == SIGSEGV ? (uintptr_t)info->si_addr : 0);
    context_resume_at(context, &registers);
    return is_handled;
}

SIGNAL_HANDLER static void on_fault_signal(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    if (was_sent(info) || !handle_fault(number, info, context)) {
        pass_fault_on(number, info, context);
    }
    errno = saved_errno;
}

static void install_fault_handlers(void) {
    handles_faults = true;
    for (size_t index = 0; handles_faults && index < COUNT_OF(fault_signals); index++) {
        handles_faults = install(fault_signals[index], on_fault_signal);
    }
}

bool signals_install(const SignalHandlers *handlers) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (runtime == NULL) {
        runtime = handlers;
    }
    pthread_once(&once, install_fault_handlers);
    return handles_faults;
}

// A fault whose signal is blocked ends the process, and servers often block everything in workers.
bool signals_unblock(void) {
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, INTERRUPT_SIGNAL);
    for (size_t index = 0; index < COUNT_OF(fault_signals); index++) {
        sigaddset(&ours, fault_signals[index]);
    }
    sigset_t blocked;
    sigemptyset(&blocked);
    pthread_sigmask(SIG_UNBLOCK, &ours, &blocked);
    sigandset(&blocked, &blocked, &ours);
    return !sigisemptyset(&blocked);
}

// ---- Retries ------------------------------------------------------------------------------------

// The C library's timer_create is not safe in a signal handler, but the system call is.
static bool provide_timer(Thread *thread) {
    struct {
        union sigval value;
        int number;
        int notification;
        int thread_id;
        int padding[11];
    } event = {{.sival_ptr = OWN_MARK}, INTERRUPT_SIGNAL, SIGEV_THREAD_ID, thread->id, {0}};
    _Static_assert(sizeof event == sizeof(struct sigevent), "C libraries name its members apart");
    int timer = 0;
    if (thread->retry_timer == 0 && thread->id != 0 &&
        syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0) {
        thread->retry_timer = timer + 1;
    }
    return thread->retry_timer != 0;
}

// Zero stops it.
static void set_timer(const Thread *thread, long nanoseconds) {
    struct itimerspec time = {.it_value.tv_nsec = nanoseconds};
    syscall(SYS_timer_settime, thread->retry_timer - 1, 0, &time, NULL);
}

static void retry_later(Thread *thread) {
    set_timer(thread, (long)FIRST_PAUSE_NANOSECONDS << thread->retry_count);
    thread->retry_count = MIN(thread->retry_count + 1, MOST_DOUBLINGS);
}

// A signal that is blocked in a handler of the host arrives just as that handler returns.
static void retry_after_handler(const Thread *thread, ucontext_t *handler) {
    sigaddset(&handler->uc_sigmask, INTERRUPT_SIGNAL);
    signals_interrupt(thread->id);
}

// A pending signal is delivered on the way back from any system call.
void signals_settle(void) {
    const Thread *thread = current_thread();
    if (thread->retry_timer != 0) {
        set_timer(thread, 0);
    } else {
        syscall(SYS_gettid);
    }
}

void signals_delete_timer(void) {
    const Thread *thread = current_thread();
    if (thread->retry_timer != 0) {
        syscall(SYS_timer_delete, thread->retry_timer - 1);
    }
}

// ---- Interruption -------------------------------------------------------------------------------

// Two of these signals that are pending together merge into one. So another copy of the library
// must see ours too, and is known by how it has installed its handler.
static bool may_be_another_copy(const struct sigaction *action) {
    return (action->sa_flags & HANDLER_FLAGS) == HANDLER_FLAGS &&
           sigismember(&action->sa_mask, SIGSEGV) == 1;
}

static void pass_interrupt_on(siginfo_t *info, ucontext_t *context) {
    const struct sigaction *earlier = &earlier_actions[INTERRUPT_SIGNAL];
    bool is_marked = info->si_code == SI_QUEUE || info->si_code == SI_TIMER;
    bool is_spent = is_marked && (info->si_value.sival_ptr == OWN_MARK ||
                                  info->si_value.sival_ptr == SPENT_MARK);
    if (is_spent) {
        info->si_value.sival_ptr = SPENT_MARK;
    }
    if (is_function(earlier) && (!is_spent || may_be_another_copy(earlier))) {
        call_earlier_handler(INTERRUPT_SIGNAL, info, context);
    }
}

// Any signal of this number serves: ours may have merged with it, or have lost its mark at the
// limit on queued signals.
static void answer_interrupt(Thread *thread, ucontext_t *context) {
    if (thread->running != NULL) {
        Registers registers = context_registers(context);
        bool can_retry = provide_timer(thread);
        if (runtime->on_interrupt(&registers, can_retry)) {
            context_resume_at(context, &registers);
        } else if (can_retry) {
            retry_later(thread);
        } else {
            retry_after_handler(thread, context);
        }
    }
    if (thread->is_blocking) {
        context_fail_system_call(context);
        // These retries must end: a host function that leaves by longjmp never clears the flag.
        if (thread->retry_count < MOST_DOUBLINGS && provide_timer(thread)) {
            retry_later(thread);
        }
    }
}

SIGNAL_HANDLER static void on_interrupt_signal(int number, siginfo_t *info, void *context) {
    (void)number;
    int saved_errno = errno;
    Thread *thread = current_thread();
    if (info->si_code != SI_TIMER) {
        thread->retry_count = 0;
    }
    pass_interrupt_on(info, context);
    answer_interrupt(thread, context);
    errno = saved_errno;
}

static void install_interrupt_handler(void) {
    install(INTERRUPT_SIGNAL, on_interrupt_signal);
}

// With every signal blocked, no handler of the host can come here and wait for its own thread.
static void provide_interrupt_handler(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_once(&once, install_interrupt_handler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// Unlike a pthread_t, the id of a thread that has just ended is safe to use.
void signals_interrupt(int thread_id) {
    int saved_errno = errno;
    provide_interrupt_handler();
    siginfo_t info = {.si_signo = INTERRUPT_SIGNAL, .si_code = SI_QUEUE};
    info.si_pid = getpid();
    info.si_uid = getuid();
    info.si_value.sival_ptr = OWN_MARK;
    if (thread_id != 0) {
        syscall(SYS_rt_tgsigqueueinfo, getpid(), thread_id, INTERRUPT_SIGNAL, &info);
    }
    errno = saved_errno;
}
