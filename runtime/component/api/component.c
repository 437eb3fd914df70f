// What a component holds: its modules and its types.
#include "runtime/component/plan/component.h"

wm_component *wm_component_copy(wm_component *component) {
    return component_hold(component);
}

void wm_component_free(wm_component *component) {
    component_release(component);
}

wm_bytes wm_component_binary(const wm_component *component) {
    return (wm_bytes){component->bytes.data, component->bytes.size};
}

size_t wm_component_module_count(const wm_component *component) {
    return component->plan.modules.count;
}

wm_module *wm_component_module(const wm_component *component, size_t index) {
    return index < component->plan.modules.count ? component->modules[index] : NULL;
}

wm_module_place wm_component_module_place(const wm_component *component, size_t index) {
    return index < component->plan.modules.count ? component->places[index]
                                                 : (wm_module_place){0, WM_NO_OFFSET, {"", 0}};
}

// ---- Types --------------------------------------------------------------------------------------

static const ComponentType *decoded(const wm_component_type *type) {
    return (const ComponentType *)type;
}

const wm_component_type *wm_component_imports(const wm_component *component) {
    return public_type(component->decoded->type->imports);
}

const wm_component_type *wm_component_exports(const wm_component *component) {
    return public_type(&component->exports);
}

wm_component_kind wm_component_type_kind(const wm_component_type *type) {
    return (wm_component_kind)decoded(type)->kind;
}

static const ComponentType *owner_of_members(const wm_component_type *type) {
    return decoded(type)->kind == KIND_FUNCTION ? decoded(type)->parameters : decoded(type);
}

size_t wm_component_type_member_count(const wm_component_type *type) {
    return owner_of_members(type)->member_count;
}

static Member member_at(const wm_component_type *type, size_t index) {
    const ComponentType *owner = owner_of_members(type);
    return index < owner->member_count ? owner->members[index] : (Member){0};
}

wm_name wm_component_type_member_name(const wm_component_type *type, size_t index) {
    Name name = member_at(type, index).name;
    return (wm_name){name.size > 0 ? (const char *)name.data : "", name.size};
}

const wm_component_type *wm_component_type_member(const wm_component_type *type, size_t index) {
    return public_type(member_at(type, index).type);
}

bool wm_component_type_member_is_type(const wm_component_type *type, size_t index) {
    ComponentKind kind = decoded(type)->kind;
    return (kind == KIND_INSTANCE || kind == KIND_COMPONENT) &&
           member_at(type, index).sort == SORT_TYPE;
}

const wm_component_type *wm_component_type_element(const wm_component_type *type) {
    return public_type(decoded(type)->element);
}

size_t wm_component_type_length(const wm_component_type *type) {
    return decoded(type)->length;
}

bool wm_component_type_is_async(const wm_component_type *type) {
    return decoded(type)->is_async;
}
