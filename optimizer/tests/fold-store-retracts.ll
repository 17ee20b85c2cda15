; A store to a field that was listed as constant retracts it.
; passes: fold
@module = global ptr null, section "constant"

define void @test(ptr %vtable) {
  store ptr %vtable, ptr @module
  ret void
}

; ---- expected
; define internal void @result(ptr %0) {
;   store ptr %0, ptr @module, align 8
;   ret void
; }
; retracts @module+0
