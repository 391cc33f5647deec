// Turns memcpy, memmove and memset into accesses that can be translated: a short one of known
// length into loads and stores, and any other into a call of the library's.

#include "passes.hpp"

#include <bit>

namespace tandem::compiler {
namespace {

/// False if it is too long.
bool expand(MemIntrinsic& block, std::uint64_t bytes) {
  const auto* const transfer = dyn_cast<MemTransferInst>(&block);
  const Align to = block.getDestAlign().valueOrOne();
  const Align from = transfer != nullptr ? transfer->getSourceAlign().valueOrOne() : to;
  // A target splits a word that is less aligned, but it is translated and marked only once.
  constexpr std::uint64_t word = 8;
  if (bytes > (std::min(to, from).value() >= 4 ? layout::widest_access : 4 * word)) return false;

  IRBuilder<> builder{&block};
  const auto at = [&](Value* base, std::uint64_t offset) {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), base, offset);
  };
  SmallVector<std::pair<std::uint64_t, Value*>> pieces;  // All are read first, for memmove's sake.
  for (std::uint64_t offset = 0, size = 0; offset < bytes; offset += size) {
    size = std::bit_floor(std::min(word, bytes - offset));
    IntegerType* const type = builder.getIntNTy(8 * size);
    Value* const value =
        transfer != nullptr
            ? builder.CreateAlignedLoad(type, at(transfer->getRawSource(), offset),
                                        commonAlignment(from, offset))
            : builder.CreateMul(builder.CreateZExt(block.getArgOperand(1), type),
                                ConstantInt::get(type, APInt::getSplat(8 * size, APInt{8, 1})));
    pieces.emplace_back(offset, value);
  }
  for (const auto& [offset, value] : pieces) {
    builder.CreateAlignedStore(value, at(block.getRawDest(), offset), commonAlignment(to, offset));
  }
  return true;
}

}  // namespace

void lower_block_copies(Module& module) {
  for (Function* function : bodies_of(module)) {
    for_each_in<MemIntrinsic>(*function, [](MemIntrinsic& block) {
      if (!isa<MemTransferInst, MemSetInst>(block) || block.getDestAddressSpace() != 0) return;
      const auto* const length = dyn_cast<ConstantInt>(block.getLength());
      if (length == nullptr || !expand(block, length->getZExtValue())) {
        IRBuilder<> builder{&block};
        const bool fills = isa<MemSetInst>(block);
        Value* const source = block.getArgOperand(1);
        call_named(
            builder, fills ? "memset" : "memmove", builder.getPtrTy(),
            {block.getRawDest(), fills ? builder.CreateZExt(source, builder.getInt32Ty()) : source,
             builder.CreateZExt(block.getLength(), builder.getInt64Ty())});
      }
      block.eraseFromParent();
    });
  }
}

}  // namespace tandem::compiler
