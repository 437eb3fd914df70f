// The page of `explain --html`: the listings side by side, linked by wasm position, and a chart.
//
// It needs no other file. All text from the module or the command line goes through print_as_text.
#include "runtime/cli/explain/explain.h"

#include <ctype.h>
#include <stdlib.h>

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1c2330;--dim:#667085;--paper:#fff;--panel:#f6f7f9;"
    "--rule:#d9dde4;--mark:#ffe9a8;--red:#c4320a;--shade:30%}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e3e7ee;--dim:#94a0b4;--paper:#14171d;"
    "--panel:#1c2028;--rule:#333a47;--mark:#5c4a10;--red:#ff8a65;--shade:72%}}\n"
    "body{margin:16px 20px;font:14px "
    "system-ui,sans-serif;color:var(--ink);background:var(--paper)}\n"
    "h1{font-size:15px;font-weight:400;color:var(--dim);margin:0}\n"
    "h2{font-size:20px;margin:10px 0;overflow-wrap:anywhere}\n"
    "h2 small,.note{font-size:13px;font-weight:400;color:var(--dim)}\n"
    "summary{font-weight:600;cursor:pointer;padding:6px 0;white-space:nowrap}\n"
    ".stages{display:flex;gap:10px;align-items:flex-start}\n"
    ".stages details[open]{flex:1 1 auto;min-width:0}\n"
    ".stages details:not([open]) summary{writing-mode:vertical-lr;font-weight:400}\n"
    ".code{font:12px/17px ui-monospace,monospace;white-space:pre;overflow:auto;max-height:56vh;"
    "position:relative;background:var(--panel);border:1px solid var(--rule);border-radius:6px;"
    "padding:6px 0;margin:0}\n"
    ".code div{padding:0 8px;min-width:max-content}\n"
    ".code div:not([data-at]){color:var(--dim)}\n"
    ".code i{color:var(--dim);font-style:normal}\n"
    ".code var{color:hsl(var(--hue) 70% var(--shade));font-style:normal}\n"
    ".code .lit{background:var(--mark)}\n"
    ".chart{overflow:auto}\n"
    "svg text{font:11px ui-monospace,monospace;fill:var(--dim)}\n"
    "svg .name{fill:#111;pointer-events:none}\n"
    "svg .loop{fill:var(--rule);opacity:.45}\n"
    "svg .edge{stroke:var(--rule)}\n"
    "svg .move{stroke:var(--ink);fill:var(--ink)}\n"
    "svg .spill{stroke:var(--red);fill:var(--red)}\n"
    "svg rect.lit{stroke:var(--ink);stroke-width:2}\n";

static const char script[] = "function kin(target) {\n"
                             "  const item = target.closest('[data-at]');\n"
                             "  if (!item) return [];\n"
                             "  const links = item.dataset.at.split(' ');\n"
                             "  const query = links.map(at => `[data-at~=\"${at}\"]`).join();\n"
                             "  return item.closest('section').querySelectorAll(query);\n"
                             "}\n"
                             "let lit = [];\n"
                             "addEventListener('mouseover', event => {\n"
                             "  for (const item of lit) item.classList.remove('lit');\n"
                             "  lit = kin(event.target);\n"
                             "  for (const item of lit) item.classList.add('lit');\n"
                             "});\n"
                             "addEventListener('click', event => {\n"
                             "  const done = new Set([null, event.target.closest('.code')]);\n"
                             "  for (const item of kin(event.target)) {\n"
                             "    const column = item.closest('.code');\n"
                             "    if (done.has(column)) continue;\n"
                             "    done.add(column);\n"
                             "    column.scrollTop = item.offsetTop - column.clientHeight / 2;\n"
                             "  }\n"
                             "});\n";

typedef struct Column {
    ListingKind kind;
    const char *title;
    bool is_open;
    bool has_vregs; // which get the colors that they have in the chart
} Column;

static const Column columns[] = {
    {LISTING_WASM, "wasm", true, false},          {LISTING_SSA, "SSA", true, false},
    {LISTING_LOWERED, "lowered", false, true},    {LISTING_MUNCHED, "tiles", false, true},
    {LISTING_ALLOCATED, "allocated", true, true}, {LISTING_ASSEMBLY, "machine code", true, false},
};

static void print_as_text(Text *page, const char *text, size_t size) {
    for (size_t index = 0; index < size; index++) {
        if (strchr("<>&\"'", text[index]) != NULL) {
            text_print(page, "&#%d;", text[index]);
        } else {
            VECTOR_PUSH(page->arena, &page->characters, text[index]);
        }
    }
}

void page_begin(Text *page, const char *title) {
    text_print(page, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>");
    print_as_text(page, title, strlen(title));
    text_print(page, "</title>\n<style>\n%s</style>\n<h1>wasmunch explain: ", style);
    print_as_text(page, title, strlen(title));
    text_print(page, "</h1>\n");
}

// A machine instruction is also linked to all that its tile covers.
static void print_links(Text *page, const Explanation *explanation, const AbsorbedLists *absorbed,
                        const Line *line) {
    const SsaFunction *ssa = explanation->machine->ssa;
    text_print(page, " data-at=\"%u", link_of(explanation, line->position));
    for (SsaValue value = line->tile; value != NO_VALUE;
         value = value == line->tile ? absorbed->first[value] : absorbed->next[value]) {
        if (ssa_at(ssa, value)->position != line->position) {
            text_print(page, " %u", link_of(explanation, ssa_at(ssa, value)->position));
        }
    }
    text_print(page, "\"");
}

static void print_line(Text *page, const char *line, size_t size, bool has_vregs) {
    const char *comment = memmem(line, size, " ; ", strlen(" ; "));
    const char *end = comment != NULL ? comment : line + size;
    for (const char *next = line; next < end;) {
        if (has_vregs && next > line && strchr(" (", next[-1]) != NULL && next[0] == 'v' &&
            isdigit((unsigned char)next[1])) {
            char *rest = NULL;
            Vreg vreg = (Vreg)strtoul(next + 1, &rest, 10);
            text_print(page, "<var style=\"--hue:%u\">v%u</var>", vreg_hue(vreg), vreg);
            next = rest;
        } else {
            print_as_text(page, next++, 1);
        }
    }
    if (comment != NULL) {
        text_print(page, "<i>");
        print_as_text(page, comment, (size_t)(line + size - comment));
        text_print(page, "</i>");
    }
}

static void print_column(Text *page, const Explanation *explanation, const Column *column) {
    const Listing *listing = &explanation->listings[column->kind];
    AbsorbedLists absorbed = find_absorbed(explanation->machine);
    text_print(page, "<details%s><summary>%s</summary><div class=\"code\">",
               column->is_open ? " open" : "", column->title);
    for (uint32_t index = 0; index < listing->lines.count; index++) {
        const Line *line = &listing->lines.items[index];
        text_print(page, "<div");
        if (line->position != NO_POSITION) {
            print_links(page, explanation, &absorbed, line);
        }
        text_print(page, ">");
        print_line(page, text_string(&listing->text) + line->start, line->size, column->has_vregs);
        text_print(page, "</div>");
    }
    text_print(page, "</div></details>\n");
}

void page_add_function(Text *page, const Explanation *explanation) {
    text_print(page, "<section>\n<h2>");
    print_as_text(page, explanation->name, strlen(explanation->name));
    text_print(page,
               " <small>function %u, for %s. Point at a line to see it in every stage; click to "
               "scroll there.</small></h2>\n<div class=\"stages\">\n",
               explanation->function, explanation->machine->target->name);
    for (size_t index = 0; index < COUNT_OF(columns); index++) {
        print_column(page, explanation, &columns[index]);
    }
    text_print(page, "</div>\n<details open><summary>live ranges <span class=\"note\">Instructions "
                     "run from left to right, and loops are shaded. A line is a move between the "
                     "pieces of a range; a red one is a spill or a reload.</span></summary>"
                     "<div class=\"chart\">");
    print_live_range_chart(page, explanation);
    const Text *decisions = &explanation->report.decisions;
    text_print(page, "</div></details>\n<details><summary>the allocator's decisions</summary>"
                     "<pre class=\"code\">");
    print_as_text(page, text_string(decisions), decisions->characters.count);
    text_print(page, "</pre></details>\n</section>\n");
}

void page_end(Text *page) {
    text_print(page, "<script>\n%s</script>\n</html>\n", script);
}
