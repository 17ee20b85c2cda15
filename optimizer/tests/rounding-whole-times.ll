; A small whole count stays an integer, with one added below zero. A wide count, a product that may
; be inexact, a fraction and a float do not.
; passes: exact rounding simplify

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
;   %4 = call double asm sideeffect "", "=x,0"(double %a)
;   %a.later = fadd double %4, 5.000000e+00
;   %5 = call double asm sideeffect "", "=x,0"(double %a.later)
;   %6 = call double asm sideeffect "", "=x,0"(double %5)
;   %a.ticks = fmul double %6, 1.000000e+03
;   %7 = call double asm sideeffect "", "=x,0"(double %a.ticks)
;   %8 = call double asm sideeffect "", "=x,0"(double %7)
;   %a.sum = fadd double %8, 5.000000e-01
;   %9 = call double asm sideeffect "", "=x,0"(double %a.sum)
;   %a.size = call double @llvm.fabs.f64(double %9)
;   %10 = call double asm sideeffect "", "=x,0"(double %a.size)
;   %a.fits = fcmp olt double %10, 0x43E0000000000000
;   %11 = zext i1 %a.fits to i64
;   %12 = call i64 asm sideeffect "", "=r,0"(i64 %11)
;   %13 = trunc i64 %12 to i1
;   %14 = call double asm sideeffect "", "=x,0"(double %a.size)
;   %a.short = fcmp olt double %14, 1.000000e+02
;   %15 = zext i1 %a.short to i64
;   %16 = call i64 asm sideeffect "", "=r,0"(i64 %15)
;   %17 = trunc i64 %16 to i1
;   %18 = call double asm sideeffect "", "=x,0"(double %9)
;   %a.time = fptosi double %18 to i64
;   %19 = call i64 asm sideeffect "", "=r,0"(i64 %a.time)
;   store volatile i1 %13, ptr %2, align 1
;   store volatile i1 %17, ptr %2, align 1
;   store volatile i64 %19, ptr %2, align 4
;   %20 = call double asm sideeffect "", "=x,0"(double 1.000000e+00)
;   %21 = call double asm sideeffect "", "=x,0"(double 1.000000e+00)
;   %22 = fsub double %20, %21
;   %23 = call double asm sideeffect "", "=x,0"(double %22)
;   %24 = call i64 asm sideeffect "", "=r,0"(i64 %1)
;   %25 = uitofp i64 %24 to double
;   %26 = call double asm sideeffect "", "=x,0"(double %25)
;   %27 = icmp eq i64 %1, 0
;   %28 = select i1 %27, double %23, double %26
;   %29 = call double asm sideeffect "", "=x,0"(double %28)
;   %b.sum = fadd double %29, 5.000000e-01
;   %30 = call double asm sideeffect "", "=x,0"(double %b.sum)
;   %31 = call double asm sideeffect "", "=x,0"(double %30)
;   %b.time = fptosi double %31 to i64
;   %32 = call i64 asm sideeffect "", "=r,0"(i64 %b.time)
;   store volatile i64 %32, ptr %2, align 4
;   %33 = call double asm sideeffect "", "=x,0"(double %a)
;   %c.ticks = fmul double %33, 1.000000e+09
;   %34 = call double asm sideeffect "", "=x,0"(double %c.ticks)
;   %35 = call double asm sideeffect "", "=x,0"(double %34)
;   %c.sum = fadd double %35, 5.000000e-01
;   %36 = call double asm sideeffect "", "=x,0"(double %c.sum)
;   %37 = call double asm sideeffect "", "=x,0"(double %36)
;   %c.time = fptosi double %37 to i64
;   %38 = call i64 asm sideeffect "", "=r,0"(i64 %c.time)
;   store volatile i64 %38, ptr %2, align 4
;   %39 = call double asm sideeffect "", "=x,0"(double %a)
;   %d.ticks = fmul double %39, 2.500000e+00
;   %40 = call double asm sideeffect "", "=x,0"(double %d.ticks)
;   %41 = call double asm sideeffect "", "=x,0"(double %40)
;   %d.sum = fadd double %41, 5.000000e-01
;   %42 = call double asm sideeffect "", "=x,0"(double %d.sum)
;   %43 = call double asm sideeffect "", "=x,0"(double %42)
;   %d.time = fptosi double %43 to i64
;   %44 = call i64 asm sideeffect "", "=r,0"(i64 %d.time)
;   store volatile i64 %44, ptr %2, align 4
;   %45 = call i32 asm sideeffect "", "=r,0"(i32 %0)
;   %e = sitofp i32 %45 to float
;   %46 = call float asm sideeffect "", "=x,0"(float %e)
;   %47 = call float asm sideeffect "", "=x,0"(float %46)
;   %e.sum = fadd float %47, 5.000000e-01
;   %48 = call float asm sideeffect "", "=x,0"(float %e.sum)
;   %49 = call float asm sideeffect "", "=x,0"(float %48)
;   %e.time = fptosi float %49 to i64
;   %50 = call i64 asm sideeffect "", "=r,0"(i64 %e.time)
;   store volatile i64 %50, ptr %2, align 4
;   ret void
; }
