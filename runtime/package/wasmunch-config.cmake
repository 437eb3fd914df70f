# find_package(wasmunch) gives wasmunch::wasmunch, the static library, and wasmunch::shared.
# For components it gives wasmunch::component and wasmunch::component_shared, which bring those.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/wasmunch-targets.cmake)
