#pragma once

#include <tandem/detail/platform/uncaptured.hpp>
#include <tandem/heap.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace tandem::detail {

/// An `AllocateIn`, in the list of the thread that began it. Any thread may end it, but only that
/// one touches the list. So the list and the `AllocateIn` both own it, and the last deletes it.
class NewScope {
 public:
  /// `heap` is null for the ordinary `new`.
  static NewScope* begin(Heap* heap);
  void end() noexcept;

  /// A block from the heap of this thread's current scope. Null if the ordinary `new` applies.
  static void* try_to_allocate(std::size_t bytes, std::size_t alignment);

  /// How often `new` has come to this scope.
  std::size_t requests() const { return requests_; }

 private:
  enum class State : std::uint8_t { open, allocating, ended };

  NewScope() = default;

  static void unlist(bool open_ones_too) noexcept;
  void release() noexcept;

  std::shared_ptr<RegionState> heap_;  ///< It keeps the heap from ending before the scope.
  NewScope* outer_ = nullptr;
  std::uint64_t number_ = ++new_scopes.begun;
  std::size_t requests_ = 0;
  std::atomic<State> state_{State::open};
  std::atomic<unsigned> owners_{2};
};

}  // namespace tandem::detail
