// A short string points into itself. Where the optimiser has answered every load of that pointer,
// the store alone still counts as giving the address away. This drops it, so that the object can go
// to registers.

#include "passes.hpp"

namespace tandem::compiler {
namespace {

struct LocalAccess {
  Instruction* instruction;
  std::int64_t offset;

  std::int64_t end() const { return offset + std::int64_t(access_bytes(*instruction)); }
};

/// Lists the accesses by way of `pointer`. False if it has a use that is none, nor a store of it.
bool list_accesses(Value& pointer, std::int64_t offset, SmallVectorImpl<LocalAccess>& accesses,
                   SmallPtrSetImpl<Instruction*>& stores_of_it) {
  return all_of(pointer.uses(), [&](Use& use) {
    auto& user = *cast<Instruction>(use.getUser());
    if (auto* const step = dyn_cast<GetElementPtrInst>(&user)) {
      APInt more{64, 0};
      return step->accumulateConstantOffset(user.getDataLayout(), more) && more.isSignedIntN(32) &&
             list_accesses(user, offset + more.getSExtValue(), accesses, stores_of_it);
    }
    if (!isa<LoadInst, StoreInst>(user)) return user.isLifetimeStartOrEnd();
    pointer_use(user) == &use ? accesses.push_back({&user, offset})
                              : void(stores_of_it.insert(&user));
    return true;
  });
}

void drop_from(AllocaInst& local) {
  SmallVector<LocalAccess> accesses;
  SmallPtrSet<Instruction*, 4> stores_of_it;
  if (!list_accesses(local, 0, accesses, stores_of_it)) return;
  const auto is_unread_store_of_it = [&](const LocalAccess& store) {
    return stores_of_it.contains(store.instruction) &&
           none_of(accesses, [&](const LocalAccess& load) {
             return isa<LoadInst>(load.instruction) && load.offset < store.end() &&
                    store.offset < load.end();
           });
  };
  if (std::size_t(count_if(accesses, is_unread_store_of_it)) != stores_of_it.size()) return;
  for (Instruction* const store : stores_of_it) store->eraseFromParent();
}

}  // namespace

void drop_self_pointers(Module& module) {
  for (Function* function : bodies_of(module)) for_each_in<AllocaInst>(*function, drop_from);
}

}  // namespace tandem::compiler
