// Queries on a decoded module.
#include "wasm/module.h"

#include <string.h>

uint32_t module_item_count(const Module *module, ExternKind kind) {
    const uint32_t counts[EXTERN_KIND_COUNT] = {
        module->function_count, module->table_count, module->memory_count,
        module->global_count,   module->tag_count,
    };
    return counts[kind];
}

bool module_table_is_fixed(const Module *module, uint32_t table) {
    return module->bodies_are_valid && table >= module->imported[EXTERN_TABLE] &&
           !module->tables[table].is_exported &&
           !atomic_load_explicit(&module->tables[table].is_written, memory_order_relaxed);
}

const Export *module_find_export(const Module *module, Name name) {
    uint32_t low = 0;
    uint32_t high = module->export_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const Export *export = &module->exports[module->exports_by_name[middle]];
        int order = name_compare(name, export->name);
        if (order == 0) {
            return export;
        }
        if (order < 0) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return NULL;
}

const CustomSection *module_find_custom_section(const Module *module, const char *name) {
    for (uint32_t index = 0; index < module->custom_section_count; index++) {
        if (name_equals(module->custom_sections[index].name, name)) {
            return &module->custom_sections[index];
        }
    }
    return NULL;
}

Name module_function_name(const Module *module, uint32_t function) {
    const Function *entry = &module->functions[function];
    if (entry->name.size == 0 && entry->first_export != NO_INDEX) {
        return module->exports[entry->first_export].name;
    }
    return entry->name;
}

const char *extern_kind_name(ExternKind kind) {
    static const char names[EXTERN_KIND_COUNT][9] = {
        [EXTERN_FUNCTION] = "function", [EXTERN_TABLE] = "table", [EXTERN_MEMORY] = "memory",
        [EXTERN_GLOBAL] = "global",     [EXTERN_TAG] = "tag",
    };
    return names[kind];
}

Name name_from_string(const char *string) {
    return (Name){(const uint8_t *)string, strlen(string)};
}

bool name_equals(Name name, const char *string) {
    return name_compare(name, name_from_string(string)) == 0;
}

int name_compare(Name left, Name right) {
    if (left.size != right.size) {
        return left.size < right.size ? -1 : 1;
    }
    return left.size == 0 ? 0 : memcmp(left.data, right.data, left.size);
}
