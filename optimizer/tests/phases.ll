; The loop over methods inlines the entry that they share, and the loop over channels inlines their
; update, each behind a test. The cycle gets both loops.
; passes: all
; this: @first @second
@wait_horizon = global i64 0
@first = global i64 0
@second = global i64 0
@next = global [2 x ptr] zeroinitializer
@dirty = global ptr null
@signal.vtable = global [1 x ptr] [ptr @signal.update], section "read-only"
@channel0 = global { ptr, i64 } { ptr @signal.vtable, i64 0 }

declare void @enter_methods()
declare void @enter_updates(ptr)

define void @test(ptr %this) {
  store i64 1, ptr %this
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

define void @run_methods() {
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

define void @cycle() {
  call void @enter_methods()
  %channel = load ptr, ptr @dirty
  call void @enter_updates(ptr %channel)
  ret void
}

; ---- expected
; define internal void @test.tweto(ptr %0) {
;   store i64 1, ptr %0, align 4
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
;   call void %update(ptr %0) !tweto.site !tweto.settled
;   br label %if.end.icp
; if.end.icp:
;   ret void
; }
; define internal void @run_methods.tweto() {
;   %entry = load i64, ptr @next, align 4
;   %receiver = load ptr, ptr getelementptr (i8, ptr @next, i64 8), align 8
;   %1 = icmp eq i64 %entry, ptrtoint (ptr @test.tweto to i64)
;   br i1 %1, label %if.true.direct_targ, label %if.false.orig_indirect, !prof [2000, 1000]
; if.true.direct_targ:
;   store i64 1, ptr %receiver, align 4
;   br label %if.end.icp
; if.false.orig_indirect:
;   %function.i = inttoptr i64 %entry to ptr
;   call void %function.i(ptr %receiver)
;   br label %if.end.icp
; if.end.icp:
;   ret void
; }
; define internal void @cycle.tweto() {
;   %entry.i = load i64, ptr @next, align 4
;   %receiver.i = load ptr, ptr getelementptr (i8, ptr @next, i64 8), align 8
;   %1 = icmp eq i64 %entry.i, ptrtoint (ptr @test.tweto to i64)
;   br i1 %1, label %if.true.direct_targ.i, label %if.false.orig_indirect.i, !prof [2000, 1000]
; if.true.direct_targ.i:
;   store i64 1, ptr %receiver.i, align 4
;   br label %run_methods.tweto.exit
; if.false.orig_indirect.i:
;   %function.i.i = inttoptr i64 %entry.i to ptr
;   call void %function.i.i(ptr %receiver.i)
;   br label %run_methods.tweto.exit
; run_methods.tweto.exit:
;   %channel = load ptr, ptr @dirty, align 8
;   %vtable.i = load ptr, ptr %channel, align 8
;   %2 = icmp eq ptr %vtable.i, @signal.vtable
;   br i1 %2, label %if.true.direct_targ.i2, label %if.false.orig_indirect.i1, !prof [2000, 1]
; if.true.direct_targ.i2:
;   %value.i.i = getelementptr i8, ptr %channel, i64 8
;   store i64 2, ptr %value.i.i, align 4
;   br label %update_channels.tweto.exit
; if.false.orig_indirect.i1:
;   %update.i = load ptr, ptr %vtable.i, align 8
;   call void %update.i(ptr %channel) !tweto.site !tweto.settled
;   br label %update_channels.tweto.exit
; update_channels.tweto.exit:
;   ret void
; }
