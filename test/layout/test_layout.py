"""Holds the sources to the layout in docs/architecture.md, whose table gives the folders' order,
and the manual to the sources."""

import re
import unittest
from pathlib import Path, PurePosixPath

PROJECT = Path(__file__).resolve().parents[2]
TOP_FOLDERS = ("wasm", "decode", "lower", "munch", "regalloc", "emit", "runtime")
SUFFIXES = (".c", ".h", ".S", ".inc", ".def")

ISO_C_HEADERS = {
    "assert.h", "ctype.h", "errno.h", "float.h", "inttypes.h", "limits.h", "math.h", "setjmp.h",
    "stdalign.h", "stdarg.h", "stdatomic.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h",
    "stdlib.h", "string.h",
}
# What POSIX and GNU add to those headers, and is likely to tempt.
ADDED_TO_ISO_C = (
    "PATH_MAX NAME_MAX SSIZE_MAX ssize_t off_t asprintf vasprintf dprintf fdopen fileno fmemopen "
    "getline open_memstream mkstemp posix_memalign qsort_r reallocarray realpath setenv memmem "
    "mempcpy memrchr stpcpy strcasecmp strchrnul strerror_r strnlen strsep strtok_r sigsetjmp"
).split()
KNOW_THE_SYSTEM = ("runtime/platform/linux/", "runtime/wasi/host/",
                   "runtime/component/http/client/", "runtime/cli/")
# Preview 1 is a client of the public interface, like any host.
USE_PUBLIC_FUNCTIONS = ("runtime/include/", "runtime/wasi/preview1/", "runtime/api/",
                        "runtime/component/", "runtime/cli/")
DEFINE_PUBLIC_FUNCTIONS = ("runtime/include/", "runtime/api/", "runtime/component/api/")

ORDER = re.findall(r"^\| `([\w/]+)/` \|", (PROJECT / "docs/architecture.md").read_text(), re.M)
SOURCES = {str(path.relative_to(PROJECT)): path.read_text()
           for top in TOP_FOLDERS for path in (PROJECT / top).rglob("*") if path.suffix in SUFFIXES}


def folder_of(path):
    return str(PurePosixPath(path).parent)


def includes_from_below(path, text):
    names = re.findall(r'^#\s*include "(.*/.*)"', text, re.M)
    return [name for name in names if ORDER.index(folder_of(name)) > ORDER.index(folder_of(path))]


def system_headers(path, text):
    names = re.findall(r"^#\s*include <(.*)>", text, re.M)
    return [] if path.startswith(KNOW_THE_SYSTEM) else sorted(set(names) - ISO_C_HEADERS)


def system_names(path, text):
    names = re.findall(r"\w+", re.sub(r"//.*", "", text))
    return [] if path.startswith(KNOW_THE_SYSTEM) else sorted(set(names) & set(ADDED_TO_ISO_C))


def port_headers(path, text):
    names = re.findall(r'^#\s*include "(runtime/platform/\w+/.*)"', text, re.M)
    return [name for name in names if folder_of(name) != folder_of(path)]


def public_definitions(path, text):
    names = re.findall(r"^\w[\w *]*[ *]((?:wm|wasm)_\w+)\([^;{]*\) \{", text, re.M)
    return [] if path.startswith(DEFINE_PUBLIC_FUNCTIONS) else names


def public_calls(path, text):
    names = re.findall(r"\b(wm_\w+)\(", re.sub(r"//.*", "", text))
    return [] if path.startswith(USE_PUBLIC_FUNCTIONS) else names


def guest_knowledge(path, text):
    names = re.findall(r'^#\s*include "(.*)"', text, re.M)
    allowed = ("wasm/support/", "runtime/platform/", "runtime/wasi/host/")
    is_host = path.startswith("runtime/wasi/host/")
    return [name for name in names if is_host and not name.startswith(allowed)]


class Layout(unittest.TestCase):
    def check(self, rule, path, breach):
        """No source breaks the rule, which does find the breach if it is added to that file."""
        found = {name: rule(name, text) for name, text in SOURCES.items()}
        self.assertEqual({name: items for name, items in found.items() if items}, {})
        self.assertTrue(rule(path, SOURCES[path] + breach))

    def test_the_table_lists_each_folder_once(self):
        self.assertCountEqual(ORDER, {folder_of(path) for path in SOURCES})

    def test_the_top_folders_keep_their_order(self):
        tops = [TOP_FOLDERS.index(folder.split("/")[0]) for folder in ORDER]
        self.assertEqual(tops, sorted(tops))

    def test_a_folder_includes_only_from_those_above(self):
        self.check(includes_from_below, "runtime/gc/heap.c", '#include "runtime/instance/store.h"')

    def test_few_folders_know_the_system(self):
        self.check(system_headers, "runtime/compile/lazy.c", "#include <pthread.h>")
        self.check(system_names, "decode/decode.c", "    qsort_r(items, 2, 4, compare, NULL);")

    def test_only_a_port_includes_its_own_headers(self):
        self.check(port_headers, "runtime/execute/traps.c",
                   '#include "runtime/platform/linux/signal_context.h"')

    def test_public_functions_are_defined_in_api(self):
        self.check(public_definitions, "runtime/cli/run.c", "wm_error *wm_new(int a,\n int b) {")

    def test_the_core_calls_no_public_function(self):
        self.check(public_calls, "runtime/execute/call.c", "    wm_error_free(error);")

    def test_the_wasi_host_knows_no_guest(self):
        self.check(guest_knowledge, "runtime/wasi/host/files.c", '#include "wasmunch.h"')

    def test_the_targets_have_the_same_files(self):
        for stage in ("munch", "emit"):
            x64, a64 = (sorted(path.name for path in (PROJECT / stage / target).iterdir())
                        for target in ("x64", "a64"))
            self.assertEqual(x64, a64)


class Manual(unittest.TestCase):
    pages = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]

    def test_the_sources_that_pages_name_exist(self):
        pattern = rf"`((?:{'|'.join(TOP_FOLDERS)}|test)/[\w/.-]*)`"
        named = [(page, name) for page in self.pages if page.parent.name != "howto"  # adds files
                 for name in re.findall(pattern, page.read_text())]
        self.assertTrue(named)
        self.assertEqual([(page.name, name) for page, name in named
                          if not (PROJECT / name).exists()], [])

    def test_links_lead_somewhere(self):
        links = [(page, link) for page in self.pages
                 for link in re.findall(r"\]\(([^):]+)\)", page.read_text())]
        self.assertTrue(links)
        self.assertEqual([(page.name, link) for page, link in links if not leads(page, link)], [])


def leads(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
    return anchor in (re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                      for heading in headings)


if __name__ == "__main__":
    unittest.main()
