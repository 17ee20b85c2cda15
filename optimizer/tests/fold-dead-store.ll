; A store that runs only if the constant has another value does not retract it.
; passes: fold simplify
@object = global i64 0
@current = global ptr @object, section "constant"

define ptr @test(ptr %fresh) {
  %old = load ptr, ptr @current
  %is_null = icmp eq ptr %old, null
  br i1 %is_null, label %make, label %done
make:
  store ptr %fresh, ptr @current
  br label %done
done:
  %found = phi ptr [ %old, %0 ], [ %fresh, %make ]
  ret ptr %found
}

; ---- expected
; define internal ptr @result(ptr %0) {
; done:
;   ret ptr @object
; }
