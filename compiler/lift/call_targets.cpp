// A function pointer keeps the CPU's value, so lifted code cannot jump to it. It compares it with
// the CPU's address of each candidate instead. A candidate that is missed only makes a unit give
// up.

#include "lift/call_targets.hpp"

#include "lift/giving_up.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/TypeMetadataUtils.h>

namespace tandem::compiler {
namespace {

struct AddressUses {
  bool is_in_table = false;
  bool is_elsewhere = false;

  void add(const Value& value) {
    for (const Use& use : value.uses()) {
      const User* const user = use.getUser();
      if (const auto* const global = dyn_cast<GlobalVariable>(user)) {
        const StringRef name = global->getName();
        if (name.starts_with("llvm.")) continue;
        (name.starts_with("_ZTV") || name.starts_with("_ZTC") ? is_in_table : is_elsewhere) = true;
      } else if (isa<Instruction>(user)) {
        is_elsewhere |= !isa<CallBase>(user) || !cast<CallBase>(user)->isCallee(&use);
      } else if (!isa<Function>(user)) {
        add(*user);
      }
    }
  }
};

}  // namespace

CallTargets::CallTargets(Module& program) : program_{program} {
  for (Function& function : program) {
    AddressUses uses;
    uses.add(function);
    if (uses.is_in_table || uses.is_elsewhere) {
      taken_[function.getFunctionType()].push_back({&function, !uses.is_elsewhere});
    }
  }
  for (GlobalVariable& table : program.globals()) {
    SmallVector<MDNode*> types;
    if (table.hasInitializer()) table.getMetadata(LLVMContext::MD_type, types);
    for (const MDNode* type : types) {
      tables_[type->getOperand(1)].push_back(
          {&table, mdconst::extract<ConstantInt>(type->getOperand(0))->getZExtValue()});
    }
  }
}

std::vector<Function*> CallTargets::candidates(const CallInst& call) const {
  const MDNode* const annotation = call.getMetadata(call_annotation);
  SetVector<Function*> found;
  if (annotation != nullptr && annotation->getNumOperands() == 2) {
    const std::uint64_t slot =
        mdconst::extract<ConstantInt>(annotation->getOperand(1))->getZExtValue();
    for (const auto [table, offset] : tables_.lookup(annotation->getOperand(0))) {
      Constant* const entry = getPointerAtOffset(table->getInitializer(), offset + slot, program_);
      auto* const target =
          entry != nullptr ? dyn_cast<Function>(entry->stripPointerCastsAndAliases()) : nullptr;
      if (target != nullptr && target->getFunctionType() == call.getFunctionType())
        found.insert(target);
    }
  } else {
    for (const auto [function, is_only_virtual] : taken_.lookup(call.getFunctionType())) {
      if (annotation == nullptr || !is_only_virtual) found.insert(function);
    }
  }
  return {found.begin(), found.end()};
}

void CallTargets::make_direct(Function& function) const {
  for_each_in<CallInst>(function, [&](CallInst& call) {
    Value* const pointer = call.getCalledOperand();
    if (call.isInlineAsm() || isa<GlobalValue>(pointer)) return;
    BasicBlock* const after = call.getParent()->splitBasicBlock(call.getNextNode());
    PHINode* result = nullptr;
    if (!call.use_empty()) {
      result = IRBuilder<>{after, after->begin()}.CreatePHI(call.getType(), 0);
      call.replaceAllUsesWith(result);
      result->addIncoming(&call, call.getParent());
    }
    for (Function* const candidate : candidates(call)) {
      Instruction* const end =
          branch_if(IRBuilder<>{&call}.CreateICmpEQ(pointer, candidate), call, true);
      end->getParent()->getSinglePredecessor()->getTerminator()->setMetadata(LLVMContext::MD_prof,
                                                                             nullptr);
      end->setSuccessor(0, after);
      auto* const direct = cast<CallInst>(IRBuilder<>{end}.Insert(call.clone()));
      direct->setCalledOperand(candidate);
      direct->setDebugLoc(call.getDebugLoc());
      if (result != nullptr) result->addIncoming(direct, end->getParent());
    }
    give_up(call, "calls through a pointer to a function that has no source in the link");
  });
}

}  // namespace tandem::compiler
