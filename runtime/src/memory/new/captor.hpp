#pragma once

#include <tandem/heap.hpp>

#include "memory/heap_directory.hpp"

#include <cstddef>
#include <memory>
#include <utility>

namespace tandem::detail {

/// One heap as `new` and `delete` see it.
class Captor {
 public:
  /// Keeps `heap` from ending until `let_go`.
  static Captor& hold(Heap& heap);
  void let_go() noexcept;

  /// Throws a `std::bad_alloc` that says why.
  void* allocate(std::size_t bytes, std::size_t alignment);

  static bool may_own(const void* block) noexcept { return HeapDirectory::find(block) != nullptr; }

  /// False if no heap owns `block`.
  static bool try_to_delete(void* block) noexcept;

 private:
  explicit Captor(std::shared_ptr<RegionState> heap) : heap_{std::move(heap)} {}

  std::shared_ptr<RegionState> heap_;
};

}  // namespace tandem::detail
