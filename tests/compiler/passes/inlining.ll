; PASSES: tandem-inlining
; CHECK-NOT: define {{.*}} @twice
; CHECK-LABEL: define {{.*}} @recursive(
; CHECK: call i32 @recursive(
; CHECK-LABEL: define {{.*}} @root(
; CHECK-COUNT-2: mul i32
; CHECK-NEXT: call i32 @recursive(
define internal i32 @twice(i32 %x) {
  %y = mul i32 %x, %x
  ret i32 %y
}

define internal i32 @recursive(i32 %x) {
  %y = call i32 @recursive(i32 %x)
  ret i32 %y
}

define i32 @root(i32 %x) {
  %a = call i32 @twice(i32 %x)
  %b = call i32 @twice(i32 %a)
  %c = call i32 @recursive(i32 %b)
  ret i32 %c
}
