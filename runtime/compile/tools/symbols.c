#include "runtime/compile/tools/symbols.h"

void add_function_symbols(ElfFile *elf, const Module *module, const Image *image, uint32_t base) {
    const Veneer *veneer = image->veneers;
    uint32_t veneers_left = image->veneer_count;
    for (uint32_t index = 0; index < image->function_count; index++) {
        const PlacedFunction *function = &image->functions[index];
        print_function_name(elf_add_function(elf, base + function->start, function->size), module,
                            image->first_function + index, NULL);
        uint32_t next_start = index + 1 < image->function_count ? function[1].start : UINT32_MAX;
        for (; veneers_left > 0 && veneer->start < next_start; veneer++, veneers_left--) {
            Text *name = elf_add_function(elf, base + veneer->start, VENEER_SIZE);
            print_function_name(name, module, veneer->function, NULL);
            text_print(name, ".veneer");
        }
    }
}
