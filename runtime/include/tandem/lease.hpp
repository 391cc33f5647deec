#pragma once

#include <tandem/placement.hpp>
#include <tandem/view.hpp>

#include <cstdint>
#include <memory>

namespace tandem {

namespace detail {
class RegionState;
}

enum class Permission : std::uint8_t { read_only, writable };

inline constexpr Permission read_only = Permission::read_only;
inline constexpr Permission writable = Permission::writable;

/// The device's turn at a heap or region. The CPU's changes went out when it began, and the
/// device's come back when it ends. It may span any number of launches.
class [[nodiscard]] Lease {
 public:
  Lease(Lease&&) noexcept = default;
  Lease& operator=(Lease&&) = delete;

  /// Ends the lease. Throws what `end()` throws, unless another exception is already on its way.
  ~Lease() noexcept(false);

  /// Valid until the lease ends.
  View view() const&;
  void view() const&& = delete;

  /// Where kernels find the bytes this time: `fine` if a mirror did not fit.
  Placement placement() const { return placement_; }

  /// Waits for the device's `Stream`s, and brings back what kernels edited. Throws what their
  /// `wait()` would, and `CheckError` in the check mode; the lease has ended all the same.
  void end();

 private:
  friend struct detail::Access;

  Lease(std::shared_ptr<detail::RegionState> state, const View& view, Placement placement);

  std::shared_ptr<detail::RegionState> state_;
  View view_;
  Placement placement_;
  int exceptions_at_start_;
};

}  // namespace tandem
