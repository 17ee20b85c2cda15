; Each likely class gets its answer behind a test of the vptr: a `Memory` is the second base of a
; `Ram`, and a `Uart` is none. The library answers for `@hidden`, whose class has it as a private
; base, and for `@patched`, whose vtable could be rewritten.
; passes: casts
; guess: @ram @uart @hidden @patched
; pipeline has: @Ram.vtable
@plain.name = global [34 x i8] c"N10__cxxabiv117__class_type_infoE\00"
@plain.class = global [2 x ptr] [ptr null, ptr @plain.name]
@plain = global [2 x ptr] [ptr @plain.class, ptr null]
@several.name = global [38 x i8] c"N10__cxxabiv121__vmi_class_type_infoE\00"
@several.class = global [2 x ptr] [ptr null, ptr @several.name]
@several = global [2 x ptr] [ptr @several.class, ptr null]

; After its name, a class has flags, a count, and each base with its offset times 256, plus 2 if public.
@Device.name = global [8 x i8] c"6Device\00"
@Device = global [2 x ptr] [ptr getelementptr (i8, ptr @plain, i64 8), ptr @Device.name]
@Memory.name = global [8 x i8] c"6Memory\00"
@Memory = global [2 x ptr] [ptr getelementptr (i8, ptr @plain, i64 8), ptr @Memory.name]
@Ram.name = global [5 x i8] c"3Ram\00"
@Ram = global { ptr, ptr, i32, i32, ptr, i64, ptr, i64 } { ptr getelementptr (i8, ptr @several, i64 8),
  ptr @Ram.name, i32 0, i32 2, ptr @Device, i64 2, ptr @Memory, i64 2050 }
@Uart.name = global [6 x i8] c"4Uart\00"
@Uart = global { ptr, ptr, i32, i32, ptr, i64 } { ptr getelementptr (i8, ptr @several, i64 8),
  ptr @Uart.name, i32 0, i32 1, ptr @Device, i64 2 }
@Hidden.name = global [8 x i8] c"6Hidden\00"
@Hidden = global { ptr, ptr, i32, i32, ptr, i64, ptr, i64 } { ptr getelementptr (i8, ptr @several, i64 8),
  ptr @Hidden.name, i32 0, i32 2, ptr @Device, i64 2, ptr @Memory, i64 2048 }

@Ram.vtable = global { i64, ptr, ptr } { i64 0, ptr @Ram, ptr null }, section "read-only"
@Uart.vtable = global { i64, ptr, ptr } { i64 0, ptr @Uart, ptr null }, section "read-only"
@Hidden.vtable = global { i64, ptr, ptr } { i64 0, ptr @Hidden, ptr null }, section "read-only"
@Patched.vtable = global { i64, ptr, ptr } { i64 0, ptr @Uart, ptr null }
@patched = global ptr getelementptr (i8, ptr @Patched.vtable, i64 16)
@ram = global [2 x ptr] [ptr getelementptr (i8, ptr @Ram.vtable, i64 16), ptr null]
@uart = global ptr getelementptr (i8, ptr @Uart.vtable, i64 16)
@hidden = global [2 x ptr] [ptr getelementptr (i8, ptr @Hidden.vtable, i64 16), ptr null]

declare ptr @__dynamic_cast(ptr, ptr, ptr, i64)

define ptr @test(ptr %device) {
  %memory = call ptr @__dynamic_cast(ptr %device, ptr @Device, ptr @Memory, i64 -2)
  ret ptr %memory
}

; ---- expected
; define internal ptr @result(ptr %0) {
;   %2 = load ptr, ptr %0, align 1
;   %3 = icmp eq ptr %2, getelementptr (i8, ptr @Ram.vtable, i64 16)
;   br i1 %3, label %if.true.direct_targ, label %if.false.orig_indirect, !prof [2000, 1]
; if.true.direct_targ:
;   %4 = getelementptr i8, ptr %0, i64 8
;   br label %if.end.icp
; if.false.orig_indirect:
;   %5 = icmp eq ptr %2, getelementptr (i8, ptr @Uart.vtable, i64 16)
;   br i1 %5, label %if.true.direct_targ1, label %if.false.orig_indirect2, !prof [2000, 1]
; if.true.direct_targ1:
;   br label %if.end.icp3
; if.false.orig_indirect2:
;   %memory = call ptr @__dynamic_cast(ptr %0, ptr @Device, ptr @Memory, i64 -2) !tweto.settled !tweto.cast
;   br label %if.end.icp3
; if.end.icp3:
;   %6 = phi ptr [ %memory, %if.false.orig_indirect2 ], [ null, %if.true.direct_targ1 ]
;   br label %if.end.icp
; if.end.icp:
;   %7 = phi ptr [ %6, %if.end.icp3 ], [ %4, %if.true.direct_targ ]
;   ret ptr %7
; }
