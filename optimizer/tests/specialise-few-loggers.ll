; After two calls, only the early return of @log is inlined. @write formats too, but on another
; path it stores, so it is no logger.
; passes: specialise
@level = global i64 0
@cell = global i64 0

define void @vformat(i64 %value, ...) {
  ret void
}

define void @log(i64 %s0) {
  %level = load i64, ptr @level
  %is_quiet = icmp slt i64 %s0, %level
  br i1 %is_quiet, label %done, label %say
say:
  %s1 = xor i64 %s0, 3
  %s2 = mul i64 %s1, 5
  %s3 = xor i64 %s2, 7
  %s4 = mul i64 %s3, 9
  %s5 = xor i64 %s4, 11
  %s6 = mul i64 %s5, 13
  %s7 = xor i64 %s6, 15
  %s8 = mul i64 %s7, 17
  %s9 = xor i64 %s8, 19
  %s10 = mul i64 %s9, 21
  %s11 = xor i64 %s10, 23
  %s12 = mul i64 %s11, 25
  %s13 = xor i64 %s12, 27
  %s14 = mul i64 %s13, 29
  %s15 = xor i64 %s14, 31
  %s16 = mul i64 %s15, 33
  %s17 = xor i64 %s16, 35
  %s18 = mul i64 %s17, 37
  %s19 = xor i64 %s18, 39
  %s20 = mul i64 %s19, 41
  call void (i64, ...) @vformat(i64 %s20)
  br label %done
done:
  ret void
}

define void @write(i64 %s0) {
  %level = load i64, ptr @level
  %is_quiet = icmp slt i64 %s0, %level
  br i1 %is_quiet, label %done, label %say
say:
  %s1 = xor i64 %s0, 3
  %s2 = mul i64 %s1, 5
  %s3 = xor i64 %s2, 7
  %s4 = mul i64 %s3, 9
  %s5 = xor i64 %s4, 11
  %s6 = mul i64 %s5, 13
  %s7 = xor i64 %s6, 15
  %s8 = mul i64 %s7, 17
  %s9 = xor i64 %s8, 19
  %s10 = mul i64 %s9, 21
  %s11 = xor i64 %s10, 23
  %s12 = mul i64 %s11, 25
  %s13 = xor i64 %s12, 27
  %s14 = mul i64 %s13, 29
  %s15 = xor i64 %s14, 31
  %s16 = mul i64 %s15, 33
  %s17 = xor i64 %s16, 35
  %s18 = mul i64 %s17, 37
  %s19 = xor i64 %s18, 39
  %s20 = mul i64 %s19, 41
  %is_bad = icmp eq i64 %s20, %level
  br i1 %is_bad, label %complain, label %store
store:
  store i64 %s20, ptr @cell
  br label %done
complain:
  call void (i64, ...) @vformat(i64 %s20)
  br label %done
done:
  ret void
}

define void @test() {
  call void @log(i64 1)
  call void @log(i64 2)
  call void @log(i64 3)
  call void @write(i64 4)
  ret void
}

; ---- expected
; define internal void @result() {
;   %level.i = load i64, ptr @level, align 4
;   %is_quiet.i = icmp sgt i64 %level.i, 1
;   br i1 %is_quiet.i, label %log.tweto.exit, label %say.i
; say.i:
;   call void (i64, ...) @vformat(i64 21250562193893), !tweto.settled
;   br label %log.tweto.exit
; log.tweto.exit:
;   %level.i1 = load i64, ptr @level, align 4
;   %is_quiet.i2 = icmp sgt i64 %level.i1, 2
;   br i1 %is_quiet.i2, label %log.tweto.exit4, label %say.i3
; say.i3:
;   call void (i64, ...) @vformat(i64 4287737613954), !tweto.settled
;   br label %log.tweto.exit4
; log.tweto.exit4:
;   %level.i5 = load i64, ptr @level, align 4
;   %is_quiet.i6 = icmp sgt i64 %level.i5, 3
;   br i1 %is_quiet.i6, label %log.copy.peeled.exit, label %1, !prof [50, 1]
; 1:
;   call void @log(i64 3), !tweto.settled
;   br label %log.copy.peeled.exit
; log.copy.peeled.exit:
;   %level.i7 = load i64, ptr @level, align 4
;   %is_quiet.i8 = icmp sgt i64 %level.i7, 4
;   br i1 %is_quiet.i8, label %write.tweto.exit, label %say.i9
; say.i9:
;   store i64 56559583568660, ptr @cell, align 4
;   br label %write.tweto.exit
; write.tweto.exit:
;   ret void
; }
