# Downloads the pinned commit of a public test suite, `spec` or `stack-switching`:
#
#   cmake -DSUITE=spec -DDESTINATION=FOLDER -P test/spec/download.cmake
#
# FOLDER appears only once it is complete. Give it to the build as WASMUNCH_SPEC_DIR or
# WASMUNCH_STACK_SWITCHING_DIR.

cmake_minimum_required(VERSION 3.21)

if(SUITE STREQUAL "stack-switching")
    set(archive stack-switching/archive/c5f2622c)
    set(folder test/core/stack-switching)
else()
    set(archive testsuite/archive/193e551ff22663995b1ac95dc62344133669e14b)
endif()
if(NOT DEFINED ARCHIVE_URL)
    set(ARCHIVE_URL https://github.com/WebAssembly/${archive}.tar.gz)
endif()
if(NOT DESTINATION)
    message(FATAL_ERROR "usage: cmake -DDESTINATION=FOLDER -P ${CMAKE_CURRENT_LIST_FILE}")
endif()
if(EXISTS ${DESTINATION})
    return()
endif()

set(partial ${DESTINATION}.partial)
file(DOWNLOAD ${ARCHIVE_URL} ${partial}/suite.tar.gz
    STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30 TIMEOUT 300)
list(POP_FRONT status code)
if(NOT code EQUAL 0)
    file(REMOVE_RECURSE ${partial})
    message(FATAL_ERROR "cannot download ${ARCHIVE_URL}: ${status}")
endif()
file(ARCHIVE_EXTRACT INPUT ${partial}/suite.tar.gz DESTINATION ${partial}/unpacked)
file(GLOB repository ${partial}/unpacked/*)
file(RENAME ${repository}/${folder} ${DESTINATION})
file(REMOVE_RECURSE ${partial})
