// Inlines what the optimiser has left, as long as the whole stays small. A call costs lifted code
// more than it does the CPU's: its arguments' objects need addresses, and the lane's state goes to
// memory. The driver's time to compile grows with the size, so the cheapest functions come first.

#include "lift/call_cycles.hpp"
#include "passes.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

namespace tandem::compiler {
namespace {

constexpr std::size_t most_inlined_instructions = 2500;

bool is_only_called(const Function& function) {
  return !function.use_empty() && !function.hasAddressTaken() &&
         !function.hasFnAttribute(Attribute::NoInline);
}

}  // namespace

bool inline_small_module(Module& module) {
  SmallPtrSet<Function*, 8> left;
  for (const std::vector<Function*>& cycle : call_cycles(module))
    left.insert(cycle.begin(), cycle.end());
  const auto growth = [](const Function* function) {
    return std::size_t{function->getInstructionCount()} * (function->getNumUses() - 1);
  };
  for (bool has_inlined = false;; has_inlined = true) {
    std::vector<Function*> callees = bodies_of(module);
    std::erase_if(callees, [&](Function* callee) {
      return left.contains(callee) || !is_only_called(*callee);
    });
    if (callees.empty()) return has_inlined;
    Function* const callee = *std::ranges::min_element(callees, {}, growth);
    if (module.getInstructionCount() + growth(callee) > most_inlined_instructions)
      return has_inlined;
    for (User* const call : SmallVector<User*>{callee->users()}) {
      InlineFunctionInfo inlining;
      InlineFunction(*cast<CallBase>(call), inlining);
    }
    callee->use_empty() ? callee->eraseFromParent() : void(left.insert(callee));
  }
}

}  // namespace tandem::compiler
