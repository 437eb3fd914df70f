// Import matching, as in the specification, and the wording of link errors.
#include "runtime/instance/imports.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/instance/failure.h"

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

static void print_values(FILE *stream, const char *label, const CallValue *values, uint32_t count) {
    if (count > 0) {
        fprintf(stream, " (%s", label);
        for (uint32_t index = 0; index < count; index++) {
            fprintf(stream, " %s", value_type_name(values[index].type));
        }
        fputc(')', stream);
    }
}

// Much as in the text format.
static void print_type(FILE *stream, const wm_extern_type *type) {
    fprintf(stream, "(%s", type->kind == EXTERN_FUNCTION ? "func" : extern_kind_name(type->kind));
    if (type->signature != NULL) {
        print_values(stream, "param", type->signature->parameters,
                     type->signature->parameter_count);
        print_values(stream, "result", type->signature->results, type->signature->result_count);
    }
    if (type->kind == EXTERN_TABLE || type->kind == EXTERN_MEMORY) {
        fprintf(stream, "%s %" PRIu64, type->limits.is_64 ? " i64" : "", type->limits.minimum);
        if (type->limits.has_maximum) {
            fprintf(stream, " %" PRIu64, type->limits.maximum);
        }
    }
    if (type->value != 0) {
        fprintf(stream, type->flags & WM_MUTABLE ? " (mut %s)" : " %s",
                value_type_name(type->value));
    }
    fprintf(stream, "%s%s)", type->flags & WM_SHARED ? " shared" : "",
            type->flags & WM_BYTE_PAGES ? " (pagesize 1)" : "");
}

// Starts a line about an import. Gives null if memory is short.
static FILE *begin_problem(LinkReport *report, uint32_t index, const char *problem) {
    if (!report->has_problems) {
        report->has_problems = true;
        report->stream = open_memstream(&report->text, &report->size);
    } else if (report->stream != NULL) {
        fputc('\n', report->stream);
    }
    if (report->stream != NULL) {
        const Import *import = &report->module->decoded->imports[index];
        fprintf(report->stream, "%s \"%s\" \"%s\": expected ", problem,
                printable_name(import->module).text, printable_name(import->name).text);
        print_type(report->stream, &report->module->import_types[index]);
    }
    return report->stream;
}

static void report_found(LinkReport *report, uint32_t import, const char *found) {
    FILE *stream = begin_problem(report, import, "incompatible import");
    if (stream != NULL) {
        fprintf(stream, ", found %s", found);
    }
}

void link_report_missing(LinkReport *report, uint32_t import) {
    begin_problem(report, import, "unknown import");
}

void link_report_foreign(LinkReport *report, uint32_t import) {
    report_found(report, import, "something of another store");
}

void link_check_type(LinkReport *report, uint32_t import, const wm_extern_type *offered) {
    if (extern_type_matches(offered, &report->module->import_types[import])) {
        return;
    }
    FILE *stream = begin_problem(report, import, "incompatible import type");
    if (stream != NULL) {
        fputs(", found ", stream);
        print_type(stream, offered);
    }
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
}

wm_error *link_report_finish(LinkReport *report) {
    if (!report->has_problems) {
        return NULL;
    }
    bool is_whole = report->stream != NULL && !ferror(report->stream);
    if (report->stream != NULL && fclose(report->stream) != 0) {
        is_whole = false;
    }
    wm_error *error = is_whole && report->text != NULL
                          ? failure_new(WM_ERROR_LINK, "%s", report->text)
                          : failure_out_of_memory();
    free(report->text);
    return error;
}
