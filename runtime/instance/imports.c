// Import matching, as in the specification, and the wording of link errors.
#include "runtime/instance/imports.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/instance/failure.h"
#include "runtime/instance/instance.h"
#include "wasm/encoding.h"

enum {
    MAX_LISTED_PROBLEMS = 20 // a screenful
};

static bool limits_match(const Limits *offered, const Limits *wanted) {
    return offered->minimum >= wanted->minimum &&
           (!wanted->has_maximum || (offered->has_maximum && offered->maximum <= wanted->maximum));
}

bool extern_type_matches(const wm_extern_type *offered, const wm_extern_type *wanted) {
    if (offered->kind != wanted->kind || offered->flags != wanted->flags) {
        return false;
    }
    switch (wanted->kind) {
    case EXTERN_FUNCTION:
        return canonical_is_subtype(offered->signature, wanted->signature);
    case EXTERN_TAG:
        return offered->signature == wanted->signature;
    case EXTERN_GLOBAL:
        return wanted->flags & WM_MUTABLE ? offered->value == wanted->value
                                          : value_is_subtype(offered->value, wanted->value);
    default:
        return offered->value == wanted->value && limits_match(&offered->limits, &wanted->limits);
    }
}

static void print(LinkReport *report, const char *format, ...) PRINTF_LIKE(2);

static void print(LinkReport *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length >= report->capacity - report->size) {
        size_t capacity = 2 * (report->size + length + 1);
        char *text = realloc(report->text, capacity);
        if (text == NULL) {
            report->is_out_of_memory = true;
            return;
        }
        report->text = text;
        report->capacity = capacity;
    }
    va_start(arguments, format);
    (void)vsnprintf(report->text + report->size, length + 1, format, arguments);
    va_end(arguments);
    report->size += length;
}

static void print_values(LinkReport *report, const char *label, const CallValue *values,
                         uint32_t count) {
    if (count > 0) {
        print(report, " (%s", label);
        for (uint32_t index = 0; index < count; index++) {
            print(report, " %s", value_type_name(values[index].type));
        }
        print(report, ")");
    }
}

// Much as in the text format.
static void print_type(LinkReport *report, const wm_extern_type *type) {
    print(report, "(%s", type->kind == EXTERN_FUNCTION ? "func" : extern_kind_name(type->kind));
    if (type->signature != NULL) {
        print_values(report, "param", type->signature->parameters,
                     type->signature->parameter_count);
        print_values(report, "result", type->signature->results, type->signature->result_count);
    }
    if (type->kind == EXTERN_TABLE || type->kind == EXTERN_MEMORY) {
        print(report, "%s %" PRIu64, type->limits.is_64 ? " i64" : "", type->limits.minimum);
        if (type->limits.has_maximum) {
            print(report, " %" PRIu64, type->limits.maximum);
        }
    }
    if (type->value != 0) {
        print(report, type->flags & WM_MUTABLE ? " (mut %s)" : " %s", value_type_name(type->value));
    }
    print(report, "%s%s)", type->flags & WM_SHARED ? " shared" : "",
          type->flags & WM_BYTE_PAGES ? " (pagesize 1)" : "");
}

// Starts a line about an import, or gives false if there are enough.
static bool begin_problem(LinkReport *report, uint32_t index, const char *problem) {
    if (report->problem_count++ >= MAX_LISTED_PROBLEMS) {
        return false;
    }
    const Import *import = &report->module->decoded->imports[index];
    print(report, "%s%s \"%s\" \"%s\": expected ", report->size == 0 ? "" : "\n", problem,
          printable_name(import->module).text, printable_name(import->name).text);
    print_type(report, &report->module->import_types[index]);
    return true;
}

bool link_report_missing(LinkReport *report, uint32_t import) {
    return begin_problem(report, import, "unknown import");
}

void link_report_suggest(LinkReport *report, Name module, Name name) {
    print(report, "; did you mean \"%s\" \"%s\"?", printable_name(module).text,
          printable_name(name).text);
}

void link_report_foreign(LinkReport *report, uint32_t import) {
    if (begin_problem(report, import, "incompatible import")) {
        print(report, ", found something of another store");
    }
}

// The toolchains for wasm64 keep the names of preview 1, and widen its pointers.
static bool is_of_wasi64(const Module *module, uint32_t import) {
    Name from = module->imports[import].module;
    return module->memory_count > 0 && module->memories[0].limits.is_64 &&
           (name_equals(from, "wasi_snapshot_preview1") || name_equals(from, "wasi_unstable"));
}

void link_check_type(LinkReport *report, uint32_t import, const wm_extern_type *offered) {
    if (extern_type_matches(offered, &report->module->import_types[import])) {
        return;
    }
    report->wants_wasi64 |= is_of_wasi64(report->module->decoded, import);
    if (begin_problem(report, import, "incompatible import type")) {
        print(report, ", found ");
        print_type(report, offered);
    }
}

// Code does not call such an import, so no module may claim one that the host has not meant so.
static bool may_be_bound(const Module *module, uint32_t index, wm_extern *item) {
    const Import *import = &module->imports[index];
    if (import->kind != EXTERN_FUNCTION || module->functions[import->index].thread_slot == 0 ||
        extern_kind(item) != EXTERN_FUNCTION) {
        return true;
    }
    const HostFunction *function = extern_item(item);
    return function->func.context.instance == NULL && function->is_thread_slot;
}

void link_check_extern(LinkReport *report, uint32_t import, const wm_store *store,
                       wm_extern *item) {
    if (item == NULL) {
        link_report_missing(report, import);
        return;
    }
    if (extern_store(item) != store) {
        link_report_foreign(report, import);
        return;
    }
    link_check_type(report, import, extern_current_type(item));
    if (!may_be_bound(report->module->decoded, import, item) &&
        begin_problem(report, import, "incompatible import")) {
        print(report, ", a component's built-in, as the section " SHORTCUT_SECTION " says");
    }
}

wm_error *link_report_finish(LinkReport *report) {
    if (report->problem_count > MAX_LISTED_PROBLEMS) {
        print(report, "\n... and %u more", report->problem_count - MAX_LISTED_PROBLEMS);
    }
    if (report->wants_wasi64) {
        print(report, "\nThis is a module for 64-bit WASI (wasm64), and preview 1 has 32-bit "
                      "pointers. Build it for wasm32.");
    }
    wm_error *error = NULL;
    if (report->is_out_of_memory) {
        error = failure_out_of_memory();
    } else if (report->size != 0) {
        error = failure_new(WM_ERROR_LINK, "%s", report->text);
    }
    free(report->text);
    return error;
}
