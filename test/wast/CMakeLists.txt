# The project's own scripts. Each *.wast file here is a test, run under the verifiers.

# Long enough that the shorter branches of both targets cannot reach across it.
string(REPEAT "call_indirect (type 0)\n" 34000 LARGE_BODY)
configure_file(branch-over-large-body.wast.in branch-over-large-body.wast @ONLY)

string(REPEAT "(br_if $out (local.get $leave))\n" 600 MANY_BRANCHES)
foreach(local RANGE 1 300)
    string(APPEND MANY_LOCALS " i64")
    string(APPEND MANY_ASSIGNMENTS "(local.set ${local} (i64.const ${local}))\n")
    string(APPEND MANY_ADDITIONS "(i64.add (local.get ${local}))\n")
endforeach()
configure_file(locals-in-the-frame.wast.in locals-in-the-frame.wast @ONLY)

string(REPEAT "(struct.new $box (local.get $value))\n" 1000 MANY_BOXES)
string(REPEAT "(local.set $sum (i32.add (struct.get $box 0) (local.get $sum)))\n" 1000 MANY_UNBOXINGS)
configure_file(gc-many-roots.wast.in gc-many-roots.wast @ONLY)

include(vector_kernels.cmake)

file(GLOB scripts CONFIGURE_DEPENDS *.wast)
file(GLOB configured_scripts ${CMAKE_CURRENT_BINARY_DIR}/*.wast)
foreach(script ${scripts} ${configured_scripts})
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME wast/${name} COMMAND wasmunch wast --verify ${script})
    set_tests_properties(wast/${name} PROPERTIES TIMEOUT 600)
endforeach()

# add_mode_test(OPTION PATTERN...) runs some scripts again, in a mode that bears on them.
function(add_mode_test option)
    file(GLOB chosen CONFIGURE_DEPENDS ${ARGN})
    add_test(NAME wast-modes/${option} COMMAND wasmunch wast --verify --${option} ${chosen})
    set_tests_properties(wast-modes/${option} PROPERTIES TIMEOUT 600)
endfunction()

add_mode_test(gc-stress gc-*.wast continuation-*.wast exception-*.wast)
add_mode_test(bounds=explicit memory-*.wast exception-*.wast tail-call-*.wast vector-*.wast
    ${CMAKE_CURRENT_BINARY_DIR}/vector-*.wast)
add_mode_test(lazy gc-*.wast continuation-*.wast exception-*.wast tail-call-*.wast)
add_mode_test(no-signals *.wast)
add_test(NAME wast-modes/plain
    COMMAND wasmunch wast --verify --plain ${scripts} ${configured_scripts})
file(GLOB collecting_scripts CONFIGURE_DEPENDS gc-*.wast continuation-*.wast exception-*.wast)
add_test(NAME wast-modes/plain-gc-stress
    COMMAND wasmunch wast --plain --gc-stress --lazy ${collecting_scripts})
set_tests_properties(wast-modes/plain wast-modes/plain-gc-stress PROPERTIES TIMEOUT 600)
