// tiered: a plain interpreter with wasmunch as its top tier. docs/tier.md walks through it.
//
// The interpreter owns its memories, tables, globals and segments. wasmunch validates the module,
// so nothing here checks it again.
#pragma once

#include <stdatomic.h>
#include <stdlib.h>

#include <wasmunch.h>

#include "reader.h"

// Passes an error on to the caller.
#define TRY(call)                   \
    do {                            \
        wm_error *failure = (call); \
        if (failure != NULL) {      \
            return failure;         \
        }                           \
    } while (0)

// A local or an operand. A row of them can be handed to wasmunch as a row of wm_raw.
typedef union Value {
    wm_raw raw;
    struct {
        uint64_t bits;
        bool is_traced; // it is a reference that the collector must know of
    };
} Value;

// A wasm instruction, with all that can be known of it before it runs. Blocks are gone, and the
// place of each operand in the frame is fixed, so there is no stack pointer.
typedef struct Instruction {
    uint16_t opcode;
    uint16_t arity;  // of a branch: the values that it carries. Of a call: its arguments
    uint32_t offset; // in the module
    uint32_t slot;   // of its first operand, and of its first result
    uint32_t index;  // its first immediate. Of a branch: the instruction that it goes to
    uint32_t second; // its second immediate. Of a branch: the slot that the values go to
    uint32_t target; // as in a wm_count
    union {
        uint64_t bits;      // of a constant
        uint32_t counts[2]; // how often it has gone another way, and to `target`
    };
} Instruction;

// A place where compiled code can take over: the start of a function, or the header of a loop.
typedef struct Entrance {
    size_t loop; // its offset in the module, or WM_NO_OFFSET
    bool is_requested;
    _Atomic(wm_code *) code; // once it is installed
} Entrance;

typedef enum Translation {
    UNTRANSLATED,
    TRANSLATED,
    UNSUPPORTED, // it has something that only compiled code can run
} Translation;

typedef struct Function {
    wm_func *handle;
    Reader body;
    uint32_t index;
    Translation translation;
    uint64_t heat; // its calls, and the turns of its loops
    Entrance start;
    atomic_uint waiting_jobs;
    // Translation fills in the rest.
    bool has_tail_calls;
    uint32_t parameter_count;
    uint32_t local_count; // parameters included
    uint32_t frame_size;  // locals and operands
    uint32_t instruction_count;
    uint32_t loop_count;
    Instruction *instructions;
    Entrance *loops;
} Function;

typedef struct Memory {
    wm_memory *handle;
    const wm_view *view; // the next member, unless the memory is imported
    wm_view own;
    size_t mapped_size;
    bool may_move;
} Memory;

typedef struct Table {
    wm_table *handle;
    const wm_view *view; // likewise
    wm_view own;
    wm_type type;
    bool holds_functions;
} Table;

typedef struct Global {
    void *address; // of the next member, unless the global is imported
    wm_raw own;
    size_t size;
} Global;

typedef struct Options {
    uint64_t hot;     // the calls or turns after which a function is compiled, or WM_UNLIMITED
    bool uses_guards; // false exactly if the wm_engine has WM_BOUNDS_EXPLICIT
    // For tests, in place of counting: is asked at each call and turn whether to run compiled code.
    bool (*switches_now)(bool at_turn);
} Options;

typedef struct Statistics {
    uint64_t interpreted_calls;
    uint64_t callbacks;
    uint64_t entered_loops;
    atomic_ulong compiled_functions;
    atomic_ulong compiled_loops;
    atomic_ulong failed_jobs;
} Statistics;

typedef struct Instance Instance;
typedef struct Workers Workers;

// What the instances on one thread share.
typedef struct Engine {
    wm_engine *wasmunch;
    Options options;
    Statistics statistics;
    uintptr_t stack_floor; // the interpreter's recursion ends here
    Workers *workers;      // null until something is hot
    Instance *instances;   // the latest first
} Engine;

// Each array covers a whole index space of the module.
struct Instance {
    Engine *engine;
    wm_store *store;
    wm_compiler *compiler;
    wm_instance *handle;
    const uint8_t *binary; // from which offsets count
    uint32_t counts[WM_EXTERN_TAG + 1];
    uint32_t imported[WM_EXTERN_TAG + 1];
    Function *functions;
    Table *tables;
    Memory *memories;
    Global *globals;
    uint32_t element_count;
    wm_view *elements;
    uint32_t data_count;
    wm_bytes *data;
    bool *data_is_dropped;
    Value *stack; // the frames, one after another
    Value *top;   // while wasmunch or the host runs: where the next frame goes
    Instance *older;
};

enum {
    WASM_PAGE_SIZE = 64 << 10,
    STACK_VALUES = 4 << 20,
};

static inline bool type_is_traced(wm_type type) {
    return wm_type_kind(type) == WM_REF && wm_type_heap(type) != WM_HEAP_FUNC &&
           wm_type_heap(type) != WM_HEAP_NOFUNC;
}

// An entry of the type section.
static inline const wm_signature *signature_at(const Instance *instance, uint32_t type) {
    return wm_type_signature(wm_module_type(wm_compiler_module(instance->compiler), type));
}

// ---- instance.c

// Instantiates a module in the binary format.
wm_error *instance_create(Engine *engine, const wm_linker *linker, wm_store *store, wm_bytes binary,
                          wm_instance **handle);
// This comes after their store is freed.
void instances_free(Engine *engine);

// ---- initialize.c

// Runs the initializers and applies the active segments. `sections` has a reader for each id.
wm_error *initialize(Instance *instance, const Reader *sections);

// ---- storage.c

// Zeros. Without memory for them, the program ends.
void *allocate(size_t count, size_t size);
// The same for munmap to free. A page costs nothing until it is used.
void *allocate_pages(size_t size);
// For an array that holds `count` items, and is only ever lengthened by this: room for one more.
void *make_room(void *items, size_t count, size_t size);

wm_error *memory_create(Instance *instance, uint32_t index);
wm_error *table_create(Instance *instance, uint32_t index);
void memory_destroy(Memory *memory);

wm_trap fill_table(Table *table, uint64_t to, uint64_t reference, uint64_t count);
wm_trap init_table(Table *table, wm_view segment, uint64_t to, uint64_t from, uint64_t count);
wm_trap init_memory(Memory *memory, wm_bytes segment, uint64_t to, uint64_t from, uint64_t count);
// Runs any instruction on a table or a segment, or on a memory as a whole.
wm_trap run_storage_instruction(Instance *instance, const Instruction *instruction,
                                Value *operands);

// ---- translate.c

void translate(const Instance *instance, Function *function);

// ---- interpret.c

// Runs a translated function whose arguments are at `frame`, and leaves its results there. If it
// ends in a tail call, it leaves that call's arguments instead, and sets `tail_callee`.
wm_error *interpret(Instance *instance, Function *function, Value *frame, wm_func **tail_callee);

// ---- calls.c

// Calls any function, in whichever tier suits it.
wm_error *call(Instance *instance, wm_func *callee, Value *frame);
// Lets compiled code finish an interpreted call that has `count` locals and operands.
wm_error *enter_loop(Instance *instance, const Function *function, const wm_code *code,
                     Value *frame, size_t count);
// The callbacks of the wm_attachment.
wm_error *run_for_wasmunch(wm_caller *caller, void *data, uint32_t index, wm_raw *slots);
void visit_frames(void *data, wm_visit visit, void *visitor);

// ---- tiering.c

// On the thread that will run the guests.
void engine_init(Engine *engine, wm_engine *wasmunch, Options options);

// Each counts a call or a turn, and gives the code that should take over, or null. `turns` are
// those of the current call.
wm_error *choose_for_call(Instance *instance, Function *function, const wm_code **code);
wm_error *choose_for_turn(Instance *instance, Function *function, Entrance *loop, uint64_t *turns,
                          const wm_code **code);

// ---- workers.c

typedef struct Task {
    wm_job *job;
    Function *function;
    Entrance *entrance;
} Task;

// Compiles and installs on this thread.
wm_error *carry_out(Engine *engine, const Task *task);
// Has another thread do that, and free the job.
void workers_add(Engine *engine, Task task);
// Cancels what they are compiling. This comes before the store is freed.
void workers_stop(Engine *engine);
