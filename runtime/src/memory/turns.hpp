#pragma once

#include "device/waits.hpp"
#include "memory/lending.hpp"

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

namespace tandem::detail {

/// Whose turn it is at phased memory. For any other it is always the CPU's.
///
///     cpu  -- begin -->  lent  -- the last end -->  returning  -- all is back -->  cpu
///                         ^                             |
///                         +---- begin on a stream ------+
///
/// The memory is `returning` for as long as a kernel can still use it, or its bytes are on their
/// way. Whoever wants it next waits for that; but once a wait has given up it is `overdue`, and the
/// CPU is refused until a look finds that the kernels have gone.
class Turns final : public Lending {
 public:
  Turns(Runtime& runtime, Contents& contents, HandOver& hand_over)
      : runtime_{runtime}, contents_{contents}, hand_over_{hand_over}, users_{runtime} {}

  PlacedView begin(const LeaseRequest& request) override;
  void end(const LeaseRequest& request, const Fence* running) override;
  void end_on(const LeaseRequest& request, StreamState& stream) override;
  void wait() override;
  void poll() override;

  /// Returns if the CPU may read, or write. Otherwise throws `UsageError`, saying that it cannot
  /// do `action`.
  void require(bool writes, const char* action) {
    // Acquire: pairs with the release in `come_home`.
    if (turn_.load(std::memory_order_acquire) != Turn::cpu) claim(writes, action);
  }

  bool is_cpus() const { return turn_.load(std::memory_order_acquire) == Turn::cpu; }
  bool is_overdue() const { return turn_.load(std::memory_order_relaxed) == Turn::overdue; }

  /// As `wait`, however long it takes.
  void outlast(AtDeadline at_deadline) noexcept;

  /// Runs `change` in the CPU's turn, while no lease can begin. Throws as `require` does.
  void with_cpu_turn(const char* action, const std::function<void()>& change);

  /// Runs `action` when the CPU next gets the memory back, or now if it has it and `or_now`.
  void on_return(std::function<void()> action, bool or_now);

 private:
  enum class Turn : std::uint8_t {
    cpu,
    sending,  ///< Lent as read-only, and an earlier lease's writes may still be on their way.
    lent_to_read,
    lent_to_write,
    returning,
    overdue,
  };

  void claim(bool writes, const char* action);
  void claim_locked(const char* action);
  void open(const LeaseRequest& request);
  bool continue_on(StreamState& stream, LentBytes& lent);
  void send(const LentBytes& lent, StreamState* stream);
  void await_send();
  bool come_home(bool waits);
  void set(Turn turn);

  Runtime& runtime_;
  Contents& contents_;
  HandOver& hand_over_;
  std::atomic<Turn> turn_{Turn::cpu};

  std::mutex mutex_;
  unsigned holders_ = 0;
  PlacedView placed_{};
  Fence sent_;       ///< Of a bound lease's hand-over.
  Departure users_;  ///< What must end before the CPU's turn.
  bool has_given_up_ = false;
  bool taken_back_ = false;  ///< Or queued to be.

  std::mutex actions_mutex_;  ///< Kernels' calls take it, so it is never held during a wait.
  std::vector<std::function<void()>> actions_;
};

}  // namespace tandem::detail
