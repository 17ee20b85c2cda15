; The word is cleared before a native call, an indirect one, the return and the end of a clean-up,
; but not before a call that only reads.
; passes: wait_horizon
; pipeline has: store i64 0, ptr @wait_horizon
@wait_horizon = global i64 0

declare void @native()
declare i64 @reader() memory(read)
declare i32 @personality(...)

define void @test(ptr %callback) personality ptr @personality {
  %horizon = call i64 @reader()
  store i64 %horizon, ptr @wait_horizon
  call void @native()
  invoke void %callback() to label %done unwind label %clean
done:
  ret void
clean:
  %exception = landingpad { ptr, i32 } cleanup
  store i64 %horizon, ptr @wait_horizon
  resume { ptr, i32 } %exception
}

; ---- expected
; define internal void @result(ptr %0) personality ptr @personality {
;   %horizon = call i64 @reader()
;   store i64 %horizon, ptr @wait_horizon, align 4
;   store i64 0, ptr @wait_horizon, align 8
;   call void @native()
;   store i64 0, ptr @wait_horizon, align 8
;   invoke void %0()
;           to label %done unwind label %clean
; done:
;   store i64 0, ptr @wait_horizon, align 8
;   ret void
; clean:
;   %exception = landingpad { ptr, i32 }
;           cleanup
;   store i64 %horizon, ptr @wait_horizon, align 4
;   store i64 0, ptr @wait_horizon, align 8
;   resume { ptr, i32 } %exception
; }
