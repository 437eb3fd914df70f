if(WASMUNCH_PLAIN_BUILD AND Python3_FOUND)
    add_test(NAME layout/folders
        COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layout.py)
elseif(WASMUNCH_PLAIN_BUILD)
    add_skipped_test(layout/folders "Python is not installed")
endif()
