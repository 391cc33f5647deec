// Replaces the inline assembly that libraries use as a barrier, a comment or a pause, and Eigen's
// minimum and maximum. Any other is left, and gives up.

#include "passes.hpp"

#include <llvm/IR/InlineAsm.h>

namespace tandem::compiler {
namespace {

bool does_nothing(StringRef text) {
  SmallVector<StringRef> lines;
  text.split(lines, '\n');
  return all_of(lines, [](StringRef line) {
    line = line.trim().rtrim(';');
    return line.empty() || line.starts_with("#") || line == "pause" || line == "nop" ||
           line == "rep; nop" || line == "rep nop";
  });
}

/// Each output gets the input that is tied to it. False if one has none.
bool pass_through(CallInst& call, const InlineAsm& code) {
  const InlineAsm::ConstraintInfoVector constraints = code.ParseConstraints();
  SmallVector<Value*> arguments;  // One for each constraint, or null.
  unsigned next = 0;
  for (const InlineAsm::ConstraintInfo& constraint : constraints) {
    arguments.push_back(constraint.hasArg() ? call.getArgOperand(next++) : nullptr);
  }
  IRBuilder<> builder{&call};
  Value* result = call.getType()->isVoidTy() ? nullptr : PoisonValue::get(call.getType());
  unsigned results = 0;
  for (const auto [i, constraint] : enumerate(constraints)) {
    if (constraint.Type != InlineAsm::isOutput) continue;
    const int tied = constraint.isMultipleAlternative
                         ? constraint.multipleAlternatives.front().MatchingInput
                         : constraint.MatchingInput;
    if (constraint.isIndirect) {
      if (tied >= 0) builder.CreateStore(arguments[tied], arguments[i]);
      continue;
    }
    const bool is_one_of_many = call.getType()->isStructTy();
    Type* const type =
        is_one_of_many ? call.getType()->getStructElementType(results) : call.getType();
    if (tied < 0 || arguments[tied]->getType() != type) return false;
    result = is_one_of_many ? builder.CreateInsertValue(result, arguments[tied], results++)
                            : arguments[tied];
  }
  replace(call, result);
  return true;
}

/// `maxpd a, result`, where the result starts as b, or `vmaxpd a, b, result`.
void lower_extremum(CallInst& call, const InlineAsm& code, StringRef text) {
  const bool has_three_operands = text.consume_front("v");
  const bool is_maximum = text.consume_front("max");
  if (!is_maximum && !text.consume_front("min")) return;
  if (!text.consume_front("ps") && !text.consume_front("pd")) return;
  const StringRef constraints = code.getConstraintString();
  const bool is_known = has_three_operands
                            ? text == " $1, $2, $0" && constraints.starts_with("=x,x,x")
                            : text == " $1, $0" && constraints.starts_with("=x,x,0");
  if (!is_known || !call.getType()->isFPOrFPVectorTy()) return;
  IRBuilder<> builder{&call};
  Value* const a = call.getArgOperand(0);
  Value* const b = call.getArgOperand(1);
  replace(call, builder.CreateSelect(
                    is_maximum ? builder.CreateFCmpOGT(b, a) : builder.CreateFCmpOLT(b, a), b, a));
}

}  // namespace

void lower_assembly(Function& function) {
  for_each_in<CallInst>(function, [](CallInst& call) {
    const auto* const code = dyn_cast<InlineAsm>(call.getCalledOperand());
    if (code == nullptr) return;
    const StringRef text = code->getAsmString();
    if (!does_nothing(text) || !pass_through(call, *code)) lower_extremum(call, *code, text);
  });
}

}  // namespace tandem::compiler
