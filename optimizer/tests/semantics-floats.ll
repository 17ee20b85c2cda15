; Only what is exact in every mode is folded, which is the first two. The CPU computes the rest:
; an inexact sum, a NaN, a zero whose sign depends on the mode, a denormal, a conversion that is
; out of range, and a sine.
; passes: simplify
; pipeline has: store volatile double 3.750000e+00
define void @test(ptr %out) #0 {
  %exact = fmul double 1.5, 2.5
  store volatile double %exact, ptr %out
  %whole = fptosi double 8.0 to i32
  store volatile i32 %whole, ptr %out

  %inexact = fadd double 0.1, 0.2
  store volatile double %inexact, ptr %out
  %nan = fmul double 0.0, 0x7FF0000000000000
  store volatile double %nan, ptr %out
  %zero = fsub double 1.0, 1.0
  store volatile double %zero, ptr %out
  %denormal = fmul double 0x0010000000000000, 0.5
  store volatile double %denormal, ptr %out
  %large = fptosi double 1.0e10 to i32
  store volatile i32 %large, ptr %out
  %sine = call double @llvm.sin.f64(double 1.0)
  store volatile double %sine, ptr %out
  ret void
}

; As at -O0, where the native compiler has folded nothing.
attributes #0 = { noinline optnone }

; ---- expected
; define internal void @result(ptr %0) {
;   store volatile double 3.750000e+00, ptr %0, align 8
;   store volatile i32 8, ptr %0, align 4
;   %2 = call double asm sideeffect "", "=x,0"(double 1.000000e-01)
;   %3 = call double asm sideeffect "", "=x,0"(double 2.000000e-01)
;   %inexact = fadd double %2, %3
;   %4 = call double asm sideeffect "", "=x,0"(double %inexact)
;   store volatile double %4, ptr %0, align 8
;   %5 = call double asm sideeffect "", "=x,0"(double 0.000000e+00)
;   %6 = call double asm sideeffect "", "=x,0"(double 0x7FF0000000000000)
;   %nan = fmul double %5, %6
;   %7 = call double asm sideeffect "", "=x,0"(double %nan)
;   store volatile double %7, ptr %0, align 8
;   %8 = call double asm sideeffect "", "=x,0"(double 1.000000e+00)
;   %9 = call double asm sideeffect "", "=x,0"(double 1.000000e+00)
;   %zero = fsub double %8, %9
;   %10 = call double asm sideeffect "", "=x,0"(double %zero)
;   store volatile double %10, ptr %0, align 8
;   %11 = call double asm sideeffect "", "=x,0"(double 0x10000000000000)
;   %12 = call double asm sideeffect "", "=x,0"(double 5.000000e-01)
;   %denormal = fmul double %11, %12
;   %13 = call double asm sideeffect "", "=x,0"(double %denormal)
;   store volatile double %13, ptr %0, align 8
;   %14 = call double asm sideeffect "", "=x,0"(double 1.000000e+10)
;   %large = fptosi double %14 to i32
;   %15 = call i32 asm sideeffect "", "=r,0"(i32 %large)
;   store volatile i32 %15, ptr %0, align 4
;   %16 = call double asm sideeffect "", "=x,0"(double 1.000000e+00)
;   %sine = call double @llvm.sin.f64(double %16)
;   %17 = call double asm sideeffect "", "=x,0"(double %sine)
;   store volatile double %17, ptr %0, align 8
;   ret void
; }
