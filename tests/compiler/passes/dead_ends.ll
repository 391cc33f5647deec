; PASSES: tandem-refusals,tandem-dead-ends
; CHECK-LABEL: @check(
; CHECK: bad:
; CHECK-NEXT: call void @tandem_item_give_up(i32 0) [[CAUSE:#[0-9]+]]
; CHECK-NEXT: unreachable
; CHECK-NOT: store
; CHECK: attributes [[CAUSE]] = {{.*}}"tandem-cause"="calls abort"
define void @check(i1 %is_bad, ptr %message) {
  br i1 %is_bad, label %bad, label %good
bad:
  store i8 0, ptr %message
  br label %end
end:
  call void @abort()
  unreachable
good:
  ret void
}
declare void @abort()
