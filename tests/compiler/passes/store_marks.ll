; PASSES: tandem-store-marks
; CHECK-LABEL: @set(
; CHECK: store i32 1, ptr %local
; CHECK: [[SECOND:%.*]] = inttoptr
; CHECK-NEXT: store i32 2, ptr [[SECOND]]
; CHECK-COUNT-2: store volatile i8 1
; CHECK: store i32 2, ptr %p
; CHECK: call void @llvm.memset
; CHECK: call void @tandem_mark_range(ptr %p, i64 %n)
define void @set(ptr %p, i64 %n) "tandem-offload" {
  %local = alloca i32
  store i32 1, ptr %local
  store i32 2, ptr %p
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  ret void
}
