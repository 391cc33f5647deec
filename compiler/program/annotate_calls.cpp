// Runs on each file, before it is optimised. It tags the file's functions as Tandem's to change,
// and notes on each virtual call which class and slot it goes through. Clang tells that by type
// tests, which are then removed: with them, the linker would assume that it sees every derived
// class.
//
// Code under a sanitizer is left as it is, and its loops run on oneTBB.

#include "lift/call_targets.hpp"
#include "passes.hpp"

#include <llvm/Analysis/TypeMetadataUtils.h>
#include <llvm/IR/Dominators.h>

namespace tandem::compiler {
namespace {

bool is_sanitized(const Function& function) {
  return function.hasFnAttribute(Attribute::SanitizeAddress) ||
         function.hasFnAttribute(Attribute::SanitizeThread) ||
         function.hasFnAttribute(Attribute::SanitizeMemory) ||
         function.hasFnAttribute(Attribute::SanitizeHWAddress);
}

void annotate_virtual_calls(IntrinsicInst& test, DominatorTree& tree) {
  SmallVector<DevirtCallSite> calls;
  SmallVector<CallInst*> assumptions;
  findDevirtualizableCallsForTypeTest(calls, assumptions, &test, tree);
  LLVMContext& context = test.getContext();
  Metadata* const type = cast<MetadataAsValue>(test.getArgOperand(1))->getMetadata();
  for (const DevirtCallSite& call : calls) {
    Metadata* const slot =
        ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(context), call.Offset));
    call.CB.setMetadata(call_annotation, MDNode::get(context, {type, slot}));
  }
  for (CallInst* const assumption : assumptions) assumption->eraseFromParent();
  if (test.use_empty()) test.eraseFromParent();
}

}  // namespace

void annotate_calls(Module& module) {
  const std::vector<Function*> bodies = bodies_of(module);
  const bool is_for_tandem =
      none_of(bodies, [](const Function* function) { return is_sanitized(*function); });
  for (Function* function : bodies) {
    if (is_for_tandem) function->addFnAttr(offload_attribute);
    // A call through a pointer to a member chooses between the two kinds.
    for_each_in<CallBase>(*function, [](CallBase& call) {
      if (call.isIndirectCall() && !isa<PHINode>(call.getCalledOperand())) {
        call.setMetadata(call_annotation, MDNode::get(call.getContext(), {}));
      }
    });
    DominatorTree tree{*function};
    for_each_in<IntrinsicInst>(*function, [&](IntrinsicInst& call) {
      const Intrinsic::ID id = call.getIntrinsicID();
      if (id == Intrinsic::type_test || id == Intrinsic::public_type_test)
        annotate_virtual_calls(call, tree);
    });
  }
}

}  // namespace tandem::compiler
