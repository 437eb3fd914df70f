# Short seeded passes of the differential runs.

list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
set(generator --generator "${emulator} '$<TARGET_FILE:generate>'")
set(module_count 40)
set(program_count 2)
if(WASMUNCH_PLAIN_BUILD)
    set(module_count 200)
    set(program_count 5)
endif()

# Skips the test for that reason unless the condition holds. The rest is a script and its options.
function(add_differential_test name condition reason script)
    if(NOT Python3_FOUND)
        add_skipped_test(differential/${name} "Python is not installed")
    elseif(NOT condition)
        add_skipped_test(differential/${name} "${reason}")
    else()
        set(engine wasmunch)
        if(--tiered IN_LIST ARGN)
            set(engine tiered_wast)
        endif()
        add_test(NAME differential/${name}
            COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN}
                --findings findings --engine "${emulator} '$<TARGET_FILE:${engine}>'")
        set_tests_properties(differential/${name} PROPERTIES TIMEOUT 600)
    endif()
endfunction()

find_program(WASM_INTERP_PROGRAM wasm-interp)
add_differential_test(wabt ${WASM_INTERP_PROGRAM} "wabt is not installed" differential.py
    ${generator} --count ${module_count} --oracle wabt --oracle-program ${WASM_INTERP_PROGRAM})

add_differential_test(v8 ${has_new_node} "Node 25 or later is not installed" differential.py
    ${generator} --count ${module_count} --oracle v8 --oracle-program ${NODE_PROGRAM})

# V8 has no `switch`, and crashes on some functions that have both stack switching and gc.
set(has_wasmfx OFF)
if(has_new_node AND node_version VERSION_GREATER_EQUAL 26.10)
    set(has_wasmfx ON)
endif()
add_differential_test(stack-switching ${has_wasmfx} "Node 26.10 or later is not installed" differential.py
    ${generator} --count 40 --oracle v8 --oracle-program ${NODE_PROGRAM}
    --features "stack-switching simd tail-calls exceptions imports linking")

# With few features, most functions can be interpreted.
add_differential_test(tiered ${has_new_node} "Node 25 or later is not installed" differential.py
    ${generator} --count ${module_count} --oracle v8 --oracle-program ${NODE_PROGRAM} --tiered
    --features "tail-calls extended-constants imports linking exceptions")

find_program(GUEST_COMPILER clang-19)
find_path(WASI_HEADERS wasi/api.h PATH_SUFFIXES wasm32-wasi NO_CMAKE_FIND_ROOT_PATH)
find_path(CSMITH_HEADERS csmith.h PATH_SUFFIXES csmith NO_CMAKE_FIND_ROOT_PATH)
find_program(CSMITH_PROGRAM csmith)
set(has_csmith OFF)
if(GUEST_COMPILER AND WASI_HEADERS AND CSMITH_HEADERS AND CSMITH_PROGRAM)
    set(has_csmith ON)
endif()
add_differential_test(csmith ${has_csmith} "Csmith, clang-19 or wasi-libc is not installed" csmith.py
    --count ${program_count} --compiler ${GUEST_COMPILER} --headers ${CSMITH_HEADERS})
