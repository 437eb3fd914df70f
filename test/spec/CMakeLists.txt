# The specification's test suite: a test for each script, and the comparison with wabt.

set(WASMUNCH_SPEC_DIR ${PROJECT_SOURCE_DIR}/../shared/spec CACHE PATH
    "A copy of the WebAssembly spec suite; test/spec/download.cmake fetches one")

# The published suite also has proposals that wasmunch does not implement.
set(folders . custom legacy proposals/custom-page-sizes proposals/threads proposals/wide-arithmetic)
list(TRANSFORM folders REPLACE ".+" "${WASMUNCH_SPEC_DIR}/\\0/*.wast" OUTPUT_VARIABLE patterns)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${WASMUNCH_SPEC_DIR} ${patterns})

# add_script_test(NAME FOLDER PATHS [OPTION...]) runs the scripts and folders of the list PATHS.
# Exactly those of their lines that expected_failures.txt lists must fail. If the variable
# `assertion_count` is set, that many must pass.
function(add_script_test name folder paths)
    add_test(NAME ${name} WORKING_DIRECTORY ${folder} COMMAND ${CMAKE_COMMAND}
        "-DCOMMAND=${WASMUNCH_COMMAND};wast;--verify;${ARGN}" "-DPATHS=${paths}"
        -DPASSED=${assertion_count} -P ${CMAKE_CURRENT_SOURCE_DIR}/run_script.cmake)
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

if(scripts AND (CMAKE_CROSSCOMPILING OR WASMUNCH_MUSL_GCC))
    # One process is quicker, most of all under qemu, which translates the program anew in each.
    add_script_test(spec/all ${WASMUNCH_SPEC_DIR} "${folders}")
else()
    foreach(script ${scripts})
        string(REGEX REPLACE "\\.wast$" "" name ${script})
        add_script_test(spec/${name} ${WASMUNCH_SPEC_DIR} ${script})
    endforeach()
endif()
if(scripts)
    # The whole suite again, in each mode that gives other code.
    foreach(option bounds=explicit munch=single-pass munch=off lazy gc-stress no-signals plain)
        add_script_test(spec-modes/${option} ${WASMUNCH_SPEC_DIR} "${folders}" --${option})
        set_tests_properties(spec-modes/${option} PROPERTIES COST 10)
    endforeach()
else()
    message(STATUS "No spec suite in ${WASMUNCH_SPEC_DIR}: its tests will be skipped")
    add_skipped_test(spec/all "the spec suite is not in WASMUNCH_SPEC_DIR")
endif()

# The stack-switching proposal has its tests apart from that suite.
set(WASMUNCH_STACK_SWITCHING_DIR ${WASMUNCH_SPEC_DIR}/../suites/stack-switching CACHE PATH
    "A copy of test/core/stack-switching, from the repository of that proposal")
if(EXISTS ${WASMUNCH_STACK_SWITCHING_DIR}/cont.wast)
    add_script_test(stack-switching/default ${WASMUNCH_STACK_SWITCHING_DIR} .)
    foreach(option gc-stress no-signals plain)
        add_script_test(stack-switching/${option} ${WASMUNCH_STACK_SWITCHING_DIR} . --${option})
    endforeach()
else()
    add_skipped_test(stack-switching/all "its tests are not in WASMUNCH_STACK_SWITCHING_DIR")
endif()

set(WASMUNCH_COMPONENT_MODEL_DIR ${WASMUNCH_SPEC_DIR}/../suites/component-model CACHE PATH
    "The tests of the component model; test/spec/download.cmake fetches them")
function(add_component_tests name folders assertion_count)
    add_script_test(component-model/${name} ${WASMUNCH_COMPONENT_MODEL_DIR} "${folders}")
    set(options no-signals)
    if(NOT CMAKE_CROSSCOMPILING) # qemu is slow to reserve guarded memories
        list(APPEND options lazy)
    endif()
    foreach(option ${options})
        add_script_test(component-model/${name}-${option} ${WASMUNCH_COMPONENT_MODEL_DIR}
            "${folders}" --${option})
    endforeach()
endfunction()
if(EXISTS ${WASMUNCH_COMPONENT_MODEL_DIR}/binary/binary.wast)
    add_component_tests(sync "binary;linking;resources;validation;values" 804)
    add_component_tests(async async 196)
else()
    add_skipped_test(component-model/all "its tests are not in WASMUNCH_COMPONENT_MODEL_DIR")
endif()

add_script_test(script/component_assertions ${CMAKE_CURRENT_SOURCE_DIR} component_assertions.wast)
add_script_test(script/component_threads ${CMAKE_CURRENT_SOURCE_DIR} component_threads.wast)
add_script_test(script/component_shortcuts ${CMAKE_CURRENT_SOURCE_DIR} component_shortcuts.wast)
foreach(option lazy no-signals plain metered)
    add_script_test(script/component_shortcuts-${option} ${CMAKE_CURRENT_SOURCE_DIR}
        component_shortcuts.wast --${option})
endforeach()
add_script_test(script/true_assertions ${CMAKE_CURRENT_SOURCE_DIR} true_assertions.wast)
add_script_test(script/false_assertions ${CMAKE_CURRENT_SOURCE_DIR} false_assertions.wast)
add_script_test(script/threads ${CMAKE_CURRENT_SOURCE_DIR} threads.wast)
add_thread_test(script/threads wasmunch)

if(NOT WASMUNCH_PLAIN_BUILD OR WASMUNCH_MUSL_GCC)
    return()
endif()

find_program(WAT2WASM wat2wasm)
if(WAT2WASM AND Python3_FOUND)
    add_executable(split_script split_script.c)
    target_link_libraries(split_script PRIVATE wasmunch_internal)
    function(add_oracle_test name)
        add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/oracle.py
            --scripts ${ARGN} -- $<TARGET_FILE:split_script>)
        set_tests_properties(${name} PROPERTIES TIMEOUT 1800 COST 60)
    endfunction()
    file(GLOB own_scripts CONFIGURE_DEPENDS ../wast/*.wast)
    add_oracle_test(oracle/wast ${own_scripts})
    if(scripts)
        list(TRANSFORM scripts PREPEND ${WASMUNCH_SPEC_DIR}/)
        add_oracle_test(oracle/spec ${scripts})
    endif()
else()
    add_skipped_test(oracle/all "wabt or Python is not installed")
endif()
