// Gives up as soon as that is certain. A block from which the function cannot return does nothing
// worth doing, such as building an exception's message. Cutting it keeps its callees out of the
// lifted code, and its stores from spoiling the launch.

#include "lift/giving_up.hpp"
#include "passes.hpp"

#include <llvm/ADT/BreadthFirstIterator.h>
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tandem::compiler {
namespace {

/// The furthest is the likeliest cause, since the nearer ones are checks along the way.
Instruction* furthest_giving_up(BasicBlock& from) {
  Instruction* furthest = nullptr;
  for (BasicBlock* block : breadth_first(&from)) {
    for (Instruction& instruction : *block) {
      const StringRef cause = cause_of(instruction);
      if (!cause.empty() && (furthest == nullptr || !cause.ends_with(never_returns)))
        furthest = &instruction;
    }
  }
  return furthest;
}

}  // namespace

void cut_dead_ends(Function& function) {
  removeUnreachableBlocks(function);
  df_iterator_default_set<BasicBlock*> returning;
  for (BasicBlock& block : function) {
    if (!isa<ReturnInst>(block.getTerminator())) continue;
    for ([[maybe_unused]] BasicBlock* before : inverse_depth_first_ext(&block, returning)) {
    }
  }
  struct Cut {
    BasicBlock* block;
    std::string cause;
    DebugLoc location;
  };
  std::vector<Cut> cuts;
  for (BasicBlock& block : function) {
    const auto returns = [&](BasicBlock* other) { return returning.contains(other); };
    if (returns(&block) || !(block.isEntryBlock() || any_of(predecessors(&block), returns)))
      continue;
    if (const Instruction* const end = furthest_giving_up(block)) {
      cuts.push_back({&block, cause_of(*end).str(), end->getDebugLoc()});
    }
  }
  for (const Cut& cut : cuts) {
    Instruction& first = *cut.block->getFirstInsertionPt();
    first.setDebugLoc(cut.location);
    give_up(first, cut.cause);
  }
  removeUnreachableBlocks(function);
}

}  // namespace tandem::compiler
