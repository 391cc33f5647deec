#pragma once

// Steps on CPU threads. Rows are opened in batches and their targets' values are fetched ahead, so
// that cache misses overlap. A hub's row is divided among threads.

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "graph/engine/step.hpp"
#include "graph/structure/prefetch.hpp"
#include "graph/structure/ranges.hpp"

namespace graph {

/// Gathers one task's output, so that it touches the shared tally only now and then.
class ThreadSink {
 public:
  ThreadSink(const Lists& lists, const Tally& tally) : lists_{lists}, tally_{tally} {}

  template <List list>
  TANDEM_KERNEL void push(Vertex vertex) {
    Buffer& buffer = buffers_[std::size_t(list)];
    buffer.vertices[buffer.size++] = vertex;
    if (buffer.size == Buffer::capacity) flush(list);
  }
  TANDEM_KERNEL void add(double amount) { sum_ += amount; }
  TANDEM_KERNEL void lower(double value) { least_ = value < least_ ? value : least_; }

  void finish() {
    flush(List::next);
    flush(List::later);
    tally_.merge(sum_, least_);
  }

 private:
  struct Buffer {
    static constexpr std::size_t capacity = 1024;
    std::size_t size = 0;
    Vertex vertices[capacity];
  };

  TANDEM_KERNEL void flush(List list) {
    Buffer& buffer = buffers_[std::size_t(list)];
    if (buffer.size == 0) return;
    Vertex* place = lists_[list] + tally_.claim(list, buffer.size);
    for (std::size_t i = 0; i < buffer.size; ++i) place[i] = buffer.vertices[i];
    buffer.size = 0;
  }

  const Lists& lists_;
  const Tally& tally_;
  Buffer buffers_[2];
  double sum_ = 0;
  double least_ = infinity;
};

template <class Op>
struct CpuTraversal {
  static constexpr std::uint32_t most_thread_slots = 8192;

  Rows rows;
  Items items;
  Op op;
  Lists lists;
  Tally tally;

  /// Returns the slots of the rows that it opened.
  std::uint64_t scan_items(std::size_t first, std::size_t last) const {
    constexpr std::size_t batch = 64;
    ThreadSink sink{lists, tally};
    std::uint64_t slots = 0;
    Vertex vertices[batch];
    Row opened[batch];
    for (std::size_t i = first; i < last;) {
      std::size_t count = 0;
      for (; i < last && count < batch; ++i) {
        vertices[count] = items[i];
        count += op.wants(vertices[count]) ? 1 : 0;
      }
      if (items.list != nullptr) {
        for (std::size_t k = 0; k < count; ++k) rows.prefetch(vertices[k]);
      }
      for (std::size_t k = 0; k < count; ++k) {
        opened[k] = rows.open(vertices[k]);
        prefetch_slot(opened[k], 0);
      }
      for (std::size_t k = 0, fetched = 0, waiting = 0; k < count; ++k) {
        // Many short rows may be needed to stay far enough ahead.
        for (; gathers && fetched < count && waiting < opened[k].size + values_ahead; ++fetched) {
          prefetch_start(opened[fetched]);
          waiting += opened[fetched].size;
        }
        if (gathers) waiting -= opened[k].size;
        if (opened[k].size != 0) scan_row(vertices[k], opened[k], sink);
        slots += opened[k].slots();
      }
    }
    sink.finish();
    return slots;
  }

  std::uint64_t scan_vertex(Vertex vertex) const {
    ThreadSink sink{lists, tally};
    const Row row = rows.open(vertex);
    scan_row(vertex, row, sink);
    sink.finish();
    return row.slots();
  }

 private:
  static constexpr bool gathers = std::is_pointer_v<decltype(std::declval<Op>().gathered())>;
  static constexpr std::uint32_t line_slots = 16;
  static constexpr std::uint32_t values_ahead = 4 * line_slots;
  static constexpr std::uint32_t slots_ahead = 12 * line_slots;

  /// What `scan` needs before its own prefetches have caught up.
  void prefetch_start(const Row& row) const {
    if constexpr (gathers) {
      for (std::uint32_t slot = line_slots; slot < std::min(row.size, slots_ahead);
           slot += line_slots) {
        prefetch_slot(row, slot);
      }
      prefetch_values(row, 0, std::min(row.size, values_ahead));
    }
  }

  void prefetch_slot(const Row& row, std::size_t slot) const {
    start_fetching(row.targets + slot);
    if (Op::reads_weights) rows.prefetch_weight(row, slot);
  }

  void prefetch_values(const Row& row, std::size_t first, std::size_t last) const {
    const auto* values = op.gathered();
    if (values == nullptr) return;
    for (std::size_t slot = first; slot < last; ++slot) {
      // To the second level, which can have more misses under way than the first.
      start_fetching<0, 2>(values + row.targets[slot]);
    }
  }

  void scan_row(Vertex vertex, Row row, ThreadSink& sink) const {
    for (const bool whole = row.rest == 0;; row = rows.next(row)) {
      const std::uint32_t own = std::min(row.size, most_thread_slots);
      if (scan(vertex, row, 0, own, whole && own == row.size, sink)) return;
      if (own < row.size) share_rest(vertex, row);
      if (row.rest == 0) return;
    }
  }

  [[gnu::noinline]] void share_rest(Vertex vertex, const Row& row) const {
    constexpr std::uint32_t done = most_thread_slots;
    for_ranges(row.size - done, most_thread_slots / 2, [&](std::size_t first, std::size_t last) {
      ThreadSink sink{lists, tally};
      scan(vertex, row, done + first, done + last, false, sink);
      sink.finish();
    });
  }

  /// Takes the row by value, or each atomic would make the compiler load its pointers again.
  bool scan(Vertex vertex, const Row row, std::size_t first, std::size_t last, bool whole,
            ThreadSink& sink) const {
    auto state = op.begin(vertex);
    bool enough = false;
    for (std::size_t slot = first; slot < last && !enough;) {
      const std::size_t end = gathers ? std::min(slot + line_slots, last) : last;
      if constexpr (gathers) {
        if (slot + slots_ahead < last) prefetch_slot(row, slot + slots_ahead);
        prefetch_values(row, slot + values_ahead, std::min(end + values_ahead, last));
      }
      for (; slot < end && !enough; ++slot) {
        const double weight = Op::reads_weights ? rows.weight(row, std::uint32_t(slot)) : 0;
        enough = op.visit(state, row.targets[slot], weight, sink);
      }
    }
    op.end(state, tandem::Wave{1}, whole);
    return enough;
  }
};

}  // namespace graph
