#pragma once

#include "device/runtime.hpp"
#include "memory/growing_range.hpp"
#include "memory/mirror.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace tandem::detail {

/// A transparent heap's addresses on a card, where the CPU finds the host's bytes and kernels find
/// the mirror. The library reaches each of the two at a second address: the host's bytes at the
/// alias, where no write is watched, and the mirror at its own, which is always writable.
///
/// The driver is given the addresses in slots of `largest_piece`, before any object lives there. A
/// piece is then mirrored when a kernel first needs it, or at once if the support is not lazy. From
/// the first piece that finds no room on, they are used in place. Thread-safe.
class Window final : public Paging {
 public:
  static constexpr std::size_t all_mirrored = ~std::size_t{0};

  /// All three are of offset 0, and `mirror` is null for a piece in place.
  struct Sides {
    std::byte* host;
    std::byte* host_from_device;
    std::byte* mirror;
  };

  Window(Runtime& runtime, const MemoryOptions& options, OverlaySupport support);
  ~Window() override;
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  std::size_t smallest_piece() const override { return SparseMemory::granule; }
  bool add(Run piece) override;
  void unpin(Run piece) override;
  void remove(Run piece) override;
  void end(std::size_t top) override;
  void describe(Run piece, ForkPlan& plan) override;

  /// Lets kernels reach a piece. Throws `OutOfMemory` or `PlacementError`.
  Sides place(Run piece);

  /// Where a driver's copy finds the host's byte at `offset`, and those after it in its piece.
  std::span<std::byte> host_side(std::size_t offset);

  /// Nothing from here on is mirrored.
  std::size_t mirrored_bytes() const { return mirrored_bytes_.load(std::memory_order_relaxed); }

  /// Of the mirrored pieces. It stays `write` if the driver cannot change it.
  Protection protection() const { return protection_.load(std::memory_order_relaxed); }
  void protect(Protection protection);
  bool can_close() const { return support_.protects && protection() != Protection::none; }

  /// While set, `place` mirrors nothing. It changes only while the device is idle, and then every
  /// piece must be placed again. True if it did change.
  bool is_in_place() const { return is_in_place_.load(std::memory_order_relaxed); }
  bool try_to_set_in_place(bool in_place);

  /// Has the mirror's memory freed once the device is idle, unless a piece is placed before.
  static void release_mirror(const std::shared_ptr<Window>& window);

  /// Takes `bytes` of the budget and the card for a second copy, if both have room.
  bool try_to_spend(std::size_t bytes);
  void refund(std::size_t bytes) { spent_.fetch_sub(bytes, std::memory_order_relaxed); }
  std::size_t device_bytes();

 private:
  enum class Shown : std::uint8_t { nothing, mirror, host };
  struct Piece {
    std::size_t last;
    bool is_private = false;  ///< Its slot is not the driver's.
    bool is_backed = false;
    Shown shown = Shown::nothing;
    std::byte* pinned_alias = nullptr;  ///< The device's address.
  };
  struct Slot {
    std::unique_ptr<SparseMemory> claim;
    bool is_lost = false;  ///< Another thread mapped something there while it was let go.
  };

  // Under the mutex.
  Slot& slot_of(Run piece);
  bool has_room(std::size_t bytes);
  bool try_to_show_mirror(Run run, Piece& piece);
  void show_host(Run run, Piece& piece);
  void hide(Run run, Piece& piece);
  void take_from_device(Run run, Piece& piece);
  void stop_mirroring_at(std::size_t offset);
  std::byte* begin() const { return addresses_.begin(); }

  OverlaySupport support_;
  std::size_t budget_;
  std::byte* alias_;
  std::size_t alias_bytes_;
  // Relaxed: the heap's own lock orders what depends on these.
  std::atomic<std::size_t> mirrored_bytes_{all_mirrored};
  std::atomic<std::size_t> spent_{0};
  std::atomic<Protection> protection_;
  std::atomic<bool> is_in_place_{false};

  std::mutex mutex_;  ///< `DeferredFrees` takes it, so it is never held across a call of that.
  Mirror mirror_;
  std::vector<Slot> slots_;
  std::map<std::size_t, Piece> pieces_;
  bool releases_mirror_ = false;
};

}  // namespace tandem::detail
