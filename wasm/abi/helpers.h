// What generated code asks of the runtime, through the instance's `helper_call`.
//
// Arguments and the result are 64-bit words; an i32 is zero-extended. Memories, tables, segments,
// tags and types are named by their index in the module. A helper checks its ranges, charges
// fuel for their size and traps, unless its row says that the code has checked: then the code has
// also charged. The numbers are part of compiled files.
#pragma once

// X(name, may collect). Across one that may not, references stay in registers.
#define HELPERS(X)                                                                                 \
    /* (memory, pages): the old size in pages, or all ones */                                      \
    X(MEMORY_GROW, true)                                                                           \
    /* (to memory, from memory, to, from, length) */                                               \
    X(MEMORY_COPY, false)                                                                          \
    /* (memory, to, byte, length) */                                                               \
    X(MEMORY_FILL, false)                                                                          \
    /* (memory, segment, to, from, length) */                                                      \
    X(MEMORY_INIT, false)                                                                          \
    /* (segment) */                                                                                \
    X(DATA_DROP, false)                                                                            \
    /* (memory, address, expected, signed timeout). The code has checked address and alignment */  \
    X(MEMORY_WAIT32, false)                                                                        \
    X(MEMORY_WAIT64, false)                                                                        \
    /* (memory, address, count), checked in the same way: the number woken */                      \
    X(MEMORY_NOTIFY, false)                                                                        \
    /* (table, index, function reference). Code stores other references itself */                  \
    X(TABLE_SET, false)                                                                            \
    /* (table, reference, count): the old length, or all ones */                                   \
    X(TABLE_GROW, true)                                                                            \
    /* (table, to, reference, count) */                                                            \
    X(TABLE_FILL, false)                                                                           \
    /* (to table, from table, to, from, count) */                                                  \
    X(TABLE_COPY, false)                                                                           \
    /* (table, segment, to, from, count) */                                                        \
    X(TABLE_INIT, false)                                                                           \
    /* (segment) */                                                                                \
    X(ELEMENT_DROP, false)                                                                         \
    /* (aligned size): the address of that many bytes in the heap, which the code fills in */      \
    X(ALLOCATE, true)                                                                              \
    /* (type, segment, from, length): the array */                                                 \
    X(ARRAY_NEW_DATA, true)                                                                        \
    X(ARRAY_NEW_ELEMENTS, true)                                                                    \
    /* (array that is not null, segment, to, from, length) */                                      \
    X(ARRAY_INIT_DATA, false)                                                                      \
    X(ARRAY_INIT_ELEMENTS, false)                                                                  \
    /* (to pointer, from pointer, size): memmove. The code has checked both ranges */              \
    X(MOVE_BYTES, false)                                                                           \
    /* (pointer, byte, size): memset. The code has checked the range */                            \
    X(FILL_BYTES, false)                                                                           \
    /* These two are the same for elements that are traced references, with the write barrier */   \
    X(MOVE_REFERENCES, false)                                                                      \
    X(FILL_REFERENCES, false)                                                                      \
    /* (tag): an exception whose header is filled in; the code stores its parameters */            \
    X(EXCEPTION_NEW, true)                                                                         \
    /* (exception that is not null). It does not return, but may land in the caller's handler */   \
    X(THROW, false)                                                                                \
    /* (index and ListMove, the frame's slots, the number of one, a word): the word. See slots.h   \
     */                                                                                            \
    X(MOVE_LIST, false)                                                                            \
    /* (recording, offset of an indirect call, function reference) */                              \
    X(COUNT_CALLEE, false)                                                                         \
    /* (first immediate, second immediate, offset of the clauses), in the order of the opcodes. */ \
    /* See continuations.h. All but the first two may throw, and run any other code */             \
    X(CONT_NEW, true)                                                                              \
    X(CONT_BIND, true)                                                                             \
    X(SUSPEND, true)                                                                               \
    X(RESUME, true)                                                                                \
    X(RESUME_THROW, true)                                                                          \
    X(RESUME_THROW_REF, true)                                                                      \
    X(SWITCH, true)

typedef enum Helper {
#define X(name, may_collect) HELPER_##name,
    HELPERS(X)
#undef X
    HELPER_COUNT
} Helper;
