; PASSES: tandem-self-pointers
; CHECK-LABEL: @unread(
; CHECK-NOT: store ptr
; CHECK-LABEL: @read(
; CHECK: store ptr %text, ptr %string
; CHECK-LABEL: @published(
; CHECK: store ptr %text, ptr %string
; CHECK: store ptr %string, ptr %out
define i8 @unread() {
  %string = alloca [32 x i8]
  %text = getelementptr i8, ptr %string, i64 16
  store ptr %text, ptr %string
  %first = load i8, ptr %text
  ret i8 %first
}

define i8 @read() {
  %string = alloca [32 x i8]
  %text = getelementptr i8, ptr %string, i64 16
  store ptr %text, ptr %string
  %within = getelementptr i8, ptr %string, i64 7
  %top = load i8, ptr %within
  ret i8 %top
}

define void @published(ptr %out) {
  %string = alloca [32 x i8]
  %text = getelementptr i8, ptr %string, i64 16
  store ptr %text, ptr %string
  store ptr %string, ptr %out
  ret void
}
