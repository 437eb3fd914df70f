// Checks what is offered for a module's imports, and reports the problems in one error.
#pragma once

#include "runtime/instance/instance.h"

bool extern_type_matches(const wm_extern_type *offered, const wm_extern_type *wanted);

// All zeros but for the module is a report with no problems.
typedef struct LinkReport {
    const wm_module *module;
    uint32_t problem_count;
    char *text; // a line for each of the first problems
    size_t size;
    size_t capacity;
    bool is_out_of_memory;
    bool wants_wasi64;
} LinkReport;

// Gives whether the import has got a line, to which link_report_suggest may add.
bool link_report_missing(LinkReport *report, uint32_t import);
void link_report_suggest(LinkReport *report, Name module, Name name);
void link_report_foreign(LinkReport *report, uint32_t import);
// Reports the import unless the offered type matches it.
void link_check_type(LinkReport *report, uint32_t import, const wm_extern_type *offered);
// The same for a thing of the store, which may be null.
void link_check_extern(LinkReport *report, uint32_t import, const wm_store *store, wm_extern *item);

// Ends the report, and gives null if it is empty.
wm_error *link_report_finish(LinkReport *report);
