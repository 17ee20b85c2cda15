; A second compilation could reassociate differently, so this stays native.
define double @test(double %a, double %b) {
  %sum = fadd reassoc double %a, %b
  ret double %sum
}

; ---- expected
; native: the code uses -ffast-math or -ffp-contract=fast
