// Makes the program's atomics pass the gate that runtime/src/loops/atomic_gate.hpp describes.

#include "passes.hpp"

namespace tandem::compiler {
namespace {

void gate(Instruction& access) {
  const Use* const pointer = pointer_use(access);
  if (pointer == nullptr || !access.isAtomic() ||
      pointer->get()->getType()->getPointerAddressSpace() != 0)
    return;
  Instruction& next = *access.getNextNode();
  IRBuilder<> builder{&access};
  if (!isa<LoadInst>(access)) {
    call_named(builder, "tandem_enter_atomic", builder.getVoidTy());
    builder.SetInsertPoint(&next);
    call_named(builder, "tandem_leave_atomic", builder.getVoidTy(),
               {pointer->get(), builder.getInt64(access_bytes(access))});
    return;
  }
  builder.SetInsertPoint(&next);
  // x86 keeps loads in their order, so only the compiler needs telling.
  builder.CreateFence(AtomicOrdering::Acquire, SyncScope::SingleThread);
  Type* const word = builder.getInt32Ty();
  LoadInst* const is_shut =
      builder.CreateLoad(word, access.getModule()->getOrInsertGlobal("tandem_gate_is_shut", word));
  is_shut->setAtomic(AtomicOrdering::Acquire);
  builder.SetInsertPoint(branch_if(builder.CreateIsNotNull(is_shut), next, true));
  call_named(builder, "tandem_await_gate", builder.getVoidTy());
}

}  // namespace

void gate_atomics(Module& module) {
  for (Function* function : offloaded_bodies_of(module)) for_each_in(*function, gate);
}

}  // namespace tandem::compiler
