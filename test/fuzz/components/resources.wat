;; Resources that are imported, defined, hidden, and passed through nested components.
(component
  (type $files (instance
    (export "file" (type $file (sub resource)))
    (export "[constructor]file" (func (result (own $file))))
    (export "[method]file.size" (func (param "self" (borrow $file)) (result u64)))))
  (import "a:b/files@1.2.3-rc.1" (instance $first (type $files)))
  (import "second" (implements "a:b/files") (instance $second (type $files)))
  (component $wrapper
    (import "files" (instance $inner (type $files)))
    (type $own (resource (rep i32)))
    (export "same" (instance $inner))
    (export "hidden" (type $own) (type (sub resource))))
  (component $user
    (import "make" (component $make
      (import "files" (instance (type $files)))
      (export "hidden" (type (sub resource)))))
    (import "files" (instance $given (type $files)))
    (instance $made (instantiate $make (with "files" (instance $given))))
    (export "made" (instance $made)))
  (instance $one (instantiate $wrapper (with "files" (instance $first))))
  (instance $two (instantiate $user
    (with "make" (component $wrapper)) (with "files" (instance $second))))
  (alias export $two "made" (instance $result))
  (alias export $result "hidden" (type $hidden))
  (core func (canon resource.drop $hidden))
  (core func (canon lower (func $one "same" "[method]file.size")))
  (export "bundle" (instance $two)))
