; The first vector's digits are only read, written and deleted. The address of the second's is stored,
; and that of the third's is returned.
; passes: digits simplify
; pipeline lacks: spare_room

declare ptr @_ZN5tweto12_GLOBAL__N_110spare_roomEv() nounwind
declare void @_ZdaPv(ptr) nounwind

define ptr @test(ptr %out, i32 %value) {
  %first = call ptr @_ZN5tweto12_GLOBAL__N_110spare_roomEv()
  store i32 %value, ptr %first
  %second = call ptr @_ZN5tweto12_GLOBAL__N_110spare_roomEv()
  %read = load i32, ptr %first
  store i32 %read, ptr %second
  store ptr %second, ptr %out
  call void @_ZdaPv(ptr %first)
  %third = call ptr @_ZN5tweto12_GLOBAL__N_110spare_roomEv()
  ret ptr %third
}

; ---- expected
; define internal ptr @result(ptr %0, i32 %1) {
; if.true.direct_targ:
;   %second = call ptr @_ZN5tweto12_GLOBAL__N_110spare_roomEv()
;   store i32 %1, ptr %second, align 4
;   store ptr %second, ptr %0, align 8
;   %third = call ptr @_ZN5tweto12_GLOBAL__N_110spare_roomEv()
;   ret ptr %third
; }
