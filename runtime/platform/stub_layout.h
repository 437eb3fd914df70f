// The offsets that the stubs know. execute/stub_offsets.c checks each.
#pragma once

#define INSTANCE_STORE 0
#define INSTANCE_CALLEE 8
#define INSTANCE_EXPECTED_KEY 16
#define INSTANCE_PINNED_BASE 40

// Of a CallEntry, and of a FunctionContext, which starts with one.
#define ENTRY_KEY 0
#define ENTRY_CODE 8
#define ENTRY_FUNCTION 16
#define FUNCTION_TYPE 24
#define FUNCTION_INSTANCE 32
#define FUNCTION_RAW_CALLBACK 40
#define FUNCTION_DATA 48
#define FUNCTION_CALLBACK 56
#define FUNCTION_PARAMETER_KINDS 80
#define FUNCTION_RESULT_KIND 112
#define FUNCTION_PLACES 116

// Of a wm_value, which starts with its kind.
#define VALUE_BITS 8
#define VALUE_SIZE 24

// What a stub keeps on the host's stack while it calls a raw host function: the address of its
// StubFrame, a wm_caller, and eight slots.
#define RAW_CALLER 8
#define RAW_SLOTS 48
#define RAW_FRAME_SIZE 256
// A checked one has, in place of the slots, the kind that its result must have and nine
// wm_values. The bits of the result lie where the first slot would.
#define CHECKED_KIND 32
#define CHECKED_RESULT (RAW_SLOTS - VALUE_BITS)
#define CHECKED_ARGUMENTS (CHECKED_RESULT + VALUE_SIZE)

#define TYPE_ID 0
#define TYPE_DEPTH 4
#define TYPE_ANCESTORS 8

#define STORE_OVERFLOW 0
#define STORE_CALL 136
#define STORE_INTERRUPTIONS 144
#define STORE_TICKET 152

#define CALL_EXIT_FRAME 0
#define CALL_HOST_STACK_POINTER 8
#define CALL_STORE 16
#define CALL_SERIAL 40
#define CALL_HOST_FLOAT_MODE 48
#define CALL_REGISTERS 56
#define CALL_CONTINUATION 152

#ifdef __x86_64__
#define CONTINUATION_SEAL_COUNT 48
#else
#define CONTINUATION_SEAL_COUNT 80
#endif

#define CALLER_FUNCTION 0
#define CALLER_INSTANCE 8
#define CALLER_SERIAL 16

// Of a Transfer, from its overflow buffer.
#define TRANSFER_INTEGERS (-192)
#define TRANSFER_VECTORS (-128)

#define THREAD_RUNNING 0
#define THREAD_ID 32
#define THREAD_INSPECTION 36
#define INSPECT_BY_READING 1

#define STOP_UNINITIALIZED_ELEMENT 6
#define STOP_TYPE_MISMATCH 7
#define STOP_INTERRUPTED 23
#define STOP_BY_ERROR 257
#define STOP_BY_SIGNAL 258
#define STOP_BY_DROP 259
#define STOP_BY_SWITCH 261

// Of the word at STORE_INTERRUPTIONS: the bits that let no call begin.
#define FLAGS_AGAINST_ENTRY 0x4ff

#define ORIGIN_AS_NOTED 0
#define ORIGIN_AT_CALL 1
#define ORIGIN_AFTER_CHECK 2
// Of a PollFrame, without its two StubFrames.
#ifdef __x86_64__
#define POLL_SAVED_SIZE 608
#else
#define POLL_SAVED_SIZE 688
#endif
