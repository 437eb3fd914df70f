// Hands gdb an ELF file that describes a module's code.
//
// gdb knows the two names below. It keeps a breakpoint on the function, and reads the list of files
// from the descriptor (see "JIT Compilation Interface" in its manual). They are exported, so that
// gdb finds them in a stripped library, and weak, so that a program may hold another engine too.
#include <stdlib.h>

#include "runtime/compile/tools/symbols.h"
#include "runtime/compile/tools/tools.h"
#include "runtime/platform/fork.h"

typedef enum DebuggerAction {
    ACTION_NONE,
    ACTION_REGISTER,
    ACTION_UNREGISTER,
} DebuggerAction;

// The file follows.
struct DebuggerEntry {
    DebuggerEntry *next;
    DebuggerEntry *previous;
    const uint8_t *file;
    uint64_t file_size;
};

typedef struct DebuggerDescriptor {
    uint32_t version;
    uint32_t action;
    DebuggerEntry *subject;
    DebuggerEntry *first;
} DebuggerDescriptor;

#define KNOWN_TO_GDB __attribute__((weak, used, visibility("default")))

// NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage)
KNOWN_TO_GDB DebuggerDescriptor __jit_debug_descriptor = {.version = 1};
KNOWN_TO_GDB void __jit_debug_register_code(void);

__attribute__((noinline)) void __jit_debug_register_code(void) {
    __asm__ volatile("" ::: "memory");
}
// NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage)

typedef struct Draft {
    const Module *module;
    const Image *image;
    Arena arena;
    DebuggerEntry *entry;
} Draft;

static void make_entry(void *context) {
    Draft *draft = context;
    const Image *image = draft->image;
    ElfFile elf;
    elf_init(&elf, &draft->arena, image->target);
    elf_add_running_code(&elf, image->code);
    add_function_symbols(&elf, draft->module, image, 0);
    uint32_t first_section = elf_add_debug_sections(&elf, &image->debug);
    elf_finish(&elf);

    DebuggerEntry *entry = malloc(sizeof *entry + elf.size);
    if (entry == NULL) {
        error_raise(draft->arena.error, ERROR_OUT_OF_MEMORY, "out of memory");
    }
    uint8_t *file = (uint8_t *)(entry + 1);
    elf_copy(&elf, file);
    move_debug_addresses(file, &elf, first_section, &image->debug, (uintptr_t)image->code.data);
    *entry = (DebuggerEntry){.file = file, .file_size = elf.size};
    draft->entry = entry;
}

static void tell_debugger(DebuggerAction action, DebuggerEntry *entry) {
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.subject = entry;
    __jit_debug_register_code();
    __jit_debug_descriptor.action = ACTION_NONE;
}

DebuggerEntry *debugger_add_code(const Module *module, const Image *image, Error *error) {
    Draft draft = {.module = module, .image = image};
    arena_init(&draft.arena, error);
    bool is_made = error_catch(error, make_entry, &draft);
    arena_free(&draft.arena);
    if (!is_made) {
        return NULL;
    }
    DebuggerEntry *entry = draft.entry;
    lock_acquire(&process_lock);
    entry->next = __jit_debug_descriptor.first;
    if (entry->next != NULL) {
        entry->next->previous = entry;
    }
    __jit_debug_descriptor.first = entry;
    tell_debugger(ACTION_REGISTER, entry);
    lock_release(&process_lock);
    return entry;
}

void debugger_remove_code(DebuggerEntry *entry) {
    if (entry == NULL) {
        return;
    }
    lock_acquire(&process_lock);
    *(entry->previous == NULL ? &__jit_debug_descriptor.first : &entry->previous->next) =
        entry->next;
    if (entry->next != NULL) {
        entry->next->previous = entry->previous;
    }
    tell_debugger(ACTION_UNREGISTER, entry);
    lock_release(&process_lock);
    free(entry);
}
