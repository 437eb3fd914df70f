;; Twelve pairs wait on the stack. A pair is multiplied as soon as registers run short.
(module
  (memory 1)
  (func $products (param $p i32)
    (local.get $p) (i32.load offset=0 (local.get $p)) (i32.load offset=4 (local.get $p))
    (local.get $p) (i32.load offset=8 (local.get $p)) (i32.load offset=12 (local.get $p))
    (local.get $p) (i32.load offset=16 (local.get $p)) (i32.load offset=20 (local.get $p))
    (local.get $p) (i32.load offset=24 (local.get $p)) (i32.load offset=28 (local.get $p))
    (local.get $p) (i32.load offset=32 (local.get $p)) (i32.load offset=36 (local.get $p))
    (local.get $p) (i32.load offset=40 (local.get $p)) (i32.load offset=44 (local.get $p))
    (local.get $p) (i32.load offset=48 (local.get $p)) (i32.load offset=52 (local.get $p))
    (local.get $p) (i32.load offset=56 (local.get $p)) (i32.load offset=60 (local.get $p))
    (local.get $p) (i32.load offset=64 (local.get $p)) (i32.load offset=68 (local.get $p))
    (local.get $p) (i32.load offset=72 (local.get $p)) (i32.load offset=76 (local.get $p))
    (local.get $p) (i32.load offset=80 (local.get $p)) (i32.load offset=84 (local.get $p))
    (local.get $p) (i32.load offset=88 (local.get $p)) (i32.load offset=92 (local.get $p))
    (i32.store offset=0 (i32.mul)) (i32.store offset=4 (i32.mul)) (i32.store offset=8 (i32.mul))
    (i32.store offset=12 (i32.mul)) (i32.store offset=16 (i32.mul)) (i32.store offset=20 (i32.mul))
    (i32.store offset=24 (i32.mul)) (i32.store offset=28 (i32.mul)) (i32.store offset=32 (i32.mul))
    (i32.store offset=36 (i32.mul)) (i32.store offset=40 (i32.mul)) (i32.store offset=44 (i32.mul))))

;;> --stage scheduling
;;+ imul[\s\S]*= mov\.32
;; function 0: products
;; scheduling applied at 0x23
;; block0(v0:rdi): ; frequency 1
;;     v2 = mov.32 gs[base] v0                              ; tile load: v2 load
;;     v3 = mov.32 gs[base+4] v0                            ; tile load: v3 load
;;     v4 = mov.32 gs[base+8] v0                            ; tile load: v4 load
;;     v5 = mov.32 gs[base+12] v0                           ; tile load: v5 load
;;     v6 = mov.32 gs[base+16] v0                           ; tile load: v6 load
;;     v7 = mov.32 gs[base+20] v0                           ; tile load: v7 load
;;     v8 = mov.32 gs[base+24] v0                           ; tile load: v8 load
;;     v9 = mov.32 gs[base+28] v0                           ; tile load: v9 load
;;     v10 = mov.32 gs[base+32] v0                          ; tile load: v10 load
;;     v11 = mov.32 gs[base+36] v0                          ; tile load: v11 load
;;     v12 = mov.32 gs[base+40] v0                          ; tile load: v12 load
;;     v40 = imul.32 v10, v11                               ; tile multiply: v40 mul
;;     v13 = mov.32 gs[base+44] v0                          ; tile load: v13 load
;;     v38 = imul.32 v12, v13                               ; tile multiply: v38 mul
;;     v14 = mov.32 gs[base+48] v0                          ; tile load: v14 load
;;     v42 = imul.32 v8, v9                                 ; tile multiply: v42 mul
;;     v15 = mov.32 gs[base+52] v0                          ; tile load: v15 load
;;     v36 = imul.32 v14, v15                               ; tile multiply: v36 mul
;;     v16 = mov.32 gs[base+56] v0                          ; tile load: v16 load
;;     v44 = imul.32 v6, v7                                 ; tile multiply: v44 mul
;;     v17 = mov.32 gs[base+60] v0                          ; tile load: v17 load
;;     v34 = imul.32 v16, v17                               ; tile multiply: v34 mul
;;     v18 = mov.32 gs[base+64] v0                          ; tile load: v18 load
;;     v46 = imul.32 v4, v5                                 ; tile multiply: v46 mul
;;     v19 = mov.32 gs[base+68] v0                          ; tile load: v19 load
;;     v32 = imul.32 v18, v19                               ; tile multiply: v32 mul
;;     v20 = mov.32 gs[base+72] v0                          ; tile load: v20 load
;;     v48 = imul.32 v2, v3                                 ; tile multiply: v48 mul
;;     v21 = mov.32 gs[base+76] v0                          ; tile load: v21 load
;;     v30 = imul.32 v20, v21                               ; tile multiply: v30 mul
;;     v22 = mov.32 gs[base+80] v0                          ; tile load: v22 load
;;     v23 = mov.32 gs[base+84] v0                          ; tile load: v23 load
;;     v28 = imul.32 v22, v23                               ; tile multiply: v28 mul
;;     v24 = mov.32 gs[base+88] v0                          ; tile load: v24 load
;;     v26 = imul.32 gs[base+92] v24, v0                    ; tile multiply: v26 mul, v25 load
;;     mov_store.32 gs[base] v26, v0                        ; tile store: v27 store
;;     mov_store.32 gs[base+4] v28, v0                      ; tile store: v29 store
;;     mov_store.32 gs[base+8] v30, v0                      ; tile store: v31 store
;;     mov_store.32 gs[base+12] v32, v0                     ; tile store: v33 store
;;     mov_store.32 gs[base+16] v34, v0                     ; tile store: v35 store
;;     mov_store.32 gs[base+20] v36, v0                     ; tile store: v37 store
;;     mov_store.32 gs[base+24] v38, v0                     ; tile store: v39 store
;;     mov_store.32 gs[base+28] v40, v0                     ; tile store: v41 store
;;     mov_store.32 gs[base+32] v42, v0                     ; tile store: v43 store
;;     mov_store.32 gs[base+36] v44, v0                     ; tile store: v45 store
;;     mov_store.32 gs[base+40] v46, v0                     ; tile store: v47 store
;;     mov_store.32 gs[base+44] v48, v0                     ; tile store: v49 store
;;     return
