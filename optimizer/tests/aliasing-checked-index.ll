; The model checks a narrow address after it has widened it, which is enough to trust the load. The
; store has no bound, so it is trusted behind a test that leaves watched code if it strays.
; passes: watch
@pointers = global [2 x ptr] [ptr @rom, ptr @ram]
@rom = global [4 x i64] zeroinitializer
@ram = global [4 x i64] zeroinitializer

define void @test(i32 %start) {
entry:
  br label %loop
loop:
  %pc = phi i32 [ %start, %entry ], [ %next, %fetch ]
  %wide = zext i32 %pc to i64
  %is_outside = icmp ugt i32 %pc, 28
  br i1 %is_outside, label %done, label %fetch
fetch:
  %rom = load ptr, ptr @pointers
  %place = getelementptr i8, ptr %rom, i64 %wide
  %word = load i32, ptr %place
  %ram = load ptr, ptr getelementptr (i8, ptr @pointers, i64 8)
  %target = getelementptr i8, ptr %ram, i32 %word
  store i64 %wide, ptr %target
  ; These make the loop large enough to be worth watching.
  %p1 = add i32 %pc, 1
  %p2 = add i32 %pc, 2
  %p3 = add i32 %pc, 3
  %p4 = add i32 %pc, 4
  %p5 = add i32 %pc, 5
  %p6 = add i32 %pc, 6
  %p7 = add i32 %pc, 7
  %p8 = add i32 %pc, 8
  %p9 = add i32 %pc, 9
  %p10 = add i32 %pc, 10
  %p11 = add i32 %pc, 11
  %p12 = add i32 %pc, 12
  %next = xor i32 %word, %pc
  br label %loop
done:
  ret void
}

; ---- expected
; define internal void @result(i32 %0) {
; entry:
;   br label %21
; loop:
;   %is_outside = icmp ugt i32 %pc.reg2mem.1, 28
;   br i1 %is_outside, label %done, label %fetch
; fetch:
;   %wide = zext i32 %pc.reg2mem.1 to i64
;   %rom = load ptr, ptr @pointers, align 8
;   %place = getelementptr i8, ptr %rom, i64 %wide
;   %word = load i32, ptr %place, align 4
;   %ram = load ptr, ptr getelementptr (i8, ptr @pointers, i64 8), align 8
;   %1 = sext i32 %word to i64
;   %target = getelementptr i8, ptr %ram, i64 %1
;   br label %2
; 2:
;   %target.reg2mem.0 = phi ptr [ %target30, %20 ], [ %target, %fetch ]
;   %word.reg2mem.0 = phi i32 [ %word27, %20 ], [ %word, %fetch ]
;   %wide.reg2mem.0 = phi i64 [ %wide20, %20 ], [ %wide, %fetch ]
;   %pc.reload.reg2mem.0 = phi i32 [ %pc.reg2mem.0, %20 ], [ %pc.reg2mem.1, %fetch ]
;   store i64 %wide.reg2mem.0, ptr %target.reg2mem.0, align 4
;   %next = xor i32 %word.reg2mem.0, %pc.reload.reg2mem.0
;   br label %21
; done:
;   ret void
; loop17:
;   %pc.reg2mem.0 = phi i32 [ %pc.reg2mem.1, %27 ], [ %next59, %18 ]
;   %3 = load i64, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 1
;   %4 = add i64 %3, 1
;   store i64 %4, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 8
;   %wide20 = zext i32 %pc.reg2mem.0 to i64
;   %is_outside22 = icmp ugt i32 %pc.reg2mem.0, 28
;   br i1 %is_outside22, label %19, label %fetch23
; fetch23:
;   %5 = getelementptr i8, ptr @rom, i64 %wide20
;   %place26 = getelementptr i8, ptr @rom.doubtful, i64 %wide20
;   %word27 = load i32, ptr %5, align 4
;   %6 = sext i32 %word27 to i64
;   %7 = getelementptr i8, ptr @ram, i64 %6
;   %target30 = getelementptr i8, ptr @ram.doubtful, i64 %6
;   %8 = ptrtoint ptr %target30 to i64
;   %9 = mul i64 %6, 1
;   %10 = add i64 0, %9
;   %11 = sub i64 %10, 0
;   %12 = icmp ule i64 %11, 40
;   %13 = sub i64 %10, 0
;   %14 = icmp ule i64 %13, 40
;   %15 = icmp eq i1 %14, false
;   br i1 %12, label %16, label %28, !prof [2000, 1]
; 16:
;   %17 = phi i1 [ false, %fetch23 ], [ %31, %28 ]
;   br i1 %17, label %20, label %18, !prof [1, 2000]
; 18:
;   store i64 %wide20, ptr %7, align 4
;   %next59 = xor i32 %word27, %pc.reg2mem.0
;   br label %loop17
; 19:
;   br label %done
; 20:
;   br label %2
; 21:
;   %pc.reg2mem.1 = phi i32 [ %0, %entry ], [ %next, %2 ]
;   %22 = load i64, ptr @gate, align 1
;   %23 = add i64 %22, -1
;   store i64 %23, ptr @gate, align 8
;   %24 = icmp eq i64 %22, 0
;   br i1 %24, label %25, label %loop
; 25:
;   %26 = call i8 @tweto.check(i64 0, ptr nonnull @gate)
;   %.not = icmp eq i8 %26, 0
;   br i1 %.not, label %loop, label %27
; 27:
;   br label %loop17
; 28:
;   %29 = call i8 @tweto.overlaps(i64 %8, i64 8)
;   %30 = icmp ne i8 %29, 0
;   %31 = or i1 %30, %15
;   br label %16
; }
; watches @pointers+0
; watches @pointers+8
