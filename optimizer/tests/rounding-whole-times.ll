; A small whole count stays an integer, with one added below zero. A wide count, a product that may
; be inexact, a fraction and a float do not.
; passes: rounding simplify

define void @test(i32 %small, i64 %wide, ptr %out) {
  %a = sitofp i32 %small to double
  %a.later = fadd double %a, 5.0
  %a.ticks = fmul double %a.later, 1000.0
  %a.sum = fadd double %a.ticks, 0.5
  %a.size = call double @llvm.fabs.f64(double %a.sum)
  %a.fits = fcmp olt double %a.size, 0x43E0000000000000
  %a.short = fcmp olt double %a.size, 100.0
  %a.time = fptosi double %a.sum to i64
  store volatile i1 %a.fits, ptr %out
  store volatile i1 %a.short, ptr %out
  store volatile i64 %a.time, ptr %out

  %b = uitofp i64 %wide to double
  %b.sum = fadd double %b, 0.5
  %b.time = fptosi double %b.sum to i64
  store volatile i64 %b.time, ptr %out

  %c.ticks = fmul double %a, 1.0e9
  %c.sum = fadd double %c.ticks, 0.5
  %c.time = fptosi double %c.sum to i64
  store volatile i64 %c.time, ptr %out

  %d.ticks = fmul double %a, 2.5
  %d.sum = fadd double %d.ticks, 0.5
  %d.time = fptosi double %d.sum to i64
  store volatile i64 %d.time, ptr %out

  %e = sitofp i32 %small to float
  %e.sum = fadd float %e, 0.5
  %e.time = fptosi float %e.sum to i64
  store volatile i64 %e.time, ptr %out
  ret void
}

; ---- expected
; define internal void @result(i32 %0, i64 %1, ptr %2) {
;   %a = sitofp i32 %0 to double
;   %a.later = fadd double %a, 5.000000e+00
;   %a.ticks = fmul double %a.later, 1.000000e+03
;   %4 = sext i32 %0 to i64
;   %5 = mul nsw i64 %4, 1000
;   %6 = add nsw i64 %5, 5000
;   %7 = icmp slt i32 %0, -5
;   %8 = zext i1 %7 to i64
;   %9 = or disjoint i64 %6, %8
;   %a.sum = fadd double %a.ticks, 5.000000e-01
;   %a.size = call double @llvm.fabs.f64(double %a.sum)
;   %a.short = fcmp olt double %a.size, 1.000000e+02
;   store volatile i1 true, ptr %2, align 1
;   store volatile i1 %a.short, ptr %2, align 1
;   store volatile i64 %9, ptr %2, align 4
;   %b = uitofp i64 %1 to double
;   %b.sum = fadd double %b, 5.000000e-01
;   %b.time = fptosi double %b.sum to i64
;   store volatile i64 %b.time, ptr %2, align 4
;   %c.ticks = fmul double %a, 1.000000e+09
;   %c.sum = fadd double %c.ticks, 5.000000e-01
;   %c.time = fptosi double %c.sum to i64
;   store volatile i64 %c.time, ptr %2, align 4
;   %d.ticks = fmul double %a, 2.500000e+00
;   %d.sum = fadd double %d.ticks, 5.000000e-01
;   %d.time = fptosi double %d.sum to i64
;   store volatile i64 %d.time, ptr %2, align 4
;   %e = sitofp i32 %0 to float
;   %e.sum = fadd float %e, 5.000000e-01
;   %e.time = fptosi float %e.sum to i64
;   store volatile i64 %e.time, ptr %2, align 4
;   ret void
; }
