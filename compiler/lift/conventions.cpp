// Rids a function of what only the CPU's code has: exception handling, since a throw gives up;
// arguments that the caller copies; and the freedom to fuse a multiplication and an addition. It
// also makes `tandem_is_lifted()` true.

#include "passes.hpp"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tandem::compiler {
namespace {

/// A callee copies what it takes by value, so that no target needs a convention for it.
void copy_byval_arguments(Function& function) {
  for (Argument& argument : function.args()) {
    if (!argument.hasByValAttr()) continue;
    AllocaInst* const own = make_slot(function, argument.getParamByValType());
    const Align alignment = argument.getParamAlign().valueOrOne();
    own->setAlignment(std::max(own->getAlign(), alignment));
    argument.replaceAllUsesWith(own);
    IRBuilder<>{own->getNextNode()}.CreateMemCpy(
        own, alignment, &argument, alignment,
        function.getDataLayout().getTypeAllocSize(argument.getParamByValType()));
    function.setAttributes(
        function.getAttributes().removeParamAttributes(function.getContext(), argument.getArgNo()));
  }
}

/// A fused multiplication and addition rounds once, so it is used just where the CPU's code does.
void settle_contraction(IntrinsicInst& call) {
  IRBuilder<> builder{&call};
  builder.setFastMathFlags(call.getFastMathFlags());
  const SmallVector<Value*> x{call.args()};
  const bool has_fma =
      call.getFunction()->getFnAttribute("target-features").getValueAsString().contains("+fma") &&
      !call.getType()->isX86_FP80Ty();
  replace(call, has_fma ? builder.CreateIntrinsic(call.getType(), Intrinsic::fma, x)
                        : builder.CreateFAdd(builder.CreateFMul(x[0], x[1]), x[2]));
}

void drop_exception_handling(Function& function) {
  for (BasicBlock& block : function) {
    if (auto* const invoke = dyn_cast<InvokeInst>(block.getTerminator())) changeToCall(invoke);
  }
  removeUnreachableBlocks(function);
}

}  // namespace

void drop_cpu_conventions(Function& function) {
  drop_exception_handling(function);
  for_each_in<CallInst>(function, [](CallInst& call) {
    if (callee_name(call) == "tandem_is_lifted") {
      const WeakVH question{&call};
      replaceAndRecursivelySimplify(&call, ConstantInt::getTrue(call.getContext()));
      if (question != nullptr) call.eraseFromParent();
    } else if (call.getIntrinsicID() == Intrinsic::threadlocal_address) {
      replace(call, call.getArgOperand(0));  // It may have been hoisted far above its users.
    } else if (call.getIntrinsicID() == Intrinsic::fmuladd) {
      settle_contraction(cast<IntrinsicInst>(call));
    }
  });
  removeUnreachableBlocks(function);
  copy_byval_arguments(function);
  hoist_static_locals(function);
}

}  // namespace tandem::compiler
