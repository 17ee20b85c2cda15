; Only the marked calls go to the shelves, and not a delete of the program's own.
; passes: blocks simplify
; native helper: @_ZN5tweto12_GLOBAL__N_110take_blockEm @_ZN5tweto12_GLOBAL__N_110keep_blockEPv
; pipeline has: @shelf

@shelf = global ptr null

declare ptr @_Znam(i64)
declare void @_ZdaPv(ptr) nounwind "tweto-self-contained"
declare void @replaced_delete(ptr) nounwind
declare void @use(ptr, ptr, ptr) nounwind

define ptr @_ZN5tweto12_GLOBAL__N_110take_blockEm(i64 %size) {
  %block = load ptr, ptr @shelf
  ret ptr %block
}

define void @_ZN5tweto12_GLOBAL__N_110keep_blockEPv(ptr %block) {
  store ptr %block, ptr @shelf
  ret void
}

define void @test(ptr %foreign) {
  %marked = call ptr @_Znam(i64 24) "tweto-block"
  %plain = call ptr @_Znam(i64 24)
  call void @use(ptr %marked, ptr %plain, ptr %foreign)
  call void @_ZdaPv(ptr %marked) "tweto-block"
  call void @_ZdaPv(ptr %plain)
  call void @replaced_delete(ptr %foreign) "tweto-block"
  ret void
}

; ---- expected
; define internal void @result(ptr %0) {
;   %block.i = load ptr, ptr @shelf, align 8
;   %plain = call ptr @_Znam(i64 24)
;   call void @use(ptr %block.i, ptr %plain, ptr %0)
;   store ptr %block.i, ptr @shelf, align 8
;   call void @_ZdaPv(ptr %plain)
;   call void @replaced_delete(ptr %0)
;   ret void
; }
