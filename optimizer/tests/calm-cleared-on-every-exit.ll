; The word is cleared before a native call, an indirect one and the return, but not before a call
; that only reads.
; passes: calm
@calm = global i64 0

declare void @native()
declare i64 @reader() memory(read)

define void @test(ptr %callback) {
  %horizon = call i64 @reader()
  store i64 %horizon, ptr @calm
  call void @native()
  call void %callback()
  ret void
}

; ---- expected
; define internal void @result(ptr %0) {
;   %horizon = call i64 @reader()
;   store i64 %horizon, ptr @calm, align 4
;   store i64 0, ptr @calm, align 8
;   call void @native()
;   store i64 0, ptr @calm, align 8
;   call void %0()
;   store i64 0, ptr @calm, align 8
;   ret void
; }
