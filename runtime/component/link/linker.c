// Finds each import of a component, and says which are missing or wrong.
#include "runtime/component/link/linker.h"

#include <stdio.h>
#include <stdlib.h>

#include "runtime/component/link/names.h"

enum {
    MOST_LISTED_IMPORTS = 20,
    LONGEST_LINE = 2 * sizeof(ImportName),
    LONGEST_EXCERPT = 60, // of a type's text
};

static bool offer_serves(const Offer *offer, Name interface) {
    return interfaces_are_compatible(name_from_string(offer->interface), interface);
}

FoundMember linker_find(const wm_component_linker *linker, Name interface, Name name) {
    for (const Offer *offer = linker->latest; offer != NULL; offer = offer->earlier) {
        for (size_t index = offer_serves(offer, interface) ? offer->count : 0; index-- > 0;) {
            if (name_equals(name, offer->members[index].name)) {
                return (FoundMember){&offer->members[index], offer};
            }
        }
    }
    return (FoundMember){0};
}

typedef struct Complaints {
    size_t count;
    size_t size;
    char text[MOST_LISTED_IMPORTS * LONGEST_LINE];
} Complaints;

static void complain(Complaints *complaints, const char *format, ...) PRINTF_LIKE(2);

static void complain(Complaints *complaints, const char *format, ...) {
    if (complaints->count++ < MOST_LISTED_IMPORTS) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(complaints->text + complaints->size, LONGEST_LINE, format, arguments);
        va_end(arguments);
        complaints->size += strlen(complaints->text + complaints->size);
    }
}

static void complain_of_absence(const wm_component_linker *linker, const PlannedImport *import,
                                Complaints *complaints) {
    Name interface = import->implements.size > 0 ? import->implements : import->interface;
    const Offer *other_version = NULL;
    for (const Offer *offer = linker->latest; offer != NULL; offer = offer->earlier) {
        if (interface.size == 0 || offer_serves(offer, interface)) {
            break;
        }
        Name offered = name_from_string(offer->interface);
        if (name_compare(interface_base(offered), interface_base(interface)) == 0 &&
            (other_version == NULL ||
             compare_versions(offered, name_from_string(other_version->interface)) > 0)) {
            other_version = offer;
        }
        if (offer->earlier == NULL && other_version != NULL) {
            complain(complaints, "\n  unknown import %s; there is %.100s", import_name(import).text,
                     other_version->interface);
            return;
        }
    }
    complain(complaints, "\n  unknown import %s", import_name(import).text);
}

static void link_import(const wm_component_linker *linker, wm_linked_component *linked,
                        uint32_t index, Complaints *complaints) {
    static const wm_resource_type unknown_resource = {"unknown", NULL};
    const PlannedImport *import = &linked->component->plan.imports.items[index];
    LinkedImport *result = &linked->imports[index];
    FoundMember found = linker_find(linker, import->interface, import->name);
    if (found.member == NULL && import->implements.size > 0) {
        found = linker_find(linker, import->implements, import->name);
    }
    *result = (LinkedImport){.resource = &unknown_resource};
    if (found.member == NULL) {
        if (!linker->traps_unknown_imports) {
            complain_of_absence(linker, import, complaints);
        }
        return;
    }
    bool is_resource = import->type->kind == KIND_RESOURCE;
    *result = (LinkedImport){found.member->callback, found.offer->data,
                             is_resource ? member_resource(linker, found) : NULL};
    if (is_resource ? result->resource == NULL : result->callback == NULL) {
        complain(complaints, "\n  incompatible import type for %s: expected a %s",
                 import_name(import).text, is_resource ? "resource" : "function");
        return;
    }
    const char *place = is_resource ? NULL : match_function(linker, linked, found, import->type);
    if (place != NULL && *place == '\0') {
        complain(complaints, "\n  incompatible import type for %s: the host's ends too early",
                 import_name(import).text);
    } else if (place != NULL) {
        complain(complaints,
                 "\n  incompatible import type for %s: it differs from the host's at \"%.*s\"",
                 import_name(import).text, LONGEST_EXCERPT, place);
    }
}

static wm_error *describe(const Complaints *complaints) {
    static const char indentation[] = "\n  ";
    if (complaints->count == 1) {
        return failure_new(WM_ERROR_LINK, "%s", complaints->text + strlen(indentation));
    }
    char rest[sizeof "\n  and 18446744073709551615 more"] = "";
    if (complaints->count > MOST_LISTED_IMPORTS) {
        (void)snprintf(rest, sizeof rest, "\n  and %zu more",
                       complaints->count - MOST_LISTED_IMPORTS);
    }
    return failure_new(WM_ERROR_LINK, "%zu imports are missing or wrong:%s%s", complaints->count,
                       complaints->text, rest);
}

wm_error *link_component(const wm_component_linker *linker, wm_component *component,
                         wm_linked_component **linked) {
    const Plan *plan = &component->plan;
    if (linker->engine != component->engine) {
        return failure_new(WM_ERROR_ARGUMENT, "the component belongs to another engine");
    }
    if (plan->foreign_import != NULL) {
        return failure_new(
            WM_ERROR_LINK,
            "unknown import \"%s\": a host can provide only functions, resources and "
            "interfaces of those",
            printable_name(plan->foreign_import->name).text);
    }
    wm_linked_component *result =
        malloc(sizeof *result + (plan->imports.count * sizeof(LinkedImport)));
    Complaints *complaints = malloc(sizeof *complaints);
    wm_error *error = result == NULL || complaints == NULL ? failure_out_of_memory() : NULL;
    if (result != NULL && complaints != NULL) {
        result->component = component;
        complaints->count = 0;
        complaints->size = 0;
        for (uint32_t index = 0; index < plan->imports.count; index++) {
            link_import(linker, result, index, complaints);
        }
        error = complaints->count > 0 ? describe(complaints) : NULL;
    }
    free(complaints);
    if (error != NULL) {
        free(result);
        return error;
    }
    component_hold(component);
    *linked = result;
    return NULL;
}

void linked_component_free(wm_linked_component *linked) {
    if (linked != NULL) {
        component_release(linked->component);
        free(linked);
    }
}
