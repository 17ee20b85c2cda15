; The socket is only a guess, so its clone keeps the path for a missing callback, as an unlikely one.
; passes: all
@current = global ptr @socket
@socket = global ptr @callback, section "constant"

declare void @convert()

define void @callback() noinline {
  ret void
}

define void @transport(ptr %socket) noinline {
  %callback = load ptr, ptr %socket
  %absent = icmp eq ptr %callback, null
  br i1 %absent, label %convert, label %call
convert:
  call void @convert()
  ret void
call:
  call void %callback()
  ret void
}

define void @test() {
  %socket = load ptr, ptr @current
  call void @transport(ptr %socket)
  ret void
}

; ---- expected
; define internal void @test.tweto(ptr %0) {
;   %socket = load ptr, ptr @current, align 8
;   call void @transport.tweto(ptr %socket) !tweto.settled
;   ret void
; }
; define internal void @transport.tweto(ptr %0) {
;   %callback = load ptr, ptr %0, align 8
;   %absent = icmp eq ptr %callback, null
;   br i1 %absent, label %convert, label %call, !prof [1, 2000]
; common.ret:
;   ret void
; convert:
;   call void @convert()
;   br label %common.ret
; call:
;   %2 = icmp eq ptr %callback, @callback
;   br i1 %2, label %if.true.direct_targ, label %if.false.orig_indirect, !prof [2000, 1]
; if.true.direct_targ:
;   call void @callback.tweto() !tweto.site !tweto.settled
;   br label %common.ret
; if.false.orig_indirect:
;   call void %callback() !tweto.site !tweto.settled
;   br label %common.ret
; }
; define internal void @callback.tweto() {
;   ret void
; }
