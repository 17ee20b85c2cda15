; A small callee is inlined. One with a large frame keeps it.
; passes: specialise
declare void @use(ptr)

define void @small() {
  %local = alloca [16 x i8]
  call void @use(ptr %local)
  ret void
}

define void @large() {
  %local = alloca [65536 x i8]
  call void @use(ptr %local)
  ret void
}

define void @test() {
  call void @small()
  call void @large()
  ret void
}

; ---- expected
; define internal void @result() {
;   %local.i = alloca [16 x i8], align 1
;   call void @llvm.lifetime.start.p0(i64 16, ptr nonnull %local.i)
;   call void @llvm.memset.p0.i64(ptr noundef nonnull align 1 dereferenceable(16) %local.i, i8 0, i64 16, i1 false)
;   call void @use(ptr nonnull %local.i)
;   call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %local.i)
;   call void @large() !tweto.settled
;   ret void
; }
