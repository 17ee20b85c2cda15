; Code built without FMA rounds twice, and a call into the C library is not evaluated by LLVM.
declare double @llvm.fmuladd.f64(double, double, double)
declare double @sin(double)

define double @test(double %a, double %b) {
  %sine = call double @sin(double 1.0)
  %result = call double @llvm.fmuladd.f64(double %a, double %b, double %sine)
  ret double %result
}

; ---- expected
; define internal double @result(double %0, double %1) {
;   %sine = call double @sin(double 1.000000e+00)
;   %3 = call double asm sideeffect "", "=x,0"(double %0)
;   %4 = call double asm sideeffect "", "=x,0"(double %1)
;   %5 = fmul double %3, %4
;   %6 = call double asm sideeffect "", "=x,0"(double %5)
;   %7 = call double asm sideeffect "", "=x,0"(double %6)
;   %8 = call double asm sideeffect "", "=x,0"(double %sine)
;   %9 = fadd double %7, %8
;   %10 = call double asm sideeffect "", "=x,0"(double %9)
;   ret double %10
; }
