; Each round reads the digits of the round before, so the two cannot share a local.
; passes: digits

declare ptr @_ZN5tweto12_GLOBAL__N_110spare_roomEv() nounwind
declare void @_ZdaPv(ptr) nounwind

define i32 @test(ptr %start) {
entry:
  br label %loop
loop:
  %earlier = phi ptr [ %start, %entry ], [ %digits, %loop ]
  %digits = call ptr @_ZN5tweto12_GLOBAL__N_110spare_roomEv()
  store i32 1, ptr %digits
  %read = load i32, ptr %earlier
  call void @_ZdaPv(ptr %earlier)
  %again = icmp eq i32 %read, 0
  br i1 %again, label %loop, label %done
done:
  ret i32 %read
}

; ---- expected
; define internal i32 @result(ptr %0) {
; entry:
;   br label %loop
; loop:
;   %earlier = phi ptr [ %0, %entry ], [ %digits, %loop ]
;   %digits = call ptr @_ZN5tweto12_GLOBAL__N_110spare_roomEv()
;   store i32 1, ptr %digits, align 4
;   %read = load i32, ptr %earlier, align 4
;   call void @_ZdaPv(ptr %earlier)
;   %again = icmp eq i32 %read, 0
;   br i1 %again, label %loop, label %done
; done:
;   ret i32 %read
; }
