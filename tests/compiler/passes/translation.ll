; PASSES: tandem-translation
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

; CHECK-LABEL: @fields(
; CHECK: call i64 @tandem_locate(i64 %{{.*}}, i64 12, i32 1, i64 0, i64 8, i32 %{{.*}})
; CHECK: @tandem_item_fault
; CHECK-NOT: @tandem_locate
; CHECK: load i64, ptr addrspace(1)
; CHECK: @tandem_item_stored(i64 %{{.*}}, i64 4, i64 4)
; CHECK-NEXT: store i32 1, ptr addrspace(1)
define i64 @fields(ptr %p) {
  %a = load i64, ptr %p
  %second = getelementptr i8, ptr %p, i64 8
  store i32 1, ptr %second
  ret i64 %a
}

; CHECK-LABEL: @count(
; CHECK: @tandem_item_atomic(i64 %{{.*}}, i64 8, i32 2)
; CHECK-NEXT: @tandem_fence
; CHECK-NEXT: atomicrmw add ptr addrspace(1) %{{.*}}, i64 1 monotonic
; CHECK-NEXT: ret void
define void @count(ptr %p) {
  %old = atomicrmw add ptr %p, i64 1 release
  ret void
}

; CHECK-LABEL: @local(
; CHECK: icmp uge i64 %{{.*}}, 13
; CHECK: @tandem_item_fault
; CHECK: store i32 1, ptr %element
define void @local(i64 %i) {
  %array = alloca [4 x i32]
  %element = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %element
  ret void
}

; CHECK-LABEL: @own(
; CHECK: @tandem_locate_in_frame(
; CHECK: @tandem_locate_local(
; CHECK: @tandem_locate(
; CHECK-NOT: @tandem_item_stored
; CHECK: ret void
define void @own(i64 %i) {
  %top = call i64 @tandem_item_push(i64 16, i64 16)
  %frame = inttoptr i64 %top to ptr
  store i32 1, ptr %frame
  %indexed = getelementptr i32, ptr %frame, i64 %i
  store i32 1, ptr %indexed
  %address = call i64 @tandem_item_allocate(i64 4, i64 4)
  %block = inttoptr i64 %address to ptr
  store i32 2, ptr %block
  ret void
}
declare i64 @tandem_item_push(i64, i64)
declare i64 @tandem_item_allocate(i64, i64)
