; PASSES: tandem-symbols
; CHECK-NOT: @table =
@table = external global [4 x i32]

; CHECK-LABEL: @third(
; CHECK-NEXT: call i64 @tandem_symbol(i32 0)
define i32 @third() {
  %r = load i32, ptr getelementptr (i8, ptr @table, i64 8)
  ret i32 %r
}
