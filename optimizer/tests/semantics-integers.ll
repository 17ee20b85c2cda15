; With constants that the native code never saw, each operation gives what the instruction gives.
; passes: simplify
define void @test(ptr %out, i32 %x) {
  %left = shl nuw i32 1, 33
  store volatile i32 %left, ptr %out
  %right = ashr i64 -256, 68
  store volatile i64 %right, ptr %out
  %narrow = lshr i8 -1, 9
  store volatile i8 %narrow, ptr %out
  %lanes = shl <2 x i32> <i32 1, i32 1>, <i32 3, i32 33>
  store volatile <2 x i32> %lanes, ptr %out
  %sum = add nsw i32 2147483647, 1
  store volatile i32 %sum, ptr %out
  %next = add nsw i32 %x, 1
  %grows = icmp sgt i32 %next, %x
  store volatile i1 %grows, ptr %out
  %zeros = call i32 @llvm.cttz.i32(i32 0, i1 true)
  store volatile i32 %zeros, ptr %out
  %size = call i32 @llvm.abs.i32(i32 -2147483648, i1 true)
  store volatile i32 %size, ptr %out
  %lane = extractelement <2 x i32> <i32 7, i32 8>, i64 3
  store volatile i32 %lane, ptr %out
  %traps = udiv i32 %x, 0
  store volatile i32 %traps, ptr %out
  ret void
}

; ---- expected
; define internal void @result(ptr %0, i32 %1) {
;   store volatile i32 2, ptr %0, align 4
;   store volatile i64 -16, ptr %0, align 4
;   store volatile i8 0, ptr %0, align 1
;   store volatile <2 x i32> <i32 8, i32 0>, ptr %0, align 8
;   store volatile i32 -2147483648, ptr %0, align 4
;   %grows = icmp ne i32 %1, 2147483647
;   store volatile i1 %grows, ptr %0, align 1
;   store volatile i32 32, ptr %0, align 4
;   store volatile i32 -2147483648, ptr %0, align 4
;   store volatile i32 8, ptr %0, align 4
;   %3 = call i32 asm sideeffect "", "=r,0"(i32 %1)
;   %4 = call i32 asm sideeffect "", "=r,0"(i32 0)
;   %5 = udiv i32 %3, %4
;   %6 = call i32 asm sideeffect "", "=r,0"(i32 %5)
;   store volatile i32 %6, ptr %0, align 4
;   ret void
; }
