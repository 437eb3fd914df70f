cmake_minimum_required(VERSION 3.21)
project(wasmunch VERSION 0.1.0 LANGUAGES C ASM
    DESCRIPTION "An optimizing WebAssembly compiler and a small runtime")

option(WASMUNCH_WERROR "Treat warnings as errors" OFF)
option(WASMUNCH_TESTS "Build the tests whose tools are installed" ${PROJECT_IS_TOP_LEVEL})
option(WASMUNCH_INSTALL "Add the rules for installation" ${PROJECT_IS_TOP_LEVEL})
option(WASMUNCH_STATIC "Link the program statically" OFF)
set(WASMUNCH_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=: address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(CheckCSourceCompiles)
include(CheckLinkerFlag)
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_path(CAPSTONE_INCLUDE_DIR capstone/capstone.h)
find_library(CAPSTONE_LIBRARY capstone)

add_library(wasmunch_options INTERFACE)
target_include_directories(wasmunch_options INTERFACE . runtime/include)
target_compile_definitions(wasmunch_options INTERFACE _GNU_SOURCE)
target_compile_options(wasmunch_options INTERFACE
    -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla -Wformat=2
    -ffp-contract=off $<$<BOOL:${WASMUNCH_WERROR}>:-Werror>)
target_link_libraries(wasmunch_options INTERFACE Threads::Threads)
target_link_options(wasmunch_options INTERFACE LINKER:--as-needed LINKER:-z,noexecstack)
# A project that includes this one and chooses no build type still wants a fast compiler.
set(is_release $<CONFIG:Release>)
if(NOT CMAKE_C_FLAGS MATCHES "(^| )-O")
    set(is_release $<OR:${is_release},$<CONFIG:>>)
    target_compile_options(wasmunch_options INTERFACE "$<$<CONFIG:>:-O2;-DNDEBUG>")
endif()
if(WASMUNCH_SANITIZE)
    target_compile_options(wasmunch_options INTERFACE
        -fsanitize=${WASMUNCH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
    target_link_options(wasmunch_options INTERFACE -fsanitize=${WASMUNCH_SANITIZE})
endif()

# The library

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
    wasm/*.c decode/*.c lower/*.c munch/*.c regalloc/*.c emit/*.c runtime/*.c)
list(FILTER library_sources EXCLUDE REGEX "/runtime/(cli|platform/[^/]+)/")
list(FILTER library_sources EXCLUDE REGEX "/(decode|runtime)/component/|/wasi/host/network/")
# Each system has its own folder in runtime/platform/.
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
file(GLOB port_sources CONFIGURE_DEPENDS runtime/platform/${system}/*.[cS])
if(NOT port_sources)
    message(FATAL_ERROR "wasmunch has no port to ${CMAKE_SYSTEM_NAME}; see docs/runtime.md")
endif()
list(APPEND library_sources ${port_sources})

# A compiled file records which sources made it, so that no other build runs its code.
file(GLOB_RECURSE digest_sources CONFIGURE_DEPENDS wasm/* decode/* lower/* munch/* regalloc/* emit/*
    runtime/*)
list(FILTER digest_sources INCLUDE REGEX "\\.(c|h|def|S|inc)$")
list(FILTER digest_sources EXCLUDE REGEX "/runtime/cli/")
list(JOIN digest_sources "\n" digest_list)
file(GENERATE OUTPUT digest_sources.txt CONTENT "${digest_list}\n")
add_custom_command(OUTPUT generated/source_digest.h
    COMMAND ${CMAKE_COMMAND} -DLIST=digest_sources.txt -DOUTPUT=generated/source_digest.h
        -P ${PROJECT_SOURCE_DIR}/runtime/compile/files/source_digest.cmake
    DEPENDS ${digest_sources} VERBATIM)
add_custom_target(wasmunch_digest DEPENDS generated/source_digest.h)

add_library(wasmunch_objects OBJECT ${library_sources})
add_dependencies(wasmunch_objects wasmunch_digest)
set_source_files_properties(runtime/compile/files/compiled_file.c PROPERTIES
    INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(wasmunch_objects PUBLIC wasmunch_options)
set_source_files_properties(runtime/api/engine.c PROPERTIES
    COMPILE_DEFINITIONS WASMUNCH_VERSION="${PROJECT_VERSION}")
target_compile_options(wasmunch_objects PRIVATE -ffunction-sections -fdata-sections)
# The library has a size limit. So only what much time goes to is optimized for speed: the stages of
# the compiler for this host, the collector, and the ways into and out of a guest.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set(host_target x64)
else()
    set(host_target a64)
endif()
file(GLOB hot_sources wasm/*.c wasm/support/*.c wasm/ssa/*.c decode/body/*.c decode/ssa/*.c
    decode/module/module.c decode/module/reader.c decode/module/segments.c decode/text/lexer.c
    lower/*.c lower/*/*.c munch/*.c munch/${host_target}/*.c regalloc/*.c emit/*.c
    emit/${host_target}/*.c runtime/gc/*.c)
set(but_these "checker|continuations|counting|elf|instruction|join|loop_entry|plain|.*print|report"
    "arithmetic|barrier|constant_division|counts|exceptions|guards|induction|lanes|loop_copies|notes"
    "packs|peeling|relaxed|scalar_replacement|schedule|shuffle|superblocks|.*verify|wide_products"
    "vectorization|(float|lane|shuffle|vector)_tiles")
list(JOIN but_these "|" but_these)
list(FILTER hot_sources EXCLUDE REGEX "/(${but_these})\\.c$")
set(hot_files "api/(aggregates|function)|checksum|pipeline|instance/(handles|instantiate|table|values)"
    "execute/(call|fiber|frames|helpers|host_function|lists|roots|switching|task|unwind)")
list(JOIN hot_files "|" hot_files)
set(rarely_run_sources ${library_sources})
list(REMOVE_ITEM rarely_run_sources ${hot_sources})
list(FILTER rarely_run_sources EXCLUDE REGEX "/(${hot_files})\\.c$")
set_property(SOURCE ${rarely_run_sources} APPEND PROPERTY COMPILE_OPTIONS $<${is_release}:-Os>)
# Where most of it goes, more inlining is worth its room.
file(GLOB hottest_sources decode/body/control.c decode/ssa/flow.c lower/layout.c munch/cover.c
    munch/linearize.c munch/${host_target}/*.c regalloc/*.c emit/emit.c wasm/ssa/builder.c)
list(REMOVE_ITEM hottest_sources ${rarely_run_sources})
if(NOT WASMUNCH_SANITIZE)
    set_property(SOURCE ${hottest_sources} APPEND PROPERTY COMPILE_OPTIONS
        "$<${is_release}:-O3;-fno-tree-vectorize>")
endif()
# Unwind tables would take a tenth of it, and no exception of a host ever passes the compiler.
file(GLOB_RECURSE compiler_sources wasm/*.c decode/*.c lower/*.c munch/*.c regalloc/*.c emit/*.c)
# Nor does one pass these, which call no host function but a finalizer.
file(GLOB_RECURSE sealed_sources runtime/compile/*.c runtime/gc/*.c runtime/types/*.c
    runtime/instance/snapshot/*.c runtime/api/standard/types.c runtime/api/standard/vectors.c
    runtime/platform/*files.c runtime/platform/*page*.c)
set_property(SOURCE ${compiler_sources} ${sealed_sources} APPEND PROPERTY COMPILE_OPTIONS
    "$<${is_release}:-fno-asynchronous-unwind-tables;-fno-unwind-tables>")
# The compiler writes small records field by field. Reading two fields as one vector then stalls.
set_property(SOURCE ${compiler_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
# Its code is mostly branches, which gain nothing from the padding that GCC puts before them.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    set_property(SOURCE ${compiler_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-align-jumps -fno-align-loops)
endif()
# The collector counts bits for each reference that it moves. Every supported host can.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set_property(SOURCE runtime/gc/compact.c runtime/gc/old_space.c APPEND PROPERTY
        COMPILE_OPTIONS -mpopcnt)
endif()
set_target_properties(wasmunch_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# The archive is made with ld and objcopy, which need machine code, also in a project that uses LTO.
set_target_properties(wasmunch_objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
target_compile_options(wasmunch_objects PRIVATE -fno-lto)

# Every internal name is visible in this archive. The program and the tests link it.
add_library(wasmunch_internal STATIC $<TARGET_OBJECTS:wasmunch_objects>)
target_link_libraries(wasmunch_internal PUBLIC wasmunch_options)

# Internal names have no prefix, so they would clash with a client's. The public archive is therefore
# one object, linked beforehand, in which every hidden name is local.
add_custom_command(OUTPUT wasmunch.o
    COMMAND ${CMAKE_LINKER} -r -z noexecstack -o wasmunch.o $<TARGET_OBJECTS:wasmunch_objects>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden wasmunch.o
    DEPENDS wasmunch_objects $<TARGET_OBJECTS:wasmunch_objects>
    COMMENT "Hiding the internal names of libwasmunch.a"
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(wasmunch_static STATIC ${PROJECT_BINARY_DIR}/wasmunch.o)
target_link_libraries(wasmunch_static INTERFACE Threads::Threads)
set_target_properties(wasmunch_static PROPERTIES LINKER_LANGUAGE C EXPORT_NAME wasmunch)

add_library(wasmunch_shared SHARED $<TARGET_OBJECTS:wasmunch_objects>)
target_link_libraries(wasmunch_shared PRIVATE wasmunch_options)
# The signal handlers stay installed, so their code must outlive a dlclose.
target_link_options(wasmunch_shared PRIVATE LINKER:--gc-sections LINKER:-z,nodelete)
# Packed relocations take a fiftieth of the room, where the C library can read them.
check_c_source_compiles("#include <features.h>
    _Static_assert(__GLIBC_PREREQ(2, 36), \"\"); int main(void) {}" LIBC_READS_PACKED_RELOCATIONS)
check_linker_flag(C LINKER:--fatal-warnings,-z,pack-relative-relocs LINKER_PACKS_RELOCATIONS)
if(LIBC_READS_PACKED_RELOCATIONS AND LINKER_PACKS_RELOCATIONS)
    target_link_options(wasmunch_shared PRIVATE LINKER:-z,pack-relative-relocs)
endif()
# Calls among the public functions are direct.
target_link_options(wasmunch_shared PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(wasmunch_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME shared)

foreach(library wasmunch_static wasmunch_shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME wasmunch)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    if(WASMUNCH_SANITIZE)
        target_link_options(${library} INTERFACE -fsanitize=${WASMUNCH_SANITIZE})
    endif()
endforeach()
add_library(wasmunch::wasmunch ALIAS wasmunch_static)
add_library(wasmunch::shared ALIAS wasmunch_shared)

include(runtime/component/library.cmake)

# The program

file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS runtime/cli/*.c)
list(FILTER program_sources EXCLUDE REGEX "/runtime/cli/serve/")
add_library(wasmunch_program OBJECT ${program_sources})
target_link_libraries(wasmunch_program PRIVATE wasmunch_options)
include(runtime/cli/serve/serve.cmake)
add_executable(wasmunch)
target_link_libraries(wasmunch PRIVATE wasmunch_program component_internal ${CMAKE_DL_LIBS})
# gdb must find its two symbols also in a stripped program.
target_link_options(wasmunch PRIVATE LINKER:--gc-sections
    LINKER:--export-dynamic-symbol=__jit_debug_descriptor
    LINKER:--export-dynamic-symbol=__jit_debug_register_code)
if(WASMUNCH_STATIC)
    # Position-independent, so that its addresses are still random.
    set_target_properties(wasmunch_program PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_options(wasmunch PRIVATE -static-pie ${WASMUNCH_STATIC_OPTIONS})
endif()
# Capstone is opened when it is first used. Linking it would slow every start, and a program that
# `compile --executable` writes could not run without it.
if(CAPSTONE_INCLUDE_DIR AND NOT WASMUNCH_STATIC)
    target_compile_definitions(wasmunch_program PRIVATE WASMUNCH_HAVE_CAPSTONE)
    target_include_directories(wasmunch_program SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIR})
endif()

set(CMAKE_REQUIRED_LIBRARIES iberty)
check_c_source_compiles("#include <libiberty/demangle.h>
    int main(void) { return rust_demangle_callback(\"\", 0, 0, 0); }" WASMUNCH_HAVE_LIBIBERTY)
unset(CMAKE_REQUIRED_LIBRARIES)
if(WASMUNCH_HAVE_LIBIBERTY)
    target_compile_definitions(wasmunch_program PRIVATE WASMUNCH_HAVE_LIBIBERTY)
    target_link_libraries(wasmunch_program PUBLIC iberty)
endif()

# The example engine, which uses only the public header

file(GLOB tiered_sources CONFIGURE_DEPENDS docs/examples/tiered/*.c)
list(FILTER tiered_sources EXCLUDE REGEX "/main\\.c$")
add_library(tiered_engine OBJECT ${tiered_sources})
target_link_libraries(tiered_engine PUBLIC wasmunch_options m)
add_executable(tiered docs/examples/tiered/main.c)
target_link_libraries(tiered PRIVATE tiered_engine wasmunch_static)

if(WASMUNCH_INSTALL)
    include(runtime/package/install.cmake)
elseif(NOT PROJECT_IS_TOP_LEVEL)
    # Inside another project, only what that project links is built.
    set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(WASMUNCH_TESTS)
    enable_testing()
    add_subdirectory(test)
endif()
