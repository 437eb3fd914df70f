// What `explain` is to show: the modules of its file, and the functions of each, as options choose.
#pragma once

#include "runtime/cli/cli.h"
#include "runtime/compile/compile.h"

typedef struct Subject {
    CompiledModule *compiled; // validated, and without code
    wm_module_place place;    // all zeros for a module by itself
    uint32_t first;           // the functions to show
    uint32_t end;
} Subject;

typedef struct Subjects {
    wm_component *component; // or null; it has no code either
    Subject *items;
    size_t count;
} Subjects;

// False comes after a message. Free them also then.
bool find_subjects(const CliOptions *options, const CompileSettings *settings, Subjects *subjects);
void subjects_free(Subjects *subjects);
