// Holds the offsets that the stubs know against the declarations that they come from.
#include "runtime/execute/call.h"
#include "runtime/execute/continuation.h"
#include "runtime/platform/stub_layout.h"

#define STUBS_KNOW(name, value) _Static_assert((name) == (value), "stub_layout.h is out of date")
STUBS_KNOW(INSTANCE_STORE, offsetof(InstanceContext, store));
STUBS_KNOW(INSTANCE_CALLEE, offsetof(InstanceContext, callee));
STUBS_KNOW(INSTANCE_EXPECTED_KEY, offsetof(InstanceContext, expected_key));
STUBS_KNOW(INSTANCE_PINNED_BASE, offsetof(InstanceContext, pinned_base));
STUBS_KNOW(ENTRY_KEY, offsetof(FunctionContext, entry.key));
STUBS_KNOW(ENTRY_CODE, offsetof(FunctionContext, entry.code));
STUBS_KNOW(ENTRY_FUNCTION, offsetof(FunctionContext, entry.function));
STUBS_KNOW(FUNCTION_TYPE, offsetof(FunctionContext, type));
STUBS_KNOW(FUNCTION_INSTANCE, offsetof(FunctionContext, instance));
STUBS_KNOW(FUNCTION_RAW_CALLBACK, offsetof(HostFunction, raw_callback));
STUBS_KNOW(FUNCTION_DATA, offsetof(HostFunction, data));
STUBS_KNOW(FUNCTION_CALLBACK, offsetof(HostFunction, callback));
STUBS_KNOW(FUNCTION_PARAMETER_KINDS, offsetof(HostFunction, parameter_kinds));
STUBS_KNOW(FUNCTION_RESULT_KIND, offsetof(HostFunction, result_kind));
STUBS_KNOW(VALUE_BITS, offsetof(wm_value, i64));
STUBS_KNOW(VALUE_SIZE, sizeof(wm_value));
STUBS_KNOW(TYPE_ID, offsetof(TypeContext, id));
STUBS_KNOW(TYPE_DEPTH, offsetof(TypeContext, depth));
STUBS_KNOW(TYPE_ANCESTORS, offsetof(TypeContext, ancestors));
STUBS_KNOW(STORE_OVERFLOW, offsetof(wm_store, context.overflow));
STUBS_KNOW(STORE_CALL, offsetof(wm_store, call));
STUBS_KNOW(STORE_INTERRUPTIONS, offsetof(wm_store, interruptions));
STUBS_KNOW(STORE_TICKET, offsetof(wm_store, ticket));
STUBS_KNOW(CALL_EXIT_FRAME, offsetof(Call, exit_frame));
STUBS_KNOW(CALL_HOST_STACK_POINTER, offsetof(Call, host_stack_pointer));
STUBS_KNOW(CALL_STORE, offsetof(Call, store));
STUBS_KNOW(CALL_SERIAL, offsetof(Call, serial));
STUBS_KNOW(CALL_HOST_FLOAT_MODE, offsetof(Call, host_float_mode));
STUBS_KNOW(CALL_REGISTERS, offsetof(Call, registers));
STUBS_KNOW(CALL_CONTINUATION, offsetof(Call, continuation));
STUBS_KNOW(CONTINUATION_SEAL_COUNT, offsetof(Continuation, seal_count));
STUBS_KNOW(CALLER_FUNCTION, offsetof(wm_caller, function));
STUBS_KNOW(CALLER_INSTANCE, offsetof(wm_caller, instance));
STUBS_KNOW(CALLER_SERIAL, offsetof(wm_caller, serial));
STUBS_KNOW(TRANSFER_INTEGERS + (int)sizeof(Transfer), offsetof(Transfer, integers));
STUBS_KNOW(TRANSFER_VECTORS + (int)sizeof(Transfer), offsetof(Transfer, vectors));
STUBS_KNOW(THREAD_INSPECTION, offsetof(Thread, inspection));
STUBS_KNOW(THREAD_RUNNING, offsetof(Thread, running));
STUBS_KNOW(THREAD_ID, offsetof(Thread, id));
STUBS_KNOW(INSPECT_BY_READING, INSPECTION_READING);
STUBS_KNOW(STOP_UNINITIALIZED_ELEMENT, TRAP_UNINITIALIZED_ELEMENT);
STUBS_KNOW(STOP_TYPE_MISMATCH, TRAP_INDIRECT_CALL_TYPE_MISMATCH);
STUBS_KNOW(STOP_INTERRUPTED, TRAP_INTERRUPTED);
STUBS_KNOW(STOP_BY_ERROR, STOP_ERROR);
STUBS_KNOW(STOP_BY_SIGNAL, STOP_SIGNAL);
STUBS_KNOW(STOP_BY_DROP, STOP_DROPPED);
STUBS_KNOW(STORE_INTERRUPTIONS + 1, offsetof(wm_store, pause));
STUBS_KNOW(FLAGS_AGAINST_ENTRY, UINT8_MAX | PAUSE_HOLDS << 8);
STUBS_KNOW(ORIGIN_AS_NOTED, POLL_AS_NOTED);
STUBS_KNOW(ORIGIN_AT_CALL, POLL_AT_CALL);
STUBS_KNOW(ORIGIN_AFTER_CHECK, POLL_AFTER_CHECK);
STUBS_KNOW(POLL_SAVED_SIZE, sizeof(PollFrame) - 2 * sizeof(StubFrame));
STUBS_KNOW(STOP_BY_SWITCH, STOP_SWITCH);
STUBS_KNOW(STOP_BY_SWITCH + 1, STOP_SWITCH_AND_STEP);
STUBS_KNOW(FUNCTION_PLACES, offsetof(HostFunction, places));
