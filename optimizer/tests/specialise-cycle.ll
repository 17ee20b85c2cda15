; Two nodes forward to each other. The call that closes the cycle goes to the native code.
; passes: specialise
; this: @ping
@vtable = global [1 x ptr] [ptr @test], section "constant"
@ping = global [2 x ptr] [ptr @vtable, ptr @pong], section "constant"
@pong = global [2 x ptr] [ptr @vtable, ptr @ping], section "constant"

declare void @visit(ptr)

define void @test(ptr %this) {
  call void @visit(ptr %this)
  %port = getelementptr i8, ptr %this, i64 8
  %next = load ptr, ptr %port
  %vtable = load ptr, ptr %next
  %forward = load ptr, ptr %vtable
  call void %forward(ptr %next)
  ret void
}

; ---- expected
; define internal void @result(ptr %0) {
;   call void @visit(ptr nonnull @ping)
;   call void @visit(ptr nonnull @pong)
;   call void @test(ptr nonnull @ping) !tweto.site !tweto.settled
;   ret void
; }
