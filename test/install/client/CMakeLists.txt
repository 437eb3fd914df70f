# An outside project that uses wasmunch, from an installed package or from a git repository.

cmake_minimum_required(VERSION 3.21)
project(client C)

if(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(wasmunch GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
    FetchContent_MakeAvailable(wasmunch)
else()
    find_package(wasmunch 0.1 REQUIRED)
endif()

add_executable(static_client client.c)
target_link_libraries(static_client PRIVATE wasmunch::wasmunch)
add_executable(shared_client client.c)
target_link_libraries(shared_client PRIVATE wasmunch::shared)
add_executable(static_component_client component_client.c)
target_link_libraries(static_component_client PRIVATE wasmunch::component)
add_executable(shared_component_client component_client.c)
target_link_libraries(shared_component_client PRIVATE wasmunch::component_shared)
