// Sends each access to the mirror. It first checks that its bytes are there and are aligned as it
// claims, and otherwise gives up: so no pointer can fault the GPU. A block's accesses at fixed
// offsets from one pointer share a check, and other blocks' share its look-up. Stores and atomics
// are recorded for the merge, and an atomic becomes a relaxed one between fences, which every
// target has.
//
// An access to one of the target's own locals is only checked against that local's bounds. A store
// to the software stack, or to a block that the unit has allocated, needs no record.

#include "passes.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>

#include <array>

namespace tandem::compiler {
namespace {

struct Access {
  Instruction* instruction;
  std::int64_t offset;
};

/// Offsets are from `base`. That at `anchor` has the group's alignment, which implies the others'.
struct AccessGroup {
  Value* base;
  std::int64_t first;
  std::int64_t last;
  std::int64_t anchor;
  Align alignment;
  SmallVector<Access> accesses;

  /// An atomic load counts, since it has a state.
  bool stores() const {
    return any_of(accesses, [](const Access& access) {
      return !isa<LoadInst>(access.instruction) || access.instruction->isAtomic();
    });
  }

  bool absorb(const AccessGroup& other) {
    const std::int64_t low = std::min(first, other.first);
    const std::int64_t high = std::max(last, other.last);
    if (std::uint64_t(high - low) > layout::widest_access ||
        !isAligned(std::min(alignment, other.alignment), std::uint64_t(anchor - other.anchor))) {
      return false;
    }
    first = low, last = high;
    if (other.alignment > alignment) anchor = other.anchor, alignment = other.alignment;
    append_range(accesses, other.accesses);
    return true;
  }
};

AccessGroup group_of(Instruction& access) {
  Value* const pointer = pointer_use(access)->get();
  APInt wide{64, 0};
  Value* base = pointer->stripAndAccumulateConstantOffsets(access.getDataLayout(), wide, true);
  if (!wide.isSignedIntN(32)) base = pointer, wide = 0;
  const std::int64_t offset = wide.getSExtValue();
  return {base,
          offset,
          offset + std::int64_t(access_bytes(access)),
          offset,
          access_alignment(access),
          {{&access, offset}}};
}

/// Whether `pointer` can only lead into what one of the `sources` has returned.
bool comes_from(const Value* pointer, ArrayRef<StringRef> sources) {
  SmallPtrSet<const Value*, 8> seen;
  SmallVector<const Value*> objects;
  bool has_source = false;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  while (!objects.empty()) {
    const Value* const object = objects.pop_back_val();
    if (!seen.insert(object).second || isa<ConstantPointerNull, UndefValue>(object)) continue;
    if (const auto* const argument = dyn_cast<Argument>(object)) {
      if (argument->getParent()->getName() == root_name) return false;
      for (const User* const call : argument->getParent()->users()) {
        getUnderlyingObjects(cast<CallInst>(call)->getArgOperand(argument->getArgNo()), objects,
                             nullptr, 0);
      }
      continue;
    }
    const auto* const conversion = dyn_cast<IntToPtrInst>(object);
    const auto* const call =
        conversion != nullptr ? dyn_cast<CallInst>(conversion->getOperand(0)) : nullptr;
    if (call == nullptr || !is_contained(sources, callee_name(*call))) return false;
    has_source = true;
  }
  return has_source;
}

Value* is_misaligned(IRBuilder<>& builder, Value* address, Align alignment) {
  return builder.CreateIsNotNull(builder.CreateAnd(address, alignment.value() - 1));
}

void fault_if(Value* condition, Instruction& before, ArrayRef<Value*> access) {
  IRBuilder<> builder{branch_if(condition, before, false)};
  call_named(builder, "tandem_item_fault", builder.getVoidTy(), access)
      ->getCalledFunction()
      ->setDoesNotReturn();
}

void check_local(Instruction& access, AllocaInst& local) {
  IRBuilder<> builder{&access};
  Value* offset = builder.getInt64(0);
  for (Value* pointer = pointer_use(access)->get(); pointer != &local;) {
    auto& step = *cast<GetElementPtrInst>(pointer);
    step.setNoWrapFlags(GEPNoWrapFlags::none());
    offset = builder.CreateAdd(offset, emitGEPOffset(&builder, access.getDataLayout(), &step));
    pointer = step.getPointerOperand();
  }
  local.setAlignment(std::max(local.getAlign(), access_alignment(access)));
  const std::uint64_t size = local.getAllocationSize(access.getDataLayout())->getFixedValue();
  const std::uint64_t places = size - std::min(size, access_bytes(access) - 1);
  Value* const is_bad = builder.CreateOr(builder.CreateICmpUGE(offset, builder.getInt64(places)),
                                         is_misaligned(builder, offset, access_alignment(access)));
  if (is_bad == builder.getFalse()) return;
  fault_if(builder.CreateFreeze(is_bad), access,
           {builder.getInt64(0), builder.getInt64(1), builder.getInt32(0)});
}

layout::AtomicUse use_of(const Instruction& access) {
  if (isa<LoadInst>(access)) return layout::AtomicUse::load;
  const auto* const update = dyn_cast<AtomicRMWInst>(&access);
  const bool adds = update != nullptr &&
                    is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub}, update->getOperation());
  if (!adds) return layout::AtomicUse::write;
  return access.use_empty() && access_bytes(access) >= 4 ? layout::AtomicUse::blind_add
                                                         : layout::AtomicUse::add;
}

/// Gives the order that it had.
AtomicOrdering relax(Instruction& access) {
  const auto weaken = [](auto& typed) {
    const AtomicOrdering order = typed.getOrdering();
    typed.setOrdering(AtomicOrdering::Monotonic);
    return order;
  };
  if (auto* const load = dyn_cast<LoadInst>(&access)) return weaken(*load);
  if (auto* const store = dyn_cast<StoreInst>(&access)) return weaken(*store);
  if (auto* const update = dyn_cast<AtomicRMWInst>(&access)) return weaken(*update);
  auto& exchange = cast<AtomicCmpXchgInst>(access);
  const AtomicOrdering order = exchange.getMergedOrdering();
  exchange.setSuccessOrdering(AtomicOrdering::Monotonic);
  exchange.setFailureOrdering(AtomicOrdering::Monotonic);
  return order;
}

void add_fence(Instruction& before) {
  IRBuilder<> builder{&before};
  call_named(builder, "tandem_fence", builder.getVoidTy());
}

void redirect(Instruction& access, Value* raw, bool needs_record) {
  IRBuilder<> builder{&access};
  pointer_use(access)->set(builder.CreateIntToPtr(raw, builder.getPtrTy(raw_address_space)));
  // What was known of types and aliases is untrue of a stack and of blocks that are used again.
  access.dropUnknownNonDebugMetadata();
  Value* const bytes = builder.getInt64(access_bytes(access));
  if (access.isAtomic()) {
    call_named(builder, "tandem_item_atomic", builder.getVoidTy(),
               {raw, bytes, builder.getInt32(unsigned(use_of(access)))});
    const AtomicOrdering order = relax(access);
    if (isAcquireOrStronger(order)) add_fence(*access.getNextNode());
    if (isReleaseOrStronger(order)) add_fence(access);
  } else if (isa<StoreInst>(access) && needs_record) {
    call_named(builder, "tandem_item_stored", builder.getVoidTy(),
               {raw, bytes, builder.getInt64(access_alignment(access).value())});
  }
}

/// Whether its bytes are a fixed way into the frame that is on top of the software stack.
bool is_in_frame(const AccessGroup& group) {
  constexpr std::int64_t most_frame_bytes = 1 << 16;
  return isa<IntToPtrInst>(group.base) && group.first >= 0 && group.last <= most_frame_bytes;
}

/// Gives the raw address, or 0. `access` has the address, its bytes and whether it is stored to.
Value* locate(IRBuilder<>& builder, const AccessGroup& group, Value* base, ArrayRef<Value*> access,
              bool is_local) {
  SmallVector<Value*> arguments{access};
  arguments.push_back(builder.getInt64(group.anchor - group.first));
  arguments.push_back(builder.getInt64(group.alignment.value()));
  if (is_local) {
    return call_pure(builder, is_in_frame(group) ? "tandem_locate_in_frame" : "tandem_locate_local",
                     builder.getInt64Ty(), arguments);
  }
  // Other blocks' accesses to the same object will ask the same, and only the first need.
  constexpr auto widest = std::int64_t{layout::widest_access};
  std::int64_t start = group.first & -(widest / 2);
  if (group.last - start > widest) start = group.first;
  arguments.push_back(call_pure(builder, "tandem_quick_kinds", builder.getInt32Ty(),
                                {builder.CreateAdd(base, builder.getInt64(start))}));
  return call_pure(builder, "tandem_locate", builder.getInt64Ty(), arguments);
}

void translate(const AccessGroup& group) {
  Instruction& first = *group.accesses.front().instruction;
  IRBuilder<> builder{&first};
  const bool is_local =
      comes_from(group.base, {"tandem_item_push", "tandem_item_stack", frame_name});
  Value* base = builder.CreatePtrToInt(group.base, builder.getInt64Ty());
  if (!is_local || !is_in_frame(group)) base = builder.CreateFreeze(base);
  const std::array<Value*, 3> whole{builder.CreateAdd(base, builder.getInt64(group.first)),
                                    builder.getInt64(group.last - group.first),
                                    builder.getInt32(group.stores() ? 1 : 0)};
  const bool needs_record = !is_local && !comes_from(group.base, {"tandem_item_allocate"});
  Value* const raw = locate(builder, group, base, whole, is_local);
  fault_if(builder.CreateIsNull(raw), first, whole);
  for (const auto [access, offset] : group.accesses) {
    builder.SetInsertPoint(access);
    redirect(*access, builder.CreateAdd(raw, builder.getInt64(offset - group.first)), needs_record);
  }
}

void translate_function(Function& function) {
  std::vector<AccessGroup> groups;
  std::vector<std::pair<Instruction*, AllocaInst*>> locals;
  for (BasicBlock& block : function) {
    DenseMap<Value*, std::size_t> open;
    for (Instruction& access : block) {
      if (pointer_use(access) == nullptr || access_bytes(access) == 0) continue;
      if (auto* const local =
              dyn_cast<AllocaInst>(getUnderlyingObject(pointer_use(access)->get(), 0))) {
        locals.emplace_back(&access, local);
        continue;
      }
      const AccessGroup own = group_of(access);
      const auto earlier = open.find(own.base);
      if (earlier != open.end() && groups[earlier->second].absorb(own)) continue;
      open[own.base] = groups.size();
      groups.push_back(own);
    }
  }
  for (const auto& [access, local] : locals) check_local(*access, *local);
  for (const AccessGroup& group : groups) translate(group);
  for_each_in<FenceInst>(function, [](FenceInst& fence) {
    add_fence(fence);
    fence.eraseFromParent();
  });
}

}  // namespace

void translate_accesses(Module& module) {
  for (Function* function : bodies_of(module)) translate_function(*function);
}

}  // namespace tandem::compiler
