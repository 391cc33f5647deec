; PASSES: tandem-text-lengths
; CHECK-LABEL: @lengths(
; CHECK-NEXT: %changing = call i64 @lifted_strlen(ptr @buffer)
; CHECK-NEXT: add i64 5, %changing
@literal = linkonce_odr constant [6 x i8] c"price\00"
@buffer = global [6 x i8] c"price\00"

declare i64 @lifted_strlen(ptr)

define i64 @lengths() {
  %fixed = call i64 @lifted_strlen(ptr @literal)
  %changing = call i64 @lifted_strlen(ptr @buffer)
  %sum = add i64 %fixed, %changing
  ret i64 %sum
}
