"""Holds the tables of WASI 0.2 and 0.3 to the WIT files, as wasm-tools reads them."""

import unittest

from components import WASI_02, WASI_03, dummy, interfaces, world
from harness import ProgramTest

# What a component exports, and a host does not provide.
EXPORTED = ["wasi:cli/run@", "wasi:http/incoming-handler@"]


class Tables(ProgramTest):
    def test_every_function_links(self):
        names = [name for version in [WASI_02, WASI_03] for name in interfaces(version)
                 if not name.startswith(tuple(EXPORTED))]
        for name in ["wasi:clocks/timezone@0.2.12", "wasi:http/client@0.3.0"]:
            self.assertIn(name, names)
        component = dummy(world(names, [f"wasi:cli/run@{WASI_02}"]))
        with open(component, "rb") as file:
            self.assertIn(b"in-daylight-saving-time", file.read(), "unstable members are left out")
        # It gets as far as its `run`.
        self.refused([component], 134, "unreachable")


if __name__ == "__main__":
    unittest.main()
