# Builds with the musl-gcc of Debian's musl-tools, on a system whose own C library is glibc.

set(CMAKE_C_COMPILER musl-gcc)

# The system's headers and libraries are for glibc. Those for musl are looked for here.
set(CMAKE_FIND_ROOT_PATH ${CMAKE_BINARY_DIR}/libraries)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)

# musl-gcc does not know -static-pie, so this names the code that relocates such a program.
set(WASMUNCH_STATIC_OPTIONS -nostartfiles -l:rcrt1.o LINKER:-static,-pie,--no-dynamic-linker)
