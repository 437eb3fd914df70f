# Tests of what only the AArch64 target has.

find_program(A64_ASSEMBLER aarch64-linux-gnu-as)
find_program(A64_LINKER aarch64-linux-gnu-ld)
find_program(A64_OBJCOPY aarch64-linux-gnu-objcopy)

if(CMAKE_CROSSCOMPILING)
    # The encodings do not depend on the host.
elseif(A64_ASSEMBLER AND A64_LINKER AND A64_OBJCOPY)
    add_executable(a64_encodings encodings.c)
    target_link_libraries(a64_encodings PRIVATE wasmunch_internal)
    add_test(NAME a64/encodings COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:a64_encodings>
        -DASSEMBLER=${A64_ASSEMBLER} -DLINKER=${A64_LINKER} -DOBJCOPY=${A64_OBJCOPY}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/encodings.cmake)
else()
    add_skipped_test(a64/encodings "binutils-aarch64-linux-gnu is not installed")
endif()

if(NOT Python3_EXECUTABLE)
    add_skipped_test(a64/ranges "Python is not installed")
    return()
endif()

set(range_tests bit_branches conditional_branches frames offsets)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    list(APPEND range_tests calls) # the one that proves nothing about any other host
endif()
foreach(name ${range_tests})
    add_test(NAME a64/ranges/${name} COMMAND ${Python3_EXECUTABLE}
        ${CMAKE_CURRENT_SOURCE_DIR}/ranges.py ${name} -- ${WASMUNCH_COMMAND})
    set_tests_properties(a64/ranges/${name} PROPERTIES TIMEOUT 600)
endforeach()

if(CMAKE_CROSSCOMPILING)
    set(WASMUNCH_NATIVE_PROGRAM "" CACHE FILEPATH "A native build of wasmunch, to compare with")
    if(WASMUNCH_NATIVE_PROGRAM)
        list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
        add_test(NAME a64/same_bytes COMMAND ${Python3_EXECUTABLE}
            ${CMAKE_CURRENT_SOURCE_DIR}/same_bytes.py "${emulator} '$<TARGET_FILE:generate>'"
            "${emulator} '$<TARGET_FILE:wasmunch>'" "'${WASMUNCH_NATIVE_PROGRAM}'")
        add_test(NAME a64/same_results COMMAND ${Python3_EXECUTABLE}
            ${CMAKE_CURRENT_SOURCE_DIR}/same_results.py
            "${emulator} '$<TARGET_FILE:wasmunch>'" "'${WASMUNCH_NATIVE_PROGRAM}'")
    else()
        add_skipped_test(a64/same_results "WASMUNCH_NATIVE_PROGRAM is not set")
        add_skipped_test(a64/same_bytes "WASMUNCH_NATIVE_PROGRAM is not set")
    endif()
endif()

# AArch64 kernels have pages of 4, 16 or 64 KiB, and qemu reports whichever it is told to.
if(CMAKE_CROSSCOMPILING_EMULATOR)
    set(scripts memory-grow-in-callee fused-load-width-at-memory-end tail-call-stack-arguments)
    list(TRANSFORM scripts REPLACE ".+" "${PROJECT_SOURCE_DIR}/test/wast/\\0.wast")
    foreach(size 16384 65536)
        add_test(NAME a64/pages/${size} COMMAND wasmunch wast --lazy ${scripts})
        add_test(NAME a64/pages/${size}/stack COMMAND ${Python3_EXECUTABLE}
            ${CMAKE_CURRENT_SOURCE_DIR}/ranges.py frames -- ${WASMUNCH_COMMAND})
        set_tests_properties(a64/pages/${size} a64/pages/${size}/stack PROPERTIES
            ENVIRONMENT QEMU_PAGESIZE=${size})
    endforeach()
endif()
