# Gathers the tests. A new one needs no line here:
#
#   unit/NAME.c           a cmocka program: target unit_NAME, test unit/NAME
#                         if NAME holds "thread", it also runs under ThreadSanitizer
#   unit/support/*.c      linked into every unit test
#   AREA.cmake            included
#   AREA/CMakeLists.txt   added

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
find_package(Python3 COMPONENTS Interpreter)
link_libraries(m) # which the library itself does without

# The words that start the program, for tests that run it from a script.
set(WASMUNCH_COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:wasmunch>)

# A test whose result cannot depend on the host or on sanitizers runs only in this build.
if(NOT CMAKE_CROSSCOMPILING AND NOT WASMUNCH_SANITIZE)
    set(WASMUNCH_PLAIN_BUILD ON)
endif()

# Older versions of Node lack some features, or get them wrong.
find_program(NODE_PROGRAM node)
set(has_new_node OFF)
if(NODE_PROGRAM)
    execute_process(COMMAND ${NODE_PROGRAM} -p process.versions.node OUTPUT_VARIABLE node_version)
    if(node_version VERSION_GREATER_EQUAL 25)
        set(has_new_node ON)
    endif()
endif()

# A build with musl-gcc has neither Capstone nor C++. It leaves the compiler, the tools and the
# packages to the system's own build, since the C library has no part in what their tests check.
if(CMAKE_C_COMPILER MATCHES "musl-gcc$")
    set(WASMUNCH_MUSL_GCC ON)
endif()

# Has `./dev sanitize` run a test under ThreadSanitizer too. It builds only these tests' targets.
add_custom_target(thread_tests)
function(add_thread_test name target)
    add_dependencies(thread_tests ${target})
    set_property(TEST ${name} APPEND PROPERTY LABELS threads)
endfunction()

# Stands in for a test that cannot run here, so that CTest lists it as skipped.
function(add_skipped_test name reason)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

function(add_unit_test source)
    get_filename_component(name ${source} NAME_WE)
    file(STRINGS ${source} needs_capstone REGEX "^#include .*(capstone|disassembl)")
    file(STRINGS ${source} uses_compiler REGEX "^#include \"(decode|lower|munch|regalloc|emit)/")
    file(STRINGS ${source} uses_runtime REGEX "^#include .(runtime/|wasm(unch)?\\.h)")
    if((CMAKE_CROSSCOMPILING OR WASMUNCH_MUSL_GCC) AND uses_compiler AND NOT uses_runtime)
        return() # the compiler is the same on every host, and qemu is slow
    elseif(NOT CMOCKA_LIBRARY)
        add_skipped_test(unit/${name} "cmocka is not installed for this target")
    elseif(needs_capstone AND NOT CAPSTONE_LIBRARY)
        add_skipped_test(unit/${name} "Capstone is not installed for this target")
    else()
        add_executable(unit_${name} ${source})
        target_link_libraries(unit_${name} PRIVATE unit_support)
        add_test(NAME unit/${name} COMMAND unit_${name})
        set_tests_properties(unit/${name} PROPERTIES TIMEOUT 600)
        if(name MATCHES thread)
            add_thread_test(unit/${name} unit_${name})
        endif()
    endif()
endfunction()

if(CMOCKA_LIBRARY)
    add_library(unit_support INTERFACE)
    add_library(unit_libraries INTERFACE)
    target_link_libraries(unit_libraries INTERFACE component_internal ${CMOCKA_LIBRARY})
    target_include_directories(unit_libraries SYSTEM INTERFACE ${CMOCKA_INCLUDE_DIR})
    target_compile_definitions(unit_libraries INTERFACE TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
    if(CAPSTONE_LIBRARY)
        target_link_libraries(unit_libraries INTERFACE ${CAPSTONE_LIBRARY})
        target_compile_definitions(unit_libraries INTERFACE WASMUNCH_HAVE_CAPSTONE)
    endif()

    file(GLOB support_sources CONFIGURE_DEPENDS unit/support/*.c)
    if(support_sources)
        add_library(unit_support_code STATIC ${support_sources})
        target_link_libraries(unit_support_code PUBLIC unit_libraries)
        target_link_libraries(unit_support INTERFACE unit_support_code)
    endif()
    target_link_libraries(unit_support INTERFACE unit_libraries)
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
if(NOT WASMUNCH_PLAIN_BUILD)
    # A sanitizer keeps freed memory, and qemu takes a tenth of a second to reserve a guarded one.
    list(FILTER unit_sources EXCLUDE REGEX "/many_instances\\.c$")
endif()
foreach(source ${unit_sources})
    add_unit_test(${source})
endforeach()

file(GLOB area_files CONFIGURE_DEPENDS *.cmake)
list(FILTER area_files EXCLUDE REGEX "-linux-gnu\\.cmake$")
if(WASMUNCH_MUSL_GCC)
    list(FILTER area_files INCLUDE REGEX "/runtime\\.cmake$")
endif()
foreach(area_file ${area_files})
    include(${area_file})
endforeach()

file(GLOB area_lists CONFIGURE_DEPENDS */CMakeLists.txt)
if(CMAKE_CROSSCOMPILING)
    list(FILTER area_lists EXCLUDE REGEX "/golden/CMakeLists.txt$") # as for the unit tests
elseif(WASMUNCH_MUSL_GCC)
    list(FILTER area_lists INCLUDE REGEX "/(cli|debug|examples|hosts|spec|wast)/CMakeLists.txt$")
    add_subdirectory(fuzz/generator EXCLUDE_FROM_ALL)
endif()
foreach(area_list ${area_lists})
    get_filename_component(folder ${area_list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
