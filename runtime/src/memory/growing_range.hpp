#pragma once

#include "memory/host_range.hpp"
#include "memory/reservation.hpp"

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace tandem::detail {

/// A heap gets memory in pieces, which double up to this size and are aligned to their own.
inline constexpr std::size_t largest_piece = HostRange::large_run;

/// How a piece gets memory. Here it is private, and pinned as a kind or not at all. The range calls
/// one member at a time; `unpin` and `remove` only while no kernel is running.
class Paging {
 public:
  Paging(Runtime& runtime, std::size_t capacity, std::optional<MemoryKind> pinned_as);
  virtual ~Paging() = default;

  const Reservation& addresses() const { return addresses_; }
  virtual std::size_t smallest_piece() const { return std::size_t{64} << 10; }

  /// False if its addresses cannot be had. Throws `OutOfMemory`.
  virtual bool add(Run piece);

  /// Takes it from the device. `remove` then frees its memory.
  virtual void unpin(Run piece);
  virtual void remove(Run piece);

  /// Once every piece is unpinned for good: gives back the addresses from `top` on.
  virtual void end(std::size_t top) { addresses_.shrink(round_up_to_slot(top)); }

  virtual void describe(Run piece, ForkPlan& plan);

 protected:
  Paging(Runtime& runtime, std::size_t capacity, std::size_t alignment, std::size_t copies);
  static std::size_t round_up_to_slot(std::size_t bytes);

  Runtime& runtime_;
  Reservation addresses_;
  std::optional<MemoryKind> pinned_as_ = MemoryKind::fine;
};

/// Reserved addresses that get memory piece by piece.
class GrowingRange final : public HostRange {
 public:
  /// `capacity` is 0 for all of the paging's addresses.
  GrowingRange(Runtime& runtime, std::shared_ptr<Paging> paging, std::size_t capacity);
  ~GrowingRange() override;
  GrowingRange(const GrowingRange&) = delete;
  GrowingRange& operator=(const GrowingRange&) = delete;

  Run commit(Run run) override;
  void reserve(std::size_t bytes) override;
  void release(Run run) override;
  void end() override;
  void lock() override;
  void describe(ForkPlan& plan) override;
  void unlock() override;

  Run piece_at(std::size_t offset) const;

  /// In order, those that may hold objects.
  std::vector<Run> pieces() const;

  /// Called for a piece that has left that list, though it may return.
  std::function<void(Run piece)> on_release;

 private:
  struct Pieces;

  Runtime& runtime_;
  std::shared_ptr<Pieces> pieces_;
  std::atomic<std::size_t> kept_{0};  ///< Only advice, so relaxed.
};

}  // namespace tandem::detail
