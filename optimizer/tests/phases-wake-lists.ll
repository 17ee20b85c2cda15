; With eight methods the design gets wake lists: their loop is specialised, and the scheduler is told
; before native code runs.
; passes: all
; this: @method @method @method @method @method @method @method @method
@wait_horizon = global i64 0
@method = global i64 0
@next = global [2 x ptr] zeroinitializer
@dirty = global ptr null
@signal.vtable = global [1 x ptr] [ptr @signal.update], section "read-only"
@channel0 = global { ptr, i64 } { ptr @signal.vtable, i64 0 }

declare void @tell()
declare void @native()

define void @test(ptr %this) {
  call void @native()
  ret void
}

define void @signal.update(ptr %this) {
  %value = getelementptr i8, ptr %this, i64 8
  store i64 2, ptr %value
  ret void
}

define void @call_entry(i64 %entry, ptr %receiver) noinline {
  %function = inttoptr i64 %entry to ptr
  call void %function(ptr %receiver)
  ret void
}

define void @run_agenda() {
  %entry = load i64, ptr @next
  %receiver = load ptr, ptr getelementptr (i8, ptr @next, i64 8)
  call void @call_entry(i64 %entry, ptr %receiver)
  ret void
}

define void @update_channels(ptr %channel) {
  %vtable = load ptr, ptr %channel
  %update = load ptr, ptr %vtable
  call void %update(ptr %channel)
  ret void
}

; ---- expected
; define internal void @test.tweto(ptr %0) {
;   call void @tell()
;   call void @native()
;   ret void
; }
; define internal void @update_channels.tweto(ptr %0) {
;   %vtable = load ptr, ptr %0, align 8
;   %2 = icmp eq ptr %vtable, @signal.vtable
;   br i1 %2, label %if.true.direct_targ, label %if.false.orig_indirect, !prof [2000, 1]
; if.true.direct_targ:
;   %value.i = getelementptr i8, ptr %0, i64 8
;   store i64 2, ptr %value.i, align 4
;   br label %if.end.icp
; if.false.orig_indirect:
;   %update = load ptr, ptr %vtable, align 8
;   call void @tell()
;   call void %update(ptr %0) !tweto.site !tweto.settled
;   br label %if.end.icp
; if.end.icp:
;   ret void
; }
; define internal void @run_agenda.tweto() {
;   %entry = load i64, ptr @next, align 4
;   %receiver = load ptr, ptr getelementptr (i8, ptr @next, i64 8), align 8
;   %1 = icmp eq i64 %entry, ptrtoint (ptr @test.tweto to i64)
;   br i1 %1, label %if.true.direct_targ, label %if.false.orig_indirect, !prof [2000, 1000]
; if.true.direct_targ:
;   call void @tell()
;   call void @native()
;   br label %if.end.icp
; if.false.orig_indirect:
;   %function.i = inttoptr i64 %entry to ptr
;   call void %function.i(ptr %receiver)
;   br label %if.end.icp
; if.end.icp:
;   ret void
; }
