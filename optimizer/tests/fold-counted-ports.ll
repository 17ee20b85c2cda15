; A counter has only the values that its loop gives it. The first loop stays among ports whose
; channels have one class. The second goes one further, and the third has an unknown end.
; passes: fold
@vtable = global [1 x ptr] [ptr @read], section "constant"
@other_vtable = global [1 x ptr] [ptr @other_read], section "constant"
@left = global ptr @vtable, section "constant"
@right = global ptr @vtable, section "constant"
@odd = global ptr @other_vtable, section "constant"
@ports = global [3 x [2 x ptr]] [[2 x ptr] [ptr @left, ptr null], [2 x ptr] [ptr @right, ptr null], [2 x ptr] [ptr @odd, ptr null]], section "constant"

declare void @read(ptr)
declare void @other_read(ptr)

define void @test(i64 %end) {
  br label %two
two:
  %i = phi i64 [ 0, %0 ], [ %i.next, %two ]
  %i.port = getelementptr [2 x ptr], ptr @ports, i64 %i
  %i.channel = load ptr, ptr %i.port
  %i.vtable = load ptr, ptr %i.channel
  %i.read = load ptr, ptr %i.vtable
  call void %i.read(ptr %i.channel)
  %i.next = add i64 %i, 1
  %i.ends = icmp eq i64 %i.next, 2
  br i1 %i.ends, label %three, label %two
three:
  %j = phi i64 [ 0, %two ], [ %j.next, %three ]
  %j.port = getelementptr [2 x ptr], ptr @ports, i64 %j
  %j.channel = load ptr, ptr %j.port
  %j.vtable = load ptr, ptr %j.channel
  %j.read = load ptr, ptr %j.vtable
  call void %j.read(ptr %j.channel)
  %j.next = add i64 %j, 1
  %j.goes_on = icmp ult i64 %j, 2
  br i1 %j.goes_on, label %three, label %any
any:
  %k = phi i64 [ 0, %three ], [ %k.next, %any ]
  %k.port = getelementptr [2 x ptr], ptr @ports, i64 %k
  %k.channel = load ptr, ptr %k.port
  %k.vtable = load ptr, ptr %k.channel
  %k.read = load ptr, ptr %k.vtable
  call void %k.read(ptr %k.channel)
  %k.next = add i64 %k, 1
  %k.ends = icmp eq i64 %k.next, %end
  br i1 %k.ends, label %done, label %any
done:
  ret void
}

; ---- expected
; define internal void @result(i64 %0) {
;   br label %two
; two:
;   %i = phi i64 [ 0, %1 ], [ %i.next, %two ]
;   %i.port = getelementptr [2 x ptr], ptr @ports, i64 %i
;   %i.channel = load ptr, ptr %i.port, align 8
;   %i.vtable = load ptr, ptr %i.channel, align 8
;   %i.read = load ptr, ptr @vtable, align 8
;   call void @read(ptr %i.channel)
;   %i.next = add i64 %i, 1
;   %i.ends = icmp eq i64 %i.next, 2
;   br i1 %i.ends, label %three, label %two
; three:
;   %j = phi i64 [ 0, %two ], [ %j.next, %three ]
;   %j.port = getelementptr [2 x ptr], ptr @ports, i64 %j
;   %j.channel = load ptr, ptr %j.port, align 8
;   %j.vtable = load ptr, ptr %j.channel, align 8
;   %j.read = load ptr, ptr %j.vtable, align 8
;   call void %j.read(ptr %j.channel)
;   %j.next = add i64 %j, 1
;   %j.goes_on = icmp ult i64 %j, 2
;   br i1 %j.goes_on, label %three, label %any
; any:
;   %k = phi i64 [ 0, %three ], [ %k.next, %any ]
;   %k.port = getelementptr [2 x ptr], ptr @ports, i64 %k
;   %k.channel = load ptr, ptr %k.port, align 8
;   %k.vtable = load ptr, ptr %k.channel, align 8
;   %k.read = load ptr, ptr %k.vtable, align 8
;   call void %k.read(ptr %k.channel)
;   %k.next = add i64 %k, 1
;   %k.ends = icmp eq i64 %k.next, %0
;   br i1 %k.ends, label %done, label %any
; done:
;   ret void
; }
