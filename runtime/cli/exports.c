#include "runtime/cli/exports.h"

#include <ctype.h>

#include "runtime/cli/cli.h"
#include "runtime/cli/wave.h"
#include "wasm/support/spelling.h"

enum {
    MAX_LISTED_EXPORTS = 20,
    // Types share their parts, so one that is written out may be huge.
    MOST_SHOWN_PARTS = 40,
    MOST_SEARCHED_MEMBERS = 1000, // for the name of a type
};

// Visits each function once. It starts with only `exports` set.
typedef struct ExportWalk {
    const wm_component_type *exports;
    size_t outer;
    size_t inner;
    CliExport current;
} ExportWalk;

// Null if that member is a type, or of another kind.
static const wm_component_type *member_of_kind(const wm_component_type *scope, size_t index,
                                               wm_component_kind kind) {
    const wm_component_type *type = wm_component_type_member(scope, index);
    return type != NULL && !wm_component_type_member_is_type(scope, index) &&
                   wm_component_type_kind(type) == kind
               ? type
               : NULL;
}

static bool take_function(ExportWalk *walk, wm_name interface, const wm_component_type *scope,
                          size_t index) {
    walk->current = (CliExport){interface, wm_component_type_member_name(scope, index),
                                member_of_kind(scope, index, WM_TYPE_FUNC), scope};
    return walk->current.type != NULL;
}

static bool walk_next(ExportWalk *walk) {
    while (walk->outer < wm_component_type_member_count(walk->exports)) {
        const wm_component_type *interface =
            member_of_kind(walk->exports, walk->outer, WM_TYPE_INSTANCE);
        if (interface != NULL && walk->inner < wm_component_type_member_count(interface)) {
            wm_name name = wm_component_type_member_name(walk->exports, walk->outer);
            if (take_function(walk, name, interface, walk->inner++)) {
                return true;
            }
            continue;
        }
        walk->inner = 0;
        if (take_function(walk, (wm_name){"", 0}, walk->exports, walk->outer++)) {
            return true;
        }
    }
    return false;
}

static ExportWalk walk_of(const wm_component *component) {
    return (ExportWalk){.exports = wm_component_exports(component)};
}

// ---- Signatures ---------------------------------------------------------------------------------

typedef struct Signature {
    const wm_component_type *scopes[2]; // whose members name types
    size_t parts_left;
} Signature;

static bool print_type_name(const Signature *signature, const wm_component_type *type) {
    for (size_t which = 0; which < COUNT_OF(signature->scopes); which++) {
        const wm_component_type *scope = signature->scopes[which];
        size_t count = MIN(wm_component_type_member_count(scope), MOST_SEARCHED_MEMBERS);
        for (size_t index = 0; index < count; index++) {
            if (wm_component_type_member(scope, index) == type) {
                cli_print_name(stderr, wm_component_type_member_name(scope, index));
                return true;
            }
        }
    }
    return false;
}

// NOLINTBEGIN(misc-no-recursion): as deep as a value type

static void print_type(Signature *signature, const wm_component_type *type);

// `marks` stand before them all, between a label and its type, after that type, and at the end.
static void print_members(Signature *signature, const wm_component_type *type, bool has_labels,
                          const char *const marks[4]) {
    fputs(marks[0], stderr);
    for (size_t index = 0; index < wm_component_type_member_count(type); index++) {
        fputs(index > 0 ? ", " : "", stderr);
        if (signature->parts_left == 0) {
            fputs("...", stderr);
            break;
        }
        signature->parts_left--;
        const wm_component_type *member = wm_component_type_member(type, index);
        if (has_labels) {
            cli_print_name(stderr, wm_component_type_member_name(type, index));
        }
        if (member != NULL || !has_labels) {
            fputs(marks[1], stderr);
            print_type(signature, member);
            fputs(marks[2], stderr);
        }
    }
    fputs(marks[3], stderr);
}

static void print_types_within(Signature *signature, const wm_component_type *type) {
    print_members(signature, type, false, (const char *const[]){"<", "", "", ">"});
}

static void print_parameter(Signature *signature, const wm_component_type *parameter,
                            size_t length) {
    if (parameter != NULL) {
        fputc('<', stderr);
        print_type(signature, parameter);
        if (length > 0) {
            fprintf(stderr, ", %zu", length);
        }
        fputc('>', stderr);
    }
}

static void print_type(Signature *signature, const wm_component_type *type) {
    if (type == NULL) {
        fputc('_', stderr);
        return;
    }
    wm_component_kind kind = wm_component_type_kind(type);
    if (kind >= WM_TYPE_LIST && print_type_name(signature, type)) {
        return;
    }
    fputs(kind == WM_TYPE_RESOURCE ? "resource" : wave_kind_name(kind), stderr);
    switch (kind) {
    case WM_TYPE_RECORD:
        print_members(signature, type, true, (const char *const[]){" { ", ": ", "", " }"});
        break;
    case WM_TYPE_VARIANT:
    case WM_TYPE_ENUM:
    case WM_TYPE_FLAGS:
        print_members(signature, type, true, (const char *const[]){" { ", "(", ")", " }"});
        break;
    case WM_TYPE_TUPLE:
        print_types_within(signature, type);
        break;
    case WM_TYPE_MAP:
        print_types_within(signature, wm_component_type_element(type));
        break;
    case WM_TYPE_OPTION:
        print_parameter(signature, wm_component_type_member(type, WM_CASE_SOME), 0);
        break;
    case WM_TYPE_RESULT:
        if (wm_component_type_member(type, WM_CASE_ERR) != NULL) {
            print_types_within(signature, type);
        } else {
            print_parameter(signature, wm_component_type_member(type, WM_CASE_OK), 0);
        }
        break;
    default:
        print_parameter(signature, wm_component_type_element(type),
                        kind == WM_TYPE_FIXED_LIST ? wm_component_type_length(type) : 0);
        break;
    }
}

// NOLINTEND(misc-no-recursion)

void cli_print_signature(const wm_component *component, const CliExport *export) {
    Signature signature = {{export->scope, wm_component_imports(component)}, MOST_SHOWN_PARTS};
    cli_print_name(stderr, export->interface);
    fputs(export->interface.size > 0 ? "#" : "", stderr);
    cli_print_name(stderr, export->name);
    print_members(&signature, export->type, true, (const char *const[]){"(", ": ", "", ")"});
    if (wm_component_type_element(export->type) != NULL) {
        fputs(" -> ", stderr);
        print_type(&signature, wm_component_type_element(export->type));
    }
    fputc('\n', stderr);
}

// ---- Names --------------------------------------------------------------------------------------

static bool take_prefix(wm_name *rest, wm_name prefix) {
    if (rest->size < prefix.size || memcmp(rest->data, prefix.data, prefix.size) != 0) {
        return false;
    }
    *rest = (wm_name){rest->data + prefix.size, rest->size - prefix.size};
    return true;
}

static wm_name name_of(const char *text) {
    return (wm_name){text, strlen(text)};
}

static bool equals(wm_name left, wm_name right) {
    return take_prefix(&left, right) && left.size == 0;
}

// From the "@" on.
static wm_name version_of(wm_name interface) {
    const char *at = memchr(interface.data, '@', interface.size);
    size_t start = at != NULL ? (size_t)(at - interface.data) : interface.size;
    return (wm_name){interface.data + start, interface.size - start};
}

typedef enum Match {
    MATCH_NONE,
    MATCH_PARTLY,
    MATCH_FULLY, // nothing of the name was left out
} Match;

static Match match(const CliExport *export, wm_name wanted) {
    if (equals(wanted, export->name)) {
        return export->interface.size == 0 ? MATCH_FULLY : MATCH_PARTLY;
    }
    wm_name version = version_of(export->interface);
    wm_name base = {export->interface.data, export->interface.size - version.size};
    const char *slash = memchr(base.data, '/', base.size);
    bool is_whole = take_prefix(&wanted, base);
    if (!is_whole &&
        (slash == NULL || !take_prefix(&wanted, (wm_name){slash + 1, version.data - slash - 1}))) {
        return MATCH_NONE;
    }
    bool has_version = take_prefix(&wanted, version);
    if (base.size == 0 ||
        !(take_prefix(&wanted, name_of("#")) || take_prefix(&wanted, name_of("."))) ||
        !take_prefix(&wanted, export->name)) {
        return MATCH_NONE;
    }
    has_version = has_version || take_prefix(&wanted, version);
    return wanted.size > 0 ? MATCH_NONE : is_whole && has_version ? MATCH_FULLY : MATCH_PARTLY;
}

// Lists all of them if `wanted` has no data.
static void list_exports(const wm_component *component, const char *heading, wm_name wanted) {
    size_t count = 0;
    for (ExportWalk walk = walk_of(component); walk_next(&walk);) {
        if ((wanted.data == NULL || match(&walk.current, wanted) != MATCH_NONE) &&
            count++ < MAX_LISTED_EXPORTS) {
            fprintf(stderr, "%s  ", count == 1 ? heading : "");
            cli_print_signature(component, &walk.current);
        }
    }
    if (count > MAX_LISTED_EXPORTS) {
        fprintf(stderr, "  and %zu more\n", count - MAX_LISTED_EXPORTS);
    }
}

static void list_all_exports(const wm_component *component) {
    list_exports(component, "With --invoke 'NAME(ARG, ...)' you can call:\n", (wm_name){0});
}

static void suggest_export(const wm_component *component, wm_name wanted) {
    Suggestion nearest = {.wanted = {(const uint8_t *)wanted.data, wanted.size}};
    for (ExportWalk walk = walk_of(component); walk_next(&walk);) {
        suggestion_offer(&nearest,
                         (Bytes){(const uint8_t *)walk.current.name.data, walk.current.name.size});
    }
    if (nearest.best.data != NULL) {
        fputs("Did you mean ", stderr);
        cli_print_name(stderr, (wm_name){(const char *)nearest.best.data, nearest.best.size});
        fputs("?\n", stderr);
    }
}

bool cli_find_export(const char *path, const wm_component *component, wm_name wanted,
                     CliExport *found) {
    size_t count = 0;
    for (ExportWalk walk = walk_of(component); walk_next(&walk);) {
        Match quality = match(&walk.current, wanted);
        if (quality != MATCH_NONE) {
            *found = walk.current;
            count++;
        }
        if (quality == MATCH_FULLY) {
            return true;
        }
    }
    if (count == 1) {
        return true;
    }
    fprintf(stderr, "wasmunch: %s: the component exports %s named ", cli_file_name(path),
            count == 0 ? "no function" : "several functions");
    cli_print_name(stderr, wanted);
    fputc('\n', stderr);
    if (count == 0) {
        suggest_export(component, wanted);
        list_all_exports(component);
    } else {
        list_exports(component, "Give one with its interface:\n", wanted);
    }
    return false;
}

// ---- Commands -----------------------------------------------------------------------------------

// Whether it is `func() -> result`.
static bool has_type_of_run(const wm_component_type *function) {
    const wm_component_type *result = wm_component_type_element(function);
    return wm_component_type_member_count(function) == 0 && result != NULL &&
           wm_component_type_kind(result) == WM_TYPE_RESULT &&
           wm_component_type_member(result, WM_CASE_OK) == NULL &&
           wm_component_type_member(result, WM_CASE_ERR) == NULL;
}

// Larger for a newer one, and 0 if it is not the `run` of a version that is known.
static uint64_t rank_of_command(const CliOptions *options, const CliExport *export) {
    wm_name rest = export->interface;
    uint64_t minor = take_prefix(&rest, name_of("wasi:cli/run@0.2."))   ? 2
                     : take_prefix(&rest, name_of("wasi:cli/run@0.3.")) ? 3
                                                                        : 0;
    uint32_t patch = 0;
    for (size_t index = 0; index < rest.size && isdigit((unsigned char)rest.data[index]); index++) {
        patch = (patch * 10) + (uint32_t)(rest.data[index] - '0');
    }
    bool is_known = minor == 2 || (minor == 3 && !options->no_wasi_p3);
    return is_known && equals(export->name, name_of("run")) ? minor << 32 | patch : 0;
}

bool cli_find_command(const CliOptions *options, wm_component *component, CliExport *found) {
    uint64_t best = 0;
    for (ExportWalk walk = walk_of(component); walk_next(&walk);) {
        if (rank_of_command(options, &walk.current) > best) {
            best = rank_of_command(options, &walk.current);
            *found = walk.current;
        }
    }
    if (best > 0 && has_type_of_run(found->type)) {
        return true;
    }
    cli_fail("%s: the component is no command: %s", cli_file_name(options->operands[0]),
             best > 0              ? "its run is not of type func() -> result"
             : options->no_wasi_p3 ? "it does not export wasi:cli/run 0.2"
                                   : "it does not export wasi:cli/run 0.2 or 0.3");
    if (cli_is_server(&(CliGuest){.component = component})) {
        fputs("It handles HTTP requests. Run it with wasmunch serve.\n", stderr);
    } else {
        list_all_exports(component);
    }
    return false;
}
