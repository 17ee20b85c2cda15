; A callee is given the address before the lifetime starts, and may keep it. So the object stays.
; passes: dissolve
declare void @remember(ptr)
declare void @transport()

define i64 @test(i64 %data) {
  %word = alloca i64
  call void @remember(ptr %word)
  call void @llvm.lifetime.start.p0(i64 8, ptr %word)
  store i64 %data, ptr %word
  call void @transport()
  %result = load i64, ptr %word
  call void @llvm.lifetime.end.p0(i64 8, ptr %word)
  ret i64 %result
}

; ---- expected
; define internal i64 @result(i64 %0) {
;   %word = alloca i64, align 8
;   call void @remember(ptr %word)
;   call void @llvm.lifetime.start.p0(i64 8, ptr %word)
;   call void @llvm.memset.p0.i64(ptr align 8 %word, i8 0, i64 8, i1 false)
;   store i64 %0, ptr %word, align 4
;   call void @transport()
;   %result = load i64, ptr %word, align 4
;   call void @llvm.lifetime.end.p0(i64 8, ptr %word)
;   ret i64 %result
; }
