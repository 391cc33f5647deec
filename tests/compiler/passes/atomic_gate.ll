; PASSES: tandem-atomic-gate
; CHECK-LABEL: @swap(
; CHECK-NEXT: call void @tandem_enter_atomic()
; CHECK-NEXT: atomicrmw xchg
; CHECK-NEXT: call void @tandem_leave_atomic(ptr %p, i64 4)
; CHECK-NEXT: %seen = load atomic
; CHECK: load atomic i32, ptr @tandem_gate_is_shut
; CHECK: call void @tandem_await_gate()
define i32 @swap(ptr %p) "tandem-offload" {
  %old = atomicrmw xchg ptr %p, i32 1 acquire
  %seen = load atomic i32, ptr %p acquire, align 4
  ret i32 %seen
}
