; A sum divides only if it is negative, or at least twice the size.
; passes: ring

define i32 @test(i32 %start, i32 %step, i32 %size) {
  %next = add i32 %start, %step
  %wrapped = srem i32 %next, %size
  ret i32 %wrapped
}

; ---- expected
; define internal i32 @result(i32 %0, i32 %1, i32 %2) {
;   %next = add i32 %0, %1
;   %4 = add i32 %2, 1
;   %5 = icmp ule i32 %4, 1
;   br i1 %5, label %6, label %11, !prof [1, 1048575]
; 6:
;   %7 = call i32 asm sideeffect "", "=r,0"(i32 %next)
;   %8 = call i32 asm sideeffect "", "=r,0"(i32 %2)
;   %9 = srem i32 %7, %8
;   %10 = call i32 asm sideeffect "", "=r,0"(i32 %9)
;   br label %24
; 11:
;   %12 = freeze i32 %next
;   %13 = lshr i32 %12, 1
;   %14 = icmp ult i32 %13, %2
;   %15 = or i32 %2, %12
;   %16 = icmp sge i32 %15, 0
;   %17 = and i1 %14, %16
;   %18 = icmp ult i32 %12, %2
;   %19 = sub i32 %12, %2
;   %20 = select i1 %18, i32 %12, i32 %19
;   br i1 %17, label %22, label %21, !prof [4, 1]
; 21:
;   %wrapped = srem i32 %next, %2
;   br label %22
; 22:
;   %23 = phi i32 [ %20, %11 ], [ %wrapped, %21 ]
;   br label %24
; 24:
;   %25 = phi i32 [ %10, %6 ], [ %23, %22 ]
;   ret i32 %25
; }
