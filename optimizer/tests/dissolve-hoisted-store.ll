; The address was stored before the lifetime began, so any call may use it: nothing changes.
; passes: dissolve
@member = global ptr null
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @transport()

define i64 @test(i64 %data) {
  %word = alloca i64
  call void @llvm.lifetime.start.p0(i64 8, ptr %word)
  store ptr %word, ptr @member
  call void @llvm.lifetime.end.p0(i64 8, ptr %word)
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
;   call void @llvm.lifetime.start.p0(i64 8, ptr %word)
;   call void @llvm.memset.p0.i64(ptr align 8 %word, i8 0, i64 8, i1 false)
;   store ptr %word, ptr @member, align 8
;   call void @llvm.lifetime.end.p0(i64 8, ptr %word)
;   call void @llvm.lifetime.start.p0(i64 8, ptr %word)
;   call void @llvm.memset.p0.i64(ptr align 8 %word, i8 0, i64 8, i1 false)
;   store i64 %0, ptr %word, align 4
;   call void @transport()
;   %result = load i64, ptr %word, align 4
;   call void @llvm.lifetime.end.p0(i64 8, ptr %word)
;   ret i64 %result
; }
