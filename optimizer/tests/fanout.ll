; The scheduler is told before a native call, an indirect one and one that only reads, but not before
; an intrinsic, a fence, or a function of its own that needs no telling.
; passes: fanout

@wait_horizon = global i64 0

declare void @tell()
declare void @careful()
declare void @native()
declare i64 @reader() memory(read)

define i64 @test(ptr %callback) {
  call void @native()
  call void %callback()
  %value = call i64 @reader()
  %bits = call i64 @llvm.ctpop.i64(i64 %value)
  call void asm sideeffect "", "~{memory}"()
  call void @careful()
  ret i64 %bits
}

; ---- expected
; define internal i64 @result(ptr %0) {
;   call void @tell()
;   call void @native()
;   call void @tell()
;   call void %0()
;   call void @tell()
;   %value = call i64 @reader()
;   %bits = call i64 @llvm.ctpop.i64(i64 %value)
;   call void asm sideeffect "", "~{memory}"()
;   call void @careful()
;   ret i64 %bits
; }
