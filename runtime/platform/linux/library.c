#include "runtime/platform/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

// A program that is linked without it has loaded no plugin.
#pragma weak dlopen

static atomic_bool is_staying;

static int find_own_name(struct dl_phdr_info *object, size_t size, void *name) {
    (void)size;
    for (size_t index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
        uintptr_t offset = (uintptr_t)&is_staying - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz) {
            *(const char **)name = object->dlpi_name;
            return 1;
        }
    }
    return 0;
}

// It holds no lock of its own: a plugin's constructor may call it under the loader's.
void library_stay_loaded(void) {
    if (is_staying) {
        return;
    }
    const char *name = ""; // as the program itself is called
    dl_iterate_phdr(find_own_name, (void *)&name);
    if (name[0] != '\0' && dlopen != NULL) {
        (void)dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
    is_staying = true;
}
