# The program as its users run it. Each test_NAME.py is the test cli/NAME.

find_program(GUEST_COMPILER clang-19)
find_program(NPM npm)
find_program(OPENSSL openssl)
find_program(STRACE strace)
find_program(QEMU_X86_64 qemu-x86_64)
find_path(WASI_HEADERS wasi/api.h PATH_SUFFIXES wasm32-wasi NO_CMAKE_FIND_ROOT_PATH)

if(GUEST_COMPILER AND WASI_HEADERS)
    file(GLOB guest_sources CONFIGURE_DEPENDS guests/*.c)
    foreach(source ${guest_sources})
        get_filename_component(name ${source} NAME_WE)
        add_custom_command(OUTPUT ${name}.wasm
            COMMAND ${GUEST_COMPILER} --target=wasm32-wasi -O1 -Wall -Wextra -o ${name}.wasm ${source}
            DEPENDS ${source} guests/check.h VERBATIM)
        list(APPEND guests ${name}.wasm)
    endforeach()
    add_custom_target(wasi_guests ALL DEPENDS ${guests})
endif()

add_executable(exchange_host exchange_host.c)
target_link_libraries(exchange_host PRIVATE component_internal)

list(JOIN WASMUNCH_COMMAND "|" command_words)
file(GLOB test_scripts CONFIGURE_DEPENDS test_*.py)
if(NOT WASMUNCH_PLAIN_BUILD)
    # Sanitizers and qemu make system calls of their own, and need much address space.
    list(FILTER test_scripts EXCLUDE REGEX "test_(faults|lookups|machine)\\.py$")
endif()
if(NOT WASMUNCH_STATIC)
    list(FILTER test_scripts EXCLUDE REGEX "test_static\\.py$")
endif()
if(WASMUNCH_STATIC OR WASMUNCH_MUSL_GCC)
    list(FILTER test_scripts EXCLUDE REGEX "test_(speculation|tour)\\.py$") # they need Capstone
endif()
if(WASMUNCH_HAVE_CURL)
    list(FILTER test_scripts EXCLUDE REGEX "test_http_without_curl\\.py$")
elseif(WASMUNCH_STATIC OR WASMUNCH_MUSL_GCC OR CMAKE_CROSSCOMPILING)
    list(FILTER test_scripts EXCLUDE REGEX "test_http_client\\.py$")
endif()
if(CMAKE_CROSSCOMPILING)
    # These are the same on every host.
    list(FILTER test_scripts EXCLUDE REGEX
        "test_(usage|messages|wasmtime|bad_files|speculation|costs|tour)\\.py$")
    list(FILTER test_scripts EXCLUDE REGEX
        "test_(component_(costs|invoke|tables)|http_exchanges|network_rules)\\.py$")
endif()
foreach(script ${test_scripts})
    string(REGEX REPLACE ".*/test_(.*)\\.py" "cli/\\1" name ${script})
    file(STRINGS ${script} makes_components REGEX "^(from|import) (components|test_serve|socket_guest|http_guests)")
    if(NOT Python3_FOUND)
        add_skipped_test(${name} "Python is not installed")
    elseif(name MATCHES "^cli/serve" AND NOT WASMUNCH_HAVE_LLHTTP)
        add_skipped_test(${name} "node-llhttp is not installed")
    elseif(name STREQUAL cli/http_client AND NOT (WASMUNCH_HAVE_CURL AND OPENSSL))
        add_skipped_test(${name} "libcurl4-openssl-dev or openssl is not installed")
    elseif(makes_components AND NOT (guests AND NPM))
        add_skipped_test(${name} "npm, clang-19 or wasi-libc is not installed")
    elseif(name MATCHES "^cli/(wasi|world|lookups|streams|durability)$" AND NOT guests)
        add_skipped_test(${name} "clang-19 or wasi-libc is not installed")
    elseif(name MATCHES "^cli/(faults|lookups|durability)$" AND NOT STRACE)
        add_skipped_test(${name} "strace is not installed")
    elseif(name STREQUAL cli/machine AND NOT QEMU_X86_64)
        add_skipped_test(${name} "qemu-user is not installed")
    else()
        add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B ${script})
        set_tests_properties(${name} PROPERTIES TIMEOUT 600
            ENVIRONMENT "WASMUNCH=${command_words};GUESTS=${CMAKE_CURRENT_BINARY_DIR}")
    endif()
endforeach()
add_thread_test(cli/threads wasmunch)
if(has_new_node AND Python3_FOUND)
    set_property(TEST cli/snapshot APPEND PROPERTY ENVIRONMENT NODE=${NODE_PROGRAM})
endif()

# ThreadSanitizer holds back the signal that interrupts a guest.
if(Python3_FOUND AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME cli/spawn-no-signals
        COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_spawn.py)
    set_tests_properties(cli/spawn-no-signals PROPERTIES TIMEOUT 600
        ENVIRONMENT "WASMUNCH=${command_words};MODE=--no-signals")
    add_thread_test(cli/spawn-no-signals wasmunch)
endif()

if(Python3_FOUND AND WASMUNCH_HAVE_LLHTTP AND guests AND NPM AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME cli/serve-no-signals COMMAND ${Python3_EXECUTABLE} -B
        ${CMAKE_CURRENT_SOURCE_DIR}/test_serve.py -k many_clients -k spins -k sigterm)
    set_tests_properties(cli/serve-no-signals PROPERTIES TIMEOUT 600
        ENVIRONMENT "WASMUNCH=${command_words};MODE=--no-signals")
    add_thread_test(cli/serve-no-signals wasmunch)
    add_test(NAME cli/serve_watchdog-no-signals COMMAND ${Python3_EXECUTABLE} -B
        ${CMAKE_CURRENT_SOURCE_DIR}/test_serve_watchdog.py -k in_realloc -k held_up)
    set_tests_properties(cli/serve_watchdog-no-signals PROPERTIES TIMEOUT 600
        ENVIRONMENT "WASMUNCH=${command_words};MODE=--no-signals")
    add_thread_test(cli/serve_watchdog-no-signals wasmunch)
endif()

# ThreadSanitizer cannot follow the deep recursion in the rest of that file.
if(Python3_FOUND)
    add_test(NAME cli/tiered-threads COMMAND ${Python3_EXECUTABLE} -B
        ${CMAKE_CURRENT_SOURCE_DIR}/test_tiered.py -k never_leaves_main)
    set_tests_properties(cli/tiered-threads PROPERTIES TIMEOUT 600
        ENVIRONMENT "WASMUNCH=${command_words}")
    add_thread_test(cli/tiered-threads tiered)
endif()
