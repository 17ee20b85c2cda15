; A small whole count stays an integer, with one added below zero. A wide count, a product that may
; be inexact, a fraction and a float do not.
; passes: exact rounding simplify
; helper: @test
; pipeline has: mul i64

define void @test(i32 %small, i64 %wide, ptr %out) {
  %a = sitofp i32 %small to double
  %a.ticks = fmul double %a, 1000.0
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
;   %a.ticks = fmul double %a, 1.000000e+03
;   %4 = sext i32 %0 to i64
;   %5 = mul nsw i64 %4, 1000
;   %.lobit = lshr i32 %0, 31
;   %6 = zext nneg i32 %.lobit to i64
;   %7 = or disjoint i64 %5, %6
;   %a.sum = fadd double %a.ticks, 5.000000e-01
;   %a.size = call double @llvm.fabs.f64(double %a.sum)
;   %a.short = fcmp olt double %a.size, 1.000000e+02
;   store volatile i1 true, ptr %2, align 1
;   store volatile i1 %a.short, ptr %2, align 1
;   store volatile i64 %7, ptr %2, align 4
;   %b = uitofp i64 %1 to double
;   %8 = call double asm sideeffect "", "=x,0"(double %b)
;   %b.sum = fadd double %8, 5.000000e-01
;   %9 = call double asm sideeffect "", "=x,0"(double %b.sum)
;   %b.time = fptosi double %9 to i64
;   store volatile i64 %b.time, ptr %2, align 4
;   %10 = call double asm sideeffect "", "=x,0"(double %a)
;   %c.ticks = fmul double %10, 1.000000e+09
;   %11 = call double asm sideeffect "", "=x,0"(double %c.ticks)
;   %12 = call double asm sideeffect "", "=x,0"(double %11)
;   %c.sum = fadd double %12, 5.000000e-01
;   %13 = call double asm sideeffect "", "=x,0"(double %c.sum)
;   %c.time = fptosi double %13 to i64
;   store volatile i64 %c.time, ptr %2, align 4
;   %14 = call double asm sideeffect "", "=x,0"(double %a)
;   %d.ticks = fmul double %14, 2.500000e+00
;   %15 = call double asm sideeffect "", "=x,0"(double %d.ticks)
;   %16 = call double asm sideeffect "", "=x,0"(double %15)
;   %d.sum = fadd double %16, 5.000000e-01
;   %17 = call double asm sideeffect "", "=x,0"(double %d.sum)
;   %d.time = fptosi double %17 to i64
;   store volatile i64 %d.time, ptr %2, align 4
;   %e = sitofp i32 %0 to float
;   %18 = call float asm sideeffect "", "=x,0"(float %e)
;   %e.sum = fadd float %18, 5.000000e-01
;   %19 = call float asm sideeffect "", "=x,0"(float %e.sum)
;   %e.time = fptosi float %19 to i64
;   store volatile i64 %e.time, ptr %2, align 4
;   ret void
; }
