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
;   %3 = fmul double %0, %1
;   %4 = fadd double %3, %sine
;   ret double %4
; }
