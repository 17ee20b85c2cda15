; Instances that share code fold what they agree on, and load what they do not.
; passes: fold simplify
; this: @first @second
@vtable = global [1 x ptr] [ptr @read], section "constant"
@left = global ptr @vtable, section "constant"
@right = global ptr @vtable, section "constant"
@first = global ptr @left, section "constant"
@second = global ptr @right, section "constant"

declare void @read(ptr)

define void @test(ptr %this) {
  %channel = load ptr, ptr %this
  %vtable = load ptr, ptr %channel
  %read = load ptr, ptr %vtable
  call void %read(ptr %channel)
  ret void
}

; ---- expected
; define internal void @result(ptr %0) {
;   %channel = load ptr, ptr %0, align 8
;   call void @read(ptr %channel)
;   ret void
; }
