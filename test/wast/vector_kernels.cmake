# Writes vector-loop-operations.wast: a loop for each operation that takes and gives vectors.

set(kernel_count 0)
macro(add_kernel expression)
    string(APPEND KERNELS "
  (func $k${kernel_count} (type $kernel) (param $at i32) (param $end i32) (local $count i32)
    (local.set $count (i32.shr_u (i32.load (i32.const 0)) (i32.const 3)))
    (loop
      (v128.store offset=1024 (local.get $at) ${expression})
      (br_if 0 (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $end)))))")
    string(APPEND KERNEL_NAMES " $k${kernel_count}")
    string(APPEND KERNEL_CHECKS
        "\n(assert_return (invoke \"agrees\" (i32.const ${kernel_count})) (i32.const 1))")
    math(EXPR kernel_count "${kernel_count} + 1")
endmacro()

set(first "(v128.load (local.get $at))")
set(second "(v128.load offset=16 (local.get $at))")
set(third "(v128.load offset=32 (local.get $at))")

set(table ${PROJECT_SOURCE_DIR}/wasm/vector_opcodes.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(READ ${table} rows)
string(REGEX REPLACE "[ \n]+" "" rows "${rows}")
string(REGEX MATCHALL "\"[^\"]+\",VECTOR,[^,]+,NONE,[0-9]+,V128,[^)]+" rows "${rows}")
foreach(row ${rows})
    string(REGEX MATCH "[^\"]+" name ${row})
    if(row MATCHES "V128,V128,V128,V128$")
        add_kernel("(${name} ${first} ${second} ${third})")
    elseif(row MATCHES "V128,V128,V128,NONE$")
        add_kernel("(${name} ${first} ${second})")
    elseif(row MATCHES "V128,V128,I32,NONE$")
        add_kernel("(${name} (${name} ${first} (i32.const 3)) (local.get $count))")
    elseif(row MATCHES "V128,V128,NONE,NONE$")
        add_kernel("(${name} ${first})")
    elseif(row MATCHES "V128,I32,NONE,NONE$")
        add_kernel("(v128.xor ${first} (${name} (local.get $count)))")
    endif()
endforeach()
if(kernel_count LESS 200)
    message(FATAL_ERROR "${table} is not laid out as this script expects")
endif()

add_kernel("(i32x4.extend_low_i16x8_s (i16x8.extend_low_i8x16_s ${first}))")
add_kernel("(v128.bitselect ${first} (v128.const i64x2 -1 -1) (i16x8.lt_s ${second} ${third}))")
add_kernel("(i8x16.swizzle ${first} (v128.const i8x16 3 99 1 0 7 7 16 4 15 2 9 8 1 1 1 128))")
foreach(size 8 16 32 64)
    add_kernel("(v128.xor ${first} (v128.load${size}_splat (i32.const 8)))")
endforeach()
# One for each tile.
foreach(lanes
        "0 1 2 3 20 21 22 23 8 9 10 11 28 29 30 31" "0 1 18 19 4 5 6 7 8 9 10 11 12 13 30 31"
        "0 17 2 3 4 5 6 7 8 9 10 11 12 13 14 31" "0 16 1 17 2 18 3 19 4 20 5 21 6 22 7 23"
        "8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31" "4 5 6 7 0 1 2 3 28 29 30 31 16 17 18 19"
        "12 13 14 15 0 1 2 3 0 1 2 3 4 5 6 7" "3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18"
        "0 1 2 3 28 29 30 31 8 9 10 11 12 13 14 15" "2 3 0 1 6 7 4 5 8 9 10 11 12 13 14 15"
        "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0" "0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1"
        "9 31 2 2 17 5 30 0 8 1 20 21 3 13 14 4" "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15")
    add_kernel("(i8x16.shuffle ${lanes} ${first} ${second})")
endforeach()

configure_file(vector-loop-operations.wast.in vector-loop-operations.wast @ONLY)
