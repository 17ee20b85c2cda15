; Both pointers are watched, and so doubtful. The load with a masked index lies within its object and
; gets the ordinary slot. The one with any index may reach another object, and keeps the doubtful slot.
; passes: watch
; pipeline has: ptr @table, i64
; pipeline has: ptr @memory.doubtful, i64
@pointers = global [2 x ptr] [ptr @table, ptr @memory]
@table = global [4 x i64] zeroinitializer
@memory = global [4 x i64] zeroinitializer

define i64 @test(i64 %seed) {
entry:
  br label %loop
loop:
  %state = phi i64 [ %seed, %entry ], [ %next, %loop ]
  %table = load ptr, ptr @pointers
  %memory = load ptr, ptr getelementptr (i8, ptr @pointers, i64 8)
  %masked = and i64 %state, 3
  %inside = getelementptr i64, ptr %table, i64 %masked
  %index = load i64, ptr %inside
  %anywhere = getelementptr i64, ptr %memory, i64 %index
  %word = load i64, ptr %anywhere
  ; These make the loop large enough to be worth watching.
  %w0 = xor i64 %word, %state
  %w1 = mul i64 %w0, 5
  %w2 = xor i64 %w1, 7
  %w3 = mul i64 %w2, 9
  %w4 = xor i64 %w3, 11
  %w5 = mul i64 %w4, 13
  %w6 = xor i64 %w5, 15
  %w7 = mul i64 %w6, 17
  %w8 = xor i64 %w7, 19
  %w9 = mul i64 %w8, 21
  %w10 = xor i64 %w9, 23
  %w11 = mul i64 %w10, 25
  %w12 = xor i64 %w11, 27
  %next = mul i64 %w12, 29
  %more = icmp ult i64 %next, 1000
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; ---- expected
; define internal i64 @result(i64 %0) {
; entry:
;   br label %5
; loop:
;   %table = load ptr, ptr @pointers, align 8
;   %memory = load ptr, ptr getelementptr (i8, ptr @pointers, i64 8), align 8
;   %masked = and i64 %state.reg2mem.1, 3
;   %inside = getelementptr i64, ptr %table, i64 %masked
;   %index = load i64, ptr %inside, align 4
;   %anywhere = getelementptr i64, ptr %memory, i64 %index
;   %word = load i64, ptr %anywhere, align 4
;   %w0 = xor i64 %word, %state.reg2mem.1
;   %w1 = mul i64 %w0, 5
;   %w2 = xor i64 %w1, 7
;   %w3 = mul i64 %w2, 9
;   %w4 = xor i64 %w3, 11
;   %w5 = mul i64 %w4, 13
;   %w6 = xor i64 %w5, 15
;   %w7 = mul i64 %w6, 17
;   %w8 = xor i64 %w7, 19
;   %w9 = mul i64 %w8, 21
;   %w10 = xor i64 %w9, 23
;   %w11 = mul i64 %w10, 25
;   %w12 = xor i64 %w11, 27
;   %next = mul i64 %w12, 29
;   %more = icmp ult i64 %next, 1000
;   br i1 %more, label %5, label %done
; done:
;   %next.reg2mem.0 = phi i64 [ %next25, %4 ], [ %next, %loop ]
;   ret i64 %next.reg2mem.0
; loop3:
;   %state.reg2mem.0 = phi i64 [ %state.reg2mem.1, %11 ], [ %next25, %loop3 ]
;   %1 = load i64, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 1
;   %2 = add i64 %1, 1
;   store i64 %2, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 8
;   %masked7 = and i64 %state.reg2mem.0, 3
;   %3 = getelementptr i64, ptr @table, i64 %masked7
;   %inside8 = getelementptr i64, ptr @table.doubtful, i64 %masked7
;   %index9 = load i64, ptr %3, align 4
;   %anywhere10 = getelementptr i64, ptr @memory.doubtful, i64 %index9
;   %word11 = load i64, ptr %anywhere10, align 4
;   %w012 = xor i64 %word11, %state.reg2mem.0
;   %w113 = mul i64 %w012, 5
;   %w214 = xor i64 %w113, 7
;   %w315 = mul i64 %w214, 9
;   %w416 = xor i64 %w315, 11
;   %w517 = mul i64 %w416, 13
;   %w618 = xor i64 %w517, 15
;   %w719 = mul i64 %w618, 17
;   %w820 = xor i64 %w719, 19
;   %w921 = mul i64 %w820, 21
;   %w1022 = xor i64 %w921, 23
;   %w1123 = mul i64 %w1022, 25
;   %w1224 = xor i64 %w1123, 27
;   %next25 = mul i64 %w1224, 29
;   %more27 = icmp ult i64 %next25, 1000
;   br i1 %more27, label %loop3, label %4
; 4:
;   br label %done
; 5:
;   %state.reg2mem.1 = phi i64 [ %0, %entry ], [ %next, %loop ]
;   %6 = load i64, ptr @gate, align 1
;   %7 = add i64 %6, -1
;   store i64 %7, ptr @gate, align 8
;   %8 = icmp eq i64 %6, 0
;   br i1 %8, label %9, label %loop
; 9:
;   %10 = call i8 @tweto.check(i64 0, ptr nonnull @gate)
;   %.not = icmp eq i8 %10, 0
;   br i1 %.not, label %loop, label %11
; 11:
;   br label %loop3
; }
; watches @pointers+0
; watches @pointers+8
