// Joins functions that call each other into one that calls itself, whose first argument says which
// of them to be. They share its other arguments, and its result has a part for each type of theirs.

#include "lift/call_cycles.hpp"
#include "optimise.hpp"
#include "passes.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

namespace tandem::compiler {
namespace {

/// Finds a place in `pool` for each of `types`, and adds those that it lacks.
SmallVector<unsigned> take_places(SmallVector<Type*>& pool, ArrayRef<Type*> types, unsigned first) {
  SmallVector<unsigned> places;
  for (Type* const type : types) {
    unsigned place = first;
    while (place < pool.size() && (pool[place] != type || is_contained(places, place))) ++place;
    if (place == pool.size()) pool.push_back(type);
    places.push_back(place);
  }
  return places;
}

struct Member {
  Function* function;
  SmallVector<unsigned> arguments;
  SmallVector<unsigned> result;  ///< Empty for `void`.
};

void merge_cycle(const std::vector<Function*>& cycle) {
  LLVMContext& context = cycle.front()->getContext();
  SmallVector<Type*> parameters{Type::getInt32Ty(context)};
  SmallVector<Type*> results;
  std::vector<Member> members;
  for (Function* const function : cycle) {
    Member& member = members.emplace_back(
        Member{function, take_places(parameters, function->getFunctionType()->params(), 1)});
    if (Type* const type = function->getReturnType(); !type->isVoidTy())
      member.result = take_places(results, type, 0);
  }
  Type* const result = StructType::get(context, results);
  Function& merged =
      *Function::Create(FunctionType::get(result, parameters, false), GlobalValue::InternalLinkage,
                        "merged_" + cycle.front()->getName(), cycle.front()->getParent());
  reset_function(merged);

  IRBuilder<> builder{BasicBlock::Create(context, "", &merged)};
  SwitchInst* const choice = builder.CreateSwitch(merged.getArg(0), nullptr);
  for (const auto [number, member] : enumerate(members)) {
    BasicBlock* const block = BasicBlock::Create(context, "", &merged);
    number == 0 ? choice->setDefaultDest(block) : choice->addCase(builder.getInt32(number), block);
    builder.SetInsertPoint(block);
    SmallVector<Value*> arguments;
    for (const unsigned place : member.arguments) arguments.push_back(merged.getArg(place));
    CallInst* const call = builder.CreateCall(member.function, arguments);
    Value* const nothing = Constant::getNullValue(result);
    builder.CreateRet(
        member.result.empty() ? nothing : builder.CreateInsertValue(nothing, call, member.result));
    InlineFunctionInfo inlining;
    InlineFunction(*call, inlining);
  }

  for (const Member& member : members) member.function->deleteBody();
  for (const auto [number, member] : enumerate(members)) {
    for (User* const user : make_early_inc_range(member.function->users())) {
      auto& call = *cast<CallInst>(user);
      builder.SetInsertPoint(&call);
      SmallVector<Value*> arguments;
      for (Type* const type : parameters) arguments.push_back(Constant::getNullValue(type));
      arguments[0] = builder.getInt32(number);
      for (const auto [i, place] : enumerate(member.arguments))
        arguments[place] = call.getArgOperand(i);
      Value* const parts = builder.CreateCall(&merged, arguments);
      replace(call,
              member.result.empty() ? nullptr : builder.CreateExtractValue(parts, member.result));
    }
    member.function->eraseFromParent();
  }
}

}  // namespace

void merge_mutual_recursion(Module& module) {
  for (const std::vector<Function*>& cycle : call_cycles(module)) {
    if (cycle.size() > 1) merge_cycle(cycle);
  }
}

}  // namespace tandem::compiler
