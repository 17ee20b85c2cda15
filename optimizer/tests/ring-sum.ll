; A sum divides only if it is negative, or at least twice the size.
; passes: ring

define i32 @test(i32 %start, i32 %step, i32 %size) {
  %next = add i32 %start, %step
  %wrapped = srem i32 %next, %size
  ret i32 %wrapped
}

