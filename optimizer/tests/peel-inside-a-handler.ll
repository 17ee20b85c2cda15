; The early return of @log is inlined once, though that turns its call into an invoke. Were it inlined
; in every round, no round would be left to dispatch the other call.
; passes: specialise
; guess: @slot
@slot = global ptr @target
@is_loud = global i8 0
@count = global i32 0

declare void @print(ptr)
declare i32 @personality(...)

define void @target() {
  store i32 1, ptr @count
  ret void
}

define void @log() {
entry:
  %text = alloca [4096 x i8]
  %flag = load i8, ptr @is_loud
  %is_quiet = icmp eq i8 %flag, 0
  br i1 %is_quiet, label %done, label %loud
loud:
  call void @print(ptr %text)
  br label %done
done:
  ret void
}

define void @test(ptr %slot) personality ptr @personality {
entry:
  invoke void @log() to label %next unwind label %handler
next:
  %callback = load ptr, ptr %slot
  call void %callback()
  ret void
handler:
  %exception = landingpad { ptr, i32 } cleanup
  store i32 2, ptr @count
  resume { ptr, i32 } %exception
}

; ---- expected
; define internal void @result(ptr %0) personality ptr @personality {
; entry:
;   %flag.i = load i8, ptr @is_loud, align 1
;   %is_quiet.i = icmp eq i8 %flag.i, 0
;   br i1 %is_quiet.i, label %next, label %1, !prof [50, 1]
; 1:
;   invoke void @log()
;           to label %next unwind label %handler, !tweto.settled
; next:
;   %callback = load ptr, ptr %0, align 8
;   %2 = icmp eq ptr %callback, @target
;   br i1 %2, label %if.true.direct_targ, label %if.false.orig_indirect, !prof [2000, 1]
; if.true.direct_targ:
;   store i32 1, ptr @count, align 4
;   br label %if.end.icp
; if.false.orig_indirect:
;   call void %callback() !tweto.site !tweto.settled
;   br label %if.end.icp
; if.end.icp:
;   ret void
; handler:
;   %exception = landingpad { ptr, i32 }
;           cleanup
;   store i32 2, ptr @count, align 4
;   resume { ptr, i32 } %exception
; }
