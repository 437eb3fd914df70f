// Answers the host's questions about a module.
#include "runtime/instance/module.h"
#include "runtime/instance/failure.h"

wm_module *wm_module_copy(wm_module *module) {
    return module_hold(module);
}

void wm_module_free(wm_module *module) {
    if (module != NULL) {
        module_release(module);
    }
}

static wm_name public_name(Name name) {
    return (wm_name){(const char *)name.data, name.size};
}

size_t wm_module_import_count(const wm_module *module) {
    return module->decoded->import_count;
}

wm_name wm_module_import_module(const wm_module *module, size_t index) {
    return public_name(module->decoded->imports[index].module);
}

wm_name wm_module_import_name(const wm_module *module, size_t index) {
    return public_name(module->decoded->imports[index].name);
}

const wm_extern_type *wm_module_import_type(const wm_module *module, size_t index) {
    return &module->import_types[index];
}

size_t wm_module_export_count(const wm_module *module) {
    return module->decoded->export_count;
}

wm_name wm_module_export_name(const wm_module *module, size_t index) {
    return public_name(module->decoded->exports[index].name);
}

const wm_extern_type *wm_module_export_type(const wm_module *module, size_t index) {
    return &module->export_types[index];
}

size_t wm_module_type_count(const wm_module *module) {
    return module->decoded->type_count;
}

wm_type wm_module_type(const wm_module *module, size_t index) {
    return value_type_of(module->decoded, module->types, REFERENCE_TYPE(heap_of_index(index)));
}

size_t wm_module_custom_section_count(const wm_module *module) {
    return module->decoded->custom_section_count;
}

wm_name wm_module_custom_section_name(const wm_module *module, size_t index) {
    return public_name(module->decoded->custom_sections[index].name);
}

static wm_bytes contents_of(const CustomSection *section) {
    return section == NULL ? (wm_bytes){0}
                           : (wm_bytes){section->contents.data, section->contents.size};
}

wm_bytes wm_module_custom_section_at(const wm_module *module, size_t index) {
    return contents_of(&module->decoded->custom_sections[index]);
}

wm_bytes wm_module_custom_section(const wm_module *module, const char *name) {
    return contents_of(module_find_custom_section(module->decoded, name));
}

wm_bytes wm_module_binary(const wm_module *module) {
    return (wm_bytes){module->decoded->bytes.data, module->decoded->bytes.size};
}

bool wm_module_has_start(const wm_module *module) {
    return module->decoded->start_function != NO_INDEX;
}

bool wm_module_is_metered(const wm_module *module) {
    return compiled_module_options(module->compiled)->metered;
}

const char *wm_module_stats(const wm_module *module) {
    return compiled_module_stats(module->compiled);
}
