#pragma once

#include <tandem/detail/shareable.hpp>
#include <tandem/device.hpp>
#include <tandem/region.hpp>

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <utility>

namespace tandem {

/// A memory resource whose objects kernels can reach, with their pointers as they are. It reuses
/// what is freed, grows without moving anything, and is thread-safe. Destroying it frees every
/// object in it, without running destructors; kernels that are running keep its memory until they
/// end. Only blocks from `new` outlive it, each on its own pages.
///
/// Allocating throws `OutOfMemory` when it is full. Allocating or freeing in a phased heap while it
/// is lent throws `UsageError`, as does freeing what is not allocated.
///
/// Types keep their alignment up to 2 MiB. In a mirror, a kernel can allocate with an alignment
/// above 4 KiB only if the CPU has done so in that heap. A block that the CPU frees is not reused
/// until running kernels have ended. A `std::pmr` container that is destroyed while its phased heap
/// is lent ends the program, since its destructor cannot throw. One that was copied, or sits in a
/// struct that is not allocator-aware, allocates outside the heap unless it is given it.
///
/// Memory is pinned in pieces. A vendor's copy call may refuse a range that spans two, and
/// `Stream::copy_async` takes any. Freed space is not sent, mirrored or counted against
/// `device_budget`, but in the check mode it does not go back to the system.
class Heap : public Region, public std::pmr::memory_resource {
 public:
  /// Throws `PlacementError` if the device cannot honour the options.
  explicit Heap(const Device& device, const MemoryOptions& options = {});

  /// A heap of that sharing, with every other option at its default.
  Heap(const Device& device, Sharing sharing) : Heap{device, MemoryOptions{.sharing = sharing}} {}

  ~Heap() override;

  using Region::lend;

  /// A writable lease under which kernels can allocate `spare_bytes` beyond what is used so far.
  Lease lend(Permission permission, std::size_t spare_bytes) {
    return lend(permission, LeaseOptions{.spare_bytes = spare_bytes});
  }

  /// Pins the first `bytes` now, up to the capacity, so that growing that far will not have to.
  /// Throws `OutOfMemory`.
  void reserve(std::size_t bytes);

  /// A new `T`. If it is allocator-aware, as the `std::pmr` containers are, it gets this heap.
  template <class T, class... Arguments>
  [[nodiscard]] T* make(Arguments&&... arguments) {
    detail::require_shareable<T>();
    const Section section = writing();
    std::pmr::polymorphic_allocator<> allocator{this};
    if constexpr (std::is_aggregate_v<T>) {
      void* place = allocator.allocate_object<T>();
      try {
        // Forwarded literals are constants no longer, so braces would refuse to convert them.
        if constexpr (requires { T{std::declval<Arguments>()...}; }) {
          return new (place) T{std::forward<Arguments>(arguments)...};
        } else {
          return new (place) T(std::forward<Arguments>(arguments)...);
        }
      } catch (...) {
        deallocate(place, sizeof(T), alignof(T));
        throw;
      }
    } else {
      return allocator.new_object<T>(std::forward<Arguments>(arguments)...);
    }
  }

  /// Destroys and frees what `make` gave. Null is ignored.
  template <class T>
  void destroy(T* object) {
    const Section section = writing();
    if (object != nullptr) std::pmr::polymorphic_allocator<>{this}.delete_object(&edit(object));
  }

  /// `count` value-initialised elements.
  template <class T>
  [[nodiscard]] std::span<T> make_array(std::size_t count) {
    detail::require_shareable<T>();
    static_assert(std::is_nothrow_default_constructible_v<T>);
    const Section section = writing();
    T* elements = std::pmr::polymorphic_allocator<T>{this}.allocate(count);
    std::uninitialized_value_construct_n(elements, count);
    return {elements, count};
  }

  /// Destroys and frees what `make_array` gave.
  template <class T>
  void destroy(std::span<T> elements) {
    const Section section = writing();
    std::destroy_n(edit(elements.data(), elements.size()).data(), elements.size());
    deallocate(elements.data(), elements.size_bytes(), alignof(T));
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* pointer, std::size_t bytes, std::size_t alignment) override;
  bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace tandem
