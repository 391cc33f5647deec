// Takes what it can out of the local memory of a kernel for NVIDIA. That deals out a lane's words
// over as many sectors, which is slow once lanes have parted, and all lanes' together overflow the
// cache.
//
// The lane's state is left there if a call has its address. Such calls get a copy instead, and the
// state goes to registers. The first few arrays go to block-shared memory.

#include "optimise.hpp"
#include "passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace tandem::compiler {
namespace {

bool is_lent(const Use& use) {
  return isa<CallInst>(use.getUser()) && !isa<IntrinsicInst>(use.getUser());
}

std::uint64_t size_of(const AllocaInst& local) {
  return local.getAllocationSize(local.getDataLayout())->getFixedValue();
}

/// No callee keeps the address, since any local whose address gets about is on the software stack.
void lend_copies(AllocaInst& local) {
  if (none_of(local.uses(), is_lent)) return;
  auto* const copy = cast<AllocaInst>(IRBuilder<>{&local}.Insert(local.clone()));
  for (Use* const use : SmallVector<Use*>{make_pointer_range(local.uses())}) {
    auto* const call = dyn_cast<CallInst>(use->getUser());
    const auto leads_there = [&](const Value* argument) {
      return getUnderlyingObject(argument, 0) == &local;
    };
    if (!is_lent(*use) || count_if(call->args(), leads_there) != 1) continue;
    IRBuilder<> builder{call};
    builder.CreateMemCpy(copy, local.getAlign(), &local, local.getAlign(), size_of(local));
    builder.SetInsertPoint(call->getNextNode());
    builder.CreateMemCpy(&local, local.getAlign(), copy, local.getAlign(), size_of(local));
    use->set(copy);
  }
}

void share_arrays(Function& kernel) {
  constexpr unsigned shared_address_space = 3;
  std::vector<std::pair<AllocaInst*, std::uint64_t>> places;
  std::uint64_t bytes = 0;
  Align alignment{sizeof(std::uint32_t)};
  for_each_in<AllocaInst>(kernel, [&](AllocaInst& local) {
    const std::uint64_t place = alignTo(bytes, local.getAlign());
    if (place + size_of(local) > most_shared_local_bytes || local.getAlign() > layout::quad_bytes ||
        any_of(local.uses(), is_lent)) {
      return;
    }
    places.emplace_back(&local, place);
    bytes = place + size_of(local);
    alignment = std::max(alignment, local.getAlign());
  });
  if (places.empty()) return;

  // An odd multiple, so that neighbouring lanes use different banks.
  const std::uint64_t stride = alignTo(bytes, alignment) | alignment.value();
  IRBuilder<> builder{&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()};
  Type* const type = ArrayType::get(builder.getInt8Ty(), stride * layout::block_lanes);
  auto* const memory = new GlobalVariable{*kernel.getParent(),
                                          type,
                                          false,
                                          GlobalValue::InternalLinkage,
                                          UndefValue::get(type),
                                          "tandem_locals",
                                          nullptr,
                                          GlobalValue::NotThreadLocal,
                                          shared_address_space};
  memory->setAlignment(alignment);
  Value* const lane =
      builder.CreateIntrinsic(builder.getInt32Ty(), Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  Value* const own =
      builder.CreatePtrAdd(memory, builder.CreateMul(lane, builder.getInt32(stride)));
  for (const auto& [local, place] : places) {
    replace(*local, builder.CreateAddrSpaceCast(builder.CreatePtrAdd(own, builder.getInt32(place)),
                                                local->getType()));
  }
}

}  // namespace

void place_kernel_locals(Module& module) {
  Function& kernel = *module.getFunction(layout::kernel_name);
  for_each_in<IntrinsicInst>(kernel, [](IntrinsicInst& call) {
    if (call.isLifetimeStartOrEnd()) call.eraseFromParent();
  });
  for_each_in<AllocaInst>(kernel, lend_copies);
  optimise(module, "function(sroa)");
  share_arrays(kernel);
}

}  // namespace tandem::compiler
