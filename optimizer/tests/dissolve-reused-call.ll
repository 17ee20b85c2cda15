; The second lifetime reuses the address that an accessor gave in the first, and so must build the
; object before it reads there.
; passes: dissolve
declare ptr @body(ptr) memory(none) nounwind willreturn

define i64 @test(i64 %data, i1 %rare) {
  %packet = alloca i64
  call void @llvm.lifetime.start.p0(i64 8, ptr %packet)
  %word = call ptr @body(ptr %packet)
  call void @llvm.lifetime.end.p0(i64 8, ptr %packet)
  call void @llvm.lifetime.start.p0(i64 8, ptr %packet)
  store i64 %data, ptr %packet
  br i1 %rare, label %read, label %done
read:
  %other = load i64, ptr %word
  br label %done
done:
  %result = phi i64 [ %other, %read ], [ 0, %0 ]
  call void @llvm.lifetime.end.p0(i64 8, ptr %packet)
  ret i64 %result
}

; ---- expected
; define internal i64 @result(i64 %0, i1 %1) {
;   %3 = alloca i64, align 8, !tweto.pinned
;   call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %3)
;   store i64 0, ptr %3, align 8
;   %word = call ptr @body(ptr nonnull %3)
;   call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %3)
;   call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %3)
;   br i1 %1, label %read, label %done
; read:
;   store i64 %0, ptr %3, align 8
;   %other = load i64, ptr %word, align 4
;   br label %done
; done:
;   %result.reload.reg2mem.0 = phi i64 [ %other, %read ], [ 0, %2 ]
;   call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %3)
;   ret i64 %result.reload.reg2mem.0
; }
