; The range's proxy is only written, so it goes, with its ring's index. The bit's proxy is returned.
; passes: proxies simplify
; pipeline lacks: @ranges
%"class.sc_dt::sc_uint_subref" = type { ptr, i32, ptr, i32 }
%"class.sc_dt::sc_uint_bitref" = type { ptr, i32, ptr }
@ranges = global [3 x i64] [i64 0, i64 0, i64 511]
@bits = global [3 x i64] [i64 0, i64 0, i64 511]

define ptr @test(ptr %value) {
  %index = load i64, ptr @ranges
  %slots = load ptr, ptr getelementptr (i8, ptr @ranges, i64 8)
  %next = add i64 %index, 1
  %wrapped = and i64 %next, 511
  store i64 %wrapped, ptr @ranges
  %owner = getelementptr %"class.sc_dt::sc_uint_subref", ptr %slots, i64 %index, i32 2
  store ptr %value, ptr %owner

  %bit_index = load i64, ptr @bits
  %bit_slots = load ptr, ptr getelementptr (i8, ptr @bits, i64 8)
  %bit_next = add i64 %bit_index, 1
  %bit_wrapped = and i64 %bit_next, 511
  store i64 %bit_wrapped, ptr @bits
  %bit = getelementptr %"class.sc_dt::sc_uint_bitref", ptr %bit_slots, i64 %bit_index
  %bit_owner = getelementptr i8, ptr %bit, i64 16
  store ptr %value, ptr %bit_owner
  ret ptr %bit
}

; ---- expected
; define internal ptr @result(ptr %0) {
;   %bit_index = load i64, ptr @bits, align 4
;   %bit_slots = load ptr, ptr getelementptr (i8, ptr @bits, i64 8), align 8
;   %bit_next = add i64 %bit_index, 1
;   %bit_wrapped = and i64 %bit_next, 511
;   store i64 %bit_wrapped, ptr @bits, align 4
;   %bit = getelementptr %"class.sc_dt::sc_uint_bitref.1", ptr %bit_slots, i64 %bit_index
;   %bit_owner = getelementptr i8, ptr %bit, i64 16
;   store ptr %0, ptr %bit_owner, align 8
;   ret ptr %bit
; }
