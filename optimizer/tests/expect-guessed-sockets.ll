; Every likely socket has a callback, so the other path is unlikely, and stays.
; passes: expect
; guess: @first @second
@first = global ptr @callback, section "constant"
@second = global ptr @callback, section "constant"

declare void @callback()
declare void @convert()

define void @test(ptr %this) {
  %callback = load ptr, ptr %this
  %absent = icmp eq ptr %callback, null
  br i1 %absent, label %convert, label %done
convert:
  call void @convert()
  br label %done
done:
  ret void
}

; ---- expected
; define internal void @result(ptr %0) {
;   %callback = load ptr, ptr %0, align 8
;   %absent = icmp eq ptr %callback, null
;   br i1 %absent, label %convert, label %done, !prof [1, 2000]
; convert:
;   call void @convert()
;   br label %done
; done:
;   ret void
; }
