;; A select between two float constants needs no branch on x86-64.
(module
  (func $half (param $is_negative i32) (result f32)
    (select (f32.const -0.5) (f32.const 0.5) (local.get $is_negative))))

;;> --stage float-selects
;;+ i32 = select
;;+ reinterpret
;; function 0: half
;; float-selects applied at 0x25
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v6: i32 = select v0, 0xbf000000, 0x3f000000
;;     v7: f32 = reinterpret v6
;;     return v7
