; PASSES: tandem-annotate-calls
; CHECK: define i32 @ask({{.*}} [[TAG:#[0-9]+]]
; CHECK-NOT: type.test
; CHECK: call i32 %slot(ptr %object), !tandem.call [[VIRTUAL:![0-9]+]]
; CHECK: call i32 %plain(ptr %object), !tandem.call [[PLAIN:![0-9]+]]
define i32 @ask(ptr %object, ptr %plain) {
  %table = load ptr, ptr %object
  %is_shape = call i1 @llvm.public.type.test(ptr %table, metadata !"Shape")
  call void @llvm.assume(i1 %is_shape)
  %place = getelementptr ptr, ptr %table, i64 2
  %slot = load ptr, ptr %place
  %a = call i32 %slot(ptr %object)
  %b = call i32 %plain(ptr %object)
  ret i32 %a
}
; CHECK: attributes [[TAG]] = { "tandem-offload" }
; CHECK: [[VIRTUAL]] = !{!"Shape", i64 16}
; CHECK: [[PLAIN]] = !{}
