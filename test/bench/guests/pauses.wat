;; Keeps a heap of one shape alive while it replaces it. Each export takes the live
;; size in megabytes, as wasmunch lays objects out, and gives the longest pause in microseconds: the
;; most processor time between two looks at the clock, which are 4,096 allocations apart.
(module
  (type $node
    (sub (struct (field $left (mut (ref null $node))) (field $right (mut (ref null $node))))))
  (type $wide
    (sub $node (struct (field (mut (ref null $node)) (mut (ref null $node)) i64 i64 i64))))
  (type $nodes (array (mut (ref null $node))))
  (import "wasi_snapshot_preview1" "clock_time_get"
    (func $clock (param i32 i64 i32) (result i32)))
  (memory (export "memory") 1)
  (global $thread_time i32 (i32.const 3))
  (global $made (mut i32) (i32.const 0))
  (global $latest (mut i64) (i64.const 0))
  (global $longest (mut i64) (i64.const 0))
  (global $random (mut i64) (i64.const 1))

  (func $look (local $gap i64)
    (drop (call $clock (global.get $thread_time) (i64.const 0) (i32.const 0)))
    (local.set $gap (i64.sub (i64.load (i32.const 0)) (global.get $latest)))
    (if (i32.and (i64.ne (global.get $latest) (i64.const 0))
                 (i64.gt_u (local.get $gap) (global.get $longest)))
      (then (global.set $longest (local.get $gap))))
    (global.set $latest (i64.load (i32.const 0))))

  (func $pause (result i32)
    (i32.wrap_i64 (i64.div_u (global.get $longest) (i64.const 1000))))

  (func $node (param $left (ref null $node)) (param $right (ref null $node)) (result (ref $node))
    (if (i32.eqz (i32.and (global.get $made) (i32.const 4095)))
      (then (call $look)))
    (global.set $made (i32.add (global.get $made) (i32.const 1)))
    (struct.new $node (local.get $left) (local.get $right)))

  (func $tree (param $depth i32) (result (ref $node))
    (if (i32.eqz (local.get $depth))
      (then (return (call $node (ref.null $node) (ref.null $node)))))
    (call $node
      (call $tree (i32.sub (local.get $depth) (i32.const 1)))
      (call $tree (i32.sub (local.get $depth) (i32.const 1)))))

  (func $count (param $megabytes i32) (param $size i32) (result i32)
    (i32.div_u (i32.mul (local.get $megabytes) (i32.const 1000000)) (local.get $size)))

  ;; Fills an array with trees, three times over.
  (func $forest (param $count i32) (param $depth i32) (result (ref $nodes))
    (local $all (ref $nodes))
    (local $step i32)
    (local.set $all (array.new_default $nodes (local.get $count)))
    (loop $next
      (array.set $nodes (local.get $all) (i32.rem_u (local.get $step) (local.get $count))
        (call $tree (local.get $depth)))
      (local.set $step (i32.add (local.get $step) (i32.const 1)))
      (br_if $next (i32.lt_u (local.get $step) (i32.mul (local.get $count) (i32.const 3)))))
    (local.get $all))

  (func (export "trees") (param $megabytes i32) (result i32)
    (drop (call $forest (call $count (local.get $megabytes) (i32.const 786408)) (i32.const 14)))
    (call $pause))

  (func (export "array") (param $megabytes i32) (result i32)
    (drop (call $forest (call $count (local.get $megabytes) (i32.const 32)) (i32.const 0)))
    (call $pause))

  ;; One wide node replaces two that are not neighbours. It fits neither hole, so the heap must be
  ;; compacted.
  (func (export "holes") (param $megabytes i32) (result i32)
    (local $all (ref $nodes))
    (local $index i32)
    (local.set $all
      (call $forest (call $count (local.get $megabytes) (i32.const 32)) (i32.const 0)))
    (loop $next
      (array.set $nodes (local.get $all) (local.get $index) (struct.new_default $wide))
      (array.set $nodes (local.get $all) (i32.add (local.get $index) (i32.const 2))
        (ref.null $node))
      (drop (call $tree (i32.const 0)))
      (local.set $index (i32.add (local.get $index) (i32.const 4)))
      (br_if $next
        (i32.lt_u (i32.add (local.get $index) (i32.const 2)) (array.len (local.get $all)))))
    (call $pause))

  ;; One queue, which grows at its tail and then also shrinks at its head.
  (func (export "list") (param $megabytes i32) (result i32)
    (local $head (ref null $node))
    (local $tail (ref $node))
    (local $new (ref $node))
    (local $count i32)
    (local $step i32)
    (local.set $count (call $count (local.get $megabytes) (i32.const 24)))
    (local.set $head (local.tee $tail (call $tree (i32.const 0))))
    (loop $next
      (local.set $new (call $tree (i32.const 0)))
      (struct.set $node $right (local.get $tail) (local.get $new))
      (local.set $tail (local.get $new))
      (if (i32.ge_u (local.get $step) (local.get $count))
        (then (local.set $head (struct.get $node $right (local.get $head)))))
      (local.set $step (i32.add (local.get $step) (i32.const 1)))
      (br_if $next (i32.lt_u (local.get $step) (i32.mul (local.get $count) (i32.const 3)))))
    (call $pause))

  (func $below (param $bound i32) (result i32)
    (global.set $random
      (i64.add (i64.mul (global.get $random) (i64.const 6364136223846793005)) (i64.const 1)))
    (i32.wrap_i64
      (i64.shr_u
        (i64.mul (i64.shr_u (global.get $random) (i64.const 32))
                 (i64.extend_i32_u (local.get $bound)))
        (i64.const 32))))

  ;; Each step drops the leaf of one old node, moves that of another there, and gives the other a new
  ;; leaf. Both are chosen at random.
  (func (export "mutation") (param $megabytes i32) (result i32)
    (local $all (ref $nodes))
    (local $from (ref null $node))
    (local $count i32)
    (local $step i32)
    (local.set $count (call $count (local.get $megabytes) (i32.const 56)))
    (local.set $all (array.new_default $nodes (local.get $count)))
    (loop $fill
      (array.set $nodes (local.get $all) (local.get $step)
        (call $node (call $tree (i32.const 0)) (ref.null $node)))
      (local.set $step (i32.add (local.get $step) (i32.const 1)))
      (br_if $fill (i32.lt_u (local.get $step) (local.get $count))))
    (loop $next
      (local.set $from (array.get $nodes (local.get $all) (call $below (local.get $count))))
      (struct.set $node $left (array.get $nodes (local.get $all) (call $below (local.get $count)))
        (struct.get $node $left (local.get $from)))
      (struct.set $node $left (local.get $from) (call $tree (i32.const 0)))
      (local.set $step (i32.add (local.get $step) (i32.const 1)))
      (br_if $next (i32.lt_u (local.get $step) (i32.mul (local.get $count) (i32.const 3)))))
    (call $pause)))
