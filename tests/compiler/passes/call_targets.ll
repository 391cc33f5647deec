; PASSES: tandem-call-targets
@_ZTV6Square = constant [1 x ptr] [ptr @square_area], !type !{i64 0, !"Shape"}
@_ZTV4Cart = constant [1 x ptr] [ptr @cart_total], !type !{i64 0, !"Cart"}
@rule = global ptr @plain_rule
declare i32 @square_area(ptr)
declare i32 @cart_total(ptr)
declare i32 @plain_rule(ptr)

; CHECK-LABEL: @virtual(
; CHECK-NOT: @cart_total
; CHECK: icmp eq ptr %f, @square_area
; CHECK: call i32 @square_area(ptr %p)
; CHECK-NOT: icmp
; CHECK: @tandem_item_give_up
define i32 @virtual(ptr %f, ptr %p) {
  %r = call i32 %f(ptr %p), !tandem.call !{!"Shape", i64 0}
  ret i32 %r
}

; CHECK-LABEL: @plain(
; CHECK-NEXT: icmp eq ptr %f, @plain_rule
; CHECK-NOT: icmp
define i32 @plain(ptr %f, ptr %p) {
  %r = call i32 %f(ptr %p), !tandem.call !{}
  ret i32 %r
}
