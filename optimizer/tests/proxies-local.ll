; The range is held by a concatenation, which only SystemC sees. So both move, and the ring stops.
; passes: proxies simplify
; pipeline lacks: @ranges
@ranges = global [3 x i64] [i64 0, i64 0, i64 511]
@pairs = global [3 x i64] [i64 0, i64 0, i64 511]
@vtable = constant [3 x i64] [i64 0, i64 0, i64 7]

declare ptr @llvm.ptr.annotation.p0.p0(ptr, ptr, ptr, i32, ptr)
declare i64 @_ZNK5sc_dt12sc_concatref9to_uint64Ev(ptr)

define i64 @test(ptr %pair_slot) {
  %index = load i64, ptr @ranges
  %slots = load ptr, ptr getelementptr (i8, ptr @ranges, i64 8)
  %next = add i64 %index, 1
  %wrapped = and i64 %next, 511
  store i64 %wrapped, ptr @ranges
  %slot = getelementptr [32 x i8], ptr %slots, i64 %index
  %range = call ptr @llvm.ptr.annotation.p0.p0(ptr %slot, ptr @vtable, ptr null, i32 32, ptr @ranges)
  %pair = call ptr @llvm.ptr.annotation.p0.p0(ptr %pair_slot, ptr @vtable, ptr null, i32 32, ptr @pairs)
  %left = getelementptr i8, ptr %pair, i64 8
  store ptr %range, ptr %left
  %value = call i64 @_ZNK5sc_dt12sc_concatref9to_uint64Ev(ptr %pair)
  ret i64 %value
}

; ---- expected
; define internal i64 @result(ptr %0) {
;   %2 = alloca [32 x i8], align 8, !tweto.class
;   %3 = alloca [32 x i8], align 8, !tweto.class
;   call void @llvm.lifetime.start.p0(i64 32, ptr nonnull %3)
;   call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(32) %3, i8 0, i64 32, i1 false)
;   store ptr getelementptr (i8, ptr @vtable, i64 16), ptr %3, align 8
;   call void @llvm.lifetime.start.p0(i64 32, ptr nonnull %2)
;   call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(32) %2, i8 0, i64 32, i1 false)
;   store ptr getelementptr (i8, ptr @vtable, i64 16), ptr %2, align 8
;   %left = getelementptr inbounds i8, ptr %2, i64 8
;   store ptr %3, ptr %left, align 8
;   %value = call i64 @_ZNK5sc_dt12sc_concatref9to_uint64Ev(ptr nonnull %2)
;   ret i64 %value
; }
