; The object is built only where it escapes, and a later call there still sees and changes it.
; passes: dissolve
; pipeline has: !tweto.pinned
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @remember(ptr)
declare void @wait()

define i64 @test(i64 %address, i1 %rare) {
  %payload = alloca i64
  call void @llvm.lifetime.start.p0(i64 8, ptr %payload)
  store i64 %address, ptr %payload
  br i1 %rare, label %escape, label %rest
escape:
  call void @remember(ptr %payload)
  br label %rest
rest:
  call void @wait()
  %result = load i64, ptr %payload
  call void @llvm.lifetime.end.p0(i64 8, ptr %payload)
  ret i64 %result
}

; ---- expected
; define internal i64 @result(i64 %0, i1 %1) {
;   %3 = alloca i64, align 8, !tweto.pinned
;   call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %3)
;   br i1 %1, label %escape, label %rest
; escape:
;   store i64 %0, ptr %3, align 8
;   call void @remember(ptr nonnull %3)
;   call void @wait()
;   %result2 = load i64, ptr %3, align 4
;   br label %4
; rest:
;   call void @wait()
;   br label %4
; 4:
;   %result.reg2mem.0 = phi i64 [ %result2, %escape ], [ %0, %rest ]
;   call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %3)
;   ret i64 %result.reg2mem.0
; }
