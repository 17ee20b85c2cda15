; The test of the level is inlined, and the rest of the logger stays native with its own arguments.
; passes: peel
@level = global i64 3

declare void @print(ptr)

define signext i16 @test(ptr byval([3 x i64]) %place, i64 %severity) {
  %level = load i64, ptr @level
  %is_quiet = icmp slt i64 %severity, %level
  br i1 %is_quiet, label %done, label %say
say:
  call void @print(ptr %place)
  br label %done
done:
  %result = phi i16 [ -1, %0 ], [ -2, %say ]
  ret i16 %result
}

; ---- expected
; define internal signext i16 @result(ptr byval([3 x i64]) %0, i64 %1) {
;   %level = load i64, ptr @level, align 4
;   %is_quiet = icmp sgt i64 %level, %1
;   br i1 %is_quiet, label %common.ret, label %3, !prof [50, 1]
; common.ret:
;   %common.ret.op = phi i16 [ %4, %3 ], [ -1, %2 ]
;   ret i16 %common.ret.op
; 3:
;   %4 = call signext i16 @test(ptr byval([3 x i64]) %0, i64 %1) !tweto.settled
;   br label %common.ret
; }
