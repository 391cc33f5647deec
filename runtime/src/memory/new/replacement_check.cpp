#include "memory/new/replacement_check.hpp"

#include <tandem/error.hpp>

#include "memory/new/new_scope.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <atomic>
#include <memory>
#include <new>

namespace tandem::detail {
namespace {

using New = void* (*)(std::size_t);

/// Whether the allocation that `attempt` makes comes to this copy's scopes.
template <class Attempt>
bool arrives(const Attempt& attempt) {
  const auto end = [](NewScope* scope) { scope->end(); };
  const std::unique_ptr<NewScope, decltype(end)> scope{NewScope::begin(nullptr), end};
  attempt();
  return scope->requests() != 0;
}

bool is_ours(New candidate) {
  const volatile New opaque = candidate;  // A compiler may drop a `new` whose block is unused.
  return arrives([&] { ::operator delete(opaque(1)); });
}

/// The `new` that a library gets if it is loaded later. A program that exports none has it to
/// itself.
bool is_process_wide() {
  void* const program = dlopen(nullptr, RTLD_LAZY);
  void* const exported = program != nullptr ? dlsym(program, "_Znwm") : nullptr;
  if (program != nullptr) dlclose(program);
  if (exported != nullptr) return is_ours(reinterpret_cast<New>(exported));
  Dl_info own{};
  Dl_info programs{};
  return dladdr(reinterpret_cast<void*>(&is_process_wide), &own) == 0 ||
         dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &programs) == 0 ||
         own.dli_fbase == programs.dli_fbase;
}

}  // namespace

void require_new_is_replaced() {
  static constinit std::atomic<bool> is_known{false};  // Relaxed: it publishes nothing.
  if (is_known.load(std::memory_order_relaxed)) return;
  // The message of an exception is allocated inside the standard library's own binary.
  if (is_ours(::operator new) && arrives([] { (void)std::runtime_error{"a probe"}.what(); }) &&
      is_process_wide()) {
    return is_known.store(true, std::memory_order_relaxed);
  }
  const Uncaptured uncaptured;
  throw UsageError{
      "cannot begin AllocateIn: Tandem's new and delete are not those of the whole process, as in "
      "a library that is loaded by dlopen, or whose symbols are hidden. Link tandem::operator_new "
      "into the program, or load this library by LD_PRELOAD, and do not hide it with "
      "--exclude-libs or a version script. Or build with heap.make and the std::pmr containers"};
}

}  // namespace tandem::detail
