; A call through a bound port becomes direct. A model's own field and a volatile read stay loads.
; passes: fold simplify
; pipeline has: @channel
@vtable = global [1 x ptr] [ptr @write], section "constant"
@channel = global ptr @vtable, section "constant"
@port = global ptr @channel, section "constant"
@setting = global i64 7

declare void @write(ptr, i64, ptr)

define void @test() {
  %channel = load ptr, ptr @port
  %vtable = load ptr, ptr %channel
  %write = load ptr, ptr %vtable
  %setting = load i64, ptr @setting
  %again = load volatile ptr, ptr @port
  call void %write(ptr %channel, i64 %setting, ptr %again)
  ret void
}

; ---- expected
; define internal void @result() {
;   %setting = load i64, ptr @setting, align 4
;   %again = load volatile ptr, ptr @port, align 8
;   call void @write(ptr nonnull @channel, i64 %setting, ptr %again)
;   ret void
; }
