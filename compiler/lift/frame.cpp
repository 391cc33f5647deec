#include "lift/frame.hpp"

namespace tandem::compiler {
namespace {

constexpr unsigned word_bits = 32;
constexpr unsigned words_per_quad = 4;
constexpr Align quad_alignment = Align::Constant<layout::quad_bytes>();

/// The members of a structure or an array.
SmallVector<Type*> parts_of(Type* type) {
  if (type->isArrayTy())
    return SmallVector<Type*>(type->getArrayNumElements(), type->getArrayElementType());
  return SmallVector<Type*>{type->subtypes()};
}

unsigned words_of(const DataLayout& sizes, Type* type) {
  if (!type->isAggregateType()) return divideCeil(sizes.getTypeSizeInBits(type), word_bits);
  unsigned words = 0;
  for (Type* const part : parts_of(type)) words += words_of(sizes, part);
  return words;
}

const DataLayout& sizes_at(IRBuilder<>& builder) {
  return builder.GetInsertBlock()->getDataLayout();
}

void take_apart(IRBuilder<>& builder, Value* value, SmallVectorImpl<Value*>& words) {
  Type* const type = value->getType();
  if (type->isAggregateType()) {
    for (unsigned i = 0; i < parts_of(type).size(); ++i)
      take_apart(builder, builder.CreateExtractValue(value, i), words);
    return;
  }
  const DataLayout& sizes = sizes_at(builder);
  // Or one lane of a vector that is poison would spread to the others.
  if (type->isVectorTy()) value = builder.CreateFreeze(value);
  if (type->isPtrOrPtrVectorTy()) value = builder.CreatePtrToInt(value, sizes.getIntPtrType(type));
  value = builder.CreateBitCast(value, builder.getIntNTy(sizes.getTypeSizeInBits(type)));
  for (unsigned i = 0; i < words_of(sizes, type); ++i) {
    Value* const rest = i == 0 ? value : builder.CreateLShr(value, std::uint64_t{word_bits} * i);
    words.push_back(builder.CreateZExtOrTrunc(rest, builder.getInt32Ty()));
  }
}

/// It takes its own from the front of `words`.
Value* put_together(IRBuilder<>& builder, Type* type, ArrayRef<Value*>& words) {
  if (type->isAggregateType()) {
    Value* whole = PoisonValue::get(type);
    for (const auto [i, part] : enumerate(parts_of(type)))
      whole = builder.CreateInsertValue(whole, put_together(builder, part, words), i);
    return whole;
  }
  const DataLayout& sizes = sizes_at(builder);
  Value* bits = builder.getIntN(sizes.getTypeSizeInBits(type), 0);
  for (unsigned i = 0; i < words_of(sizes, type); ++i, words = words.drop_front()) {
    Value* const word = builder.CreateZExtOrTrunc(words.front(), bits->getType());
    bits = builder.CreateOr(builder.CreateShl(word, std::uint64_t{word_bits} * i), bits);
  }
  if (!type->isPtrOrPtrVectorTy()) return builder.CreateBitCast(bits, type);
  return builder.CreateIntToPtr(builder.CreateBitCast(bits, sizes.getIntPtrType(type)), type);
}

Value* quad_at(IRBuilder<>& builder, Value* frame, unsigned quad) {
  return builder.CreateConstGEP1_64(builder.getInt8Ty(), frame, quad * layout::quad_bytes);
}

Type* quad_type(IRBuilder<>& builder) {
  return FixedVectorType::get(builder.getInt32Ty(), words_per_quad);
}

}  // namespace

Frame::Frame(ArrayRef<AllocaInst*> slots) : slots_{slots} {
  unsigned words = 0;
  for (const AllocaInst* slot : slots)
    words += words_of(slot->getDataLayout(), slot->getAllocatedType());
  quads_ = divideCeil(words, words_per_quad);
}

void Frame::push(IRBuilder<>& builder) const {
  SmallVector<Value*> words;
  for (AllocaInst* const slot : slots_)
    take_apart(builder, builder.CreateLoad(slot->getAllocatedType(), slot), words);
  words.resize(quads_ * words_per_quad, builder.getInt32(0));
  Value* const frame = builder.CreateIntToPtr(
      call_named(
          builder, "tandem_item_push", builder.getInt64Ty(),
          {builder.getInt64(quads_ * layout::quad_bytes), builder.getInt64(layout::quad_bytes)}),
      builder.getPtrTy());
  for (unsigned q = 0; q < quads_; ++q) {
    Value* quad = PoisonValue::get(quad_type(builder));
    for (unsigned i = 0; i < words_per_quad; ++i)
      quad = builder.CreateInsertElement(quad, words[q * words_per_quad + i], i);
    builder.CreateAlignedStore(quad, quad_at(builder, frame, q), quad_alignment);
  }
}

void Frame::pop(IRBuilder<>& builder) const {
  Value* const address = call_named(builder, "tandem_item_stack", builder.getInt64Ty());
  Value* const frame = builder.CreateIntToPtr(address, builder.getPtrTy());
  SmallVector<Value*> words;
  for (unsigned q = 0; q < quads_; ++q) {
    Value* const quad =
        builder.CreateAlignedLoad(quad_type(builder), quad_at(builder, frame, q), quad_alignment);
    for (unsigned i = 0; i < words_per_quad; ++i)
      words.push_back(builder.CreateExtractElement(quad, i));
  }
  ArrayRef<Value*> rest{words};
  for (AllocaInst* const slot : slots_)
    builder.CreateStore(put_together(builder, slot->getAllocatedType(), rest), slot);
  call_named(builder, "tandem_item_set_stack", builder.getVoidTy(),
             {builder.CreateAdd(address, builder.getInt64(quads_ * layout::quad_bytes))});
}

}  // namespace tandem::compiler
