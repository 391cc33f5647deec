#include "program/heap_stores.hpp"

#include "loops/store_marks.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace tandem::compiler {
namespace {

constexpr StringLiteral settled_annotation = "tandem.settled";

/// False if it leads only to locals and globals, in this function or in all its callers.
bool may_be_in_heap(const Value* pointer) {
  constexpr unsigned most_objects = 32;
  SmallPtrSet<const Value*, most_objects> seen;
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  while (!objects.empty()) {
    const Value* const object = objects.pop_back_val();
    if (!seen.insert(object).second) continue;
    if (seen.size() > most_objects) return true;
    if (isa<AllocaInst, Constant>(object)) continue;
    const auto* const argument = dyn_cast<Argument>(object);
    if (argument == nullptr) return true;
    if (argument->hasByValAttr()) continue;
    const Function& function = *argument->getParent();
    if (!function.hasLocalLinkage() || function.hasNUsesOrMore(most_objects)) return true;
    for (const Use& use : function.uses()) {
      const auto* const call = dyn_cast<CallBase>(use.getUser());
      if (call == nullptr || !call->isCallee(&use) || call->getCalledFunction() == nullptr)
        return true;
      getUnderlyingObjects(call->getArgOperand(argument->getArgNo()), objects, nullptr, 0);
    }
  }
  return false;
}

Value* heap_field(IRBuilder<>& builder, std::size_t offset, bool is_volatile = false) {
  Value* const heap = builder.GetInsertBlock()->getModule()->getOrInsertGlobal(
      "tandem_heap_layout", ArrayType::get(builder.getInt8Ty(), sizeof(layout::HeapLayout)));
  return builder.CreateLoad(builder.getInt64Ty(),
                            builder.CreatePtrAdd(heap, builder.getInt64(offset)), is_volatile);
}

Value* first_mapping(IRBuilder<>& builder) {
  return heap_field(builder, offsetof(layout::HeapLayout, first));
}

Value* offset_in_heap(IRBuilder<>& builder, Value* pointer) {
  Value* const address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  return builder.CreateSub(address, first_mapping(builder));
}

Value* is_in_heap(IRBuilder<>& builder, Value* offset) {
  return builder.CreateICmpULT(offset, builder.getInt64(layout::heap_capacity));
}

/// From a pointer to where it is written: the second mapping, or itself.
Value* distance_for(IRBuilder<>& builder, Value* pointer, Value* in_heap) {
  Value* const is_inside = is_in_heap(builder, offset_in_heap(builder, pointer));
  return builder.CreateSelect(is_inside, in_heap, builder.getInt64(0));
}

/// By way of an integer, so that nothing is inferred from the object that `pointer` leads to.
Value* displaced(IRBuilder<>& builder, Value* pointer, Value* distance) {
  Value* const address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  return builder.CreateIntToPtr(builder.CreateAdd(address, distance), pointer->getType());
}

/// Calls a function of a pointer and a length, which `define` fills in the first time. It saves its
/// caller's registers, so that code which seldom marks need not.
void call_marker(IRBuilder<>& builder, StringRef name, Value* first, Value* bytes,
                 void (*define)(IRBuilder<>&, Value* first, Value* bytes)) {
  Module& module = *builder.GetInsertBlock()->getModule();
  const bool is_new = module.getFunction(name) == nullptr;
  CallInst& call = *call_named(builder, name, builder.getVoidTy(), {first, bytes});
  call.setCallingConv(CallingConv::PreserveMost);
  if (!is_new) return;
  Function& marker = *call.getCalledFunction();
  marker.setLinkage(GlobalValue::InternalLinkage);
  marker.setCallingConv(call.getCallingConv());
  marker.setUWTableKind(UWTableKind::Default);
  LLVMContext& context = module.getContext();
  IRBuilder<> body{ReturnInst::Create(context, BasicBlock::Create(context, "", &marker))};
  define(body, marker.getArg(0), marker.getArg(1));
}

void mark_by_runtime(IRBuilder<>& builder, Value* first, Value* bytes) {
  call_marker(builder, "tandem_mark_any", first, bytes,
              [](IRBuilder<>& body, Value* at, Value* count) {
                call_named(body, "tandem_mark_range", body.getVoidTy(), {at, count});
              });
}

/// What `tandem_mark_range` does for bytes of one line, unless a count is due.
void mark_in_one_line(IRBuilder<>& builder, Value* first, Value* bytes) {
  Module& module = *builder.GetInsertBlock()->getModule();
  Instruction& end = *builder.GetInsertPoint();
  Type* const word = builder.getInt64Ty();
  auto* const countdown =
      cast<GlobalVariable>(module.getOrInsertGlobal("tandem_marks_to_next_count", word));
  countdown->setThreadLocal(true);
  Value* const own = builder.CreateThreadLocalAddress(countdown);
  Value* const left = builder.CreateSub(builder.CreateLoad(word, own), builder.getInt64(1));
  builder.CreateStore(left, own);
  Value* const offset = offset_in_heap(builder, first);
  Value* const reach =
      builder.CreateAdd(builder.CreateAnd(offset, layout::marked_line_bytes - 1), bytes);
  Value* const crosses = builder.CreateICmpUGT(reach, builder.getInt64(layout::marked_line_bytes));
  Instruction* other = nullptr;
  Instruction* usual = nullptr;
  SplitBlockAndInsertIfThenElse(builder.CreateOr(builder.CreateIsNeg(left), crosses),
                                end.getIterator(), &other, &usual,
                                MDBuilder{module.getContext()}.createUnlikelyBranchWeights());
  builder.SetInsertPoint(other);
  mark_by_runtime(builder, first, bytes);

  builder.SetInsertPoint(usual);
  Instruction* const inside =
      SplitBlockAndInsertIfThen(is_in_heap(builder, offset), usual->getIterator(), false);
  for (const auto& [table, unit] : {std::pair{layout::line_marks_offset, layout::marked_line_bytes},
                                    {layout::group_marks_offset, layout::marked_group_bytes}}) {
    builder.SetInsertPoint(inside);
    Value* const index =
        builder.CreateAdd(builder.CreateLShr(offset, Log2_64(unit)), builder.getInt64(table));
    Value* const mark = builder.CreateIntToPtr(builder.CreateAdd(second_mapping(builder), index),
                                               builder.getPtrTy());
    Value* const is_clear =
        builder.CreateIsNull(builder.CreateLoad(builder.getInt8Ty(), mark, true));
    builder.SetInsertPoint(branch_if(is_clear, *inside, true));
    builder.CreateStore(builder.getInt8(1), mark, true);
  }
}

}  // namespace

std::optional<HeapStore> HeapStore::of(Instruction& instruction) {
  if (!isa<StoreInst, MemTransferInst, MemSetInst>(instruction) || instruction.isAtomic() ||
      instruction.isVolatile() || instruction.hasMetadata(settled_annotation))
    return {};
  HeapStore store{&instruction, {}};
  if (auto* const block = dyn_cast<MemIntrinsic>(&instruction)) {
    if (const auto* const length = dyn_cast<ConstantInt>(block->getLength());
        length != nullptr && length->getZExtValue() < layout::heap_capacity)
      store.bytes = length->getZExtValue();
  } else {
    store.bytes = access_bytes(instruction);
  }
  if (store.bytes == 0 || store.pointer()->getType()->getPointerAddressSpace() != 0 ||
      !may_be_in_heap(store.pointer()))
    return {};
  return store;
}

bool StoreGroup::add(const HeapStore& store, std::int64_t offset) {
  constexpr auto line = std::int64_t{layout::marked_line_bytes};
  if (offset >= high + line || offset <= low - line - *store.bytes) return false;
  stores.push_back(store.instruction);
  low = std::min(low, offset);
  high = std::max(high, offset + *store.bytes);
  return true;
}

Value* second_mapping(IRBuilder<>& builder) {
  return heap_field(builder, offsetof(layout::HeapLayout, second));
}

void settle(Instruction& store) {
  store.setMetadata(settled_annotation, MDNode::get(store.getContext(), {}));
}

bool may_precede_mark(const Instruction& instruction) {
  if (instruction.isAtomic() || instruction.isVolatile() || isa<AllocaInst>(instruction) ||
      instruction.getType()->isTokenTy())
    return false;
  const auto* const call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr) return true;
  if (!isa<CallInst>(call) || call->isInlineAsm() || call->cannotDuplicate() ||
      !isGuaranteedToTransferExecutionToSuccessor(call))
    return false;
  return call->doesNotAccessMemory() || isa<MemIntrinsic>(call) ||
         (isa<IntrinsicInst>(call) && call->hasFnAttr(Attribute::NoSync));
}

Value* hint_of(IRBuilder<>& builder, Value* pointer) {
  Value* const hints = builder.GetInsertBlock()->getModule()->getOrInsertGlobal(
      "tandem_mark_hints", ArrayType::get(builder.getInt8Ty(), layout::hint_count));
  Value* const address = builder.CreatePtrToInt(pointer, builder.getInt32Ty());
  Value* const index = builder.CreateZExt(
      builder.CreateLShr(address, Log2_64(layout::hinted_bytes)), builder.getInt64Ty());
  return builder.CreateLoad(builder.getInt8Ty(), builder.CreatePtrAdd(hints, index));
}

BasicBlock& add_marking_copy(Instruction& entry, ArrayRef<BasicBlock*> blocks,
                             ArrayRef<Value*> hints, ValueToValueMapTy& copies) {
  SmallVector<BasicBlock*> made;
  for (BasicBlock* const block : blocks) {
    made.push_back(CloneBasicBlock(block, copies, ".marking", block->getParent()));
    copies[block] = made.back();
  }
  remapInstructionsInBlocks(made, copies);
  for (const auto [block, copy] : zip(blocks, made)) {
    for (BasicBlock* const next : successors(block)) {
      if (is_contained(blocks, next)) continue;
      for (PHINode& phi : next->phis()) {
        Value* const value = phi.getIncomingValueForBlock(block);
        Value* const copied = copies.lookup(value);
        phi.addIncoming(copied != nullptr ? copied : value, copy);
      }
    }
  }
  IRBuilder<> builder{&entry};
  Value* const wants_marks = builder.CreateIsNotNull(builder.CreateOr(hints));
  BranchInst* const choice = BranchInst::Create(made.front(), blocks.front(), wants_marks);
  choice->setMetadata(LLVMContext::MD_prof,
                      MDBuilder{entry.getContext()}.createUnlikelyBranchWeights());
  ReplaceInstWithInst(&entry, choice);
  return *made.front();
}

void redirect_copies(IRBuilder<>& builder, Value* written, ArrayRef<Instruction*> stores,
                     ValueToValueMapTy& copies) {
  // If it were a constant, the back end would take the two mappings for different bytes, and could
  // return a stale load. It may change at any time.
  Value* const in_heap = heap_field(builder, offsetof(layout::HeapLayout, distance), true);
  Value* const distance = distance_for(builder, written, in_heap);
  for (Instruction* const store : stores) {
    auto& copy = *cast<Instruction>(copies[store]);
    IRBuilder<> before{&copy};
    Use& target = HeapStore::target_of(copy);
    target.set(displaced(before, target.get(), distance));
    // Or it would not see that the two overlap.
    if (auto* const move = dyn_cast<MemMoveInst>(&copy)) {
      Value* const source = move->getRawSource();
      move->setSource(displaced(before, source, distance_for(before, source, in_heap)));
    }
    settle(copy);
  }
}

void mark_range(IRBuilder<>& builder, Value* first, Value* bytes) {
  const auto* const known = dyn_cast<ConstantInt>(bytes);
  if (known == nullptr || known->getZExtValue() > layout::marked_line_bytes)
    return mark_by_runtime(builder, first, bytes);
  call_marker(builder, "tandem_mark_few", first, bytes, mark_in_one_line);
}

}  // namespace tandem::compiler
