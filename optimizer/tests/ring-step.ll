; The step of a ring divides only if the index is outside it or the size is not positive.
; passes: ring

define i32 @test(i32 %index, i32 %size) {
  %next = add i32 %index, 1
  %wrapped = srem i32 %next, %size
  ret i32 %wrapped
}

; ---- expected
; define internal i32 @result(i32 %0, i32 %1) {
;   %next = add i32 %0, 1
;   %3 = freeze i32 %next
;   %4 = icmp ule i32 %3, %1
;   %5 = icmp sgt i32 %1, 0
;   %6 = and i1 %4, %5
;   %7 = icmp eq i32 %3, %1
;   %8 = select i1 %7, i32 0, i32 %3
;   br i1 %6, label %10, label %9, !prof
; 9:
;   %wrapped = srem i32 %next, %1
;   br label %10
; 10:
;   %11 = phi i32 [ %8, %2 ], [ %wrapped, %9 ]
;   ret i32 %11
; }
