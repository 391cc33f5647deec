// Most SSE and AVX code is generic vector IR already. This rewrites the rest that Eigen and abseil
// use. The two estimates, of a reciprocal and of its root, become exact. Any other gives up.

#include "passes.hpp"

#include <llvm/ADT/Sequence.h>

namespace tandem::compiler {
namespace {

class X86Call {
 public:
  explicit X86Call(CallInst& call) : call_{call}, builder_{&call}, type_{call.getType()} {}

  /// `name` is without its prefix and its instruction set. Null if it is not known.
  Value* rewrite(StringRef name) {
    name.consume_back(".512");
    name.consume_back(".256");
    name.consume_back(".128");
    const auto [operation, form] = name.split('.');
    const bool is_packed = form == "ps" || form == "pd";
    if (is_packed && operation == "max")
      return builder_.CreateSelect(builder_.CreateFCmpOGT(x(0), x(1)), x(0), x(1));
    if (is_packed && operation == "min")
      return builder_.CreateSelect(builder_.CreateFCmpOLT(x(0), x(1)), x(0), x(1));
    if (is_packed && operation == "rcp") return reciprocal(x(0));
    if (is_packed && operation == "rsqrt")
      return reciprocal(builder_.CreateUnaryIntrinsic(Intrinsic::sqrt, x(0)));
    if (is_packed && operation == "hadd") return builder_.CreateFAdd(alternate(0), alternate(1));
    if (is_packed && operation == "round") return round();
    if (operation == "movmsk" || operation == "pmovmskb") return sign_mask();
    if (operation == "pslli" || operation == "psrli" || operation == "psrai")
      return shift(operation);
    if (name == "pshuf.b") return shuffle_bytes();
    if (operation == "psign") return apply_sign();
    if (name == "cvttps2dq" || name == "cvtt.ps2dq") return to_integers(x(0));
    if (name == "cvtps2dq" || name == "cvt.ps2dq")
      return to_integers(builder_.CreateUnaryIntrinsic(Intrinsic::rint, x(0)));
    if (name == "cvttpd2dq" || name == "cvtt.pd2dq") return to_integers(x(0));
    if (name == "cvtpd2dq" || name == "cvt.pd2dq")
      return to_integers(builder_.CreateUnaryIntrinsic(Intrinsic::rint, x(0)));
    if (name == "cvtpd2ps" || name == "cvt.pd2.ps") {
      return padded(
          builder_.CreateFPTrunc(x(0), x(0)->getType()->getWithNewType(builder_.getFloatTy())));
    }
    return nullptr;
  }

 private:
  Value* x(unsigned i) const { return call_.getArgOperand(i); }
  static unsigned length(const Type* type) { return cast<FixedVectorType>(type)->getNumElements(); }
  Value* reciprocal(Value* value) { return builder_.CreateFDiv(ConstantFP::get(type_, 1), value); }

  /// With zeros, up to the result's length.
  Value* padded(Value* value) {
    const SmallVector<int> order = to_vector(seq<int>(0, int(length(type_))));
    return builder_.CreateShuffleVector(value, Constant::getNullValue(value->getType()), order);
  }

  /// The even or odd elements of both operands, within each 128 bits.
  Value* alternate(unsigned parity) {
    const unsigned all = length(type_);
    const unsigned lane = 128 / type_->getScalarSizeInBits();
    SmallVector<int> order;
    for (unsigned i = 0; i < all; ++i) {
      const unsigned pair = 2 * (i % lane);
      order.push_back(int(i / lane * lane + pair % lane + pair / lane * all + parity));
    }
    return builder_.CreateShuffleVector(x(0), x(1), order);
  }

  Value* round() {
    constexpr std::array ways{Intrinsic::rint, Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc};
    const std::uint64_t mode = cast<ConstantInt>(x(1))->getZExtValue();
    return builder_.CreateUnaryIntrinsic(ways.at((mode & 4) != 0 ? 0 : mode & 3), x(0));
  }

  Value* sign_mask() {
    auto* const vector = cast<VectorType>(x(0)->getType());
    Value* const signs =
        builder_.CreateIsNeg(builder_.CreateBitCast(x(0), VectorType::getInteger(vector)));
    return builder_.CreateZExt(builder_.CreateBitCast(signs, builder_.getIntNTy(length(vector))),
                               type_);
  }

  Value* shift(StringRef operation) {
    Value* const most = builder_.getInt32(type_->getScalarSizeInBits() - 1);
    Value* const count = builder_.CreateVectorSplat(
        length(type_),
        builder_.CreateZExtOrTrunc(builder_.CreateBinaryIntrinsic(Intrinsic::umin, x(1), most),
                                   type_->getScalarType()));
    if (operation == "psrai") return builder_.CreateAShr(x(0), count);
    Value* const shifted =
        operation == "pslli" ? builder_.CreateShl(x(0), count) : builder_.CreateLShr(x(0), count);
    return builder_.CreateSelect(builder_.CreateICmpUGT(x(1), most), Constant::getNullValue(type_),
                                 shifted);
  }

  Value* shuffle_bytes() {
    Value* result = PoisonValue::get(type_);
    for (unsigned i = 0; i < length(type_); ++i) {
      Value* const place = builder_.CreateOr(
          builder_.CreateAnd(builder_.CreateExtractElement(x(1), i), 15), i / 16 * 16);
      result = builder_.CreateInsertElement(result, builder_.CreateExtractElement(x(0), place), i);
    }
    return builder_.CreateSelect(builder_.CreateIsNeg(x(1)), Constant::getNullValue(type_), result);
  }

  Value* apply_sign() {
    Value* const signed_value =
        builder_.CreateSelect(builder_.CreateIsNeg(x(1)), builder_.CreateNeg(x(0)), x(0));
    return builder_.CreateSelect(builder_.CreateIsNull(x(1)), x(1), signed_value);
  }

  /// What does not fit becomes the least integer.
  Value* to_integers(Value* reals) {
    Type* const integers = reals->getType()->getWithNewType(builder_.getInt32Ty());
    Value* const fits =
        builder_.CreateFCmpOLT(builder_.CreateUnaryIntrinsic(Intrinsic::fabs, reals),
                               ConstantFP::get(reals->getType(), 0x1p31));
    return padded(builder_.CreateSelect(fits, builder_.CreateFPToSI(reals, integers),
                                        ConstantInt::get(integers, APInt::getSignedMinValue(32))));
  }

  CallInst& call_;
  IRBuilder<> builder_;
  Type* type_;
};

}  // namespace

void lower_x86_intrinsics(Module& module) {
  for (Function* function : bodies_of(module)) {
    for_each_in<CallInst>(*function, [](CallInst& call) {
      StringRef name = callee_name(call);
      if (!name.consume_front("llvm.x86.")) return;
      const auto [set, rest] = name.split('.');
      if (rest == "pause") return replace(call, nullptr);
      if (!set.starts_with("ss") && !set.starts_with("avx")) return;
      if (Value* const value = X86Call{call}.rewrite(rest)) replace(call, value);
    });
  }
}

}  // namespace tandem::compiler
