;; A core module that is passed as a module type with recursive types.
(component
  (core module $actual
    (rec (type $node (sub (struct (field (ref null $node))))))
    (type $leaf (sub $node (struct (field (ref null $node)) (field i32))))
    (import "host" "memory" (memory 1))
    (global (export "root") (ref null $leaf) (ref.null $leaf))
    (table (export "table") 2 4 funcref)
    (tag (export "tag") (param i32)))
  (component $user
    (import "code" (core module $code
      (rec (type $node (sub (struct (field (ref null $node))))))
      (import "host" "memory" (memory 2))
      (export "root" (global (ref null $node)))
      (export "table" (table 1 funcref))
      (export "tag" (tag (param i32)))))
    (core module $host (memory (export "memory") 3))
    (core instance $host (instantiate $host))
    (core instance (instantiate $code
      (with "host" (instance (export "memory" (memory $host "memory")))))))
  (instance (instantiate $user (with "code" (core module $actual)))))
