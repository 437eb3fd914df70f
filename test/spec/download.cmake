# Downloads the pinned commit of a public test suite, `spec`, `stack-switching` or `component-model`:
#
#   cmake -DSUITE=spec -DDESTINATION=FOLDER -P test/spec/download.cmake
#
# FOLDER appears only once it is complete. Give it to the build as WASMUNCH_SPEC_DIR,
# WASMUNCH_STACK_SWITCHING_DIR or WASMUNCH_COMPONENT_MODEL_DIR. -DORIGIN=URL names a mirror.

cmake_minimum_required(VERSION 3.21)

if(NOT DEFINED ORIGIN)
    set(ORIGIN https://github.com/WebAssembly)
endif()
if(NOT DESTINATION)
    message(FATAL_ERROR "usage: cmake -DDESTINATION=FOLDER -P ${CMAKE_CURRENT_LIST_FILE}")
endif()
if(EXISTS ${DESTINATION})
    return()
endif()
set(partial ${DESTINATION}.partial)

# Sets `tree` to the folder that holds the commit's files.
function(fetch repository commit)
    set(url ${ORIGIN}/${repository}/archive/${commit}.tar.gz)
    file(DOWNLOAD ${url} ${partial}/suite.tar.gz
        STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30 TIMEOUT 300)
    list(POP_FRONT status code)
    if(NOT code EQUAL 0)
        file(REMOVE_RECURSE ${partial})
        message(FATAL_ERROR "cannot download ${url}: ${status}")
    endif()
    file(ARCHIVE_EXTRACT INPUT ${partial}/suite.tar.gz DESTINATION ${partial}/${commit})
    file(GLOB unpacked ${partial}/${commit}/*)
    set(tree ${unpacked} PARENT_SCOPE)
endfunction()

if(SUITE STREQUAL "stack-switching")
    fetch(stack-switching c5f2622c)
    set(suite ${tree}/test/core/stack-switching)
elseif(SUITE STREQUAL "component-model")
    fetch(component-model 6d281648bd89caf885a7adcc412962dbd2425ab7)
    set(suite ${tree}/test)
    # Pull request 705 starts from an older commit, so only the scripts that it changes are taken.
    fetch(component-model c9504df77c307a2c37bdfb10e011f329b627e30f)
    foreach(name dont-block-start during-sync-call-exclusive-resume
            during-sync-call-may-block-if-other-ready-threads during-sync-call-no-sibling-resume
            during-sync-scheduling-candidates reentrance trap-if-block-and-sync)
        file(RENAME ${tree}/test/async/${name}.wast ${suite}/async/${name}.wast)
    endforeach()
    # It deletes the first two. The third is not among the 1,000 assertions that are pinned.
    foreach(name during-sync-call-no-exclusive-resume trap-on-reenter cancellable)
        file(REMOVE ${suite}/async/${name}.wast)
    endforeach()
else()
    fetch(testsuite 193e551ff22663995b1ac95dc62344133669e14b)
    set(suite ${tree})
endif()
file(RENAME ${suite} ${DESTINATION})
file(REMOVE_RECURSE ${partial})
