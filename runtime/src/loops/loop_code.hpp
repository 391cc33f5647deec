#pragma once

#include <tandem/detail/buffer.hpp>

#include "device/backend.hpp"
#include "device/stream_state.hpp"
#include "loops/launch_layout.hpp"

#include <string>

namespace tandem::detail::loops {

/// One loop's lifted code, ready on a device.
class LoopCode {
 public:
  /// Throws `DeviceError` if there is none for it, or `OutOfMemory`.
  LoopCode(Runtime& runtime, const LiftedLoop& lifted);

  /// The most lanes that are worth starting.
  static std::uint32_t most_lanes(const Capabilities& capabilities);

  /// `parameters` are in pinned memory, and get the table of symbols.
  void launch(StreamState& stream, LaunchParameters& parameters) const;

  /// Such as "an item throws an exception at tree.cpp:12".
  std::string explain(Reason reason) const;

 private:
  const LiftedLoop& lifted_;
  LoadedKernel kernel_;
  Buffer symbols_;
};

}  // namespace tandem::detail::loops
