; The order of two objects and the high bits of an address may differ in the next run.
; passes: fold
@left = global i64 0
@right = global i64 0
@ports = global [1 x ptr] [ptr @left], section "constant"

declare void @use(i1, i1, i64, i64)

define void @test() {
  %left = load ptr, ptr @ports
  %same = icmp eq ptr %left, @right
  %below = icmp ult ptr %left, @right
  %bits = ptrtoint ptr %left to i64
  %odd = and i64 %bits, 1
  %hash = urem i64 %bits, 13
  call void @use(i1 %same, i1 %below, i64 %odd, i64 %hash)
  ret void
}

; ---- expected
; define internal void @result() {
;   %left = load ptr, ptr @ports, align 8
;   %same = icmp eq ptr @left, @right
;   %below = icmp ult ptr @left, @right
;   %bits = ptrtoint ptr @left to i64
;   %odd = and i64 ptrtoint (ptr @left to i64), 1
;   %hash = urem i64 ptrtoint (ptr @left to i64), 13
;   call void @use(i1 false, i1 %below, i64 0, i64 %hash)
;   ret void
; }
