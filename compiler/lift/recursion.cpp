// Turns a function's calls of itself into one loop over the software stack. Lanes at different
// depths can then run together, and the depth is checked, where a GPU's own stack would overflow.
//
// A call pushes the number of its place and the values that outlive it, and jumps to the start. A
// return jumps to the place that is on top, until the stack is as the outermost call found it.

#include "passes.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace tandem::compiler {
namespace {

struct SelfCall {
  CallInst* call;
  BasicBlock* resume;  ///< It begins just after the call.
  SmallVector<AllocaInst*> saved;
};

/// The blocks at whose start `value` is still needed.
SmallPtrSet<BasicBlock*, 16> live_blocks(Instruction& value) {
  SmallVector<BasicBlock*> work;
  for (const Use& use : value.uses()) {
    auto* const user = cast<Instruction>(use.getUser());
    work.push_back(isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use)
                                      : user->getParent());
  }
  SmallPtrSet<BasicBlock*, 16> live;
  while (!work.empty()) {
    BasicBlock* const block = work.pop_back_val();
    if (block != value.getParent() && live.insert(block).second)
      append_range(work, predecessors(block));
  }
  return live;
}

class Flattening {
 public:
  Flattening(Function& function, ArrayRef<CallInst*> calls)
      : function_{function}, start_{&function.getEntryBlock()}, builder_{function.getContext()} {
    for (CallInst* const call : calls) calls_.push_back({call});
  }

  void run() {
    builder_.SetInsertPoint(BasicBlock::Create(context(), "", &function_, start_));
    outermost_ = top();
    builder_.CreateBr(start_);
    place_ = make_slot(function_, builder_.getInt32Ty());
    if (!function_.getReturnType()->isVoidTy())
      result_ = make_slot(function_, function_.getReturnType());
    pass_arguments_in_slots();
    for (SelfCall& each : calls_) split_after(each);
    keep_live_values_in_slots();

    // Every call and return goes through one block, where a GPU's lanes can meet again.
    dispatch_ = BasicBlock::Create(context(), "dispatch", &function_);
    for_each_in<ReturnInst>(function_, [&](ReturnInst& end) { rewrite_return(end); });
    builder_.SetInsertPoint(dispatch_);
    SwitchInst* const places =
        builder_.CreateSwitch(builder_.CreateLoad(builder_.getInt32Ty(), place_), start_);
    for (const auto [i, each] : enumerate(calls_)) {
      places->addCase(builder_.getInt32(i + 1), each.resume);
      rewrite_call(each, i + 1);
    }
    Instruction* const first_jump = function_.getEntryBlock().getTerminator();
    first_jump->setSuccessor(0, dispatch_);
    IRBuilder<>{first_jump}.CreateStore(builder_.getInt32(0), place_);

    std::vector<AllocaInst*> slots;
    for_each_in<AllocaInst>(function_, [&](AllocaInst& slot) { slots.push_back(&slot); });
    DominatorTree tree{function_};
    PromoteMemToReg(slots, tree);
  }

 private:
  LLVMContext& context() const { return function_.getContext(); }
  Value* top() { return call_named(builder_, "tandem_item_stack", builder_.getInt64Ty()); }
  Value* load(AllocaInst* slot) { return builder_.CreateLoad(slot->getAllocatedType(), slot); }

  /// An argument that every call passes on unchanged needs neither a slot nor saving.
  void pass_arguments_in_slots() {
    for (Argument& argument : function_.args()) {
      const auto passes_it_on = [&](const SelfCall& each) {
        return each.call->getArgOperand(argument.getArgNo()) == &argument;
      };
      if (all_of(calls_, passes_it_on)) continue;
      AllocaInst* const slot = arguments_[argument.getArgNo()] =
          make_slot(function_, argument.getType());
      builder_.SetInsertPoint(start_, start_->begin());
      argument.replaceAllUsesWith(load(slot));
      IRBuilder<>{function_.getEntryBlock().getTerminator()}.CreateStore(&argument, slot);
    }
  }

  void split_after(SelfCall& each) {
    each.resume = each.call->getParent()->splitBasicBlock(each.call->getNextNode(), "resume");
    builder_.SetInsertPoint(each.resume, each.resume->begin());
    if (result_ != nullptr) each.call->replaceAllUsesWith(load(result_));
  }

  void keep_live_values_in_slots() {
    MapVector<Instruction*, SmallVector<SelfCall*>> crossings;
    for (Instruction& value : instructions(function_)) {
      if (value.getParent()->isEntryBlock()) continue;
      const SmallPtrSet<BasicBlock*, 16> live = live_blocks(value);
      for (SelfCall& each : calls_) {
        if (live.contains(each.resume)) crossings[&value].push_back(&each);
      }
    }
    for (const auto& [value, crossed] : crossings) {
      AllocaInst* const slot = DemoteRegToStack(*value);
      for (SelfCall* const each : crossed) each->saved.push_back(slot);
    }
  }

  void rewrite_return(ReturnInst& end) {
    builder_.SetInsertPoint(&end);
    Value* const frame = top();
    Instruction* const inner = branch_if(builder_.CreateICmpNE(frame, outermost_), end, true);
    inner->getParent()->getSinglePredecessor()->getTerminator()->setMetadata(LLVMContext::MD_prof,
                                                                             nullptr);
    inner->setSuccessor(0, dispatch_);
    builder_.SetInsertPoint(inner);
    if (result_ != nullptr) builder_.CreateStore(end.getReturnValue(), result_);
    builder_.CreateStore(builder_.CreateLoad(builder_.getInt32Ty(),
                                             builder_.CreateIntToPtr(frame, builder_.getPtrTy())),
                         place_);
  }

  void rewrite_call(SelfCall& each, unsigned number) {
    constexpr Align frame_alignment = Align::Constant<16>();
    const DataLayout& sizes = function_.getDataLayout();
    const auto alignment_of = [&](const AllocaInst* slot) {
      return std::min(slot->getAlign(), frame_alignment);
    };
    sort(each.saved,
         [&](const auto* a, const auto* b) { return alignment_of(a) < alignment_of(b); });
    SmallVector<std::uint64_t> offsets;
    std::uint64_t bytes = sizeof(std::uint32_t);
    for (const AllocaInst* slot : each.saved) {
      offsets.push_back(alignTo(bytes, alignment_of(slot)));
      bytes = offsets.back() + sizes.getTypeStoreSize(slot->getAllocatedType());
    }
    Value* const frame_bytes = builder_.getInt64(alignTo(bytes, frame_alignment));
    const auto field = [&](Value* frame, std::uint64_t offset) {
      return builder_.CreateConstGEP1_64(builder_.getInt8Ty(), frame, offset);
    };

    builder_.SetInsertPoint(each.call);
    Value* frame = builder_.CreateIntToPtr(
        call_named(builder_, "tandem_item_push", builder_.getInt64Ty(),
                   {frame_bytes, builder_.getInt64(frame_alignment.value())}),
        builder_.getPtrTy());
    builder_.CreateAlignedStore(builder_.getInt32(number), frame, frame_alignment);
    for (const auto [slot, offset] : zip(each.saved, offsets)) {
      builder_.CreateAlignedStore(load(slot), field(frame, offset),
                                  commonAlignment(frame_alignment, offset));
    }
    for (const auto& [index, slot] : arguments_)
      builder_.CreateStore(each.call->getArgOperand(index), slot);
    builder_.CreateStore(builder_.getInt32(0), place_);
    each.call->getParent()->getTerminator()->setSuccessor(0, dispatch_);
    each.call->eraseFromParent();

    builder_.SetInsertPoint(each.resume, each.resume->begin());
    Value* const address = top();
    frame = builder_.CreateIntToPtr(address, builder_.getPtrTy());
    for (const auto [slot, offset] : zip(each.saved, offsets)) {
      builder_.CreateStore(
          builder_.CreateAlignedLoad(slot->getAllocatedType(), field(frame, offset),
                                     commonAlignment(frame_alignment, offset)),
          slot);
    }
    call_named(builder_, "tandem_item_set_stack", builder_.getVoidTy(),
               {builder_.CreateAdd(address, frame_bytes)});
  }

  Function& function_;
  BasicBlock* start_;
  IRBuilder<> builder_;
  std::vector<SelfCall> calls_;
  MapVector<unsigned, AllocaInst*> arguments_;
  Value* outermost_ = nullptr;
  AllocaInst* place_ = nullptr;  ///< Where to go next: 0 for the start, or a call's number.
  AllocaInst* result_ = nullptr;
  BasicBlock* dispatch_ = nullptr;
};

}  // namespace

void flatten_recursion(Module& module) {
  for (Function* function : bodies_of(module)) {
    removeUnreachableBlocks(*function);
    SmallVector<CallInst*> calls;
    for_each_in<CallInst>(*function, [&](CallInst& call) {
      if (call.getCalledFunction() == function) calls.push_back(&call);
    });
    if (!calls.empty()) Flattening{*function, calls}.run();
  }
}

}  // namespace tandem::compiler
