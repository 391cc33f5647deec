// Finds the lengths of literals that inlining has brought to `strlen`. The library's version reads
// whole words, which the optimiser cannot see through, so it stays a call until then.

#include "passes.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace tandem::compiler {
namespace {

constexpr StringLiteral strlen_name = "lifted_strlen";

}  // namespace

void keep_text_lengths_apart(Module& module) {
  if (Function* const length = module.getFunction(strlen_name))
    length->addFnAttr(Attribute::NoInline);
}

bool fold_text_lengths(Module& module) {
  bool has_folded = false;
  for (Function* function : bodies_of(module)) {
    for_each_in<CallInst>(*function, [&](CallInst& call) {
      if (callee_name(call) != strlen_name || call.arg_size() != 1 ||
          !call.getType()->isIntegerTy())
        return;
      if (const std::uint64_t bytes = GetStringLength(call.getArgOperand(0)); bytes != 0) {
        replace(call, ConstantInt::get(call.getType(), bytes - 1));
        has_folded = true;
      }
    });
  }
  return has_folded;
}

}  // namespace tandem::compiler
