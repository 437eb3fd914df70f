# Runs COMMAND on PATHS, which are scripts or folders, and checks that exactly the expected lines fail.
#
# A line is expected to fail if expected_failures.txt lists it. In a script that runs alone, so is
# one that ends in ";; fails: TEXT", and its report must hold TEXT. PASSED, if it is given, is the
# number of assertions that must pass.

cmake_minimum_required(VERSION 3.21)

execute_process(COMMAND ${COMMAND} ${PATHS} OUTPUT_VARIABLE output RESULT_VARIABLE status)
message("${output}")

list(JOIN PATHS "|" choices)
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/expected_failures.txt expected REGEX "^(${choices})[:/]")
list(TRANSFORM expected REPLACE " .*" "")

if(PATHS MATCHES "^[^;]*\\.wast$")
    file(STRINGS ${PATHS} marked REGEX ";; fails: ")
endif()
if(marked)
    file(READ ${PATHS} source)
    string(REGEX REPLACE "[][;\\]" "" source "${source}")
    string(REGEX REPLACE "[][;\\]" "" output "${output}")
    string(REPLACE "\n" ";" lines "${source}")
    set(number 0)
    foreach(line IN LISTS lines)
        math(EXPR number "${number} + 1")
        if(line MATCHES " fails: (.*)")
            set(words "${CMAKE_MATCH_1}")
            list(APPEND expected ${PATHS}:${number})
            string(REGEX MATCH "${PATHS}:${number}: [^\n]*" report "${output}")
            string(FIND "${report}" "${words}" position)
            if(position LESS 0)
                message(SEND_ERROR "line ${number} should be reported with: ${words}")
            endif()
        endif()
    endforeach()
endif()

string(REGEX MATCHALL "[^ \n]+\\.wast:[0-9]+" reported "${output}")
list(SORT expected COMPARE NATURAL)
list(LENGTH expected count)
if(NOT reported STREQUAL expected)
    message(SEND_ERROR "the lines that should fail are [${expected}], not [${reported}]")
endif()
if(NOT output MATCHES "[0-9]+ passed, ${count} failed, 0 skipped\n$")
    message(SEND_ERROR "the output should end by counting ${count} failures")
endif()
if(PASSED AND NOT output MATCHES "(^|\n)${PASSED} passed, [^\n]*\n$")
    message(SEND_ERROR "${PASSED} assertions should pass")
endif()
if(NOT (status EQUAL 0 AND count EQUAL 0) AND NOT (status EQUAL 1 AND count GREATER 0))
    message(SEND_ERROR "the exit status is ${status}")
endif()
