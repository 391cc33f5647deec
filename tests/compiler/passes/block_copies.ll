; PASSES: tandem-block-copies
; CHECK-LABEL: @move(
; CHECK: load i64, {{.*}} align 4
; CHECK: load i32, {{.*}} align 4
; CHECK: store i64
; CHECK: store i32
; CHECK: call ptr @memset(ptr %to, i32 7, i64 %n)
define void @move(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 12, i1 false)
  call void @llvm.memset.p0.i64(ptr %to, i8 7, i64 %n, i1 false)
  ret void
}
