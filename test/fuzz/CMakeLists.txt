# Each NAME.c here is a libFuzzer target: the program fuzz_NAME, and the test fuzz/NAME, which is a
# short seeded pass. Files that the build puts in seeds/NAME start its corpus. Code that several
# targets use goes in support/. They exist in the build that `./dev fuzz` configures.

add_subdirectory(generator)
include(differential.cmake)

if(NOT WASMUNCH_SANITIZE MATCHES fuzzer)
    return()
endif()

set(seeded_runs 3000)
set(seeded_runs_of_modes 100) # each run compiles a whole module twice
set(seeded_runs_of_allocator 500)
set(seeded_runs_of_wasi 1000)
set(seeded_runs_of_component_values 300)
set(seeded_runs_of_component_tasks 1000)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(fuzz_support STATIC ${support_sources} ../unit/support/random_function.c
    ../unit/support/relay.c ../unit/support/part_text.c)
target_link_libraries(fuzz_support PUBLIC module_generator component_internal)

file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
set(target_list "")
foreach(source ${fuzz_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/seeds/${name})
    set(runs ${seeded_runs})
    if(seeded_runs_of_${name})
        set(runs ${seeded_runs_of_${name}})
    endif()
    add_test(NAME fuzz/${name}
        COMMAND fuzz_${name} -seed=1 -len_control=0 -runs=${runs} seeds/${name})
    set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT 600)
    string(APPEND target_list "${name}\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/targets.txt "${target_list}")

# The smaller of some generated modules. Each mutation of a large one would cost more and find less.
set(seed_formats binary wasm 4k text wat 12k)
while(seed_formats)
    list(POP_FRONT seed_formats name extension size)
    add_dependencies(fuzz_${name} generate)
    add_custom_command(TARGET fuzz_${name} POST_BUILD
        COMMAND generate seeds/${name} 0 200 all
        COMMAND find seeds/${name} -name "[0-9]*"
            "(" -size +${size} -o ! -name *.${extension} ")" -delete
        VERBATIM)
endwhile()
add_custom_command(TARGET fuzz_binary POST_BUILD
    COMMAND ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/test/cli/costly_modules.py seeds/binary
        mixed_calls_with_a_handler branches throws references_across_tables
    VERBATIM)
file(GLOB script_seeds ../wast/*.wast ../spec/*.wast)
file(COPY ${script_seeds} DESTINATION seeds/text)
file(GLOB component_seeds components/*.wat)
file(COPY ${component_seeds} DESTINATION seeds/component_binary)

# The seeds of the DWARF reader are what Clang writes for a small program.
find_program(GUEST_COMPILER clang-19 REQUIRED)
foreach(version 4 5)
    add_custom_command(TARGET fuzz_dwarf POST_BUILD
        COMMAND ${GUEST_COMPILER} --target=wasm32-wasi -O1 -gdwarf-${version} -nostdlib
            -Wl,--no-entry,--export-all,--allow-undefined -o seeds/dwarf/${version}.wasm
            ${PROJECT_SOURCE_DIR}/test/debug/guests/variables.c
        VERBATIM)
endforeach()
