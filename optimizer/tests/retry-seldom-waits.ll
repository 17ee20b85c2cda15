; Only the first loop gets weights. The second can go round without a switch, and the assembly of
; the third clobbers no register.
; passes: retry
; pipeline has: !prof [9, 1]
@ready = global i64 0

define void @test(i1 %is_ready, i1 %is_due) {
entry:
  br i1 %is_ready, label %work, label %before
before:
  br label %retry
retry:
  call void asm sideeffect "", "~{memory},~{r15}"()
  %first = load i64, ptr @ready
  %is_empty = icmp eq i64 %first, 0
  br i1 %is_empty, label %retry, label %work
work:
  br i1 %is_due, label %switch, label %latch
switch:
  call void asm sideeffect "", "~{memory},~{r15}"()
  br label %latch
latch:
  %second = load i64, ptr @ready
  %has_more = icmp eq i64 %second, 1
  br i1 %has_more, label %work, label %spin
spin:
  call void asm sideeffect "pause", "~{memory}"()
  %third = load i64, ptr @ready
  %is_busy = icmp eq i64 %third, 2
  br i1 %is_busy, label %spin, label %done
done:
  ret void
}

; ---- expected
; define internal void @result(i1 %0, i1 %1) {
; entry:
;   br i1 %0, label %work, label %before, !prof [9, 1]
; before:
;   br label %retry
; retry:
;   call void asm sideeffect "", "~{memory},~{r15}"()
;   %first = load i64, ptr @ready, align 4
;   %is_empty = icmp eq i64 %first, 0
;   br i1 %is_empty, label %retry, label %work, !prof [1, 9]
; work:
;   br i1 %1, label %switch, label %latch
; switch:
;   call void asm sideeffect "", "~{memory},~{r15}"()
;   br label %latch
; latch:
;   %second = load i64, ptr @ready, align 4
;   %has_more = icmp eq i64 %second, 1
;   br i1 %has_more, label %work, label %spin
; spin:
;   call void asm sideeffect "pause", "~{memory}"()
;   %third = load i64, ptr @ready, align 4
;   %is_busy = icmp eq i64 %third, 2
;   br i1 %is_busy, label %spin, label %done
; done:
;   ret void
; }
