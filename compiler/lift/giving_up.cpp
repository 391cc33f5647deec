// A place that gives up is a call that holds its cause as text. Once inlining has shown which of
// the user's lines it belongs to, `number_reasons` puts the two in a table and drops all debug
// information.

#include "lift/giving_up.hpp"

#include "passes.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tandem::compiler {
namespace {

constexpr StringLiteral cause_attribute = "tandem-cause";

/// The innermost line that is not in a system header, if there is one.
std::string source_line(const DILocation* location) {
  const auto is_system = [](const DILocation& at) {
    const StringRef file = at.getFilename();
    return file.starts_with("/usr/") || file.contains("/include/c++/") ||
           file.contains("/tandem/detail/");
  };
  const DILocation* chosen = nullptr;
  for (; location != nullptr; location = location->getInlinedAt()) {
    if (location->getLine() == 0) continue;
    if (chosen == nullptr || !is_system(*location)) chosen = location;
    if (!is_system(*location)) break;
  }
  return chosen == nullptr
             ? ""
             : (", at " + chosen->getFilename() + ":" + Twine{chosen->getLine()}).str();
}

}  // namespace

void give_up(Instruction& at, const Twine& cause) {
  Instruction& first = isa<PHINode>(at) ? *at.getParent()->getFirstInsertionPt() : at;
  IRBuilder<> builder{&first};
  CallInst* const call =
      call_named(builder, "tandem_item_give_up", builder.getVoidTy(), {builder.getInt32(0)});
  call->addFnAttr(Attribute::get(at.getContext(), cause_attribute, cause.str()));
  Function& callee = *call->getCalledFunction();
  callee.setOnlyAccessesInaccessibleMemory();
  for (const auto kind :
       {Attribute::NoReturn, Attribute::NoUnwind, Attribute::Cold, Attribute::NoMerge}) {
    callee.addFnAttr(kind);
  }
  changeToUnreachable(&first);
}

StringRef cause_of(const Instruction& instruction) {
  const auto* const call = dyn_cast<CallInst>(&instruction);
  return call != nullptr ? call->getAttributes().getFnAttr(cause_attribute).getValueAsString() : "";
}

std::vector<std::string> number_reasons(Module& module) {
  std::vector<std::string> reasons;
  StringMap<unsigned> numbers;
  for (Function* function : bodies_of(module)) {
    for_each_in<CallInst>(*function, [&](CallInst& call) {
      if (cause_of(call).empty()) return;
      const std::string text = cause_of(call).str() + source_line(call.getDebugLoc().get());
      const auto [entry, is_new] = numbers.try_emplace(text, reasons.size());
      if (is_new) reasons.push_back(text);
      const unsigned number = unsigned(layout::Reason::first_in_code) + entry->second;
      call.setArgOperand(0, ConstantInt::get(call.getArgOperand(0)->getType(), number));
      call.setAttributes({});
    });
  }
  if (Function* const callee = module.getFunction("tandem_item_give_up"))
    callee->removeFnAttr(Attribute::NoMerge);
  StripDebugInfo(module);
  return reasons;
}

}  // namespace tandem::compiler
