#include "runtime/platform/linux/signal_context.h"

#include <errno.h>
#include <sys/syscall.h>

#include "runtime/platform/linux/kernel.h"

#if defined(__x86_64__)
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define STACK_POINTER(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define INSTANCE_REGISTER(context) ((context)->uc_mcontext.gregs[REG_R15])
#define LINK_REGISTER(context) 0
#define CALL_NUMBER(context) ((context)->uc_mcontext.gregs[REG_RAX])
#define SECOND_ARGUMENT(context) ((context)->uc_mcontext.gregs[REG_RSI])
#define CALL_RESULT(context) ((context)->uc_mcontext.gregs[REG_RAX])
static const uint8_t system_call_instruction[] = {0x0f, 0x05};
#elif defined(__aarch64__)
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.pc)
#define STACK_POINTER(context) ((context)->uc_mcontext.sp)
#define INSTANCE_REGISTER(context) ((context)->uc_mcontext.regs[28])
#define LINK_REGISTER(context) ((context)->uc_mcontext.regs[30])
#define CALL_NUMBER(context) ((context)->uc_mcontext.regs[8])
#define SECOND_ARGUMENT(context) ((context)->uc_mcontext.regs[1])
#define CALL_RESULT(context) ((context)->uc_mcontext.regs[0])
static const uint8_t system_call_instruction[] = {0x01, 0x00, 0x00, 0xd4}; // svc 0
#endif

// Those that may block and that SA_RESTART restarts, but for futex. Any other that blocks fails
// with EINTR by itself. One that cannot block must be left alone, as its caller expects no failure.
static const short restarted_calls[] = {
    SYS_read,         SYS_readv,           SYS_pread64,  SYS_preadv,   SYS_preadv2,   SYS_write,
    SYS_writev,       SYS_pwrite64,        SYS_pwritev,  SYS_pwritev2, SYS_sendfile,  SYS_splice,
    SYS_tee,          SYS_vmsplice,        SYS_ioctl,    SYS_accept,   SYS_accept4,   SYS_connect,
    SYS_recvfrom,     SYS_recvmsg,         SYS_recvmmsg, SYS_sendto,   SYS_sendmsg,   SYS_sendmmsg,
    SYS_wait4,        SYS_waitid,          SYS_flock,    SYS_fcntl,    SYS_getrandom, SYS_openat,
    SYS_mq_timedsend, SYS_mq_timedreceive,
#ifdef SYS_open
    SYS_open,
#endif
#ifdef SYS_openat2
    SYS_openat2,
#endif
};

Registers context_registers(const ucontext_t *context) {
    return (Registers){
        .program_counter = PROGRAM_COUNTER(context),
        .stack_pointer = STACK_POINTER(context),
        .instance = INSTANCE_REGISTER(context),
        .link = LINK_REGISTER(context),
    };
}

void context_resume_at(ucontext_t *context, const Registers *registers) {
    PROGRAM_COUNTER(context) = registers->program_counter;
    STACK_POINTER(context) = registers->stack_pointer;
}

FloatMode context_float_mode(const ucontext_t *context) {
#ifdef __x86_64__
    return context->uc_mcontext.fpregs->mxcsr & ~(FloatMode)FLOAT_STATUS_BITS;
#else
    (void)context;
    return DEFAULT_FLOAT_MODE;
#endif
}

void context_reset_float_mode(ucontext_t *context) {
#ifdef __x86_64__
    context->uc_mcontext.fpregs->mxcsr = DEFAULT_FLOAT_MODE;
#else
    (void)context;
#endif
}

static bool names_blocking_call(const ucontext_t *context) {
    long number = (long)CALL_NUMBER(context);
    if (number == SYS_futex) {
        int command = (int)SECOND_ARGUMENT(context) & FUTEX_CMD_MASK;
        return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    }
    for (size_t index = 0; index < COUNT_OF(restarted_calls); index++) {
        if (restarted_calls[index] == number) {
            return true;
        }
    }
    return false;
}

// Byte by byte, since a shorter instruction may be the last of its mapping.
static bool is_at_system_call(const ucontext_t *context) {
    const uint8_t *code = (const uint8_t *)PROGRAM_COUNTER(context);
    for (size_t index = 0; index < sizeof system_call_instruction; index++) {
        if (code[index] != system_call_instruction[index]) {
            return false;
        }
    }
    return true;
}

// To restart a call the kernel has put the registers back as they were before it.
void context_fail_system_call(ucontext_t *context) {
    if (names_blocking_call(context) && is_at_system_call(context)) {
        PROGRAM_COUNTER(context) += sizeof system_call_instruction;
        CALL_RESULT(context) = -EINTR;
    }
}
