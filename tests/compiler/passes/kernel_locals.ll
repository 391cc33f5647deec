; PASSES: tandem-kernel-locals
; CHECK: @tandem_locals = internal addrspace(3) global [4608 x i8]
; CHECK-LABEL: @tandem_loop(
; CHECK: %large = alloca [100 x i8]
; CHECK: [[COPY:%.*]] = alloca i32
; CHECK-NOT: alloca
; CHECK: mul i32 %{{.*}}, 36
; CHECK: store i32 7, ptr [[COPY]]
; CHECK-NEXT: call void @step(ptr [[COPY]])
; CHECK-NEXT: [[CHANGED:%.*]] = load i32, ptr [[COPY]]
; CHECK: store volatile i32 [[CHANGED]]
declare void @step(ptr)

define void @tandem_loop(i64 %i) {
  %large = alloca [100 x i8]
  %small = alloca [8 x float]
  %state = alloca i32
  store i32 7, ptr %state
  call void @step(ptr %state)
  %now = load i32, ptr %state
  %in_small = getelementptr float, ptr %small, i64 %i
  store volatile i32 %now, ptr %in_small
  %in_large = getelementptr i8, ptr %large, i64 %i
  store volatile i8 1, ptr %in_large
  ret void
}
