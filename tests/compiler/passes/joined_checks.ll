; PASSES: tandem-translation,function(early-cse),tandem-joined-checks
; CHECK-LABEL: @get(
; CHECK: @tandem_item_reach(i64 %{{.*}}, i64 4, i32 0, i64 0, i64 4, i32 %{{.*}})
; CHECK-NOT: @tandem_item_fault
; CHECK: ret i32
define i32 @get(ptr %p) {
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @either(
; CHECK: [[KINDS:%.*]] = call i32 @tandem_quick_kinds
; CHECK-NOT: @tandem_quick_kinds
; CHECK: @tandem_item_reach(i64 %{{.*}}, i64 8, i32 1, i64 0, i64 8, i32 [[KINDS]])
define void @either(ptr %p) {
  %is_set = load i1, ptr %p
  br i1 %is_set, label %set, label %end
set:
  %field = getelementptr i8, ptr %p, i64 40
  store i64 0, ptr %field, align 8
  br label %end
end:
  ret void
}
