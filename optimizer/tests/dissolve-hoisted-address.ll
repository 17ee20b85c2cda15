; An address computed before the lifetime escapes where it is used, not where it is computed.
; passes: dissolve
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

define i64 @test(i64 %data, i64 %lane, i1 %partial) {
  %word = alloca i64
  %byte = getelementptr i8, ptr %word, i64 %lane
  call void @llvm.lifetime.start.p0(i64 8, ptr %word)
  store i64 %data, ptr %word
  br i1 %partial, label %mask, label %done
mask:
  store i8 0, ptr %byte
  br label %done
done:
  %result = load i64, ptr %word
  call void @llvm.lifetime.end.p0(i64 8, ptr %word)
  ret i64 %result
}

; ---- expected
; define internal i64 @result(i64 %0, i64 %1, i1 %2) {
;   %4 = alloca i64, align 8, !tweto.pinned
;   %byte = getelementptr i8, ptr %4, i64 %1
;   call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %4)
;   br i1 %2, label %mask, label %done
; mask:
;   store i64 %0, ptr %4, align 8
;   store i8 0, ptr %byte, align 1
;   %result2 = load i64, ptr %4, align 4
;   br label %done
; done:
;   %result.reg2mem.0 = phi i64 [ %result2, %mask ], [ %0, %3 ]
;   call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %4)
;   ret i64 %result.reg2mem.0
; }
