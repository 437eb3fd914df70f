;; Once the constructor is inlined, neither the pair nor the box in it is allocated.
(module
  (type $box (struct (field i32)))
  (type $pair (struct (field (mut i32)) (field (mut anyref))))
  (func $pair (param i32 anyref) (result (ref $pair)) (local $new (ref $pair))
    (struct.set $pair 0 (local.tee $new (struct.new_default $pair)) (local.get 0))
    (struct.set $pair 1 (local.get $new) (local.get 1))
    (local.get $new))
  (func $sum (param i32 i32) (result i32) (local $both (ref $pair))
    (local.set $both (call $pair (local.get 0) (struct.new $box (local.get 1))))
    (i32.add (struct.get $pair 0 (local.get $both))
             (struct.get $box 0 (ref.cast (ref $box) (struct.get $pair 1 (local.get $both)))))))

;;> --stage scalar-replacement --func sum
;;+ add v0, v1
;;- store|load|call
;; function 1: sum
;; scalar-replacement applied at 0x2f, in function 0
;; scalar-replacement applied at 0x4e
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v3: i32 = add v0, v1
;;     return v3
