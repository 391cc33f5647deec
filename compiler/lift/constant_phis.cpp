// Flattening leaves a value that only some places need in phis, whose other inputs are poison. Once
// the loop has joined its caller, many turn out to have one value throughout. This puts it in their
// place, which frees a register, and keeps a local's address from getting about.

#include "passes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>

namespace tandem::compiler {
namespace {

/// The only value but poison that can reach `phi`, if it is made before all the phis on the way.
Value* only_input(PHINode& phi, const DominatorTree& tree) {
  SmallSetVector<PHINode*, 8> web;
  web.insert(&phi);
  Value* only = nullptr;
  for (std::size_t i = 0; i < web.size(); ++i) {
    for (Value* const input : web[i]->incoming_values()) {
      if (auto* const next = dyn_cast<PHINode>(input)) {
        web.insert(next);
      } else if (!isa<UndefValue>(input)) {
        if (only != nullptr && only != input) return nullptr;
        only = input;
      }
    }
  }
  const auto comes_later = [&](const PHINode* each) { return tree.dominates(only, each); };
  return only != nullptr && all_of(web, comes_later) ? only : nullptr;
}

}  // namespace

void remove_constant_phis(Module& module) {
  for (Function* function : bodies_of(module)) {
    const DominatorTree tree{*function};
    for_each_in<PHINode>(*function, [&](PHINode& phi) {
      if (Value* const only = only_input(phi, tree)) replace(phi, only);
    });
  }
}

}  // namespace tandem::compiler
