; An index that was cast to int has become a count of bytes, and still selects whole elements.
; passes: dispatch simplify
@ram.vtable = global [1 x ptr] [ptr @ram.write], section "constant"
@uart.vtable = global [1 x ptr] [ptr @uart.write], section "constant"
@ram = global ptr @ram.vtable, section "constant"
@uart = global ptr @uart.vtable, section "constant"
@table = global [2 x ptr] [ptr @ram, ptr @uart], section "constant table"

define void @ram.write(ptr %this) {
  ret void
}

define void @uart.write(ptr %this) {
  ret void
}

define void @test(i64 %port) {
  %high = shl i64 %port, 32
  %bytes = ashr exact i64 %high, 29
  %entry = getelementptr inbounds i8, ptr @table, i64 %bytes
  %target = load ptr, ptr %entry
  %vtable = load ptr, ptr %target
  %write = load ptr, ptr %vtable
  call void %write(ptr %target)
  ret void
}

; ---- expected
; define internal void @result(i64 %0) {
;   %high = shl i64 %0, 32
;   %bytes = ashr exact i64 %high, 29
;   %entry = getelementptr i8, ptr @table, i64 %bytes
;   %target = load ptr, ptr %entry, align 8
;   %2 = icmp eq ptr %target, @ram
;   br i1 %2, label %if.true.direct_targ, label %if.false.orig_indirect, !prof [2000, 2000]
; if.true.direct_targ:
;   call void @ram.write(ptr nonnull @ram)
;   br label %if.end.icp
; if.false.orig_indirect:
;   call void @uart.write(ptr nonnull @uart)
;   br label %if.end.icp
; if.end.icp:
;   ret void
; }
