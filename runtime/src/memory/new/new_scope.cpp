#include "memory/new/new_scope.hpp"

#include <tandem/detail/access.hpp>

#include "memory/region_state.hpp"

#include <memory>
#include <new>
#include <thread>
#include <utility>

namespace tandem::detail {
namespace {

/// `new` may throw only a `bad_alloc`, and the library's errors are none.
class RefusedNew final : public std::bad_alloc {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): it only holds the text.
  explicit RefusedNew(const char* why) : why_{std::string{"new failed in AllocateIn: "} + why} {}
  const char* what() const noexcept override { return why_.what(); }

 private:
  std::runtime_error why_;  // Copying one cannot throw.
};

void* allocate_for_new(RegionState& heap, std::size_t bytes, std::size_t alignment) {
  const Uncaptured uncaptured;
  try {
    return heap.allocate(bytes, alignment, true);
  } catch (const Error& error) {
    throw RefusedNew{error.what()};
  }
}

}  // namespace

NewScope* NewScope::begin(Heap* heap) {
  struct ThreadExit {
    ~ThreadExit() { unlist(true); }
  };
  thread_local const ThreadExit at_exit;
  const Uncaptured uncaptured;
  unlist(false);
  std::unique_ptr<NewScope> scope{new NewScope};
  if (heap != nullptr) scope->heap_ = Access::state<Region>(*heap);
  scope->outer_ = std::exchange(new_scopes.innermost, scope.get());
  return scope.release();
}

void NewScope::end() noexcept {
  // Acquire: pairs with the release that ends an allocation, which may be another thread's.
  for (State seen = State::open;
       !state_.compare_exchange_strong(seen, State::ended, std::memory_order_acquire);
       seen = State::open) {
    std::this_thread::yield();
  }
  heap_.reset();
  unlist(false);
  release();
}

void* NewScope::try_to_allocate(std::size_t bytes, std::size_t alignment) {
  for (NewScope* scope = nullptr;
       (scope = new_scopes.innermost) != nullptr && scope->number_ > new_scopes.hidden;
       unlist(false)) {
    State seen = State::open;
    // Acquire: keeps the use of the heap after this, and so before `end` lets go of it.
    if (!scope->state_.compare_exchange_strong(seen, State::allocating,
                                               std::memory_order_acquire)) {
      if (seen == State::ended) continue;
      break;  // It is this thread that is allocating, and the block is for the library.
    }
    struct Reopen {
      std::atomic<State>& state;
      ~Reopen() { state.store(State::open, std::memory_order_release); }
    } const reopen{scope->state_};
    ++scope->requests_;
    return scope->heap_ ? allocate_for_new(*scope->heap_, bytes, alignment) : nullptr;
  }
  return nullptr;
}

void NewScope::unlist(bool open_ones_too) noexcept {
  for (NewScope** link = &new_scopes.innermost; *link != nullptr;) {
    if (open_ones_too || (*link)->state_.load(std::memory_order_relaxed) == State::ended) {
      std::exchange(*link, (*link)->outer_)->release();
    } else {
      link = &(*link)->outer_;
    }
  }
}

void NewScope::release() noexcept {
  // Acquire and release: the deletion comes after the other owner's last use.
  if (owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}

}  // namespace tandem::detail
