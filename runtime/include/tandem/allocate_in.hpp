#pragma once

#include <tandem/detail/platform/uncaptured.hpp>
#include <tandem/heap.hpp>

#include <cstddef>

namespace tandem {

/// While it lasts, every form of `new` on this thread uses a heap, so that unchanged code builds
/// its structure there. Of the scopes that a thread has begun, the latest that has not ended
/// counts. They may end in any order, and on any thread. Link the CMake target
/// `tandem::operator_new`, which replaces the global `new` and `delete`.
///
/// Any thread may `delete` such a block, at any time. It outlives the `Heap`, on its own pages.
/// `new` throws a `std::bad_alloc` when the heap is full, or is phased and lent.
///
/// `malloc` is not affected. A oneTBB task or a new thread needs its own scope, and a container
/// that grows outside one gets its new buffer outside the heap. `delete` and `Heap::destroy` each
/// take what `new` or `Heap::make` gave. A library that is loaded by `dlopen`, such as a Python
/// module, can use `Heap::make` and `std::pmr` instead, unless the program links or preloads this
/// `new`.
class AllocateIn {
 public:
  /// Begins a scope. The heap may have any sharing. Throws `UsageError` if that `new` is not the
  /// whole process's, as in a library that is loaded by `dlopen`.
  explicit AllocateIn(Heap& heap);

  /// Goes back to the ordinary `new`, within an outer scope.
  explicit AllocateIn(std::nullptr_t);

  ~AllocateIn();
  AllocateIn(const AllocateIn&) = delete;
  AllocateIn& operator=(const AllocateIn&) = delete;

 private:
  detail::NewScope* scope_;
};

}  // namespace tandem
