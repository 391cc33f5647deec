#include "memory/new/captor.hpp"

#include <tandem/detail/access.hpp>

#include "memory/region_state.hpp"

#include <cstdio>
#include <cstdlib>
#include <new>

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

}  // namespace

Captor& Captor::hold(Heap& heap) {
  const Uncaptured uncaptured;
  return *new Captor{Access::state<Region>(heap)};
}

void Captor::let_go() noexcept { delete this; }

void* Captor::allocate(std::size_t bytes, std::size_t alignment) {
  const Uncaptured uncaptured;
  try {
    return heap_->allocate(bytes, alignment, true);
  } catch (const Error& error) {
    throw RefusedNew{error.what()};
  }
}

bool Captor::try_to_delete(void* block) noexcept {
  RegionState* const heap = HeapDirectory::find(block);
  if (heap == nullptr) return false;
  try {
    heap->deallocate_when_possible(block);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tandem: delete failed: %s\n", error.what());
    std::abort();
  }
  return true;
}

}  // namespace tandem::detail
