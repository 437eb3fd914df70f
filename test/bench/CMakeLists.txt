# Each micro/NAME.c is a Google Benchmark program, bench_NAME, which `./dev bench micro` builds and
# runs. They are the only reason for a C++ compiler, and exist where it and the library are found.

if(CMAKE_CROSSCOMPILING OR WASMUNCH_SANITIZE)
    return()
endif()

if(WASMUNCH_HAVE_LLHTTP)
    add_executable(bare_server EXCLUDE_FROM_ALL bare_server.c)
    target_link_libraries(bare_server PRIVATE wasmunch_options llhttp)
endif()

find_path(BENCHMARK_INCLUDE_DIR benchmark/benchmark.h)
find_library(BENCHMARK_LIBRARY benchmark)
if(NOT BENCHMARK_INCLUDE_DIR OR NOT BENCHMARK_LIBRARY)
    return()
endif()
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
    unset(CMAKE_CXX_COMPILER CACHE) # so that one installed later is found
    return()
endif()
enable_language(CXX)

add_library(benchmark_shim STATIC shim.cc)
target_include_directories(benchmark_shim PRIVATE ${PROJECT_SOURCE_DIR} ${BENCHMARK_INCLUDE_DIR})
target_compile_features(benchmark_shim PRIVATE cxx_std_17)
target_link_libraries(benchmark_shim PRIVATE ${BENCHMARK_LIBRARY})

file(GLOB benchmark_sources CONFIGURE_DEPENDS micro/*.c)
foreach(source ${benchmark_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    target_link_libraries(bench_${name} PRIVATE component_internal benchmark_shim)
    target_compile_definitions(bench_${name} PRIVATE BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
endforeach()
