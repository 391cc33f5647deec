#pragma once

#include <tandem/on.hpp>

#include <cstdint>

namespace tandem {

class Lease;
class Stream;

/// The last argument of a bulk call: an `On` or a `Lease`, for a call that blocks, or a `Stream`.
/// With a stream the device does the work, in that stream's order, and the call returns once it is
/// queued. The stream's `wait()` throws what the call would have, and the container must last until
/// then.
///
/// Arrays may be in a `Scratch` only where the device does all the work. A call owns its outputs
/// until it has run. On a stream, a full heap stops the device's other work, so items that would
/// have fitted may be left undone. A call that may need room waits for a phased heap's earlier
/// calls; `find`, `assign`, a hash map's `erase` and the queue's calls need none.
///
/// Under `On::both` the device takes all of a transparent heap's batch that has writes. In a live
/// heap it takes the finds, in a snapshot, and they take effect first. Other batches are split by
/// speed, but the CPU takes 8,192 or more writes without finds if the link has no atomics. A call
/// takes no snapshot:
///
/// - for fewer than about 8,192 finds;
/// - if it would send the whole heap, for under one find in each 128 bytes;
/// - while another snapshot is open, or a kernel may be writing with native atomics;
/// - inside a section, or if another thread's stays open for 50 ms;
/// - once the copy has failed to fit on the device.
///
/// When a call is stopped, a thread that holds a lock finishes that step first. Only if the other
/// side makes no progress for 30 seconds more may it leave the container locked. A hash map that
/// stops while growing keeps both tables until a later write.
class Where {
 public:
  /// For a call that blocks.
  Where(On side = {}) : on_{side} {}

  /// For a call that is queued.
  Where(Stream& queue) : stream_{&queue} {}

  /// For the device, under a lease of the container's heap that is bound to no stream. Nothing is
  /// sent or brought back. A phased heap has only the lease's `spare_bytes` to grow into.
  Where(const Lease& held) : lease_{&held} {}

  /// Who does the work: `On::gpu` on a stream, and under a lease.
  On on() const { return on_; }

  /// Null if the call blocks.
  Stream* stream() const { return stream_; }

  /// Null if the call lends the heap by itself.
  const Lease* lease() const { return lease_; }

 private:
  On on_ = On::gpu;
  Stream* stream_ = nullptr;
  const Lease* lease_ = nullptr;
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
