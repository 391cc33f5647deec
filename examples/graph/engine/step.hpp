#pragma once

// What a step takes and gives. An algorithm supplies a functor, which runs alike on CPU threads and
// in kernels, and which reports to a sink:
//
//     sink.template push<List::next>(vertex);   sink.add(amount);   sink.lower(value);
//
// Every atomic in a step is relaxed. Each guards only its own word, and the end of a step orders
// all of its writes before the next step's reads.

#include <tandem/array.hpp>
#include <tandem/wave.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "graph/structure/rows.hpp"

namespace graph {

inline constexpr std::memory_order relaxed = std::memory_order_relaxed;
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The vertices that a step works on: the first `count` of a list, or of the whole graph.
struct Items {
  std::size_t count;
  const Vertex* list = nullptr;

  TANDEM_KERNEL Vertex operator[](std::size_t i) const {
    return list != nullptr ? list[i] : Vertex(i);
  }
};

enum class List : std::uint8_t { next, later };

/// Where pushed vertices go.
struct Lists {
  Vertex* next = nullptr;
  Vertex* later = nullptr;

  TANDEM_KERNEL Vertex* operator[](List list) const { return list == List::next ? next : later; }
};

struct Outcome {
  std::uint64_t next = 0;  ///< Vertices pushed to each list.
  std::uint64_t later = 0;
  std::uint64_t slots = 0;  ///< Of the vertices in `next`: the work of following them.
  double sum = 0;
  double least = infinity;
};

/// An `Outcome` in the making.
struct Tally {
  enum Count : std::uint8_t { next, later, slots, pieces, count_words };
  enum Real : std::uint8_t { sum, least, real_words };

  TANDEM_KERNEL bool is_on_scratch() const { return counts.is_scratch() && reals.is_scratch(); }

  /// Claims `count` places in a list, and returns the first.
  TANDEM_KERNEL std::uint64_t claim(List list, std::uint64_t count) const {
    return counts.atomic(list == List::next ? next : later).fetch_add(count, relaxed);
  }

  TANDEM_KERNEL void merge(double amount, double value) const {
    if (amount != 0) reals.atomic(sum).fetch_add(amount, relaxed);
    if (value < infinity) reals.atomic(least).fetch_min(value, relaxed);
  }

  /// Reads and resets it, between steps.
  TANDEM_KERNEL Outcome take() const {
    const Outcome outcome{counts[next], counts[later], counts[slots], reals[sum], reals[least]};
    for (unsigned word = 0; word < count_words; ++word) counts[word] = 0;
    reals[sum] = 0;
    reals[least] = infinity;
    return outcome;
  }

  tandem::ArrayView<std::uint64_t> counts;
  tandem::ArrayView<double> reals;
};

/// On the device, a row longer than this is cut into pieces, which a wave each takes.
inline constexpr std::uint32_t most_team_slots = 64;
inline constexpr std::uint32_t piece_slots = 512;

struct alignas(8) Piece {
  Vertex vertex;
  std::uint32_t first;
};

/// Defaults for the functor of `traverse`, which derives from this and adds:
///
///     bool is_on_scratch() const;  // of the arrays that it changes atomically
///     State begin(Vertex vertex) const;
///     bool visit(State& state, Vertex target, double weight, Sink& sink) const;  // true: enough
///
/// A row may be shared among several lanes and scanned in several pieces, each with a `State` of
/// its own. `visit` also gets vacant slots, as arcs from the vertex to itself.
struct Traversal {
  /// The lanes that share a short row. One suits a scan that usually ends after a few slots.
  static constexpr unsigned team = 8;
  static constexpr bool reads_weights = false;

  /// Whether to open the vertex's row at all.
  TANDEM_KERNEL bool wants(Vertex) const { return true; }

  /// For CPU threads: the array that `visit` reads at each target, so that they can fetch ahead.
  /// Null suits one that stays in the cache, or a scan that usually ends early.
  std::nullptr_t gathered() const { return nullptr; }

  /// Collective, after the lanes have scanned a piece or, if `whole`, all of the row.
  template <class State>
  TANDEM_KERNEL void end(const State&, const tandem::Wave&, bool /*whole*/) const {}
};

/// Collective. The leader gets `combine` of the values of adjacent lanes, 2^n of them.
template <class T, class Combine>
TANDEM_KERNEL T reduce(const tandem::Wave& lanes, T value, const Combine& combine) {
  for (unsigned distance = lanes.size() / 2; distance != 0; distance /= 2) {
    value = combine(value, lanes.shuffle(value, lanes.lane() ^ distance));
  }
  return value;
}

template <class T>
TANDEM_KERNEL T sum_over(const tandem::Wave& lanes, T value) {
  return reduce(lanes, value, [](T a, T b) { return a + b; });
}

}  // namespace graph
