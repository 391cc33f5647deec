#pragma once

#include "device/stream_state.hpp"

#include <memory>
#include <vector>

namespace tandem::detail {

/// What a wait finds when it looks.
enum class Look : std::uint8_t { done, progressed, stalled };

/// The work that some streams had been given at one moment. Later work does not hold it up.
class Fence {
 public:
  Fence() = default;
  explicit Fence(StreamState& stream) { add(stream); }

  /// One that other streams can follow.
  static Fence marking(StreamState& stream);

  void add(StreamState& stream);
  void add(const Fence& other);

  bool empty() const { return posts_.empty(); }
  Look look();
  bool passed() { return look() == Look::done; }

  /// Holds back later work on `stream` until the fence has passed. False, having queued nothing, if
  /// a part that is still running did not come from `marking`.
  bool lead(StreamState& stream);

  /// Passes the time between two looks.
  void rest(Backoff& backoff) const;

 private:
  struct Post {
    std::shared_ptr<StreamState> stream;
    Timeline::Time time;
    Timeline::Time seen;  ///< What had been reached at the last look.
    std::shared_ptr<Marker> marker;
  };

  void add(const Post& post);

  std::vector<Post> posts_;  ///< One for each stream.
};

}  // namespace tandem::detail
