; Each entry of a short table of pointers gets a branch, in which its base address is a constant.
; passes: watch
@table = global ptr @buckets
@buckets = global [4 x ptr] [ptr @low, ptr @high, ptr @low, ptr @high]
@low = global i64 16
@high = global i64 32

define i64 @test(i64 %seed) {
entry:
  br label %loop
loop:
  %state = phi i64 [ %seed, %entry ], [ %next, %loop ]
  %hash = and i64 %state, 3
  %buckets = load ptr, ptr @table
  %bucket = getelementptr ptr, ptr %buckets, i64 %hash
  %node = load ptr, ptr %bucket
  %base = load i64, ptr %node
  ; These make the loop large enough to be worth watching.
  %p1 = add i64 %state, 1
  %p2 = add i64 %state, 2
  %p3 = add i64 %state, 3
  %p4 = add i64 %state, 4
  %p5 = add i64 %state, 5
  %p6 = add i64 %state, 6
  %p7 = add i64 %state, 7
  %p8 = add i64 %state, 8
  %p9 = add i64 %state, 9
  %p10 = add i64 %state, 10
  %p11 = add i64 %state, 11
  %p12 = add i64 %state, 12
  %p13 = add i64 %state, 13
  %p14 = add i64 %state, 14
  %p15 = add i64 %state, 15
  %next = mul i64 %state, 29
  %more = icmp ugt i64 %next, %base
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; ---- expected
; define internal i64 @result(i64 %0) {
; entry:
;   %.fr = freeze i64 %0
;   br label %4
; loop:
;   %hash = and i64 %state.reg2mem.1, 3
;   %buckets = load ptr, ptr @table, align 8
;   %bucket = getelementptr ptr, ptr %buckets, i64 %hash
;   %node = load ptr, ptr %bucket, align 8
;   %base = load i64, ptr %node, align 4
;   %next = mul i64 %state.reg2mem.1, 29
;   %more = icmp ugt i64 %next, %base
;   br i1 %more, label %4, label %done
; done:
;   %next.reg2mem.0 = phi i64 [ %next25.reg2mem.0, %3 ], [ %next, %loop ]
;   ret i64 %next.reg2mem.0
; loop3:
;   %state.reg2mem.0.reg2mem.0 = phi i64 [ %state.reg2mem.1, %10 ], [ %next25, %11 ], [ %next2540, %12 ], [ %next2548, %13 ], [ %next2556, %14 ]
;   %1 = load i64, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 1
;   %2 = add i64 %1, 1
;   store i64 %2, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 8
;   %hash5 = and i64 %state.reg2mem.0.reg2mem.0, 3
;   switch i64 %hash5, label %loop3.unreachabledefault [
;     i64 1, label %14
;     i64 2, label %13
;     i64 3, label %12
;     i64 0, label %11
;   ]
; 3:
;   %next25.reg2mem.0 = phi i64 [ %next25, %11 ], [ %next2540, %12 ], [ %next2548, %13 ], [ %next2556, %14 ]
;   br label %done
; 4:
;   %state.reg2mem.1 = phi i64 [ %.fr, %entry ], [ %next, %loop ]
;   %5 = load i64, ptr @gate, align 1
;   %6 = add i64 %5, -1
;   store i64 %6, ptr @gate, align 8
;   %7 = icmp eq i64 %5, 0
;   br i1 %7, label %8, label %loop
; 8:
;   %9 = call i8 @tweto.check(i64 0, ptr nonnull @gate)
;   %.not = icmp eq i8 %9, 0
;   br i1 %.not, label %loop, label %10
; 10:
;   br label %loop3
; loop3.unreachabledefault:
;   unreachable
; 11:
;   %next25 = mul i64 %state.reg2mem.0.reg2mem.0, 29
;   %more27 = icmp ugt i64 %next25, 16
;   br i1 %more27, label %loop3, label %3
; 12:
;   %next2540 = mul i64 %state.reg2mem.0.reg2mem.0, 29
;   %more2742 = icmp ugt i64 %next2540, 32
;   br i1 %more2742, label %loop3, label %3
; 13:
;   %next2548 = mul i64 %state.reg2mem.0.reg2mem.0, 29
;   %more2750 = icmp ugt i64 %next2548, 16
;   br i1 %more2750, label %loop3, label %3
; 14:
;   %next2556 = mul i64 %state.reg2mem.0.reg2mem.0, 29
;   %more2758 = icmp ugt i64 %next2556, 32
;   br i1 %more2758, label %loop3, label %3
; }
; watches @table+0
; watches @buckets+0
; watches @buckets+8
; watches @buckets+16
; watches @buckets+24
; watches @low+0
; watches @high+0
