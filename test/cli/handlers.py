"""The components that the tests and the benchmarks of `serve` run."""

import components


def of_02() -> str:
    imports = [*components.interfaces(components.WASI_02, "io", "clocks", "sockets"),
               *(f"wasi:{name}@{components.WASI_02}" for name in
                 ["cli/environment", "cli/exit", "cli/stdout", "cli/stderr", "http/types"])]
    exports = [f"wasi:http/incoming-handler@{components.WASI_02}"]
    return components.from_c("served_02", components.world(imports, exports))


def world_of_03(*more: str) -> str:
    imports = [f"wasi:{name}@{components.WASI_03}"
               for name in ["http/types", "clocks/monotonic-clock"]]
    return components.world([*imports, *more], [f"wasi:http/handler@{components.WASI_03}"])


def of_03() -> str:
    return components.from_c("served_03", world_of_03(f"wasi:cli/exit@{components.WASI_02}"))
