#pragma once

// Sets of offsets, as runs that are in order, are not empty and do not touch.

#include "platform/run.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

namespace tandem::detail {

using RunSet = std::vector<Run>;

/// Adds a run that begins no earlier than any of the set's.
inline void append(RunSet& set, Run run) {
  if (run.size() == 0) return;
  if (set.empty() || set.back().last < run.first) set.push_back(run);
  set.back().last = std::max(set.back().last, run.last);
}

/// Of any runs.
inline RunSet set_of(std::vector<Run> runs) {
  std::ranges::sort(runs, {}, &Run::first);
  RunSet set;
  for (const Run run : runs) append(set, run);
  return set;
}

template <class Predicate>
RunSet set_where(Run within, const Predicate& holds) {
  RunSet set;
  for (std::size_t i = within.first; i < within.last; ++i) {
    if (holds(i)) append(set, {i, i + 1});
  }
  return set;
}

inline RunSet union_of(RunSet a, const RunSet& b) {
  a.insert(a.end(), b.begin(), b.end());
  return set_of(std::move(a));
}

inline RunSet intersection_of(const RunSet& a, const RunSet& b) {
  RunSet set;
  for (auto i = a.begin(), j = b.begin(); i != a.end() && j != b.end();) {
    append(set, overlap(*i, *j));
    ++(i->last < j->last ? i : j);
  }
  return set;
}

inline RunSet difference_of(const RunSet& a, const RunSet& b) {
  RunSet gaps;
  std::size_t first = 0;
  for (const Run run : b) append(gaps, {std::exchange(first, run.last), run.first});
  append(gaps, {first, std::numeric_limits<std::size_t>::max()});
  return intersection_of(a, gaps);
}

inline std::size_t size_of(const RunSet& set) {
  std::size_t size = 0;
  for (const Run run : set) size += run.size();
  return size;
}

/// The run that holds an offset, or an empty one.
inline Run run_at(const RunSet& set, std::size_t offset) {
  const auto run = std::ranges::upper_bound(set, offset, {}, &Run::last);
  return run != set.end() && run->first <= offset ? *run : Run{};
}

inline bool meets(Run run, const RunSet& set) {
  const auto next = std::ranges::upper_bound(set, run.first, {}, &Run::last);
  return next != set.end() && next->first < run.last;
}

/// The numbers of the aligned stretches of `unit` offsets that a run touches, which is not empty.
inline Run units_touched_by(Run run, std::size_t unit) {
  return {run.first / unit, (run.last - 1) / unit + 1};
}

inline RunSet units_touched_by(const RunSet& set, std::size_t unit) {
  RunSet units;
  for (const Run run : set) append(units, units_touched_by(run, unit));
  return units;
}

/// The same offsets, in runs of at most `most`.
inline std::vector<Run> cut_up(const RunSet& set, std::size_t most) {
  std::vector<Run> runs;
  for (const Run run : set) {
    for (std::size_t at = run.first; at < run.last; at += most) {
      runs.push_back({at, std::min(at + most, run.last)});
    }
  }
  return runs;
}

}  // namespace tandem::detail
