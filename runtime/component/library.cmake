# libwasmunch-component: the second library, which stands on the first.

file(GLOB_RECURSE component_sources CONFIGURE_DEPENDS decode/component/*.c runtime/component/*.c
    runtime/wasi/host/network/*.c)
add_library(component_objects OBJECT ${component_sources})
add_dependencies(component_objects wasmunch_digest)
target_link_libraries(component_objects PUBLIC wasmunch_options)
target_include_directories(component_objects PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_options(component_objects PRIVATE -ffunction-sections -fdata-sections -fno-lto)
# Calls fill small records field by field. Copying those as vectors stalls, and `rep stos` takes
# longer to start than a call should.
target_compile_options(component_objects PRIVATE -fno-tree-slp-vectorize)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_compile_options(component_objects PRIVATE -mstringop-strategy=libcall)
endif()
# It has a size limit too. What runs once for each component is optimized for size, and calls no
# function of the host that an exception could leave.
file(GLOB_RECURSE loading_sources decode/component/*.c runtime/component/plan/*.c)
set_property(SOURCE ${loading_sources} APPEND PROPERTY COMPILE_OPTIONS
    "$<${is_release}:-Os;-fno-asynchronous-unwind-tables;-fno-unwind-tables>")
# In these the time goes to system calls.
file(GLOB_RECURSE system_sources runtime/wasi/host/network/*.c runtime/component/wasi/sockets/*.c
    runtime/component/wasi/filesystem/*.c runtime/component/http/client/*.c)
set_property(SOURCE ${system_sources} APPEND PROPERTY COMPILE_OPTIONS $<${is_release}:-Os>)
set_target_properties(component_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF)

# libcurl is opened when a guest first sends a request, so only its header is needed here. A static
# program cannot open it.
if(NOT WASMUNCH_STATIC)
    check_c_source_compiles("#include <curl/curl.h>
        int main(void) { return CURLOPT_PROTOCOLS_STR; }" WASMUNCH_HAVE_CURL)
endif()
if(WASMUNCH_HAVE_CURL)
    file(GLOB http_sources runtime/component/http/client/*.c)
    set_property(SOURCE ${http_sources} APPEND PROPERTY COMPILE_DEFINITIONS WASMUNCH_HAVE_CURL)
endif()

# For the program and the tests, like wasmunch_internal.
add_library(component_internal STATIC $<TARGET_OBJECTS:component_objects>)
target_link_libraries(component_internal PUBLIC wasmunch_internal ${CMAKE_DL_LIBS})

# The core hides its internal names. Of the code that has no state, this library therefore takes a
# copy of what it needs. The rest it calls through the names that are marked SHARED_AS.
set(stateless_sources "wasm/|decode/|emit/elf\\.c|runtime/compile/files/checksum\\.c|runtime/wasi/(host/|preview1/aliases)|runtime/platform/[^/]+/(files|sync)\\.c")
add_library(wasmunch_stateless STATIC
    "$<FILTER:$<TARGET_OBJECTS:wasmunch_objects>,INCLUDE,objects\\.dir/(\\./)?(${stateless_sources})>")
set_target_properties(wasmunch_stateless PROPERTIES LINKER_LANGUAGE C)
add_dependencies(wasmunch_stateless wasmunch_objects)

add_custom_command(OUTPUT wasmunch_component.o
    COMMAND ${CMAKE_LINKER} -r -z noexecstack -o wasmunch_component.o
        $<TARGET_OBJECTS:component_objects> $<TARGET_FILE:wasmunch_stateless>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden wasmunch_component.o
    DEPENDS component_objects $<TARGET_OBJECTS:component_objects> wasmunch_stateless
    COMMENT "Hiding the internal names of libwasmunch-component.a"
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(component_static STATIC ${PROJECT_BINARY_DIR}/wasmunch_component.o)
target_link_libraries(component_static INTERFACE wasmunch_static ${CMAKE_DL_LIBS})
set_target_properties(component_static PROPERTIES
    LINKER_LANGUAGE C OUTPUT_NAME wasmunch-component EXPORT_NAME component)

add_library(component_shared SHARED $<TARGET_OBJECTS:component_objects>)
target_link_libraries(component_shared PUBLIC wasmunch_shared PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(component_shared PRIVATE $<BUILD_INTERFACE:wasmunch_stateless> Threads::Threads)
# A thread that looks up a name may outlast its store, so its code must outlive a dlclose.
target_link_options(component_shared PRIVATE LINKER:-z,nodelete
    LINKER:--gc-sections LINKER:-Bsymbolic-functions LINKER:-z,noexecstack)
if(LIBC_READS_PACKED_RELOCATIONS AND LINKER_PACKS_RELOCATIONS)
    target_link_options(component_shared PRIVATE LINKER:-z,pack-relative-relocs)
endif()
set_target_properties(component_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN
    OUTPUT_NAME wasmunch-component EXPORT_NAME component_shared)

add_library(wasmunch::component ALIAS component_static)
add_library(wasmunch::component_shared ALIAS component_shared)
