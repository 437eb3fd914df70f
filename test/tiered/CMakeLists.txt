# The example engine: scripts with its tiers switched at random, and its command line.

add_executable(tiered_wast switching.c $<TARGET_OBJECTS:wasmunch_program>)
target_link_libraries(tiered_wast PRIVATE tiered_engine wasmunch_internal ${CMAKE_DL_LIBS})
foreach(function wm_config_set_bounds wm_config_set_no_signals wm_store_new wm_linker_instantiate
        wm_store_free)
    target_link_options(tiered_wast PRIVATE LINKER:--wrap=${function})
endforeach()
