# Builds each program in docs/examples as a client of the shared library, and checks its output.

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(example_${name} ${source})
    file(STRINGS ${source} uses_components REGEX "^#include <wasmunch_component")
    target_link_libraries(example_${name} PRIVATE wasmunch::shared wasmunch_options)
    if(uses_components)
        target_link_libraries(example_${name} PRIVATE wasmunch::component_shared)
    endif()
    # A guest of the same name is its argument.
    file(GLOB guest ${PROJECT_SOURCE_DIR}/docs/examples/${name}.wat)
    add_test(NAME examples/${name} COMMAND ${CMAKE_COMMAND} -DSOURCE=${source}
        "-DCOMMAND=${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:example_${name}>;${guest}"
        -P ${CMAKE_CURRENT_SOURCE_DIR}/compare_output.cmake)
    set_tests_properties(examples/${name} PROPERTIES TIMEOUT 60)
    # Not `limits`: ThreadSanitizer holds back the signal that interrupts a guest.
    if(name MATCHES "thread|tier")
        add_thread_test(examples/${name} example_${name})
    endif()
endforeach()
