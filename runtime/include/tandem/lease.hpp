#pragma once

#include <tandem/placement.hpp>
#include <tandem/view.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tandem {

class Stream;

namespace detail {
class LeaseState;
}

/// What kernels may do under a lease.
enum class Permission : std::uint8_t {
  read_only,  ///< Kernels only read. So does the CPU, in a phased heap.
  writable,   ///< Kernels write too. The CPU keeps off a phased heap.
};

inline constexpr Permission read_only =
    Permission::read_only;  ///< Short for `Permission::read_only`.
inline constexpr Permission writable = Permission::writable;  ///< Short for `Permission::writable`.

/// The less common choices for `Region::lend`.
struct LeaseOptions {
  /// What kernels can allocate in a phased heap, under a writable lease, beyond what is used so
  /// far. A transparent heap grows by itself, and only gets that much ready.
  std::size_t spare_bytes = 0;

  /// For a read-only lease that sends nothing: kernels read the host's bytes, and a mirror catches
  /// up at a later lease. Quicker for a few reads of a large structure. If the memory is lent
  /// already, the new lease joins that one, wherever it is.
  ///
  /// A transparent heap does send if the device is busy, and its next ordinary launch sends
  /// everything.
  bool in_place = false;

  /// Binds the lease to this stream, whose work alone may use it. The bytes go out and come back in
  /// the stream's order, and neither `lend` nor `end` blocks. Once the lease has ended, call the
  /// stream's `wait()` before following a bare pointer; Tandem's own calls wait by themselves.
  ///
  /// The next bound lease, on any stream, is queued behind it. `lend` does block in the check mode,
  /// for memory that could not be pinned, and when a mirror in use must grow. On AMD it does not
  /// prefetch managed memory.
  Stream* stream = nullptr;
};

/// The device's turn at a heap or region. The CPU's changes went out when it began, and the
/// device's are back when it ends. It may span any number of launches. A transparent heap needs one
/// only for kernels that Tandem does not launch, or to promise that kernels write nothing.
///
/// Its end does not wait for a `GpuQueue`'s tasks. A transparent heap's leases may overlap, and
/// while it is lent it is given to every launch. On a card, a kernel's write under a read-only one
/// is a `KernelError`. If a deadline or a cancel ends a lease of phased memory while its kernel
/// runs, frees are put off, and no bare pointer may be followed until `Region::wait` has returned.
class [[nodiscard]] Lease {
 public:
  /// Takes over the turn, which `other` then no longer ends.
  Lease(Lease&& other) noexcept = default;
  Lease& operator=(Lease&&) = delete;

  /// Ends the lease. Throws what `end()` throws, unless another exception is already on its way.
  ~Lease() noexcept(false);

  /// Valid until the lease ends. A launch after that throws `UsageError`.
  View view() const&;
  void view() const&& = delete;

  /// Where kernels find `count` elements at the CPU's `pointer`, for code without a view to write.
  /// All of them come back when the lease ends. Throws `UsageError` unless it is writable and
  /// covers them.
  template <class T>
  T* edit_on_device(const T* pointer, std::size_t count) const {
    note_device_write(pointer, count * sizeof(T));
    return const_cast<T*>(view_.device_address(pointer));
  }

  /// Where kernels find the bytes this time: `fine` if a mirror did not fit.
  Placement placement() const { return placement_; }

  /// Waits for the work that the device's `Stream`s have been given so far, and brings back what
  /// kernels edited. Throws a failure of the work that was queued during the lease, and
  /// `CheckError` in the check mode; the lease has ended all the same.
  ///
  /// A deadline or a cancel ends only the wait, and stops no kernel. While one that may use phased
  /// memory is still running, the CPU is refused with `UsageError`: see `Region::wait`.
  /// In transparent memory a later wait brings its writes back, and this also waits for the default
  /// stream.
  void end();

 private:
  friend struct detail::Access;

  Lease(std::shared_ptr<detail::LeaseState> state, const View& view, Placement placement);

  void note_device_write(const void* pointer, std::size_t bytes) const;

  std::shared_ptr<detail::LeaseState> state_;
  View view_;
  Placement placement_;
  int exceptions_at_start_;
};

}  // namespace tandem
