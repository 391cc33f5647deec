#pragma once

// How a vertex's arcs lie in memory, and how kernels and CPU threads read them.
//
// A vertex links to a block of slots, and that block may link to an older one:
//
//     Link ──▶ [ targets ][ weights ][ Link ] ──▶ [ targets ][ weights ]
//
// A vacant slot holds the vertex itself. Graphs have no self-loops, and following one changes no
// depth, distance or component, so traversals need not test for vacancy.

#include <tandem/view.hpp>

#include <cstddef>
#include <cstdint>

#include "graph/io/id_table.hpp"
#include "graph/structure/prefetch.hpp"

namespace graph {

using io::Vertex;

/// How weights are stored. The value is the size of one. Without them, every arc weighs 1.
enum class Weights : std::uint8_t { none = 0, float32 = 4, float64 = 8 };

TANDEM_KERNEL constexpr std::size_t bytes_of(Weights weights) { return std::size_t(weights); }

TANDEM_KERNEL inline double load_weight(Weights kind, const void* weights, std::size_t i) {
  if (kind == Weights::float32) return static_cast<const float*>(weights)[i];
  return kind == Weights::none ? 1 : static_cast<const double*>(weights)[i];
}

TANDEM_KERNEL inline void store_weight(Weights kind, void* weights, std::size_t i, double weight) {
  if (kind == Weights::float32) static_cast<float*>(weights)[i] = float(weight);
  if (kind == Weights::float64) static_cast<double*>(weights)[i] = weight;
}

/// 1 if a slot of `vertex` that holds `target` is an arc, and 0 if it is vacant. It is spelled as
/// arithmetic because compilers turn a comparison back into a branch.
TANDEM_KERNEL inline int is_arc(Vertex vertex, Vertex target) {
  return int((0U - (vertex ^ target)) >> 31);
}

/// Where an arc to `target` is tried first, in a hash table of `size` slots.
TANDEM_KERNEL inline std::uint32_t home_slot(Vertex target, std::uint32_t salt,
                                             std::uint32_t size) {
  std::uint32_t hash = (target ^ salt) * 0x9e3779b1U;
  hash = (hash ^ hash >> 15) * 0x85ebca6bU;
  return std::uint32_t(std::uint64_t{hash} * size >> 32);
}

/// A pointer to a block, with its sizes, so that a lone block needs no header.
struct alignas(16) Link {
  Vertex* block = nullptr;
  std::uint32_t size = 0;  ///< Slots in this block.
  std::uint32_t rest = 0;  ///< Slots in the blocks after it.

  TANDEM_KERNEL std::size_t slot_bytes(Weights weights) const {
    return size * (sizeof(Vertex) + bytes_of(weights));
  }
  TANDEM_KERNEL std::size_t bytes(Weights weights) const {
    return slot_bytes(weights) + (rest != 0 ? sizeof(Link) : 0);
  }
};

/// One block, or one row of a CSR, at addresses that the caller can read.
struct Row {
  const Vertex* targets;
  const std::byte* weights;
  std::uint32_t size;
  std::uint32_t rest;

  TANDEM_KERNEL std::uint32_t slots() const { return size + rest; }
};

/// The arcs of every vertex, linked or flat. All lanes take the same branch between the two, so one
/// compiled kernel serves the shared graph and the baselines alike.
class Rows {
 public:
  /// A linked graph. CPU threads need no view.
  Rows(const Link* links, Weights kind, const tandem::View& view = {})
      : view_{view}, links_{links}, kind_{kind} {}

  /// A CSR.
  Rows(const std::uint64_t* offsets, const Vertex* targets, const std::byte* weights, Weights kind)
      : offsets_{offsets}, targets_{targets}, weights_{weights}, kind_{kind} {}

  /// The same linked graph, for kernels that reach it through `view`.
  Rows through(const tandem::View& view) const { return {links_, kind_, view}; }

  [[gnu::always_inline]] TANDEM_KERNEL Row open(Vertex vertex) const {
    if (offsets_ == nullptr) return follow(view_[links_ + vertex]);
    const std::uint64_t first = offsets_[vertex];
    return {targets_ + first, weights_ + first * bytes_of(kind_),
            std::uint32_t(offsets_[vertex + 1] - first), 0};
  }

  /// The block after one whose `rest` is not 0.
  TANDEM_KERNEL Row next(const Row& row) const {
    return follow(*reinterpret_cast<const Link*>(row.weights + row.size * bytes_of(kind_)));
  }

  TANDEM_KERNEL double weight(const Row& row, std::uint32_t slot) const {
    return load_weight(kind_, row.weights, slot);
  }

  /// For CPU threads, on a linked graph: starts fetching what `open` will read.
  void prefetch(Vertex vertex) const { start_fetching(links_ + vertex); }

  /// The same for the weight in a slot.
  void prefetch_weight(const Row& row, std::size_t slot) const {
    start_fetching(row.weights + slot * bytes_of(kind_));
  }

  /// Calls `visit(target, weight)` for each slot of `vertex`, vacant or not.
  template <class Visit>
  void for_each_slot(Vertex vertex, const Visit& visit) const {
    for (Row row = open(vertex);; row = next(row)) {
      for (std::uint32_t slot = 0; slot < row.size; ++slot) {
        visit(row.targets[slot], weight(row, slot));
      }
      if (row.rest == 0) return;
    }
  }

  /// The same for its arcs alone.
  template <class Visit>
  void for_each_arc(Vertex vertex, const Visit& visit) const {
    for_each_slot(vertex, [&](Vertex target, double stored) {
      if (target != vertex) visit(target, stored);
    });
  }

 private:
  [[gnu::always_inline]] TANDEM_KERNEL Row follow(const Link link) const {
    const auto bytes =
        view_.span(reinterpret_cast<const std::byte*>(link.block), link.bytes(kind_));
    if (bytes.empty()) return {};
    return {reinterpret_cast<const Vertex*>(bytes.data()),
            bytes.data() + link.size * sizeof(Vertex), link.size, link.rest};
  }

  tandem::View view_;
  const Link* links_ = nullptr;
  const std::uint64_t* offsets_ = nullptr;
  const Vertex* targets_ = nullptr;
  const std::byte* weights_ = nullptr;
  Weights kind_;
};

}  // namespace graph
