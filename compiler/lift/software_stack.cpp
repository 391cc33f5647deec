// A local object whose address gets about needs an address that no CPU object and no other lane's
// has, and that translates like any other. So it moves to the lane's stack in the mirror, as do
// large and variable ones, and all those of a recursive function. The rest stay the target's own.

#include "lift/call_cycles.hpp"
#include "passes.hpp"

namespace tandem::compiler {
namespace {

constexpr Align stack_alignment = Align::Constant<16>();

/// Whether it is only indexed, loaded from and stored to.
bool stays_in_sight(Value& pointer) {
  return all_of(pointer.uses(), [](Use& use) {
    auto& user = *cast<Instruction>(use.getUser());
    if (isa<GetElementPtrInst>(user)) return user.getType()->isPointerTy() && stays_in_sight(user);
    return pointer_use(user) == &use && !user.isAtomic();
  });
}

/// In a recursion that has been flattened, few lanes of a wave run together.
std::uint64_t most_native_bytes(Function& function) {
  const auto votes = [](const Instruction& step) { return callee_name(step) == "tandem_vote"; };
  return any_of(instructions(function), votes) ? most_shared_local_bytes : 512;
}

Value* push(IRBuilder<>& builder, Value* bytes, Align alignment) {
  return builder.CreateIntToPtr(
      call_named(builder, "tandem_item_push", builder.getInt64Ty(),
                 {bytes, builder.getInt64(std::max(alignment, stack_alignment).value())}),
      builder.getPtrTy());
}

void move_locals(Function& function, bool is_recursive) {
  const DataLayout& sizes = function.getDataLayout();
  std::vector<std::pair<AllocaInst*, std::uint64_t>> places;
  std::uint64_t native_room = most_native_bytes(function);
  std::uint64_t frame_bytes = 0;
  Align frame_alignment;
  bool moves_stack = false;
  for_each_in<IntrinsicInst>(function, [](IntrinsicInst& call) {
    if (call.isLifetimeStartOrEnd()) call.eraseFromParent();
  });
  for_each_in<AllocaInst>(function, [&](AllocaInst& local) {
    IRBuilder<> builder{&local};
    if (!local.isStaticAlloca()) {
      Value* const bytes =
          builder.CreateMul(builder.CreateZExt(local.getArraySize(), builder.getInt64Ty()),
                            builder.getInt64(sizes.getTypeAllocSize(local.getAllocatedType())));
      moves_stack = true;
      return replace(local, push(builder, bytes, local.getAlign()));
    }
    const std::uint64_t bytes = local.getAllocationSize(sizes)->getFixedValue();
    if (!is_recursive && bytes <= native_room && stays_in_sight(local)) {
      native_room -= bytes;
      return;
    }
    places.emplace_back(&local, alignTo(frame_bytes, local.getAlign()));
    frame_bytes = places.back().second + std::max<std::uint64_t>(bytes, 1);
    frame_alignment = std::max(frame_alignment, local.getAlign());
  });
  for_each_in<IntrinsicInst>(function, [](IntrinsicInst& call) {
    IRBuilder<> builder{&call};
    if (call.getIntrinsicID() == Intrinsic::stacksave) {
      replace(call,
              builder.CreateIntToPtr(call_named(builder, "tandem_item_stack", builder.getInt64Ty()),
                                     call.getType()));
    } else if (call.getIntrinsicID() == Intrinsic::stackrestore) {
      replace(call,
              call_named(builder, "tandem_item_set_stack", builder.getVoidTy(),
                         {builder.CreatePtrToInt(call.getArgOperand(0), builder.getInt64Ty())}));
    }
  });
  hoist_static_locals(function);
  if (places.empty() && !moves_stack) return;

  BasicBlock& entry = function.getEntryBlock();
  IRBuilder<> builder{&entry, entry.getFirstNonPHIOrDbgOrAlloca()};
  // A frame of a fixed size is on top whenever its function runs, so nothing need be remembered.
  const bool is_fixed = !moves_stack && frame_alignment <= stack_alignment;
  const auto top = [&](StringRef name) { return call_named(builder, name, builder.getInt64Ty()); };
  Value* const caller = is_fixed ? nullptr : top("tandem_item_stack");
  Value* const bytes = builder.getInt64(alignTo(frame_bytes, stack_alignment));
  Value* frame = push(builder, bytes, frame_alignment);
  if (is_fixed) frame = builder.CreateIntToPtr(top(frame_name), builder.getPtrTy());
  for (const auto& [local, offset] : places) {
    replace(*local, builder.CreateConstGEP1_64(builder.getInt8Ty(), frame, offset));
  }
  for_each_in<ReturnInst>(function, [&](ReturnInst& end) {
    builder.SetInsertPoint(&end);
    call_named(builder, "tandem_item_set_stack", builder.getVoidTy(),
               {is_fixed ? builder.CreateAdd(top(frame_name), bytes) : caller});
  });
}

}  // namespace

void move_recursive_locals(Module& module) {
  for (const std::vector<Function*>& cycle : call_cycles(module)) {
    for (Function* const function : cycle) move_locals(*function, true);
  }
}

void move_to_software_stack(Module& module) {
  for (Function* function : bodies_of(module)) move_locals(*function, false);
}

}  // namespace tandem::compiler
