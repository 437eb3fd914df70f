"""Components that ask for as much memory as their size can, in the binary format."""

from collections.abc import Callable

from costly_modules import HEADER, leb, sized

CUSTOM, MODULE, CORE_INSTANCE, CORE_TYPE, COMPONENT, INSTANCE, ALIAS, TYPE, CANON = range(9)
IMPORT = 10


def listed(items: list[bytes]) -> bytes:
    return leb(len(items)) + b"".join(items)


def section(kind: int, contents: bytes | list[bytes]) -> bytes:
    return bytes([kind]) + sized(contents if isinstance(contents, bytes) else listed(contents))


def component(*sections: bytes) -> bytes:
    return b"\0asm\x0d\0\1\0" + b"".join(sections)


def padded(binary: bytes, size: int) -> bytes:
    """The limits grow with the file, whatever is in it."""
    return binary + section(CUSTOM, bytes(max(size - len(binary), 1)))


def extern_name(index: int) -> bytes:
    return b"\0" + sized(b"a%d" % index)


def instances_of(inner: bytes, count: int) -> bytes:
    return component(section(COMPONENT, inner), section(INSTANCE, [b"\0\0\0"] * count))


def copied_types() -> bytes:
    """Each import of the instance type copies its resources."""
    exports = [b"\4" + extern_name(index) + b"\3\1" for index in range(1000)]
    return component(section(TYPE, [b"\x42" + listed(exports)]),
                     section(IMPORT, [extern_name(index) + b"\5\0" for index in range(5000)]))


def core_types() -> bytes:
    return component(section(CORE_TYPE, [b"\x50\0"] * 1000000))


def wide_modules() -> bytes:
    exports = section(7, [sized(b"%x" % index) + b"\2\0" for index in range(1000)])
    return component(section(MODULE, HEADER + section(5, [b"\0\0"]) + exports) * 500)


def planned_canons() -> bytes:
    """Validation sees them once, and the plan for each instance."""
    return instances_of(component(section(CANON, [b"\x1f"] * 1000)), 1990)


def planned_resources() -> bytes:
    return instances_of(component(section(TYPE, [b"\x3f\x7f\0"] * 1025)), 1900)


def planned_modules(count: int = 3000) -> bytes:
    return component(section(MODULE, HEADER) * count,
                     section(CORE_INSTANCE, [b"\0" + leb(index) + b"\0" for index in range(count)]))


SHAPES: list[Callable[[], bytes]] = [
    copied_types, core_types, wide_modules, planned_canons, planned_resources, planned_modules]
