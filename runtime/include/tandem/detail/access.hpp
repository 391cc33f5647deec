#pragma once

// How one part of the library reaches what another keeps from users.

#include <tandem/device.hpp>
#include <tandem/kernel.hpp>

#include <memory>
#include <utility>

namespace tandem::detail {

struct Access {
  /// Calls a private constructor.
  template <class T, class... Arguments>
  static T make(Arguments&&... arguments) {
    return T{std::forward<Arguments>(arguments)...};
  }

  template <class Owner>
  TANDEM_KERNEL static auto& state(Owner& owner) {
    return owner.state_;
  }

  static const std::shared_ptr<Runtime>& runtime(const Device& device) { return device.runtime_; }

  /// A stream that the end of a lease does not wait for.
  static Stream own_stream(const Device& device) { return device.own_stream(); }

  static StreamState& stream_state(const Stream& stream) { return stream.state(); }
};

}  // namespace tandem::detail
