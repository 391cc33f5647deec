; PASSES: tandem-store-marks
; CHECK-LABEL: @set(
; CHECK: store i32 1, ptr %local
; CHECK: [[TARGET:%.*]] = select i1 %{{.*}}, ptr %{{.*}}, ptr %p
; CHECK-NEXT: store i32 2, ptr [[TARGET]]
; CHECK-COUNT-2: store volatile i8 1
; CHECK: call void @llvm.memset
; CHECK: call void @tandem_mark_range(ptr %p, i64 %n)
define void @set(ptr %p, i64 %n) "tandem-offload" {
  %local = alloca i32
  store i32 1, ptr %local
  store i32 2, ptr %p
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  ret void
}
