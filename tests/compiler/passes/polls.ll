; PASSES: tandem-polls
; CHECK-LABEL: @loops(
; CHECK: short:
; CHECK-NOT: poll
; CHECK: walk:
; CHECK: call void @tandem_item_poll(i32 0)
; CHECK: spin:
; CHECK-NEXT: call void @tandem_item_poll(i32 1)
define void @loops(ptr %list, ptr %flag) {
entry:
  br label %short
short:
  %i = phi i32 [ 0, %entry ], [ %next, %short ]
  %next = add i32 %i, 1
  %is_done = icmp eq i32 %next, 8
  br i1 %is_done, label %walk, label %short
walk:
  %node = phi ptr [ %list, %short ], [ %after, %walk ]
  %after = load ptr, ptr %node
  %is_last = icmp eq ptr %after, null
  br i1 %is_last, label %spin, label %walk
spin:
  %seen = load atomic i8, ptr %flag acquire, align 1
  %is_set = icmp ne i8 %seen, 0
  br i1 %is_set, label %end, label %spin
end:
  ret void
}
