// The interpreter: one loop over a function's Instructions. It counts branches and calls on its
// way.
//
// A call is a call in C. A frame holds the locals and then the operands, and a callee's frame
// starts at its arguments.
#include <math.h>

#include "opcodes.h"
#include "tiered.h"

#define SIGN_32 ((uint32_t)1 << 31)
#define SIGN_64 ((uint64_t)1 << 63)

// ---- Values -------------------------------------------------------------------------------------

// A value is always written as a whole word, and copied member by member. A read that is wider than
// the write before it would stall the processor.
static void set_u64(Value *value, uint64_t number) {
    value->bits = number;
}

static void set_u32(Value *value, uint32_t number) {
    value->bits = number;
}

static void set_f64(Value *value, double number) {
    value->raw.f64 = number;
}

static void set_f32(Value *value, float number) {
    value->bits = (wm_raw){.f32 = number}.u32;
}

static void set(Value *value, uint64_t bits, bool is_traced) {
    value->bits = bits;
    value->is_traced = is_traced;
}

static void move(Value *to, const Value *from, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        set(&to[index], from[index].bits, from[index].is_traced);
    }
}

static double minimum(double a, double b) {
    if (isnan(a) || isnan(b)) {
        return a + b;
    }
    return a < b || (a == b && signbit(a)) ? a : b;
}

// ---- Numbers ------------------------------------------------------------------------------------

// The interpreter checks every access, so it never touches a guard. Null if it is out of bounds.
static uint8_t *address_of(const Instance *instance, const Instruction *access,
                           const Value *operands, size_t size) {
    const wm_view *memory = instance->memories[0].view;
    uint64_t address = (uint64_t)operands[0].raw.u32 + access->index;
    return address + size <= memory->size ? (uint8_t *)memory->data + address : NULL;
}

#define OPERAND(name, number, member) \
    __typeof__(operands->raw.member) name = operands[number].raw.member

#define LOAD(name, code, Type, result)                                                      \
    case name: {                                                                            \
        const uint8_t *address = address_of(instance, instruction, operands, sizeof(Type)); \
        if (address == NULL) {                                                              \
            return WM_TRAP_MEMORY_OUT_OF_BOUNDS;                                            \
        }                                                                                   \
        Type number;                                                                        \
        memcpy(&number, address, sizeof number);                                            \
        set_##result(operands, number);                                                     \
        return WM_TRAP_NONE;                                                                \
    }

#define STORE(name, code, Type)                                                       \
    case name: {                                                                      \
        uint8_t *address = address_of(instance, instruction, operands, sizeof(Type)); \
        if (address == NULL) {                                                        \
            return WM_TRAP_MEMORY_OUT_OF_BOUNDS;                                      \
        }                                                                             \
        memcpy(address, &operands[1].bits, sizeof(Type));                             \
        return WM_TRAP_NONE;                                                          \
    }

#define UNARY(name, code, operand, result, value) \
    case name: {                                  \
        OPERAND(a, 0, operand);                   \
        set_##result(operands, value);            \
        return WM_TRAP_NONE;                      \
    }

#define BINARY(name, code, operand, result, value) \
    case name: {                                   \
        OPERAND(a, 0, operand);                    \
        OPERAND(b, 1, operand);                    \
        set_##result(operands, value);             \
        return WM_TRAP_NONE;                       \
    }

#define DIVIDE(name, code, operand, result, value, overflows)                  \
    case name: {                                                               \
        OPERAND(a, 0, operand);                                                \
        OPERAND(b, 1, operand);                                                \
        if (b == 0 || (overflows)) {                                           \
            return b == 0 ? WM_TRAP_DIVIDE_BY_ZERO : WM_TRAP_INTEGER_OVERFLOW; \
        }                                                                      \
        set_##result(operands, value);                                         \
        return WM_TRAP_NONE;                                                   \
    }

// `least` and `most + 1` are zero or powers of two, so a double holds them exactly.
#define TRUNCATE(name, code, saturating, operand, result, Type, least, most)              \
    case name:                                                                            \
    case name##_SAT: {                                                                    \
        double a = trunc(operands->raw.operand);                                          \
        bool fits = a >= (double)(least) && a < (double)(most) + 1;                       \
        if (!fits && instruction->opcode == (name)) {                                     \
            return isnan(a) ? WM_TRAP_INVALID_CONVERSION : WM_TRAP_INTEGER_OVERFLOW;      \
        }                                                                                 \
        set_##result(operands, fits ? (Type)a : isnan(a) ? 0 : a < 0 ? (least) : (most)); \
        return WM_TRAP_NONE;                                                              \
    }

// Runs any instruction that goes on to the next, if it does not trap.
static inline __attribute__((always_inline)) wm_trap compute(Instance *instance,
                                                             const Instruction *instruction,
                                                             Value *frame, Value *operands) {
    switch (instruction->opcode) {
#include "numeric.def"
    case UNREACHABLE:
        return WM_TRAP_UNREACHABLE;
    case SELECT:
        move(operands, &operands[operands[2].raw.u32 == 0], 1);
        return WM_TRAP_NONE;
    case LOCAL_GET:
        move(operands, &frame[instruction->index], 1);
        return WM_TRAP_NONE;
    case LOCAL_SET:
    case LOCAL_TEE:
        move(&frame[instruction->index], operands, 1);
        return WM_TRAP_NONE;
    case GLOBAL_GET: {
        const Global *global = &instance->globals[instruction->index];
        set(operands,
            global->size == sizeof(uint32_t) ? *(uint32_t *)global->address
                                             : *(uint64_t *)global->address,
            instruction->second);
        return WM_TRAP_NONE;
    }
    case GLOBAL_SET: {
        const Global *global = &instance->globals[instruction->index];
        if (global->size == sizeof(uint32_t)) {
            *(uint32_t *)global->address = operands->raw.u32;
        } else {
            *(uint64_t *)global->address = operands->bits;
        }
        return WM_TRAP_NONE;
    }
    case I32_CONST ... F64_CONST:
    case REF_NULL:
    case REF_FUNC:
        set(operands, instruction->bits, false);
        return WM_TRAP_NONE;
    case REF_IS_NULL:
        set(operands, operands->bits == 0, false);
        return WM_TRAP_NONE;
    default:
        return run_storage_instruction(instance, instruction, operands);
    }
}

// ---- Control ------------------------------------------------------------------------------------

static Instruction *jump(const Function *function, const Instruction *branch, Value *frame) {
    move(&frame[branch->second], &frame[branch->slot], branch->arity);
    return &function->instructions[branch->index];
}

static bool count_condition(Instruction *branch, const Value *operands) {
    bool condition = operands[branch->arity].raw.u32 != 0;
    branch->counts[condition]++;
    return condition;
}

// An indirect call tells its first callee from all the others, which is enough to find out whether
// it has only one.
static wm_trap find_callee(const Instance *instance, Instruction *call, const Value *operands,
                           wm_func **callee) {
    if (call->opcode == CALL || call->opcode == RETURN_CALL) {
        call->counts[true]++;
        *callee = instance->functions[call->index].handle;
        return WM_TRAP_NONE;
    }
    const wm_view *table = instance->tables[call->second].view;
    uint32_t element = operands[call->arity].raw.u32;
    if (element >= table->size) {
        return WM_TRAP_UNDEFINED_ELEMENT;
    }
    wm_func *func = ((const wm_table_entry *)table->data)[element].func;
    if (func == NULL) {
        return WM_TRAP_UNINITIALIZED_ELEMENT;
    }
    if (!wm_func_matches(func, signature_at(instance, call->index))) {
        return WM_TRAP_INDIRECT_CALL_TYPE_MISMATCH;
    }
    uint32_t index = wm_instance_function_index(instance->handle, func);
    call->target = call->counts[true] == 0 ? index : call->target;
    call->counts[index == call->target]++;
    *callee = func;
    return WM_TRAP_NONE;
}

wm_error *interpret(Instance *instance, Function *function, Value *frame, wm_func **tail_callee) {
    if (function->frame_size > instance->stack + STACK_VALUES - frame ||
        (uintptr_t)__builtin_frame_address(0) < instance->engine->stack_floor) {
        return wm_trap_from_code(WM_TRAP_STACK_OVERFLOW);
    }
    for (uint32_t index = function->parameter_count; index < function->local_count; index++) {
        set(&frame[index], 0, false);
    }
    uint64_t turns = 0;
    wm_trap trap = WM_TRAP_NONE;
    wm_error *error = NULL;
    Instruction *instruction = NULL;
    Instruction *next = function->instructions;
    while (trap == WM_TRAP_NONE && error == NULL) {
        instruction = next++;
        Value *operands = &frame[instruction->slot];
        switch (instruction->opcode) {
        case LOOP: {
            const wm_code *code = NULL;
            error = choose_for_turn(instance, function, &function->loops[instruction->index],
                                    &turns, &code);
            if (code != NULL) {
                return enter_loop(instance, function, code, frame, instruction->slot);
            }
            break;
        }
        case IF:
            next =
                count_condition(instruction, operands) ? next : jump(function, instruction, frame);
            break;
        case BR_IF:
            next =
                count_condition(instruction, operands) ? jump(function, instruction, frame) : next;
            break;
        case BR:
            next = jump(function, instruction, frame);
            break;
        case BR_TABLE:
            next += operands->raw.u32 < instruction->index ? operands->raw.u32 : instruction->index;
            next->counts[true]++;
            break;
        case RETURN:
            move(frame, operands, instruction->arity);
            return NULL;
        case CALL:
        case CALL_INDIRECT: {
            wm_func *callee = NULL;
            trap = find_callee(instance, instruction, operands, &callee);
            error = trap == WM_TRAP_NONE ? call(instance, callee, operands) : NULL;
            break;
        }
        case RETURN_CALL:
        case RETURN_CALL_INDIRECT:
            trap = find_callee(instance, instruction, operands, tail_callee);
            if (trap == WM_TRAP_NONE) {
                move(frame, operands, instruction->arity);
                return NULL;
            }
            break;
        default:
            trap = compute(instance, instruction, frame, operands);
            break;
        }
    }
    // A trap of its own, or a callee's trap or exception: this frame joins the backtrace.
    error = error != NULL ? error : wm_trap_from_code(trap);
    wm_error_add_frame(error, instance->handle, function->index, instruction->offset);
    return error;
}
