; PASSES: tandem-small-frames
; CHECK-LABEL: @search(
; CHECK: %far = select
; CHECK-NEXT: call void @search(ptr %near,
; CHECK-NEXT: %wide = zext
; CHECK-NEXT: %share = udiv
define void @search(ptr %node, i64 %n) {
  %left = load ptr, ptr %node
  %right = load volatile ptr, ptr %node
  %goes_left = load i1, ptr %node
  %narrow = load i8, ptr %node
  %a = load volatile i64, ptr %node
  %b = load volatile i64, ptr %node
  %near = select i1 %goes_left, ptr %left, ptr %right
  call void @search(ptr %near, i64 %n)
  %far = select i1 %goes_left, ptr %right, ptr %left
  %wide = zext i8 %narrow to i64
  %share = udiv i64 %a, %b
  %sum = add i64 %wide, %share
  call void @search(ptr %far, i64 %sum)
  ret void
}
