; The wait, which is known by its relaxed load, goes on to a copy of the latch and an outer loop.
; passes: nest
; pipeline has: !prof [1, 200]
@request = global i64 0
@state = global i64 0

define void @test() {
entry:
  br label %loop
loop:
  %w0 = load i64, ptr @state
  %w1 = xor i64 %w0, 3
  %w2 = mul i64 %w1, 5
  %w3 = xor i64 %w2, 7
  %w4 = mul i64 %w3, 9
  %w5 = xor i64 %w4, 11
  %w6 = mul i64 %w5, 13
  %w7 = xor i64 %w6, 15
  %w8 = mul i64 %w7, 17
  %w9 = xor i64 %w8, 19
  %w10 = mul i64 %w9, 21
  %w11 = xor i64 %w10, 23
  %w12 = mul i64 %w11, 25
  %w13 = xor i64 %w12, 27
  %w14 = mul i64 %w13, 29
  %w15 = xor i64 %w14, 31
  %w16 = mul i64 %w15, 33
  %w17 = xor i64 %w16, 35
  %w18 = mul i64 %w17, 37
  %w19 = xor i64 %w18, 39
  %w20 = mul i64 %w19, 41
  store i64 %w20, ptr @state
  %due = icmp eq i64 %w20, 0
  br i1 %due, label %wait, label %latch
wait:
  %asked = load atomic i64, ptr @request monotonic, align 8
  br label %latch
latch:
  %step = phi i64 [ 1, %loop ], [ %asked, %wait ]
  %more = icmp ult i64 %step, %w20
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- expected
; define internal void @result() {
; entry:
;   br label %0
; loop:
;   %w0 = load i64, ptr @state, align 4
;   %w1 = xor i64 %w0, 3
;   %w2 = mul i64 %w1, 5
;   %w3 = xor i64 %w2, 7
;   %w4 = mul i64 %w3, 9
;   %w5 = xor i64 %w4, 11
;   %w6 = mul i64 %w5, 13
;   %w7 = xor i64 %w6, 15
;   %w8 = mul i64 %w7, 17
;   %w9 = xor i64 %w8, 19
;   %w10 = mul i64 %w9, 21
;   %w11 = xor i64 %w10, 23
;   %w12 = mul i64 %w11, 25
;   %w13 = xor i64 %w12, 27
;   %w14 = mul i64 %w13, 29
;   %w15 = xor i64 %w14, 31
;   %w16 = mul i64 %w15, 33
;   %w17 = xor i64 %w16, 35
;   %w18 = mul i64 %w17, 37
;   %w19 = xor i64 %w18, 39
;   %w20 = mul i64 %w19, 41
;   store i64 %w20, ptr @state, align 4
;   %due = icmp eq i64 %w20, 0
;   br i1 %due, label %wait, label %latch, !prof [1, 200]
; wait:
;   %asked = load atomic i64, ptr @request monotonic, align 8
;   br label %latch3
; latch:
;   %more = icmp ult i64 1, %w20
;   br i1 %more, label %loop, label %done, !prof [200, 1]
; done:
;   ret void
; latch3:
;   %more6 = icmp ult i64 %asked, %w20
;   br i1 %more6, label %0, label %done, !prof [200, 1]
; 0:
;   br label %loop
; }
