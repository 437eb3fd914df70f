# What `cmake --install` and CPack lay out. The tree works wherever it is moved.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wasmunch)
set(templates ${CMAKE_CURRENT_LIST_DIR})

install(TARGETS wasmunch)
install(TARGETS wasmunch_static wasmunch_shared component_static component_shared EXPORT wasmunch)
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(FILES docs/wasmunch.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${templates}/completion.bash
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME wasmunch)
install(FILES ${templates}/completion.zsh
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _wasmunch)

install(EXPORT wasmunch NAMESPACE wasmunch:: DESTINATION ${package_folder}
    FILE wasmunch-targets.cmake)
write_basic_package_version_file(wasmunch-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${templates}/wasmunch-config.cmake ${PROJECT_BINARY_DIR}/wasmunch-config-version.cmake
    DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_pkgconfig
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name wasmunch wasmunch-component)
    configure_file(${templates}/${name}.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB TGZ)
    set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_STRIP_FILES ON)
    set(CPACK_PACKAGE_CONTACT "The wasmunch developers")
    set(CPACK_PACKAGE_DESCRIPTION
        "Compiles WebAssembly 3.0 for x86-64 and AArch64, and runs WASI programs in a sandbox.")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION devel)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libcurl4)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS libcapstone4)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # also runs ldconfig after installation
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
        set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
    endif()
    # dpkg-shlibdeps finds the version of libc that is needed, but only for the host.
    if(CMAKE_CROSSCOMPILING)
        set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6)
    else()
        set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    endif()
    include(CPack)
endif()
