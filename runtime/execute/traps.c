// Most of these run in signal handlers. They trust no register until they have shown that the
// thread was in the code of an instance of the running store. They then note where, and make the
// thread resume in stub_leave, or in stub_pause if it may go on. The guest's stack stays as it was,
// and the backtrace is read afterwards.
#include "runtime/execute/traps.h"

#include "runtime/execute/continuation.h"
#include "runtime/execute/interruption.h"
#include "runtime/instance/instance.h"
#include "runtime/platform/processor.h"
#include "runtime/platform/signals.h"

// Null unless the thread is in guest code, in a stub, or in a signal handler on top of either.
static Call *call_in_guest(void) {
    Call *call = current_thread()->running;
    return call != NULL && call->exit_frame == NULL ? call : NULL;
}

static bool locate_guest_code(const Call *call, const Registers *registers, CodePoint *point) {
    const wm_store *store = call->store;
    for (uint32_t index = store->instance_count; index-- > 0;) {
        const wm_instance *instance = store->instances[index];
        if ((uintptr_t)&instance->context == registers->instance) {
            return compiled_module_locate(instance->module->compiled, registers->program_counter,
                                          point);
        }
    }
    return false;
}

static bool is_in_stub(const Registers *registers) {
    return registers->program_counter >= (uintptr_t)stubs_start &&
           registers->program_counter < (uintptr_t)stubs_end;
}

// A stub may have half a frame, so no backtrace can start in one.
static void note_fault(Call *call, const Registers *registers, TrapCode trap) {
    call->fiber->fault = (Fault){
        .trap = trap,
        .instance = is_in_stub(registers) ? NULL : (InstanceContext *)registers->instance,
        .address = registers->program_counter,
        .link = registers->link,
        .stack_pointer = (uint8_t *)registers->stack_pointer,
    };
}

static void pause_guest(Call *call, Registers *registers, TrapCode trap, uintptr_t resumption) {
    note_fault(call, registers, trap);
    call->fiber->fault.resumption = resumption;
    registers->program_counter = (uintptr_t)stub_pause;
}

static void leave_guest(Call *call, Registers *registers, TrapCode trap) {
    note_fault(call, registers, trap);
    call->exit_frame = (StubFrame *)registers->stack_pointer;
    registers->program_counter = (uintptr_t)stub_leave;
    registers->stack_pointer = (uintptr_t)call->host_stack_pointer;
}

static bool on_fault(Registers *registers, uintptr_t address) {
    Call *call = call_in_guest();
    if (call != NULL && registers->program_counter == (uintptr_t)stub_pause_end) {
        registers->program_counter = call->fiber->fault.resumption;
        return true;
    }
    CodePoint point;
    if (call == NULL || !locate_guest_code(call, registers, &point)) {
        return false;
    }
    if (call->continuation != NULL && stack_holds(call->continuation->stack, address)) {
        pause_guest(call, registers, TRAP_STACK_OVERFLOW, registers->program_counter);
        return true;
    }
    TrapCode trap = stack_guard_holds(call->fiber->stack, address)
                        ? TRAP_STACK_OVERFLOW
                        : side_tables_trap(point.tables, point.offset).trap;
    if (trap == TRAP_OUT_OF_FUEL) {
        pause_guest(call, registers, trap, registers->program_counter + TRAP_INSTRUCTION_SIZE);
    } else if (trap != TRAP_NONE) {
        leave_guest(call, registers, trap);
    }
    return trap != TRAP_NONE;
}

// See INSPECTION_INFERRING.
static bool on_float_exception(FloatMode mode) {
    Thread *thread = current_thread();
    if (thread->running == NULL || thread->inspection != INSPECTION_INFERRING) {
        return false;
    }
    thread->running->host_float_mode = mode;
    thread->inspection = INSPECTION_READING;
    return true;
}

// A call that is in a helper needs nothing: its stub reads the flag on the way back.
static bool on_interrupt(Registers *registers, bool can_retry) {
    Call *call = call_in_guest();
    if (call == NULL || !store_must_stop(call->store)) {
        return true;
    }
    CodePoint point;
    bool is_in_guest = !is_in_stub(registers) && locate_guest_code(call, registers, &point);
    bool is_last_chance = is_in_stub(registers) && !can_retry;
    if (call->store->interruptions != 0 && (is_in_guest || is_last_chance)) {
        leave_guest(call, registers, TRAP_INTERRUPTED);
    } else if (is_in_guest) {
        pause_guest(call, registers, TRAP_INTERRUPTED, registers->program_counter);
    }
    return is_in_guest || is_last_chance;
}

// A prologue that has failed for the mark on the limit checks again, and finds a real overflow
// then.
static void note_failed_check(Call *call, const PollFrame *frame) {
    uintptr_t address = poll_frame_trap_address(frame);
    CodePoint point;
    compiled_module_locate(instance_of_context(frame->guest.instance)->module->compiled, address,
                           &point);
    TrapCode trap = side_tables_trap(point.tables, point.offset).trap;
    call->fiber->fault = (Fault){
        .trap = trap,
        .instance = frame->guest.instance,
        .address = address,
        .link = frame->guest.return_address,
        .stack_pointer =
            (uint8_t *)(frame + 1) + (trap_may_resume(trap) ? RESUMABLE_TRAP_BYTES : 0),
    };
    if (trap == TRAP_STACK_OVERFLOW &&
        (call->store->context.stack_limit & STACK_LIMIT_INTERRUPTED)) {
        call->fiber->fault.trap = TRAP_INTERRUPTED;
    }
    // An interruption that was cleared just as it came may have left its mark behind.
    store_clear_interruptions(call->store, 0);
}

void traps_note(Call *call, PollFrame *frame) {
    if (frame->origin == POLL_AFTER_CHECK) {
        note_failed_check(call, frame);
    } else if (frame->origin == POLL_AT_CALL) {
        // To a backtrace, this is the entry of a function that has no code.
        call->fiber->fault = (Fault){
            .trap = TRAP_INTERRUPTED,
            .instance = frame->guest.instance,
            .link = frame->guest.return_address,
            .stack_pointer = (uint8_t *)(frame + 1) - RETURN_ADDRESS_BYTES_AT_ENTRY,
        };
    }
    frame->origin = POLL_AS_NOTED;
}

wm_error *traps_install(bool uses_signals) {
    const char *missing = processor_missing_extensions();
    if (missing != NULL) {
        return failure_new(WM_ERROR_UNSUPPORTED, "this processor is too old: it lacks %s", missing);
    }
    static const SignalHandlers handlers = {on_fault, on_float_exception, on_interrupt};
    if (!threads_init()) {
        return failure_new(WM_ERROR_SYSTEM, "cannot keep a state for each thread");
    }
    return !uses_signals || signals_install(&handlers)
               ? NULL
               : failure_new(WM_ERROR_SYSTEM, "cannot install signal handlers");
}
