// A function that is called is copied. One that is only named, like
// any global, becomes a *symbol*: a global without memory of its own, which stands for the CPU's
// address. A constant's symbol shows its value to the optimiser.

#include "lift/importer.hpp"

#include "lift/giving_up.hpp"
#include "lift/math_functions.hpp"
#include "optimise.hpp"
#include "passes.hpp"

#include <llvm/IR/InlineAsm.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace tandem::compiler {
namespace {

/// Past this, a loop's further functions give up, so that the link ends in a sensible time.
constexpr std::size_t most_instructions = 400'000;

bool is_throw(const Function& callee) {
  const StringRef name = callee.getName();
  return name == "__cxa_allocate_exception" || name == "__cxa_throw" || name == "__cxa_rethrow" ||
         name == "__cxa_bad_cast" || (callee.doesNotReturn() && name.contains_insensitive("throw"));
}

bool is_label(const Constant& constant) { return isa<BlockAddress>(constant); }

bool is_thread_local(const Constant& constant) {
  return isa<GlobalValue>(constant) && cast<GlobalValue>(constant).isThreadLocal();
}

bool any_part(const Value& value, bool (*matches)(const Constant&)) {
  const auto* const constant = dyn_cast<Constant>(&value);
  if (constant == nullptr) return false;
  return matches(*constant) ||
         (!isa<GlobalValue>(constant) &&
          any_of(constant->operands(), [&](const Use& part) { return any_part(*part, matches); }));
}

/// If it does not, the optimiser removes them.
bool reads_variable_arguments(const Function& function) {
  const auto starts = [](const Instruction& instruction) { return isa<VAStartInst>(instruction); };
  return function.isVarArg() &&
         (function.isDeclaration() || any_of(instructions(function), starts));
}

/// Of a function of numbers, or of one in support/.
void declare_effects(CallInst& call) {
  Function& callee = *call.getCalledFunction();
  call.setAttributes({});
  callee.setDoesNotThrow();
  if (!callee.getName().starts_with("tandem_")) callee.setDoesNotAccessMemory();
  if (callee.getName() == "tandem_is_new_standard") callee.setDoesNotAccessMemory();
  if (!callee.getName().starts_with(item_prefix)) callee.setWillReturn();
}

}  // namespace

Function* Importer::definition_of(Function& callee) const {
  if (callee.hasLocalLinkage()) return &callee;
  for (const Module* module : {&program_, &library_}) {
    GlobalValue* const named = module->getNamedValue(callee.getName());
    if (named == nullptr || named->hasLocalLinkage()) continue;
    auto* const function = dyn_cast_or_null<Function>(named->getAliaseeObject());
    if (function != nullptr && !function->isDeclaration() &&
        function->getFunctionType() == callee.getFunctionType()) {
      return function;
    }
  }
  return nullptr;
}

Function& Importer::copy_of(Function& source) {
  Function*& copy = copies_[&source];
  if (copy == nullptr) {
    // No later pass can mistake it for a function that it calls by name.
    copy = Function::Create(source.getFunctionType(), GlobalValue::InternalLinkage,
                            "lifted_" + source.getName().ltrim('\1'), lifted_);
    bodies_to_copy_.emplace_back(&source, copy);
  }
  return *copy;
}

void Importer::check(Instruction& instruction, const Function& source) const {
  if (isa<IndirectBrInst, CallBrInst>(instruction))
    return give_up(instruction, "uses a computed goto");
  for (const Value* operand : instruction.operand_values()) {
    if (any_part(*operand, is_label)) return give_up(instruction, "uses a computed goto");
    if (any_part(*operand, is_thread_local)) {
      return give_up(instruction, "uses a thread_local variable");
    }
  }
  auto* const call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr || !cause_of(*call).empty()) return;
  if (const auto* const code = dyn_cast<InlineAsm>(call->getCalledOperand())) {
    return give_up(*call, "runs the assembly '" +
                              StringRef{code->getAsmString()}.split('\n').first.take_front(40) +
                              "'");
  }
  auto* const callee =
      dyn_cast_or_null<Function>(cast<GlobalValue>(call->getCalledOperand())->getAliaseeObject());
  const StringRef name = call->getCalledOperand()->getName();
  if (callee != nullptr && callee->isIntrinsic()) return;
  if (callee != nullptr && is_throw(*callee)) return give_up(*call, "throws an exception");
  if (name == "tandem_decline") {
    return give_up(*call, "calls " + readable_name(source.getName()) +
                              " in a way that only the CPU's version takes");
  }
  const std::string calls = "calls " + readable_name(name);
  if (callee == nullptr || isa<GlobalIFunc>(call->getCalledOperand()) ||
      callee->getFunctionType() != call->getFunctionType() || reads_variable_arguments(*callee)) {
    return give_up(*call, calls);
  }
  if (callee->doesNotReturn()) return give_up(*call, calls + never_returns);
  const bool is_support = source.getParent() == &library_ && name.starts_with("tandem_");
  if (definition_of(*callee) == nullptr && !is_support && !may_stay_declared(*callee)) {
    return give_up(*call, calls + ", which has no source in the link");
  }
  if (instructions_ > most_instructions && definition_of(*callee) != nullptr &&
      !copies_.contains(definition_of(*callee))) {
    give_up(*call, calls + ", and the loop reaches too much code");
  }
}

void Importer::redirect(Instruction& instruction) {
  auto* const call = dyn_cast<CallInst>(&instruction);
  if (call != nullptr) {
    auto& callee = *cast<Function>(cast<GlobalValue>(call->getCalledOperand())->getAliaseeObject());
    call->setMetadata(call_annotation, nullptr);
    if (callee.getParent() == &lifted_) {
      // A pass has made it.
    } else if (Function* const definition = definition_of(callee)) {
      call->setCalledFunction(&copy_of(*definition));
      call->setCallingConv(CallingConv::C);
      call->setTailCallKind(CallInst::TCK_None);
      call->setAttributes({});
    } else {
      call->setCalledFunction(
          lifted_.getOrInsertFunction(callee.getName(), callee.getFunctionType()));
      if (!callee.isIntrinsic()) declare_effects(*call);
    }
  }
  for (Use& operand : instruction.operands()) {
    if (!isa<Constant>(operand) || (call != nullptr && call->isCallee(&operand))) continue;
    operand.set(MapValue(operand.get(), symbols_, RF_NoModuleLevelChanges, nullptr, this));
  }
}

void Importer::copy_body(Function& source, Function& copy) {
  copy.setAttributes(source.getAttributes());
  copy.setSubprogram(source.getSubprogram());
  ValueToValueMapTy locals;
  for (auto [from, to] : zip(source.args(), copy.args())) locals[&from] = &to;
  for (const BasicBlock& block : source)
    locals[&block] = CloneBasicBlock(&block, locals, "", &copy);
  for (Instruction& instruction : make_early_inc_range(instructions(copy))) {
    instruction.dropDbgRecords();
    instruction.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    if (isa<DbgInfoIntrinsic>(instruction)) {
      instruction.eraseFromParent();
      continue;
    }
    for (Use& operand : instruction.operands()) {
      if (Value* const local = locals.lookup(operand.get())) operand.set(local);
    }
    if (auto* const phi = dyn_cast<PHINode>(&instruction)) {
      for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
        phi->setIncomingBlock(i, cast<BasicBlock>(locals[phi->getIncomingBlock(i)]));
      }
    }
  }

  drop_cpu_conventions(copy);
  reset_function(copy);
  lower_assembly(copy);
  targets_.make_direct(copy);
  for_each_in(copy, [&](Instruction& instruction) { check(instruction, source); });
  cut_dead_ends(copy);
  for (Instruction& instruction : instructions(copy)) redirect(instruction);
  instructions_ += copy.getInstructionCount();
}

Value* Importer::materialize(Value* value) {
  auto* const global = dyn_cast<GlobalValue>(value);
  if (global == nullptr || global->getParent() == &lifted_) return nullptr;
  if (auto* const alias = dyn_cast<GlobalAlias>(global);
      alias != nullptr && isa<GlobalObject>(alias->getAliasee())) {
    Value* const known = symbols_.lookup(alias->getAliasee());
    return known != nullptr ? known
                            : &*(symbols_[alias->getAliasee()] = materialize(alias->getAliasee()));
  }
  auto* const variable = dyn_cast<GlobalVariable>(global);
  Type* const byte = Type::getInt8Ty(value->getContext());
  auto* const symbol =
      new GlobalVariable{lifted_,
                         variable != nullptr ? variable->getValueType() : byte,
                         variable != nullptr && variable->isConstant(),
                         global->hasExternalWeakLinkage() ? GlobalValue::ExternalWeakLinkage
                                                          : GlobalValue::ExternalLinkage,
                         nullptr,
                         "cpu." + Twine{origins_.size()}};
  origins_[symbol->getName()] = global;
  symbol->setAlignment(variable != nullptr ? variable->getAlign() : Align{});
  // Or else shared_ptr would count without atomics.
  if (global->getName() == "__libc_single_threaded") {
    symbol->setConstant(true);
    symbol->setLinkage(GlobalValue::LinkOnceODRLinkage);
    symbol->setInitializer(Constant::getNullValue(symbol->getValueType()));
  } else if (variable != nullptr && variable->isConstant() &&
             variable->hasDefinitiveInitializer()) {
    values_to_copy_.emplace_back(variable, symbol);
  }
  return symbol;
}

void Importer::finish() {
  for (; !bodies_to_copy_.empty(); bodies_to_copy_.pop_front()) {
    copy_body(*bodies_to_copy_.front().first, *bodies_to_copy_.front().second);
  }
  for (; !values_to_copy_.empty(); values_to_copy_.pop_front()) {
    const auto [variable, symbol] = values_to_copy_.front();
    if (any_part(*variable->getInitializer(), is_label)) continue;
    symbol->setInitializer(
        MapValue(variable->getInitializer(), symbols_, RF_NoModuleLevelChanges, nullptr, this));
    symbol->setLinkage(GlobalValue::LinkOnceODRLinkage);
  }
  // The optimiser may delete any of them.
  copies_.clear();
  symbols_.clear();
}

void Importer::import_root(Function& root) {
  Function& copy = copy_of(root);
  copy.setName(root_name);
  copy.setLinkage(GlobalValue::ExternalLinkage);
  finish();
}

bool Importer::import_declared() {
  bool has_imported = false;
  for (Function& declared : make_early_inc_range(lifted_)) {
    Function* const source = library_.getFunction(declared.getName());
    if (!declared.isDeclaration() || source == nullptr || source->isDeclaration()) continue;
    declared.replaceAllUsesWith(&copy_of(*source));
    declared.eraseFromParent();
    has_imported = true;
  }
  finish();
  return has_imported;
}

Constant* Importer::origin_of(StringRef symbol) {
  GlobalValue* const global = origins_.lookup(symbol);
  if (global->getParent() == &program_) return global;
  const auto* const variable = dyn_cast<GlobalVariable>(global);
  if (variable == nullptr) {
    return cast<Constant>(
        program_.getOrInsertFunction(global->getName(), cast<Function>(global)->getFunctionType())
            .getCallee());
  }
  if (!variable->hasInitializer())
    return program_.getOrInsertGlobal(variable->getName(), variable->getValueType());
  // One of the library's constants, none of which holds a pointer.
  auto* const copy =
      new GlobalVariable{program_, variable->getValueType(), true, GlobalValue::PrivateLinkage,
                         const_cast<Constant*>(variable->getInitializer())};
  copy->setAlignment(variable->getAlign());
  return copy;
}

}  // namespace tandem::compiler
