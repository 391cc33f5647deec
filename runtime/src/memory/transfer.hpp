#pragma once

#include "device/fence.hpp"

#include <optional>

namespace tandem::detail {

/// The stream on which one hand-over moves bytes: a bound lease's, or else one of the library's,
/// which is taken only if something has to move. A failure elsewhere on the device does not concern
/// it.
class Transfer {
 public:
  explicit Transfer(Runtime& runtime, StreamState* bound = nullptr)
      : runtime_{runtime}, bound_{bound} {}
  ~Transfer();
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  bool is_bound() const { return bound_ != nullptr; }
  bool is_used() const { return own_.has_value(); }
  StreamState& stream();

  /// Takes its addresses as the driver does.
  void copy(void* to, const void* from, std::size_t bytes);

  /// Of all that has been queued.
  Fence fence();

  /// False if it gave up. Throws what the driver reported.
  bool await();

  /// The same, but throws `Timeout` or `Cancelled` instead.
  void wait();

  /// Never gives up. For copies alone, which wait for no kernel, into memory that the caller owns.
  void outlast();

 private:
  Runtime& runtime_;
  StreamState* bound_;
  std::optional<OwnStream> own_;
};

}  // namespace tandem::detail
