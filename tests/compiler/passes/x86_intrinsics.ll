; PASSES: tandem-x86-intrinsics
; CHECK-LABEL: @signs(
; CHECK-NEXT: [[NEGATIVE:%.*]] = icmp slt <16 x i8> %x, zeroinitializer
; CHECK-NEXT: bitcast <16 x i1> [[NEGATIVE]] to i16
define i32 @signs(<16 x i8> %x) {
  %r = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %x)
  ret i32 %r
}

; CHECK-LABEL: @pairs(
; CHECK-DAG: shufflevector <8 x float> %a, <8 x float> %b, <8 x i32> <i32 0, i32 2, i32 8, i32 10, i32 4, i32 6, i32 12, i32 14>
; CHECK-DAG: shufflevector <8 x float> %a, <8 x float> %b, <8 x i32> <i32 1, i32 3, i32 9, i32 11, i32 5, i32 7, i32 13, i32 15>
; CHECK: fadd
define <8 x float> @pairs(<8 x float> %a, <8 x float> %b) {
  %r = call <8 x float> @llvm.x86.avx.hadd.ps.256(<8 x float> %a, <8 x float> %b)
  ret <8 x float> %r
}
