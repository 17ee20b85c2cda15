; A search through a list becomes comparisons with constants. The total is written, so it is not
; watched. The first comparison is weighted, since two of the three nodes lie beyond it.
; passes: watch
@head = global ptr @first
@first = global { ptr, i64 } { ptr @second, i64 16 }
@second = global { ptr, i64 } { ptr @third, i64 32 }
@third = global { ptr, i64 } { ptr null, i64 48 }
@total = global i64 0

define void @test(i64 %address) {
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
  %key = xor i64 %address, %i
  %head = load ptr, ptr @head
  br label %search
search:
  %node = phi ptr [ %head, %loop ], [ %link, %onward ]
  %field = getelementptr i8, ptr %node, i64 8
  %limit = load i64, ptr %field
  %found = icmp ult i64 %key, %limit
  br i1 %found, label %hit, label %onward
onward:
  %link = load ptr, ptr %node
  %end = icmp eq ptr %link, null
  br i1 %end, label %latch, label %search
hit:
  %old = load i64, ptr @total
  %new = add i64 %old, %limit
  store i64 %new, ptr @total
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 1000
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- expected
; define internal void @result(i64 %0) {
; entry:
;   %1 = load i64, ptr @gate, align 1
;   %2 = add i64 %1, -1
;   store i64 %2, ptr @gate, align 8
;   %3 = icmp eq i64 %1, 0
;   br i1 %3, label %10, label %loop
; loop:
;   %i.reg2mem.0 = phi i64 [ %next, %latch ], [ 0, %10 ], [ 0, %entry ]
;   %key = xor i64 %i.reg2mem.0, %0
;   %head = load ptr, ptr @head, align 8
;   br label %search
; search:
;   %node.reg2mem.0 = phi ptr [ %head, %loop ], [ %link, %onward ]
;   %field = getelementptr i8, ptr %node.reg2mem.0, i64 8
;   %limit = load i64, ptr %field, align 4
;   %found = icmp ult i64 %key, %limit
;   br i1 %found, label %hit, label %onward
; onward:
;   %link = load ptr, ptr %node.reg2mem.0, align 8
;   %end = icmp eq ptr %link, null
;   br i1 %end, label %latch, label %search
; hit:
;   %old = load i64, ptr @total, align 4
;   %new = add i64 %old, %limit
;   br label %4
; 4:
;   %new.reg2mem.0 = phi i64 [ %new44, %9 ], [ %new, %hit ]
;   %i.reload.reg2mem.0 = phi i64 [ %i.reg2mem.1, %9 ], [ %i.reg2mem.0, %hit ]
;   store i64 %new.reg2mem.0, ptr @total, align 4
;   br label %latch
; latch:
;   %i.reload.reg2mem.1 = phi i64 [ %i.reload.reg2mem.0, %4 ], [ %i.reg2mem.0, %onward ]
;   %next = add i64 %i.reload.reg2mem.1, 1
;   %more = icmp ult i64 %next, 1000
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; loop12:
;   %i.reg2mem.1 = phi i64 [ 0, %12 ], [ %next52, %latch50 ]
;   %5 = load i64, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 1
;   %6 = add i64 %5, 1
;   store i64 %6, ptr getelementptr inbounds (i8, ptr @gate, i64 8), align 8
;   %key31 = xor i64 %i.reg2mem.1, %0
;   %found4086 = icmp ult i64 %key31, 16
;   br i1 %found4086, label %hit41, label %search3391, !prof [1, 2]
; hit41:
;   %limit37.reg2mem.0 = phi i64 [ 16, %loop12 ], [ 32, %search3391 ], [ 48, %search33101 ]
;   %old42 = load i64, ptr @total, align 4
;   %new44 = add i64 %old42, %limit37.reg2mem.0
;   br i1 false, label %9, label %7, !prof [1, 2000]
; 7:
;   store i64 %new44, ptr @total, align 4
;   br label %latch50
; latch50:
;   %next52 = add i64 %i.reg2mem.1, 1
;   %more53 = icmp ult i64 %next52, 1000
;   br i1 %more53, label %loop12, label %8
; 8:
;   br label %done
; 9:
;   br label %4
; 10:
;   %11 = call i8 @tweto.check(i64 0, ptr nonnull @gate)
;   %.not = icmp eq i8 %11, 0
;   br i1 %.not, label %loop, label %12
; 12:
;   br label %loop12
; search3391:
;   %found4096 = icmp ult i64 %key31, 32
;   br i1 %found4096, label %hit41, label %search33101
; search33101:
;   %found40106 = icmp ult i64 %key31, 48
;   br i1 %found40106, label %hit41, label %latch50
; }
; watches @head+0
; watches @first+0
; watches @first+8
; watches @second+0
; watches @second+8
; watches @third+0
; watches @third+8
