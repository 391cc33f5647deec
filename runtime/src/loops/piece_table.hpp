#pragma once

#include <tandem/detail/buffer.hpp>

#include "loops/launch_layout.hpp"
#include "memory/transfer.hpp"
#include "platform/run_sets.hpp"

#include <optional>
#include <span>

namespace tandem::detail::loops {

/// Tells a launch how it reaches each piece of the program's heap.
class PieceTable {
 public:
  struct Contents {
    RunSet readable;
    RunSet writable;
    RunSet costly;
    RunSet by_windows;
    std::size_t stack_count = 0;  ///< Of the pieces that the stacks take.
    bool has_copies = false;      ///< Otherwise what is writable is written in place.

    bool operator==(const Contents&) const = default;
  };

  /// Throws `OutOfMemory`.
  PieceTable(Runtime& runtime, StreamState& stream);

  /// Sets `pieces` and what is `quick`, of parameters that have the rest of the layout.
  void send(StreamState& stream, const Contents& contents, LaunchParameters& parameters);

  /// With the bits that the launch has set.
  std::span<const std::uint32_t> fetch(Transfer& transfer);

  /// While a direct launch runs.
  void open(const RunSet& pieces);

 private:
  void add_bits(const RunSet& pieces, std::uint32_t bits);
  void send_quick(StreamState& stream, const Contents& contents);

  Buffer on_host_;  ///< The quick table follows the other.
  Buffer on_device_;
  std::optional<Contents> sent_;  ///< If both have just that.
};

}  // namespace tandem::detail::loops
