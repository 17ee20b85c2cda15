; A model's own table is a guess: each branch tests the object and its vptr, and the call stays.
; passes: dispatch
@ram.vtable = global [1 x ptr] [ptr @ram.write], section "constant"
@uart.vtable = global [1 x ptr] [ptr @uart.write], section "constant"
@ram = global ptr @ram.vtable, section "constant"
@uart = global ptr @uart.vtable, section "constant"
@table = global [2 x ptr] [ptr @ram, ptr @uart]

define void @ram.write(ptr %this) {
  ret void
}

define void @uart.write(ptr %this) {
  ret void
}

define void @test(i64 %port) {
  %entry = getelementptr inbounds ptr, ptr @table, i64 %port
  %target = load ptr, ptr %entry
  %vtable = load ptr, ptr %target
  %write = load ptr, ptr %vtable
  call void %write(ptr %target)
  ret void
}

; ---- expected
; define internal void @result(i64 %0) {
;   %entry = getelementptr ptr, ptr @table, i64 %0
;   %target = load ptr, ptr %entry, align 8
;   %vtable = load ptr, ptr %target, align 8
;   %write = load ptr, ptr %vtable, align 8
;   %2 = icmp eq ptr %target, @ram
;   %3 = icmp eq ptr %vtable, @ram.vtable
;   %4 = and i1 %2, %3
;   br i1 %4, label %if.true.direct_targ, label %if.false.orig_indirect, !prof [2000, 2000]
; if.true.direct_targ:
;   call void @ram.write(ptr @ram)
;   br label %if.end.icp
; if.false.orig_indirect:
;   %5 = icmp eq ptr %target, @uart
;   %6 = icmp eq ptr %vtable, @uart.vtable
;   %7 = and i1 %5, %6
;   br i1 %7, label %if.true.direct_targ1, label %if.false.orig_indirect2, !prof [2000, 1]
; if.true.direct_targ1:
;   call void @uart.write(ptr @uart)
;   br label %if.end.icp3
; if.false.orig_indirect2:
;   call void %write(ptr %target) !tweto.settled
;   br label %if.end.icp3
; if.end.icp3:
;   br label %if.end.icp
; if.end.icp:
;   ret void
; }
