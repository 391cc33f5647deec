// Has a store to the program's heap go through its second mapping, where no page is watched, and
// then mark its line. Whatever this leaves alone is found by page tracking, so it need not be
// complete: it skips atomics, and stores that it cannot tell the size of.
//
// The second mapping's address is loaded. If it were the pointer plus a constant, the back end
// would take the two for different bytes, and could return a stale load.

#include "passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tandem::compiler {
namespace {

bool may_be_in_heap(const Value* pointer) {
  if (pointer->getType()->getPointerAddressSpace() != 0) return false;
  const Value* const object = getUnderlyingObject(pointer, 0);
  return !isa<AllocaInst, GlobalValue>(object) &&
         !(isa<Argument>(object) && cast<Argument>(object)->hasByValAttr());
}

class MarkedStore {
 public:
  explicit MarkedStore(Instruction& store) : store_{store}, builder_{&store} {}

  /// `bytes` is null if there are many, or the number is not known.
  void run(const Use& target, const ConstantInt* bytes, Align alignment) {
    const bool is_in_one_line = bytes != nullptr && bytes->getZExtValue() <= alignment.value();
    Value* const offset = offset_of(target.get());
    // A store that is not aligned as it claims could reach a second line, so it is left alone.
    Value* const is_marked = is_in_heap(offset, is_in_one_line ? alignment : Align{});
    Instruction* inside = nullptr;
    Instruction* outside = nullptr;
    SplitBlockAndInsertIfThenElse(is_marked, store_.getIterator(), &inside, &outside);
    store_.moveBefore(*outside->getParent(), outside->getIterator());

    builder_.SetInsertPoint(inside);
    second_ = layout_field(offsetof(layout::HeapLayout, second));
    Instruction* const twin = store_.clone();
    twin->setOperand(target.getOperandNo(), in_second(offset));
    // Or memmove would not see that the two overlap.
    if (auto* const move = dyn_cast<MemMoveInst>(twin)) {
      Value* const from = offset_of(move->getRawSource());
      Value* const is_near = is_in_heap(from);
      move->setSource(builder_.CreateSelect(is_near, in_second(from), move->getRawSource()));
    }
    builder_.Insert(twin);
    if (bytes == nullptr) {
      Value* const length =
          builder_.CreateZExt(cast<MemIntrinsic>(store_).getLength(), builder_.getInt64Ty());
      call_named(builder_, "tandem_mark_range", builder_.getVoidTy(), {target.get(), length});
      return;
    }
    mark(offset);
    if (!is_in_one_line)
      mark(builder_.CreateAdd(offset, builder_.getInt64(bytes->getZExtValue() - 1)));
  }

 private:
  Value* layout_field(std::size_t offset) {
    Type* const byte = builder_.getInt8Ty();
    Value* const all = store_.getModule()->getOrInsertGlobal(
        "tandem_heap_layout", ArrayType::get(builder_.getInt64Ty(), 2));
    LoadInst* const field =
        builder_.CreateLoad(builder_.getInt64Ty(), builder_.CreateConstGEP1_64(byte, all, offset));
    // It is set before the program's code runs.
    field->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(store_.getContext(), {}));
    return field;
  }

  Value* offset_of(Value* pointer) {
    Value* const first = layout_field(offsetof(layout::HeapLayout, first));
    return builder_.CreateSub(builder_.CreatePtrToInt(pointer, builder_.getInt64Ty()), first);
  }

  Value* is_in_heap(Value* offset, Align alignment = {}) {
    const std::uint64_t excluded = ~(layout::heap_capacity - 1) | (alignment.value() - 1);
    return builder_.CreateIsNull(builder_.CreateAnd(offset, excluded));
  }

  Value* in_second(Value* offset) {
    return builder_.CreateIntToPtr(builder_.CreateAdd(second_, offset), builder_.getPtrTy());
  }

  /// Marks are read first, so that threads which write near each other do not fight over them.
  void mark(Value* offset) {
    const auto mark_at = [&](std::uint64_t table, std::uint64_t bytes) {
      return in_second(builder_.CreateAdd(builder_.CreateLShr(offset, Log2_64(bytes)),
                                          builder_.getInt64(table)));
    };
    Value* const line = mark_at(layout::line_marks_offset, layout::marked_line_bytes);
    Value* const group = mark_at(layout::group_marks_offset, layout::marked_group_bytes);
    Value* const line_mark = builder_.CreateLoad(builder_.getInt8Ty(), line, true);
    Value* const group_mark = builder_.CreateLoad(builder_.getInt8Ty(), group, true);
    Instruction& next = *builder_.GetInsertPoint();
    builder_.SetInsertPoint(
        branch_if(builder_.CreateIsNull(builder_.CreateAnd(line_mark, group_mark)), next, true));
    builder_.CreateStore(builder_.getInt8(1), line, true);
    builder_.CreateStore(builder_.getInt8(1), group, true);
    builder_.SetInsertPoint(&next);
  }

  Instruction& store_;
  IRBuilder<> builder_;
  Value* second_ = nullptr;
};

void mark_store(Instruction& store) {
  Use* target = nullptr;
  const ConstantInt* bytes = nullptr;
  Align alignment;
  if (isa<StoreInst>(store) && !store.isAtomic() && !store.isVolatile()) {
    if (access_bytes(store) == 0 || access_bytes(store) > layout::marked_line_bytes) return;
    target = pointer_use(store);
    bytes = ConstantInt::get(Type::getInt64Ty(store.getContext()), access_bytes(store));
    alignment = access_alignment(store);
  } else if (isa<MemTransferInst, MemSetInst>(store)) {
    auto& block = cast<MemIntrinsic>(store);
    target = &block.getRawDestUse();
    bytes = dyn_cast<ConstantInt>(block.getLength());
    if (bytes != nullptr && (bytes->isZero() || bytes->getZExtValue() > layout::marked_line_bytes))
      bytes = nullptr;
  }
  if (target != nullptr && may_be_in_heap(target->get()))
    MarkedStore{store}.run(*target, bytes, alignment);
}

}  // namespace

void mark_stores(Module& module) {
  for (Function* function : offloaded_bodies_of(module)) for_each_in(*function, mark_store);
}

}  // namespace tandem::compiler
