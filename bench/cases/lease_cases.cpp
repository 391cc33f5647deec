// What binding leases to streams gains: one heap's hand-over overlaps another's kernel.

#include <tandem/array.hpp>
#include <tandem/heap.hpp>

#include "cases/cases.hpp"
#include "cases/chase/traffic.hpp"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <span>

namespace tandem::bench {
namespace {

/// Follows a heap's links for a fixed number of hops, from many starts.
struct FollowLinks {
  static constexpr unsigned hops = 96;

  tandem::View view;
  std::span<const std::uint32_t> links;
  tandem::ArrayView<std::uint32_t> ends;

  TANDEM_KERNEL std::uint32_t end_from(std::size_t start) const {
    auto at = std::uint32_t(start);
    for (unsigned hop = 0; hop < hops; ++hop) at = view[links.data() + at];
    return at;
  }
  TANDEM_KERNEL void operator()(std::size_t i) const { ends[i] = end_from(i); }
};

/// Link `i` leads to `i * stride + shift`, so that the end of a walk is known without walking.
struct LinkedHeap {
  static constexpr std::uint32_t stride = 0x9e3779b1;

  explicit LinkedHeap(const Context& context)
      : heap{context.device, tandem::Sharing::phased},
        stream{context.device},
        links{heap.make_array<std::uint32_t>(context.pick(1 << 16, 1 << 25))},
        ends{context.device, links.size() / 32} {}

  std::uint32_t next(std::size_t i) const { return (i * stride + shift) & (links.size() - 1); }

  void relink(std::uint32_t by) {
    shift = by;
    for (std::size_t i = 0; i < links.size(); ++i) links[i] = next(i);
  }

  bool ends_are_right() const {
    std::uint32_t factor = 1;
    std::uint32_t offset = 0;
    for (unsigned hop = 0; hop < FollowLinks::hops; ++hop) factor *= stride, offset = next(offset);
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (ends[i] != ((i * factor + offset) & (links.size() - 1))) return false;
    }
    return true;
  }

  tandem::Heap heap;
  tandem::Stream stream;
  std::span<std::uint32_t> links;
  tandem::Array<std::uint32_t> ends;
  std::uint32_t shift = 0;
  std::function<void(Stopwatch&)> count_traffic = count_hand_overs(heap);
};

void lend_in_turn(const Context& context, Trial& trial, bool binds) {
  std::deque<LinkedHeap> heaps;
  for (int h = 0; h < 4; ++h) heaps.emplace_back(context);
  const std::uint64_t items = heaps.size() * heaps[0].ends.size();
  trial.measure(
      {.items = items,
       .prepare =
           [&](unsigned repetition) {
             for (LinkedHeap& one : heaps) one.relink(2 * repetition + 1);
           },
       .run =
           [&](Stopwatch& watch) {
             for (LinkedHeap& one : heaps) {
               const tandem::Lease lease =
                   one.heap.lend(tandem::read_only, {.stream = binds ? &one.stream : nullptr});
               one.stream.for_each_async(one.ends.size(),
                                         FollowLinks{lease.view(), one.links, one.ends.view()});
             }
             for (LinkedHeap& one : heaps) one.stream.wait();
             watch.gpu_items = items;
             watch.bytes_moved = items * sizeof(std::uint32_t);
           },
       .verify =
           [&] {
             return std::ranges::all_of(heaps,
                                        [](const LinkedHeap& one) { return one.ends_are_right(); });
           },
       .count =
           [&](Stopwatch& watch) {
             for (LinkedHeap& one : heaps) one.count_traffic(watch);
           }});
}

}  // namespace

void add_lease_cases(Registry& registry, const Context& context) {
  registry.group<Context>(context).add(
      {.name = "lease/overlap",
       .about = "four heaps are each sent and then searched",
       .baseline = "phased"},
      {{"phased", [](const Context& c, Trial& trial) { lend_in_turn(c, trial, false); }},
       {"bound", [](const Context& c, Trial& trial) { lend_in_turn(c, trial, true); }}});
}

}  // namespace tandem::bench
