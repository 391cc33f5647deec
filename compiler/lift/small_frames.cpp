// The optimiser puts work off until its result is needed. After a recursive call, that means that
// the frame has to keep the operands. Where the result is smaller, this does the work first.

#include "lift/call_cycles.hpp"
#include "passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

namespace tandem::compiler {
namespace {

bool saves_room(Instruction& later, CallInst& call, const DominatorTree& tree) {
  const auto is_before = [&](const Value* value) {
    return !isa<Instruction>(value) || tree.dominates(cast<Instruction>(value), &call);
  };
  if (later.mayReadOrWriteMemory() || !later.getType()->isSized() ||
      !isSafeToSpeculativelyExecute(&later) || !tree.dominates(&call, &later) ||
      !all_of(later.operand_values(), is_before)) {
    return false;
  }
  const auto ends_there = [&](const User* user) {
    return user == &later || user == &call || is_before(user);
  };
  const DataLayout& sizes = call.getDataLayout();
  std::uint64_t saved = 0;
  for (Value* const operand :
       SmallPtrSet<Value*, 4>{later.value_op_begin(), later.value_op_end()}) {
    if (isa<Instruction>(operand) && all_of(operand->users(), ends_there))
      saved += sizes.getTypeStoreSize(operand->getType());
  }
  return saved > sizes.getTypeStoreSize(later.getType());
}

}  // namespace

void shrink_frames(Module& module) {
  for (Function* function : bodies_of(module)) {
    for (CallInst* const call : self_calls(*function)) {
      const DominatorTree tree{*function};
      for_each_in(*function, [&](Instruction& later) {
        if (!saves_room(later, *call, tree)) return;
        later.dropUBImplyingAttrsAndMetadata();
        later.moveBefore(*call->getParent(), call->getIterator());
      });
    }
  }
}

}  // namespace tandem::compiler
