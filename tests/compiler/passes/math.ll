; PASSES: tandem-math
; CHECK-LABEL: @waves(
; CHECK-COUNT-2: call float @sinf(
; CHECK: call <2 x float> @llvm.sqrt
; CHECK-COUNT-2: call float @fmodf(
define <2 x float> @waves(<2 x float> %x) {
  %a = call <2 x float> @llvm.sin.v2f32(<2 x float> %x)
  %b = call <2 x float> @llvm.sqrt.v2f32(<2 x float> %a)
  %c = frem <2 x float> %b, %x
  ret <2 x float> %c
}
