; None of these moves. The first is held by a concatenation that is returned, the second goes to the
; model, the third to SystemC's comma, and the fourth is read in the next round of its loop.
; passes: proxies
@ranges = global [3 x i64] [i64 0, i64 0, i64 511]
@pairs = global [3 x i64] [i64 0, i64 0, i64 511]
@vtable = constant [3 x i64] [i64 0, i64 0, i64 7]

declare ptr @llvm.ptr.annotation.p0.p0(ptr, ptr, ptr, i32, ptr)
declare void @model(ptr)
declare void @_ZN5sc_dtcmERKNS_13sc_value_baseES2_(ptr, ptr)

define ptr @test(ptr %slot) {
entry:
  %first = call ptr @llvm.ptr.annotation.p0.p0(ptr %slot, ptr @vtable, ptr null, i32 32, ptr @ranges)
  %pair = call ptr @llvm.ptr.annotation.p0.p0(ptr %slot, ptr @vtable, ptr null, i32 32, ptr @pairs)
  %left = getelementptr i8, ptr %pair, i64 8
  store ptr %first, ptr %left
  %second = call ptr @llvm.ptr.annotation.p0.p0(ptr %slot, ptr @vtable, ptr null, i32 32, ptr @ranges)
  call void @model(ptr %second)
  %third = call ptr @llvm.ptr.annotation.p0.p0(ptr %slot, ptr @vtable, ptr null, i32 32, ptr @ranges)
  call void @_ZN5sc_dtcmERKNS_13sc_value_baseES2_(ptr %third, ptr %third)
  br label %loop
loop:
  %earlier = phi ptr [ %slot, %entry ], [ %fourth, %loop ]
  %fourth = call ptr @llvm.ptr.annotation.p0.p0(ptr %slot, ptr @vtable, ptr null, i32 32, ptr @ranges)
  %again = load i1, ptr %earlier
  br i1 %again, label %loop, label %done
done:
  ret ptr %pair
}

; ---- expected
; define internal ptr @result(ptr %0) {
; entry:
;   %first = call ptr @llvm.ptr.annotation.p0.p0(ptr %0, ptr @vtable, ptr null, i32 32, ptr @ranges)
;   %pair = call ptr @llvm.ptr.annotation.p0.p0(ptr %0, ptr @vtable, ptr null, i32 32, ptr @pairs)
;   %left = getelementptr i8, ptr %pair, i64 8
;   store ptr %first, ptr %left, align 8
;   %second = call ptr @llvm.ptr.annotation.p0.p0(ptr %0, ptr @vtable, ptr null, i32 32, ptr @ranges)
;   call void @model(ptr %second)
;   %third = call ptr @llvm.ptr.annotation.p0.p0(ptr %0, ptr @vtable, ptr null, i32 32, ptr @ranges)
;   call void @_ZN5sc_dtcmERKNS_13sc_value_baseES2_(ptr %third, ptr %third)
;   br label %loop
; loop:
;   %earlier = phi ptr [ %0, %entry ], [ %fourth, %loop ]
;   %fourth = call ptr @llvm.ptr.annotation.p0.p0(ptr %0, ptr @vtable, ptr null, i32 32, ptr @ranges)
;   %again = load i1, ptr %earlier, align 1
;   br i1 %again, label %loop, label %done
; done:
;   ret ptr %pair
; }
