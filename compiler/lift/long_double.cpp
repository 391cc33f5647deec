// No GPU has the x87's `long double`, which <random> computes with. Its libm calls there have
// constant arguments, so they are worked out here, by the linker's own libm. What is left of its
// arithmetic becomes calls of library/long_double.cpp, on the value's 80 bits.

#include "passes.hpp"

#include <llvm/ADT/StringMap.h>

#include <cmath>
#include <cstring>
#include <limits>

namespace tandem::compiler {
namespace {

bool is_long_double(const Value* value) { return value->getType()->isX86_FP80Ty(); }

Constant* fold_call(const CallInst& call) {
  using Unary = long double (*)(long double);
  static const StringMap<Unary> functions{{"log", logl},     {"log2", log2l}, {"log10", log10l},
                                          {"exp", expl},     {"exp2", exp2l}, {"sqrt", sqrtl},
                                          {"floor", floorl}, {"ceil", ceill}, {"sin", sinl},
                                          {"cos", cosl},     {"atan", atanl}, {"acos", acosl}};
  StringRef name = callee_name(call);
  name = name.consume_front("llvm.") ? name.split('.').first : name.drop_back(name.empty() ? 0 : 1);
  const auto* const argument =
      call.arg_size() == 1 ? dyn_cast<ConstantFP>(call.getArgOperand(0)) : nullptr;
  if (std::numeric_limits<long double>::digits != 64 || argument == nullptr ||
      !is_long_double(argument) || !functions.contains(name) ||
      !call.getCalledFunction()->isDeclaration()) {
    return nullptr;
  }
  constexpr std::size_t bytes = 10;
  long double value = 0;
  std::memcpy(&value, argument->getValueAPF().bitcastToAPInt().getRawData(), bytes);
  value = functions.lookup(name)(value);
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), &value, bytes);
  return ConstantFP::get(call.getContext(),
                         APFloat{APFloat::x87DoubleExtended(), APInt{80, words}});
}

/// Rewrites one instruction on integers, between casts that cancel out once all are rewritten.
class SoftFloat {
 public:
  explicit SoftFloat(Instruction& instruction) : old_{instruction}, builder_{&instruction} {}

  /// Null if it is left as it is.
  Value* rewrite() {
    Value* const result = compute();
    return result != nullptr && is_long_double(&old_)
               ? builder_.CreateBitCast(result, old_.getType())
               : result;
  }

 private:
  Value* bits(unsigned operand) { return builder_.CreateBitCast(old_.getOperand(operand), bits_); }
  Value* negated(Value* x) { return builder_.CreateXor(x, APInt::getSignMask(80)); }

  Value* call(StringRef name, Type* result, SmallVector<Value*> arguments) {
    Type* const wide = builder_.getInt128Ty();
    Type* const pair = FixedVectorType::get(builder_.getInt64Ty(), 2);
    for (Value*& argument : arguments) {
      if (argument->getType() == bits_)
        argument = builder_.CreateBitCast(builder_.CreateZExt(argument, wide), pair);
    }
    Value* const value = call_named(builder_, ("tandem_f80_" + name).str(),
                                    result == bits_ ? pair : result, arguments);
    return result == bits_ ? builder_.CreateTrunc(builder_.CreateBitCast(value, wide), bits_)
                           : value;
  }

  Value* convert() {
    Value* const from = old_.getOperand(0);
    Type* const other = is_long_double(from) ? old_.getType() : from->getType();
    if (other->getPrimitiveSizeInBits() > 64 || other->is16bitFPTy()) return nullptr;
    Type* const word = builder_.getInt64Ty();
    Type* const real = builder_.getDoubleTy();
    switch (old_.getOpcode()) {
      case Instruction::UIToFP:
        return call("from_unsigned", bits_, {builder_.CreateZExt(from, word)});
      case Instruction::SIToFP:
        return call("from_signed", bits_, {builder_.CreateSExt(from, word)});
      case Instruction::FPExt:
        return call("from_double", bits_, {builder_.CreateFPExt(from, real)});
      case Instruction::FPTrunc: {
        const fltSemantics& format = other->getFltSemantics();
        Value* const digits = builder_.getInt32(APFloat::semanticsPrecision(format));
        Value* const range = builder_.getInt32(APFloat::semanticsMaxExponent(format) - 1);
        return builder_.CreateFPTrunc(call("to_double", real, {bits(0), digits, range}), other);
      }
      default:
        return builder_.CreateTrunc(call("to_integer", word, {bits(0)}), other);
    }
  }

  // A NaN gives up, so the ordered and the unordered comparison agree.
  Value* compare() {
    Value* const order = call("compare", builder_.getInt32Ty(), {bits(0), bits(1)});
    Type* const real = builder_.getFloatTy();
    return builder_.CreateFCmp(cast<FCmpInst>(old_).getPredicate(),
                               builder_.CreateSIToFP(order, real), ConstantFP::getZero(real));
  }

  Value* join(PHINode& old) {
    PHINode* const phi = builder_.CreatePHI(bits_, old.getNumIncomingValues());
    for (BasicBlock* from : old.blocks()) {
      const int earlier = phi->getBasicBlockIndex(from);
      phi->addIncoming(earlier >= 0 ? phi->getIncomingValue(earlier)
                                    : IRBuilder<>{from->getTerminator()}.CreateBitCast(
                                          old.getIncomingValueForBlock(from), bits_),
                       from);
    }
    builder_.SetInsertPoint(old.getParent()->getFirstInsertionPt());
    return phi;
  }

  Value* compute() {
    switch (old_.getOpcode()) {
      case Instruction::FAdd:
        return call("add", bits_, {bits(0), bits(1)});
      case Instruction::FSub:
        return call("add", bits_, {bits(0), negated(bits(1))});
      case Instruction::FMul:
        return call("multiply", bits_, {bits(0), bits(1)});
      case Instruction::FDiv:
        return call("divide", bits_, {bits(0), bits(1)});
      case Instruction::FNeg:
        return negated(bits(0));
      case Instruction::FCmp:
        return compare();
      case Instruction::PHI:
        return join(cast<PHINode>(old_));
      case Instruction::Freeze:
        return builder_.CreateFreeze(bits(0));
      case Instruction::Select:
        return builder_.CreateSelect(old_.getOperand(0), bits(1), bits(2));
      case Instruction::Load:
        return builder_.CreateAlignedLoad(bits_, old_.getOperand(0), access_alignment(old_));
      case Instruction::Store:
        return builder_.CreateAlignedStore(bits(0), old_.getOperand(1), access_alignment(old_));
      case Instruction::BitCast:
        return nullptr;
      case Instruction::Call:
        return callee_name(old_) == "llvm.fabs.f80"
                   ? builder_.CreateAnd(bits(0), APInt::getSignedMaxValue(80))
                   : nullptr;
      default:
        return isa<CastInst>(old_) ? convert() : nullptr;
    }
  }

  Instruction& old_;
  IRBuilder<> builder_;
  Type* bits_ = builder_.getIntNTy(80);
};

}  // namespace

bool fold_long_double_calls(Module& module) {
  bool has_changed = false;
  for (Function* function : bodies_of(module)) {
    const FunctionType* const type = function->getFunctionType();
    const auto is_passed = [](const Type* part) { return part->isX86_FP80Ty(); };
    if (any_of(type->subtypes(), is_passed) && !function->hasFnAttribute(Attribute::AlwaysInline)) {
      function->addFnAttr(Attribute::AlwaysInline);
      has_changed = true;
    }
    for_each_in<CallInst>(*function, [&](CallInst& call) {
      Constant* const value = fold_call(call);
      if (value != nullptr) replace(call, value);
      has_changed |= value != nullptr;
    });
  }
  return has_changed;
}

void lower_long_double(Module& module) {
  for (Function* function : bodies_of(module)) {
    for_each_in(*function, [](Instruction& instruction) {
      if (instruction.isAtomic() ||
          !(is_long_double(&instruction) || any_of(instruction.operand_values(), is_long_double)))
        return;
      if (Value* const value = SoftFloat{instruction}.rewrite()) replace(instruction, value);
    });
    for_each_in<BitCastInst>(*function, [](BitCastInst& outer) {
      const auto* const inner = dyn_cast<BitCastInst>(outer.getOperand(0));
      if (inner == nullptr || !is_long_double(inner) || is_long_double(&outer)) return;
      replace(outer, IRBuilder<>{&outer}.CreateBitCast(inner->getOperand(0), outer.getType()));
    });
    for_each_in<BitCastInst>(*function, [](BitCastInst& cast) {
      if (cast.use_empty()) cast.eraseFromParent();
    });
  }
}

}  // namespace tandem::compiler
