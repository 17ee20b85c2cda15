; Many objects of few classes are told apart by their vptr. Two classes share `ram.write`, and the
; uart's vtable could be rewritten, so only the dma's is tested in place of the target.
; passes: dispatch
; pipeline has: @dma.vtable
@ram.vtable = global [1 x ptr] [ptr @ram.write], section "read-only"
@rom.vtable = global [1 x ptr] [ptr @ram.write], section "read-only"
@dma.vtable = global [1 x ptr] [ptr @dma.write], section "read-only"
@uart.vtable = global [1 x ptr] [ptr @uart.write]
@vtables = global [4 x ptr] [ptr @ram.vtable, ptr @rom.vtable, ptr @dma.vtable, ptr @uart.vtable]

define void @ram.write(ptr %this) {
  ret void
}

define void @dma.write(ptr %this) {
  ret void
}

define void @uart.write(ptr %this) {
  ret void
}

define void @test(i64 %index) {
  %object = getelementptr inbounds ptr, ptr @vtables, i64 %index
  %vtable = load ptr, ptr %object
  %write = load ptr, ptr %vtable
  call void %write(ptr %object)
  ret void
}

; ---- expected
; define internal void @result(i64 %0) {
;   %object = getelementptr ptr, ptr @vtables, i64 %0
;   %vtable = load ptr, ptr %object, align 8
;   %write = load ptr, ptr %vtable, align 8
;   %2 = icmp eq ptr %write, @ram.write
;   br i1 %2, label %if.true.direct_targ, label %if.false.orig_indirect, !prof [2000, 4000]
; if.true.direct_targ:
;   call void @ram.write(ptr %object)
;   br label %if.end.icp
; if.false.orig_indirect:
;   %3 = icmp eq ptr %vtable, @dma.vtable
;   br i1 %3, label %if.true.direct_targ1, label %if.false.orig_indirect2, !prof [2000, 2000]
; if.true.direct_targ1:
;   call void @dma.write(ptr %object)
;   br label %if.end.icp3
; if.false.orig_indirect2:
;   %4 = icmp eq ptr %write, @uart.write
;   br i1 %4, label %if.true.direct_targ4, label %if.false.orig_indirect5, !prof [2000, 1]
; if.true.direct_targ4:
;   call void @uart.write(ptr %object)
;   br label %if.end.icp6
; if.false.orig_indirect5:
;   call void %write(ptr %object) !tweto.settled
;   br label %if.end.icp6
; if.end.icp6:
;   br label %if.end.icp3
; if.end.icp3:
;   br label %if.end.icp
; if.end.icp:
;   ret void
; }
