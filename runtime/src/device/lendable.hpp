#pragma once

#include "device/fence.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tandem::detail {

/// How one piece of work on a stream uses a heap.
struct Use {
  std::uint32_t by_views = 0;     ///< The `Grant::uses` of all its views.
  bool is_copy = false;           ///< It follows no pointer, and writes only if `Grant::writes`.
  bool is_native = false;         ///< Its views cannot be seen.
  StreamState* stream = nullptr;  ///< Null for the tasks of a worker that is running already.

  // Set by `Lendable::begin_use`.
  bool writes = false;
  bool is_on_host = false;  ///< A copy that leaves the mirror alone.
};

/// Whose writes a wait brings back.
enum class Writers : std::uint8_t {
  ended,  ///< Those of work that has ended.
  any,    ///< Also those of kernels that are running, or that were launched unseen under a lease.
};

/// A transparent heap, as launches and waits see it. Thread-safe.
class Lendable {
 public:
  struct Status {
    std::span<const std::byte> used;  ///< The addresses that blocks have reached.
    bool is_mirrored;
    bool is_leased;
    bool is_snapshotted;
    bool is_in_use;   ///< Leased, or with work that has not been seen to end and come back.
    bool is_written;  ///< By such work.
    bool is_open;     ///< Kernels can reach its mirror.
  };

  virtual ~Lendable() = default;

  /// Takes no lock.
  virtual Status status() const = 0;

  /// Has the CPU's writes sent ahead of the work that is about to be queued. `end_use` must follow
  /// once that is `queued`.
  virtual void begin_use(Use& use) = 0;
  virtual void end_use(const Use& use, const Fence& queued) = 0;

  /// Between those two: for each range, whether it may hold a pointer into it.
  virtual std::vector<bool> points_into(std::span<const std::span<const std::byte>> ranges) = 0;

  /// What a driver's copy must be given for the first of `bytes`, or for all: on the device between
  /// those two, and otherwise on the host.
  virtual std::span<std::byte> for_copy(std::span<std::byte> bytes, bool on_device) = 0;

  virtual void bring_back(Writers writers) = 0;

  /// Makes kernels fault on its mirror, which is about to go stale, unless some are using it.
  virtual void close() = 0;
};

}  // namespace tandem::detail
