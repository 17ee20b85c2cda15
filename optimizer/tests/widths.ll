; The length and the number of digits follow from the mark. The same address without it is read.
; passes: widths simplify
; pipeline lacks: annotation

declare ptr @llvm.ptr.annotation.p0.p0(ptr, ptr, ptr, i32, ptr)

define i32 @test(ptr %vector) {
  %typed = call ptr @llvm.ptr.annotation.p0.p0(ptr %vector, ptr null, ptr null, i32 65, ptr null) memory(none)
  %length_at = getelementptr i8, ptr %typed, i64 8
  %length = load i32, ptr %length_at
  %size_at = getelementptr i8, ptr %typed, i64 12
  %size = load i32, ptr %size_at
  %other_at = getelementptr i8, ptr %vector, i64 8
  %other = load i32, ptr %other_at
  %known = mul i32 %length, %size
  %sum = add i32 %known, %other
  ret i32 %sum
}

; ---- expected
; define internal i32 @result(ptr %0) {
;   %2 = getelementptr i8, ptr %0, i64 8
;   %other = load i32, ptr %2, align 4
;   %sum = add i32 %other, 195
;   ret i32 %sum
; }
