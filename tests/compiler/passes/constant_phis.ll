; PASSES: tandem-constant-phis
; CHECK-LABEL: @turns(
; CHECK-NOT: %same{{.*}} = phi
; CHECK: %earlier = phi
; CHECK: call void @use(ptr %local, ptr %earlier)
declare void @use(ptr, ptr)
declare ptr @fresh()

define void @turns(i1 %c) {
start:
  %local = alloca i32
  br label %head
head:
  %same = phi ptr [ undef, %start ], [ %same.next, %latch ]
  %earlier = phi ptr [ poison, %start ], [ %made, %latch ]
  call void @use(ptr %same, ptr %earlier)
  %made = call ptr @fresh()
  br i1 %c, label %set, label %latch
set:
  br label %latch
latch:
  %same.next = phi ptr [ %local, %set ], [ %same, %head ]
  br label %head
}
