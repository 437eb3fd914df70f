# `wasmunch serve`, if the source of llhttp is installed. Compiling that into the program serves
# every target and C library alike, and leaves no shared library for it to load.

find_path(LLHTTP_SOURCE_DIR llhttp.c PATHS /usr/local/share/llhttp /usr/share/llhttp
    NO_CMAKE_FIND_ROOT_PATH)
find_path(LLHTTP_INCLUDE_DIR llhttp.h HINTS ${LLHTTP_SOURCE_DIR}/../include
    PATH_SUFFIXES llhttp NO_CMAKE_FIND_ROOT_PATH)
if(NOT LLHTTP_SOURCE_DIR OR NOT LLHTTP_INCLUDE_DIR)
    message(WARNING "The program will lack `serve`: llhttp (node-llhttp) is not installed")
    return()
endif()

set(WASMUNCH_HAVE_LLHTTP ON)
add_library(llhttp STATIC EXCLUDE_FROM_ALL
    ${LLHTTP_SOURCE_DIR}/api.c ${LLHTTP_SOURCE_DIR}/http.c ${LLHTTP_SOURCE_DIR}/llhttp.c)
target_include_directories(llhttp SYSTEM PUBLIC ${LLHTTP_INCLUDE_DIR})
target_compile_definitions(llhttp PUBLIC LLHTTP_STRICT_MODE=1)
target_compile_options(llhttp PRIVATE -w -ffunction-sections)
set_target_properties(llhttp PROPERTIES POSITION_INDEPENDENT_CODE ON)

file(GLOB serve_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(wasmunch_program PRIVATE ${serve_sources})
target_compile_definitions(wasmunch_program PRIVATE WASMUNCH_HAVE_LLHTTP)
target_link_libraries(wasmunch_program PUBLIC llhttp)
