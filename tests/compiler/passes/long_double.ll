; PASSES: tandem-fold-long-double,tandem-long-double
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

; CHECK-LABEL: @digits(
; CHECK-NOT: @log2l
; CHECK-NOT: x86_fp80
; CHECK: load i80
; CHECK: @tandem_f80_multiply
; CHECK-NOT: x86_fp80
; CHECK: @tandem_f80_to_double({{.*}}, i32 53, i32 1022)
define double @digits(ptr %p) {
  %bits = call x86_fp80 @log2l(x86_fp80 0xK401F8000000000000000)
  %x = load x86_fp80, ptr %p
  %y = fmul x86_fp80 %x, %bits
  %r = fptrunc x86_fp80 %y to double
  ret double %r
}
declare x86_fp80 @log2l(x86_fp80)
