; PASSES: tandem-refusals,tandem-reasons
; CHECK-LABEL: @divide(
; CHECK: icmp eq i32 %b, 0
; CHECK: call void @tandem_item_give_up(i32 [[#FIRST:]])
; CHECK: sdiv i32 %a, %b
define i32 @divide(i32 %a, i32 %b) {
  %r = sdiv i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: @wide(
; CHECK-NEXT: call void @tandem_item_give_up(i32 [[#FIRST+1]])
; CHECK-NEXT: unreachable
define void @wide(ptr %p) {
  %x = load fp128, ptr %p
  store fp128 %x, ptr %p
  ret void
}
