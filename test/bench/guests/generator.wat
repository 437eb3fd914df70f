;; Takes `count` values from a generator: for timing a resume and a suspend.
(module
  (type $generate (func))
  (type $generator (cont $generate))
  (tag $yield (param i32))
  (elem declare func $count_up)

  (func $count_up (local $next i32)
    (loop $forever
      (suspend $yield (local.tee $next (i32.add (local.get $next) (i32.const 1))))
      (br $forever)))

  (func (export "generate") (param $count i32) (result i32)
    (local $generator (ref $generator)) (local $value i32)
    (local.set $generator (cont.new $generator (ref.func $count_up)))
    (loop $again
      (block $on_yield (result i32 (ref $generator))
        (resume $generator (on $yield $on_yield) (local.get $generator))
        (unreachable))
      (local.set $generator)
      (br_if $again (i32.lt_u (local.tee $value) (local.get $count))))
    (local.get $value)))
