; The limit is folded behind a gate. Watched code is left before the call, and a store through an
; unknown pointer is tested first. The count is plain data and is not watched.
; passes: watch
@limit = global i64 4096
@count = global i64 1000

declare void @wait()

define void @test(ptr %anywhere, i64 %address) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  ; These make the loop large enough to be worth watching.
  %p1 = add i64 %i, 1
  %p2 = add i64 %i, 2
  %p3 = add i64 %i, 3
  %p4 = add i64 %i, 4
  %p5 = add i64 %i, 5
  %p6 = add i64 %i, 6
  %p7 = add i64 %i, 7
  %p8 = add i64 %i, 8
  %p9 = add i64 %i, 9
  %p10 = add i64 %i, 10
  %p11 = add i64 %i, 11
  %p12 = add i64 %i, 12
  %p13 = add i64 %i, 13
  %p14 = add i64 %i, 14
  %p15 = add i64 %i, 15
  %p16 = add i64 %i, 16
  %limit = load i64, ptr @limit
  %offset = xor i64 %address, %i
  %inside = icmp ult i64 %offset, %limit
  br i1 %inside, label %write, label %sync
write:
  store i64 %i, ptr %anywhere
  br label %latch
sync:
  call void @wait()
  br label %latch
latch:
  %next = add i64 %i, 1
  %count = load i64, ptr @count
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- expected
; define internal void @result(ptr %0, i64 %1) {
; entry:
;   br label %15
; loop:
;   %limit = load i64, ptr @limit, align 4
;   %offset = xor i64 %i.reg2mem.1, %1
;   %inside = icmp ult i64 %offset, %limit
;   br i1 %inside, label %write, label %sync
; write:
;   %i.reload.reg2mem.0 = phi i64 [ %i.reg2mem.0, %14 ], [ %i.reg2mem.1, %loop ]
;   store i64 %i.reload.reg2mem.0, ptr %0, align 4
;   br label %latch
; sync:
;   %i.reload.reg2mem.1 = phi i64 [ %i.reg2mem.0, %sync59 ], [ %i.reg2mem.1, %loop ]
;   call void @wait()
;   br label %latch
; latch:
;   %i.reload.reg2mem.2 = phi i64 [ %i.reload.reg2mem.0, %write ], [ %i.reload.reg2mem.1, %sync ]
;   %next = add i64 %i.reload.reg2mem.2, 1
;   %count = load i64, ptr @count, align 4
;   %more = icmp ult i64 %next, %count
;   br i1 %more, label %15, label %done
; done:
;   ret void
; loop19:
;   %i.reg2mem.0 = phi i64 [ %i.reg2mem.1, %21 ], [ %next62, %latch60 ]
;   %2 = load i64, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 1
;   %3 = add i64 %2, 1
;   store i64 %3, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 8
;   %offset55 = xor i64 %i.reg2mem.0, %1
;   %inside56 = icmp ult i64 %offset55, 4096
;   br i1 %inside56, label %write57, label %sync59
; write57:
;   %4 = ptrtoint ptr %0 to i64
;   %5 = lshr i64 %4, 3
;   %6 = add i64 %5, 0
;   %7 = and i64 %6, 32767
;   %8 = getelementptr i8, ptr @tweto.filter, i64 %7
;   %9 = load i8, ptr %8, align 1
;   %10 = icmp eq i8 %9, 0
;   br i1 %10, label %11, label %22, !prof [2000, 1]
; 11:
;   %12 = phi i1 [ false, %write57 ], [ %25, %22 ]
;   br i1 %12, label %14, label %latch60, !prof [1, 2000]
; latch60:
;   store i64 %i.reg2mem.0, ptr %0, align 4
;   %next62 = add i64 %i.reg2mem.0, 1
;   %count63 = load i64, ptr @count, align 4
;   %more64 = icmp ult i64 %next62, %count63
;   br i1 %more64, label %loop19, label %13
; sync59:
;   br label %sync
; 13:
;   br label %done
; 14:
;   br label %write
; 15:
;   %i.reg2mem.1 = phi i64 [ 0, %entry ], [ %next, %latch ]
;   %16 = load i64, ptr @gate, align 1
;   %17 = add i64 %16, -1
;   store i64 %17, ptr @gate, align 8
;   %18 = icmp eq i64 %16, 0
;   br i1 %18, label %19, label %loop
; 19:
;   %20 = call i8 @tweto.check(i64 0, ptr nonnull @gate)
;   %.not = icmp eq i8 %20, 0
;   br i1 %.not, label %loop, label %21
; 21:
;   br label %loop19
; 22:
;   %23 = call i8 @tweto.overlaps(i64 %4, i64 8)
;   %24 = icmp ne i8 %23, 0
;   %25 = or i1 %24, false
;   br label %11
; }
; watches @limit+0
