; PASSES: tandem-conventions
; CHECK-LABEL: define double @plain(ptr %pair, double %x)
; CHECK: call void @llvm.memcpy
; CHECK: call void @work()
; CHECK-NOT: landingpad
; CHECK: fmul double
; CHECK-NEXT: fadd double
define double @plain(ptr byval([2 x i64]) %pair, double %x) personality ptr null {
  invoke void @work() to label %next unwind label %cleanup
cleanup:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
next:
  %r = call double @llvm.fmuladd.f64(double %x, double %x, double %x)
  ret double %r
}
declare void @work()

; CHECK-LABEL: @fused(
; CHECK-NEXT: call double @llvm.fma.f64
define double @fused(double %x) "target-features"="+avx,+fma" {
  %r = call double @llvm.fmuladd.f64(double %x, double %x, double %x)
  ret double %r
}
