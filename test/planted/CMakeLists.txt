# Planting the faults takes long, and is left to planted.py. This only keeps their entries current.

if(WASMUNCH_PLAIN_BUILD AND Python3_FOUND)
    add_test(NAME planted/entries
        COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/faults.py)
elseif(WASMUNCH_PLAIN_BUILD)
    add_skipped_test(planted/entries "Python is not installed")
endif()
