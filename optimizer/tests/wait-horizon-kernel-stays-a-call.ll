; A function of the kernel is called even if it has bitcode. One from its headers is inlined.
; passes: specialise
@wait_horizon = global i64 0
@state = global i64 0

define void @_ZN7sc_core7sc_stopEv() {
  store i64 1, ptr @state
  ret void
}

define linkonce_odr void @_ZN7sc_core8sc_pauseEv() {
  store i64 2, ptr @state
  ret void
}

define void @test() {
  call void @_ZN7sc_core7sc_stopEv()
  call void @_ZN7sc_core8sc_pauseEv()
  ret void
}

; ---- expected
; define internal void @result() {
;   call void @_ZN7sc_core7sc_stopEv()
;   store i64 2, ptr @state, align 4
;   ret void
; }
