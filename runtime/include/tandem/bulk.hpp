#pragma once

#include <tandem/on.hpp>

#include <cstdint>

namespace tandem {

class Stream;

/// The last argument of a bulk call: an `On`, for a call that blocks, or a `Stream`. With a stream
/// the device does the work, in that stream's order, and the call returns once it is queued. The
/// stream's `wait()` throws what the call would have, and the container must last until then.
class Where {
 public:
  /// For a call that blocks.
  Where(On side = {}) : on_{side} {}

  /// For a call that is queued.
  Where(Stream& queue) : stream_{&queue} {}

  /// Who does the work: `On::gpu` on a stream.
  On on() const { return on_; }

  /// Null if the call blocks.
  Stream* stream() const { return stream_; }

 private:
  On on_ = On::gpu;
  Stream* stream_ = nullptr;
};

/// What to do with one key.
enum class MapAction : std::uint8_t {
  find,              ///< Reads its value.
  insert,            ///< Unless the key is there.
  assign,            ///< Only if the key is there.
  insert_or_assign,  ///< Either way.
  erase,             ///< If the key is there.
};

}  // namespace tandem
