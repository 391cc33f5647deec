; PASSES: tandem-assembly
; CHECK-LABEL: @barriers(
; CHECK-NEXT: [[IS:%.*]] = fcmp ogt <2 x double> %b, %a
; CHECK-NEXT: select <2 x i1> [[IS]], <2 x double> %b, <2 x double> %a
; CHECK-NEXT: asm sideeffect "cpuid"
define <2 x double> @barriers(<2 x double> %a, <2 x double> %b) {
  call void asm sideeffect "# a comment", "~{memory}"()
  %same = call <2 x double> asm "", "=x,0"(<2 x double> %a)
  %most = call <2 x double> asm "maxpd $1, $0", "=x,x,0"(<2 x double> %same, <2 x double> %b)
  call void asm sideeffect "cpuid", ""()
  ret <2 x double> %most
}
