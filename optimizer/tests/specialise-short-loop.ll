; A short loop over a constant table is unrolled, after which its calls are direct.
; passes: specialise
@table = global [2 x ptr] [ptr @first, ptr @second], section "read-only"

declare void @first()
declare void @second()

define void @test() {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr ptr, ptr @table, i64 %index
  %function = load ptr, ptr %place
  call void %function()
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- expected
; define internal void @result() {
; entry:
;   call void @first(), !tweto.site
;   call void @second(), !tweto.site
;   ret void
; }
