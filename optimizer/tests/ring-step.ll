; The step of a ring divides only if the index is outside it or the size is not positive.
; passes: ring
; pipeline has: !prof [2000, 1]

define i32 @test(i32 %index, i32 %size) {
  %next = add i32 %index, 1
  %wrapped = srem i32 %next, %size
  ret i32 %wrapped
}

; ---- expected
; define internal i32 @result(i32 %0, i32 %1) {
;   %next = add i32 %0, 1
;   %3 = add i32 %1, 1
;   %4 = icmp ule i32 %3, 1
;   br i1 %4, label %5, label %10, !prof [1, 1048575]
; 5:
;   %6 = call i32 asm sideeffect "", "=r,0"(i32 %next)
;   %7 = call i32 asm sideeffect "", "=r,0"(i32 %1)
;   %8 = srem i32 %6, %7
;   %9 = call i32 asm sideeffect "", "=r,0"(i32 %8)
;   br label %20
; 10:
;   %11 = freeze i32 %next
;   %12 = icmp ule i32 %11, %1
;   %13 = icmp sgt i32 %1, 0
;   %14 = and i1 %12, %13
;   %15 = icmp eq i32 %11, %1
;   %16 = select i1 %15, i32 0, i32 %11
;   br i1 %14, label %18, label %17, !prof [2000, 1]
; 17:
;   %wrapped = srem i32 %next, %1
;   br label %18
; 18:
;   %19 = phi i32 [ %16, %10 ], [ %wrapped, %17 ]
;   br label %20
; 20:
;   %21 = phi i32 [ %9, %5 ], [ %19, %18 ]
;   ret i32 %21
; }
