// What the runtime may ask about a point in a function's code.
//
// A function's tables are one run of bytes with no pointers in it, so a compiled file holds them as
// they are. The readers neither allocate nor lock, and may be called from a signal handler.
// Offsets count from the function's first byte.
#pragma once

#include "wasm/abi/slots.h"
#include "wasm/options.h"
#include "wasm/positions.h"
#include "wasm/trap.h"

typedef struct SideTables SideTables;

// The caller's stack pointer is the current one plus `depth`. The return address is in the 8 bytes
// below that if it is saved, as it always is on x86-64, and else in the link register.
typedef struct FrameState {
    uint32_t depth;
    bool return_address_is_saved;
} FrameState;

// What unwinding and collection need of a frame that waits for a call. Its return address is saved.
typedef struct CallSite {
    uint32_t depth;   // as in FrameState; the current stack pointer is the one after the return
    uint32_t handler; // where to land with that stack pointer, or 0
    uint32_t root_count;
    uint32_t first_root; // unless they are listed, they are those of FrameSlots in a row
    const uint32_t *listed_roots;
} CallSite;

// The offset from that stack pointer, of a word that holds a reference.
static inline uint32_t call_site_root(const CallSite *call, uint32_t index) {
    return call->listed_roots != NULL ? call->listed_roots[index]
                                      : call->first_root + index * (uint32_t)sizeof(FrameSlot);
}

// A machine instruction that may trap, by its first byte; or a call, by its return address.
typedef struct Site {
    uint32_t offset;
    uint32_t position; // of the wasm instruction
    TrapCode trap;     // TRAP_NONE for a call
} Site;

// Takes time logarithmic in the number of calls that have a handler or roots.
CallSite side_tables_call(const SideTables *tables, uint32_t return_offset);

// What the positions of the sites refer to.
InlinedCalls side_tables_inlined_calls(const SideTables *tables);

// The rest take time linear in the function's size.

// Before the instruction at `offset` runs.
FrameState side_tables_frame(const SideTables *tables, uint32_t offset);

// What a fault at `offset` means, unless it is a stack overflow. TRAP_NONE if none can happen.
Site side_tables_trap(const SideTables *tables, uint32_t offset);

// The position of the call that returns to `offset`. For any other offset, that of the nearest site
// before it, or NO_POSITION.
uint32_t side_tables_position(const SideTables *tables, uint32_t offset);

// Reads every site, by rising offset.
typedef struct SiteReader {
    const uint8_t *next;
    const uint8_t *end;
    Site site;
} SiteReader;

SiteReader side_tables_sites(const SideTables *tables);
// Moves to the next site; false if there is none.
bool site_reader_next(SiteReader *reader);

// The `depth` of the whole frame.
uint32_t side_tables_frame_size(const SideTables *tables);

// Reads every change of the frame's state, by rising offset. Before the first it is all zeros.
typedef struct StateReader {
    const uint8_t *next;
    const uint8_t *end;
    uint32_t offset;
    FrameState state;
} StateReader;

StateReader side_tables_states(const SideTables *tables);
bool state_reader_next(StateReader *reader);

// The tables of code that has no sites and leaves the stack as a call left it.
const SideTables *side_tables_of_stub(TargetId target);
