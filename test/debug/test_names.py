"""Names of C++ and Rust are demangled in backtraces, profiles and `explain`."""

import unittest

from debugging import DebugTest

TRAPPED = 134
NAMES = {
    "_ZN4demo5parse17h0123456789abcdefE": "demo::parse",
    "_RNvCs1234_4demo4load": "demo::load",
    "_ZNK5shape4areaEid": "shape::area(int, double) const",
    "_Znot_mangled": "_Znot_mangled",
}


def chain_of(names):
    """Each function calls the one before it, and the first traps."""
    bodies = ["unreachable", *(f"call {index}" for index in range(len(names)))]
    functions = [f'(func $"{name}" {body})' for name, body in zip(names, bodies)]
    return f'(module {" ".join(functions)} (func (export "_start") {bodies[-1]}))'


class Names(DebugTest):
    def backtrace(self, names, *options):
        return self.refused(["run", *options, self.write("a.wat", chain_of(names))], TRAPPED)

    def test_backtrace(self):
        backtrace = self.backtrace(NAMES)
        for name in NAMES.values():
            self.assertIn(f"  at {name} (function", backtrace)

    def test_profile(self):
        self.backtrace(NAMES, "--profile", "jitdump")
        dump = next(self.folder.glob("jit-*.dump")).read_bytes()
        for name in NAMES.values():
            self.assertIn(name.encode() + b"\0", dump)

    def test_explain_takes_either_form(self):
        module = self.write("a.wat", chain_of(NAMES))
        for name in ["_RNvCs1234_4demo4load", "demo::load"]:
            listing = self.output("explain", "--func", name, module)
            self.assertIn("function 1: demo::load\n", listing)
            self.assertIn("call demo::parse", listing)

    def test_a_demangled_name_stays_text(self):
        self.assertIn(r"at a\1b[2J() (function", self.backtrace([r"_Z5a\1b[2Jv"]))

    # Each parameter is a pair of the one before, so that the last has 2^30 parts.
    def test_a_name_that_grows_without_bound_is_cut(self):
        pairs = "".join(f"S_IS{digit}_S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRST")
        backtrace = self.backtrace([f"_Z1f1pIiiE{pairs}"])
        self.assertRegex(backtrace,
                         r"at f\(p<int, int>, p<p<int, int>, .{100,300}\.\.\. \(function")

    # A search for a pack in a type of 2^35 parts, and 2^59 lifetimes. Neither prints anything.
    def test_a_name_that_would_take_for_ever_stays_as_it_is(self):
        nested = "1aS_E" + "".join(f"S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
        for name in [f"_Z1fDp{'Fv' * 36}{nested}", "_RNvC1a1bINvC1a1bFGZZZZZZZZZZ_EuE"]:
            self.assertIn(f"  at {name[:100]}", self.backtrace([name]))


if __name__ == "__main__":
    unittest.main()
