// Decides whether a module's instances can share a table, and fills it in.
#include "runtime/instance/table_image.h"

#include <stdlib.h>

#include "runtime/instance/module.h"
#include "wasm/abi/fuel.h"

// A call with the wrong key looks among the supertypes of the entry's function. There are none.
static const TypeContext type_without_supertypes;
static const FunctionContext any_function = {.type = &type_without_supertypes};

// The keys that an instance expects serve all its tables, so it may have only one for functions.
static bool choose_table(TableImage *image, const wm_module *module) {
    const Module *decoded = module->decoded;
    uint32_t count = 0;
    for (uint32_t index = 0; index < decoded->table_count; index++) {
        if (table_holds_functions(decoded, index)) {
            image->table = index;
            count++;
        }
    }
    return count == 1 && table_may_be_shared(decoded, module->layout, image->table);
}

// No store's limits count an image, so it is no larger than its segments justify.
static bool segments_are_simple(TableImage *image, const Module *module) {
    uint64_t item_count = 0;
    for (uint32_t index = 0; index < module->element_count; index++) {
        const ElementSegment *segment = &module->elements[index];
        if (segment->mode != SEGMENT_ACTIVE || segment->table != image->table) {
            continue;
        }
        const ConstantInstruction *offset = segment->offset.instructions;
        if (segment->offset.count != 1 || offset->operation != CONSTANT_BITS ||
            offset->bits > image->length || segment->item_count > image->length - offset->bits) {
            return false;
        }
        item_count += segment->item_count;
        image->work += (1 + (uint64_t)segment->item_count) * BYTES_PER_FUEL;
    }
    return image->length <= 2 * item_count + LEAST_SHARED_TABLE;
}

// False unless each item is a function that the module defines, and that has no supertype.
static bool apply_segment(TableImage *image, const wm_module *module,
                          const ElementSegment *segment) {
    const Module *decoded = module->decoded;
    for (uint32_t index = 0; index < segment->item_count; index++) {
        const ConstantInstruction *item = segment->items[index].instructions;
        if (item->operation != CONSTANT_REF_FUNC || segment->items[index].count != 1 ||
            item->index < decoded->imported[EXTERN_FUNCTION]) {
            return false;
        }
        const TypeContext *type = &module->types[decoded->functions[item->index].type]->context;
        if (type->depth > 0) {
            return false;
        }
        uint64_t place = segment->offset.instructions->bits + index;
        image->functions[place] = item->index;
        image->entries[place] = (CallEntry){
            .key = (uint64_t)IMAGE_OWNER << 32 | type->id,
            .code = compiled_module_entry(module->compiled, item->index),
            .function = (FunctionContext *)&any_function,
        };
    }
    return true;
}

static bool make_image(TableImage *image, const wm_module *module) {
    const Module *decoded = module->decoded;
    if (!choose_table(image, module)) {
        return false;
    }
    image->length = decoded->tables[image->table].limits.minimum;
    if (!segments_are_simple(image, decoded)) {
        return false;
    }
    image->entries = calloc(image->length, sizeof *image->entries + sizeof *image->functions);
    if (image->entries == NULL) {
        return false;
    }
    image->functions = (uint32_t *)(image->entries + image->length);
    for (uint32_t index = 0; index < decoded->element_count; index++) {
        const ElementSegment *segment = &decoded->elements[index];
        if (segment->mode == SEGMENT_ACTIVE && segment->table == image->table &&
            !apply_segment(image, module, segment)) {
            free(image->entries);
            return false;
        }
    }
    return true;
}

bool table_image_is_ready(wm_module *module, bool spares_first) {
    TableImage *image = &module->table_image;
    if (image_is_due(&image->state, spares_first) && make_image(image, module)) {
        image->state = IMAGE_READY;
    }
    return image->state == IMAGE_READY;
}

// Other threads may be calling through it, and either address serves them.
void table_image_lead_to_code(const TableImage *image, CallEntry *entry, uint32_t function,
                              const void *code) {
    if (entry->function == &any_function && image->functions[entry - image->entries] == function) {
        __atomic_store_n(&entry->code, code, __ATOMIC_RELEASE);
    }
}

void table_image_free(TableImage *image) {
    if (image->state == IMAGE_READY) {
        free(image->entries);
    }
}
