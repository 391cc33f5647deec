// Turns a function's calls of itself into one loop over the software stack. Lanes at different
// depths can then run together, and the depth is checked, where a GPU's own stack would overflow.
//
// A call pushes the values that outlive it, and jumps to the start. One of them is the *place* that
// its caller is to return to, which it replaces by its own. Each jump goes through one block, where
// a GPU's lanes meet again.
//
// A loop that makes no such call is a place too. It is where a search works on a leaf, which costs
// a wave as much for one lane as for all. So lanes wait there until the others have come.

#include "lift/call_cycles.hpp"
#include "lift/frame.hpp"
#include "lift/observers.hpp"
#include "passes.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <functional>

namespace tandem::compiler {
namespace {

struct Place {
  CallInst* call;     ///< Null for a loop.
  BasicBlock* block;  ///< It begins just after the call, or just before the loop.
  SmallVector<AllocaInst*> live;
};

/// The blocks at whose start `value` is still needed.
SmallPtrSet<BasicBlock*, 16> live_blocks(Instruction& value) {
  SmallVector<BasicBlock*> work;
  for (const Use& use : value.uses()) work.push_back(place_of(use).getParent());
  SmallPtrSet<BasicBlock*, 16> live;
  while (!work.empty()) {
    BasicBlock* const block = work.pop_back_val();
    if (block != value.getParent() && live.insert(block).second)
      append_range(work, predecessors(block));
  }
  return live;
}

/// The blocks before the outermost loops without one of `calls`, but for those that follow another.
SmallVector<BasicBlock*> loop_entries(Function& function, ArrayRef<CallInst*> calls) {
  DominatorTree tree{function};
  LoopInfo loops{tree};
  SmallVector<Loop*> chosen;
  for (Loop* const loop : loops.getLoopsInPreorder()) {
    if (none_of(calls, [&](const CallInst* call) { return loop->contains(call); }))
      chosen.push_back(loop);
  }
  SmallVector<BasicBlock*> entries;
  for (Loop* const loop : chosen) {
    const auto comes_first = [&](const Loop* other) {
      return tree.properlyDominates(other->getHeader(), loop->getHeader());
    };
    if (none_of(chosen, comes_first))
      entries.push_back(InsertPreheaderForLoop(loop, &tree, &loops, nullptr, false));
  }
  return entries;
}

class Flattening {
 public:
  Flattening(Function& function, ArrayRef<CallInst*> calls)
      : function_{function},
        calls_{calls},
        start_{&function.getEntryBlock()},
        builder_{function.getContext()} {}

  void run() {
    const SmallVector<BasicBlock*> loops = loop_entries(function_, calls_);
    builder_.SetInsertPoint(BasicBlock::Create(context(), "", &function_, start_));
    builder_.CreateBr(start_);
    caller_ = make_slot(function_, builder_.getInt32Ty());
    place_ = make_slot(function_, builder_.getInt32Ty());
    if (!function_.getReturnType()->isVoidTy())
      result_ = make_slot(function_, function_.getReturnType());
    pass_arguments_in_slots();
    for (CallInst* const call : calls_) split_after(*call);
    for (BasicBlock* const entry : loops)
      places_.push_back({nullptr, entry->splitBasicBlock(entry->getTerminator(), "loop")});
    recompute_addresses();
    keep_live_values_in_slots();

    meeting_ = BasicBlock::Create(context(), "meeting", &function_);
    for_each_in<ReturnInst>(function_, [&](ReturnInst& end) { rewrite_return(end); });
    for (const auto [i, place] : enumerate(places_)) {
      if (place.call != nullptr) {
        rewrite_call(place, number_of(i));
      } else {
        jump(*place.block->getSinglePredecessor()->getTerminator(), number_of(i), place.live);
      }
    }
    add_dispatch();

    std::vector<AllocaInst*> slots;
    for_each_in<AllocaInst>(function_, [&](AllocaInst& slot) { slots.push_back(&slot); });
    DominatorTree tree{function_};
    PromoteMemToReg(slots, tree);
  }

 private:
  enum SpecialPlace : unsigned { at_start, at_end, waiting, special_places };

  LLVMContext& context() const { return function_.getContext(); }
  Value* load(AllocaInst* slot) { return builder_.CreateLoad(slot->getAllocatedType(), slot); }
  ConstantInt* number_of(std::size_t place) { return builder_.getInt32(special_places + place); }

  /// An argument that every call passes on unchanged needs neither a slot nor saving.
  void pass_arguments_in_slots() {
    for (Argument& argument : function_.args()) {
      const auto passes_it_on = [&](const CallInst* call) {
        return call->getArgOperand(argument.getArgNo()) == &argument;
      };
      if (all_of(calls_, passes_it_on)) continue;
      AllocaInst* const slot = arguments_[argument.getArgNo()] =
          make_slot(function_, argument.getType());
      builder_.SetInsertPoint(start_, start_->begin());
      argument.replaceAllUsesWith(load(slot));
      IRBuilder<>{function_.getEntryBlock().getTerminator()}.CreateStore(&argument, slot);
    }
  }

  void split_after(CallInst& call) {
    BasicBlock* const resume = call.getParent()->splitBasicBlock(call.getNextNode(), "resume");
    places_.push_back({&call, resume});
    builder_.SetInsertPoint(resume, resume->begin());
    if (result_ != nullptr) call.replaceAllUsesWith(load(result_));
  }

  static bool is_cheap(const Value* value) {
    return isa<GetElementPtrInst, CastInst>(value) ||
           (isa<CallInst>(value) && callee_name(*cast<CallInst>(value)) == frame_name);
  }

  /// Whether it can be had anywhere in a call, with nothing saved.
  static bool is_fixed(const Value* value) {
    if (!is_cheap(value)) return !isa<Instruction>(value);
    return all_of(cast<Instruction>(value)->operand_values(), is_fixed);
  }

  /// An address or a conversion that outlives a place is made afresh where it is used. So frames
  /// are smaller, and hold no pointers into the outermost caller's objects.
  void recompute_addresses() {
    SmallVector<WeakVH> work;
    for (Instruction& value : instructions(function_)) work.emplace_back(&value);
    while (!work.empty()) {
      auto* const value = cast_or_null<Instruction>(work.pop_back_val());
      if (value == nullptr || !is_cheap(value) ||
          count_if(value->operand_values(), std::not_fn(is_fixed)) > 1) {
        continue;
      }
      const SmallPtrSet<BasicBlock*, 16> live = live_blocks(*value);
      if (none_of(places_, [&](const Place& place) { return live.contains(place.block); }))
        continue;
      while (!value->use_empty()) {
        Use& use = *value->use_begin();
        replace_use(use, IRBuilder<>{&place_of(use)}.Insert(value->clone()));
      }
      for (Value* const operand : value->operand_values()) {
        if (isa<Instruction>(operand)) work.emplace_back(operand);
      }
      value->eraseFromParent();
    }
  }

  void keep_live_values_in_slots() {
    MapVector<Instruction*, SmallVector<Place*>> crossings;
    for (Instruction& value : instructions(function_)) {
      if (value.getParent()->isEntryBlock()) continue;
      const SmallPtrSet<BasicBlock*, 16> live = live_blocks(value);
      for (Place& place : places_) {
        if (live.contains(place.block)) crossings[&value].push_back(&place);
      }
    }
    for (const auto& [value, crossed] : crossings) {
      AllocaInst* const slot = DemoteRegToStack(*value);
      for (Place* const place : crossed) place->live.push_back(slot);
    }
    for_each_in<AllocaInst>(function_, [&](AllocaInst& slot) {
      if (&slot != caller_) slots_.push_back(&slot);
    });
  }

  /// Turns the branch `end` into a jump to a place. Only the slots in `kept` hold registers there.
  void jump(Instruction& end, Value* place, ArrayRef<AllocaInst*> kept) {
    builder_.SetInsertPoint(&end);
    for (AllocaInst* const slot : slots_) {
      if (!is_contained(kept, slot))
        builder_.CreateStore(PoisonValue::get(slot->getAllocatedType()), slot);
    }
    builder_.CreateStore(place, place_);
    builder_.CreateBr(meeting_);
    end.eraseFromParent();
  }

  // The loop has one way back and one way out, so all paths through it meet within a turn.
  void add_dispatch() {
    AllocaInst* const next = make_slot(function_, builder_.getInt32Ty());
    BasicBlock* const dispatch = BasicBlock::Create(context(), "dispatch", &function_);
    Instruction* const first_jump = function_.getEntryBlock().getTerminator();
    first_jump->setSuccessor(0, dispatch);
    Type* const mask = builder_.getInt64Ty();
    AllocaInst* const company = make_slot(function_, mask);
    builder_.SetInsertPoint(first_jump);
    builder_.CreateStore(builder_.getInt32(at_start), next);
    builder_.CreateStore(builder_.getInt32(at_end), caller_);
    builder_.CreateStore(call_named(builder_, "tandem_active_lanes", mask), company);

    // Those that came together wait for each other, unless one may need another to go on first.
    builder_.SetInsertPoint(meeting_);
    Value* const lanes = Observers{}.observes(function_)
                             ? call_named(builder_, "tandem_active_lanes", mask)
                             : load(company);
    const auto vote = [&](Value* yes) {
      return call_named(builder_, "tandem_vote", mask, {lanes, yes});
    };
    Value* const place = load(place_);
    Value* const is_at_loop = builder_.CreateICmpUGE(place, number_of(calls_.size()));
    Value* const staying = vote(builder_.CreateICmpNE(place, builder_.getInt32(at_end)));
    builder_.CreateStore(staying, company);
    Value* const waits =
        builder_.CreateAnd(is_at_loop, builder_.CreateICmpNE(vote(is_at_loop), staying));
    builder_.CreateStore(builder_.CreateSelect(waits, builder_.getInt32(waiting), place), next);
    builder_.CreateBr(dispatch);

    builder_.SetInsertPoint(BasicBlock::Create(context(), "end", &function_));
    BasicBlock* const end = builder_.GetInsertBlock();
    result_ != nullptr ? builder_.CreateRet(load(result_)) : builder_.CreateRetVoid();
    builder_.SetInsertPoint(dispatch);
    SwitchInst* const choice = builder_.CreateSwitch(load(next), meeting_);
    choice->addCase(builder_.getInt32(at_start), start_);
    choice->addCase(builder_.getInt32(at_end), end);
    for (const auto [i, each] : enumerate(places_)) choice->addCase(number_of(i), each.block);
  }

  void rewrite_return(ReturnInst& end) {
    builder_.SetInsertPoint(&end);
    if (result_ != nullptr) builder_.CreateStore(end.getReturnValue(), result_);
    jump(end, load(caller_), result_);
  }

  void rewrite_call(const Place& place, Value* number) {
    SmallVector<AllocaInst*> saved{place.live};
    saved.push_back(caller_);
    const Frame frame{saved};
    builder_.SetInsertPoint(place.call);
    frame.push(builder_);
    builder_.CreateStore(number, caller_);
    for (const auto& [index, slot] : arguments_)
      builder_.CreateStore(place.call->getArgOperand(index), slot);
    jump(*place.call->getParent()->getTerminator(), builder_.getInt32(at_start),
         to_vector(make_second_range(arguments_)));
    place.call->eraseFromParent();
    builder_.SetInsertPoint(place.block, place.block->begin());
    frame.pop(builder_);
  }

  Function& function_;
  ArrayRef<CallInst*> calls_;
  BasicBlock* start_;
  IRBuilder<> builder_;
  std::vector<Place> places_;  ///< The calls', and then the loops'.
  MapVector<unsigned, AllocaInst*> arguments_;
  SmallVector<AllocaInst*> slots_;
  AllocaInst* caller_ = nullptr;  ///< The number of where a return goes.
  AllocaInst* place_ = nullptr;   ///< The number of where to go next.
  AllocaInst* result_ = nullptr;
  BasicBlock* meeting_ = nullptr;
};

}  // namespace

bool flatten_recursion(Module& module) {
  bool has_found_some = false;
  for (Function* function : bodies_of(module)) {
    removeUnreachableBlocks(*function);
    const SmallVector<CallInst*> calls = self_calls(*function);
    if (!calls.empty()) Flattening{*function, calls}.run();
    has_found_some |= !calls.empty();
  }
  return has_found_some;
}

}  // namespace tandem::compiler
