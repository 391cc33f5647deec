; PASSES: tandem-direct-stores
; A quad to spare, the frame, and as much again as its alignment may take.
; CHECK: !"direct-stack", i32 96}
declare i64 @tandem_item_push(i64, i64)

define i32 @ticket(ptr %next) {
  %frame = call i64 @tandem_item_push(i64 40, i64 32)
  %ticket = atomicrmw add ptr %next, i32 1 monotonic
  ret i32 %ticket
}
