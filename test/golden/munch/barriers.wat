;; A load stays on its side of a store, a call, an atomic and a fence. The first function shows the
;; fusion that the others must not make.
(module
  (memory 1)
  (func $fused (param $p i32) (result i64)
    (i64.extend_i32_s (i32.load (local.get $p))))
  (func $store (param $p i32) (param $q i32) (result i64)
    (i32.load (local.get $p))
    (i32.store (local.get $q) (i32.const 1))
    i64.extend_i32_s)
  (func $call (param $p i32) (result i64)
    (i32.load (local.get $p))
    (drop (call $call (i32.const 0)))
    i64.extend_i32_s)
  (func $atomic (param $p i32) (result i64)
    (i32.load (local.get $p))
    (drop (i32.atomic.load (i32.const 0)))
    i64.extend_i32_s)
  (func $fence (param $p i32) (result i64)
    (i32.load (local.get $p))
    atomic.fence
    i64.extend_i32_s))

;;> --stage munch --target aarch64 --disable inlining
;;+ extend_s, v\d+ load
;;- (?s)extend_s, v\d+ load.*extend_s, v\d+ load
;; function 0: fused
;; block0(v0:x0): ; frequency 1
;;     v3 = ldrs_64.32 uxtw base=memory v0                  ; tile load_extended: v3 extend_s, v2 load
;;     return v3:x0
;;
;; function 1: store
;; block0(v0:x0, v1:x1): ; frequency 1
;;     v3 = ldr.32 uxtw base=memory v0                      ; tile load: v3 load
;;     ldr_probe.32 uxtw source1=zero base=memory v1        ; tile load: v4 load
;;     v9 = constant #0x1
;;     str.32 uxtw base=memory v9, v1                       ; tile store: v6 store
;;     v7 = sbfx.64 bit=0 width=32 v3                       ; tile field: v7 extend_s
;;     return v7:x0
;;
;; function 2: call
;; block0(v0:x0): ; frequency 1
;;     v2 = ldr.32 uxtw base=memory v0                      ; tile load: v2 load
;;     call func2 #0x0:x0
;;     v5 = sbfx.64 bit=0 width=32 v2                       ; tile field: v5 extend_s
;;     return v5:x0
;;
;; function 3: atomic
;; block0(v0:x0): ; frequency 1
;;     v2 = ldr.32 uxtw base=memory v0                      ; tile load: v2 load
;;     v5 = ldar.32 base=memory                             ; tile atomic_load: v5 atomic_load
;;     v6 = sbfx.64 bit=0 width=32 v2                       ; tile field: v6 extend_s
;;     return v6:x0
;;
;; function 4: fence
;; block0(v0:x0): ; frequency 1
;;     v2 = ldr.32 uxtw base=memory v0                      ; tile load: v2 load
;;     dmb_ish                                              ; tile fence: v3 fence
;;     v4 = sbfx.64 bit=0 width=32 v2                       ; tile field: v4 extend_s
;;     return v4:x0

;;> --stage munch --target x86_64 --disable inlining
;;+ extend_s, v\d+ load
;;- (?s)extend_s, v\d+ load.*extend_s, v\d+ load
;; function 0: fused
;; block0(v0:rdi): ; frequency 1
;;     v3 = movsxd.64 gs[base] v0                           ; tile extend: v3 extend_s, v2 load
;;     return v3:rax
;;
;; function 1: store
;; block0(v0:rdi, v1:rsi): ; frequency 1
;;     v3 = mov.32 gs[base] v0                              ; tile load: v3 load
;;     mov_immediate.32 imm=1 gs[base] v1                   ; tile store: v5 store
;;     v6 = movsxd.64 v3                                    ; tile extend: v6 extend_s
;;     return v6:rax
;;
;; function 2: call
;; block0(v0:rdi): ; frequency 1
;;     v2 = mov.32 gs[base] v0                              ; tile load: v2 load
;;     call func2 #0x0:rdi
;;     v5 = movsxd.64 v2                                    ; tile extend: v5 extend_s
;;     return v5:rax
;;
;; function 3: atomic
;; block0(v0:rdi): ; frequency 1
;;     v2 = mov.32 gs[base] v0                              ; tile load: v2 load
;;     v5 = mov.32 gs[0]                                    ; tile load: v5 atomic_load
;;     v6 = movsxd.64 v2                                    ; tile extend: v6 extend_s
;;     return v6:rax
;;
;; function 4: fence
;; block0(v0:rdi): ; frequency 1
;;     v2 = mov.32 gs[base] v0                              ; tile load: v2 load
;;     fence                                                ; tile fence: v3 fence
;;     v4 = movsxd.64 v2                                    ; tile extend: v4 extend_s
;;     return v4:rax
