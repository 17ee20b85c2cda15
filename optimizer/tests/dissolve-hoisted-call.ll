; The accessor is called once, before the lifetime, so reads through its result need the real object.
; passes: dissolve
declare ptr @body(ptr) memory(none) nounwind willreturn

define i64 @test(i64 %data, i64 %index) {
  %packet = alloca [2 x i64]
  %words = call ptr @body(ptr %packet)
  call void @llvm.lifetime.start.p0(i64 16, ptr %packet)
  store i64 %data, ptr %packet
  %word = getelementptr i64, ptr %words, i64 %index
  %result = load i64, ptr %word
  call void @llvm.lifetime.end.p0(i64 16, ptr %packet)
  ret i64 %result
}

; ---- expected
; define internal i64 @result(i64 %0, i64 %1) {
;   %packet = alloca [2 x i64], align 8
;   %words = call ptr @body(ptr %packet)
;   call void @llvm.lifetime.start.p0(i64 16, ptr %packet)
;   call void @llvm.memset.p0.i64(ptr align 8 %packet, i8 0, i64 16, i1 false)
;   store i64 %0, ptr %packet, align 4
;   %word = getelementptr i64, ptr %words, i64 %1
;   %result = load i64, ptr %word, align 4
;   call void @llvm.lifetime.end.p0(i64 16, ptr %packet)
;   ret i64 %result
; }
