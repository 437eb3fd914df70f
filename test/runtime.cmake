# What some of the runtime's unit tests need beyond the rest.

if(TARGET unit_faults)
    foreach(function malloc calloc realloc free strdup mmap mremap munmap mprotect
            memfd_create ftruncate write renameat pthread_create)
        target_link_options(unit_faults PRIVATE LINKER:--wrap=${function})
    endforeach()
endif()

if(TARGET unit_forks)
    target_link_options(unit_forks PRIVATE LINKER:--wrap=getpid)
    target_link_options(unit_refusals PRIVATE
        LINKER:--wrap=mprotect,--wrap=mremap,--wrap=memfd_create)
endif()

# qemu and the sanitizers neither lock memory nor bear a limit on address space. qemu takes time for
# every page that is reserved, so it gets a small address space.
if(TARGET unit_address_space)
    foreach(target unit_address_space unit_descriptors unit_forks unit_old_generation)
        target_compile_definitions(${target} PRIVATE $<$<BOOL:${WASMUNCH_PLAIN_BUILD}>:PLAIN_BUILD>
            $<$<BOOL:${CMAKE_CROSSCOMPILING}>:UNDER_QEMU>)
    endforeach()
    set_property(TEST unit/address_space PROPERTY ENVIRONMENT QEMU_RESERVED_VA=16G)
endif()

if(TARGET unit_abandonment)
    target_compile_options(unit_abandonment PRIVATE -fexceptions)
endif()

# AArch64 hosts also come with larger pages.
if(CMAKE_CROSSCOMPILING AND TARGET unit_calls)
    foreach(size 16384 65536)
        foreach(name calls collector linking signals)
            add_test(NAME unit/${name}/pages-${size} COMMAND unit_${name})
            set_tests_properties(unit/${name}/pages-${size} PROPERTIES
                ENVIRONMENT QEMU_PAGESIZE=${size} TIMEOUT 300)
        endforeach()
    endforeach()
endif()

if(TARGET unit_snapshots)
    target_link_libraries(unit_snapshots PRIVATE module_generator)
endif()

if(TARGET unit_checkpoints)
    target_link_options(unit_checkpoints PRIVATE
        LINKER:--wrap=ioctl,--wrap=memfd_create,--wrap=madvise)
endif()
