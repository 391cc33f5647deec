// A translation and the check that follows it are apart so that the first can be hoisted. Where
// they are still together, this joins them into one call, which needs no way out of its own.

#include "passes.hpp"

#include <llvm/Transforms/Utils/Local.h>

namespace tandem::compiler {
namespace {

/// The comparison by which the block of `translation` gives up, with nothing done before that.
ICmpInst* check_of(CallInst& translation) {
  auto* const end = dyn_cast<BranchInst>(translation.getParent()->getTerminator());
  auto* const check =
      end != nullptr && end->isConditional() ? dyn_cast<ICmpInst>(end->getCondition()) : nullptr;
  if (check == nullptr || !check->isEquality() || check->getOperand(0) != &translation)
    return nullptr;
  const BasicBlock& if_zero = *end->getSuccessor(check->isTrueWhenEqual() ? 0 : 1);
  const auto does_something = [](const Instruction& step) { return step.mayHaveSideEffects(); };
  return callee_name(if_zero.front()) == "tandem_item_fault" &&
                 none_of(make_range(translation.getIterator(), end->getIterator()), does_something)
             ? check
             : nullptr;
}

}  // namespace

void join_checks(Module& module) {
  for (Function* function : bodies_of(module)) {
    for_each_in<CallInst>(*function, [](CallInst& call) {
      StringRef kind = callee_name(call);
      ICmpInst* const check = kind.consume_front("tandem_locate") ? check_of(call) : nullptr;
      if (check == nullptr) return;
      IRBuilder<> builder{&call};
      replace(*check, builder.getInt1(!check->isTrueWhenEqual()));
      replace(call, call_named(builder, ("tandem_item_reach" + kind).str(), call.getType(),
                               SmallVector<Value*>{call.args()}));
    });
    removeUnreachableBlocks(*function);
  }
}

}  // namespace tandem::compiler
