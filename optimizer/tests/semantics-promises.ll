; Every test and access stays, whatever the attributes and metadata promise, and a local that is
; never written reads as zero.
; passes: simplify
@errno = global i32 0

declare noalias nonnull ptr @malloc(i64) memory(inaccessiblemem: readwrite) allockind("alloc")

define void @test(ptr nonnull noundef %out, ptr noalias %other) {
  %is_null = icmp eq ptr %out, null
  store volatile i1 %is_null, ptr %out
  %flag = load i8, ptr %other, !range !0
  %is_two = icmp eq i8 %flag, 2
  store volatile i1 %is_two, ptr %out
  %is_small = icmp ult i8 %flag, 9
  call void @llvm.assume(i1 %is_small)
  store volatile i1 %is_small, ptr %out

  store i64 1, ptr %out, !tbaa !1
  store ptr null, ptr %other, !tbaa !2
  %punned = load i64, ptr %out, !tbaa !1
  store volatile i64 %punned, ptr %out

  store i32 0, ptr @errno
  %block = call ptr @malloc(i64 -1)
  %error = load i32, ptr @errno
  store volatile i32 %error, ptr %out

  %local = alloca i32
  %unset = load i32, ptr %local
  store volatile i32 %unset, ptr %out
  store i32 1, ptr null
  ret void
}

!0 = !{i8 0, i8 2}
!1 = !{!3, !3, i64 0}
!2 = !{!4, !4, i64 0}
!3 = !{!"long", !5, i64 0}
!4 = !{!"any pointer", !5, i64 0}
!5 = !{!"Simple C++ TBAA"}

; ---- expected
; define internal void @result(ptr %0, ptr %1) {
;   %is_null = icmp eq ptr %0, null
;   store volatile i1 %is_null, ptr %0, align 1
;   %flag = load i8, ptr %1, align 1
;   %is_two = icmp eq i8 %flag, 2
;   store volatile i1 %is_two, ptr %0, align 1
;   %is_small = icmp ult i8 %flag, 9
;   store volatile i1 %is_small, ptr %0, align 1
;   store i64 1, ptr %0, align 4
;   store ptr null, ptr %1, align 8
;   %punned = load i64, ptr %0, align 4
;   store volatile i64 %punned, ptr %0, align 4
;   store i32 0, ptr @errno, align 4
;   %block = call ptr @malloc(i64 -1)
;   %error = load i32, ptr @errno, align 4
;   store volatile i32 %error, ptr %0, align 4
;   store volatile i32 0, ptr %0, align 4
;   store i32 1, ptr null, align 4
;   ret void
; }
