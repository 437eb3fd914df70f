# Scripts in the example engine, with its tiers switched at random. See also ../cli/test_tiered.py.

add_executable(tiered_wast switching.c)
target_link_libraries(tiered_wast PRIVATE wasmunch_program)
target_link_libraries(tiered_wast PRIVATE tiered_engine component_internal ${CMAKE_DL_LIBS})
foreach(function wm_config_set_bounds wm_config_set_no_signals wm_store_new wm_linker_instantiate
        wm_job_new wm_store_free)
    target_link_options(tiered_wast PRIVATE LINKER:--wrap=${function})
endforeach()

# With --lazy, the module that the runner makes and does not use costs little.
function(add_tiered_test name folder)
    add_test(NAME tiered/${name} WORKING_DIRECTORY ${folder}
        COMMAND tiered_wast wast --verify --lazy --jobs 1 ${ARGN})
    set_tests_properties(tiered/${name} PROPERTIES TIMEOUT 600)
endfunction()

add_tiered_test(wast ${PROJECT_SOURCE_DIR}/test/wast .)
add_tiered_test(gc-growth ${PROJECT_SOURCE_DIR}/test/wast --gc-stress gc-growth.wast)
if(NOT EXISTS ${WASMUNCH_SPEC_DIR}/legacy)
    add_skipped_test(tiered/spec "the spec suite is not in WASMUNCH_SPEC_DIR")
    return()
endif()
set(folders . legacy proposals/custom-page-sizes)
add_tiered_test(spec-no-signals ${WASMUNCH_SPEC_DIR} --no-signals --gc-stress ${folders})
# Once is enough under qemu or a sanitizer.
if(WASMUNCH_PLAIN_BUILD)
    add_tiered_test(spec ${WASMUNCH_SPEC_DIR} ${folders})
endif()
