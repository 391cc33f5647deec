#pragma once

// How indices and ranges are divided into units. `divide(most)` gives at most `most` of them, or
// one for each index, and is called only if there are items.

#include <tandem/detail/loops/options.hpp>

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <vector>

namespace tandem::detail {

template <class At>
struct IndexUnits {
  std::size_t count;
  At at;

  std::size_t items() const { return count; }
  std::size_t divide(std::size_t) const { return count; }
  static std::size_t items_before(std::size_t unit) { return unit; }

  void run(std::size_t first, std::size_t last) const {
    for (std::size_t i = first; i < last; ++i) at(i);
  }
};

template <class At>
IndexUnits(std::size_t, At) -> IndexUnits<At>;

template <class Range>
concept SplittableRange = requires(Range& range) {
  Range(range, tbb::split{});
  range.is_divisible();
  range.empty();
};

/// A range of an unknown shape counts as one.
template <class Range>
std::size_t items_in(const Range& range) {
  if (range.empty()) return 0;
  if constexpr (requires { range.pages().size(); }) {
    return range.pages().size() * range.rows().size() * range.cols().size();
  } else if constexpr (requires { range.rows().size(); }) {
    return range.rows().size() * range.cols().size();
  } else if constexpr (requires { std::size_t(range.size()); }) {
    return std::size_t(range.size());
  } else {
    return 1;
  }
}

/// Calls `visit` on the parts of `range` in order, after at most `depth` splits.
template <class Range, class Visit>
void split_range(Range& range, unsigned depth, const Visit& visit) {
  if (depth == 0 || !range.is_divisible()) return visit(range);
  Range right(range, tbb::split{});
  split_range(range, depth - 1, visit);
  split_range(right, depth - 1, visit);
}

/// The parts of any range, which the CPU makes by splitting it.
template <class Range>
class RangeParts {
 public:
  explicit RangeParts(const Range& whole) : whole_{whole} {}

  std::size_t items() const { return items_in(whole_); }

  std::size_t divide(std::size_t most) {
    constexpr std::size_t most_parts = 1 << 18;
    Range whole(whole_);
    starts_.push_back(0);
    split_range(whole, std::bit_width(std::min(most, most_parts)) - 1, [&](const Range& part) {
      parts_.push_back(part);
      starts_.push_back(starts_.back() + items_in(part));
    });
    return parts_.size();
  }

  std::size_t items_before(std::size_t part) const { return starts_[part]; }

  template <class Visit>
  void visit(std::size_t first, std::size_t last, const Visit& visit) const {
    for (std::size_t i = first; i < last; ++i) {
      Range part(parts_[i]);
      visit(part);
    }
  }

 private:
  const Range& whole_;
  std::vector<Range> parts_;
  std::vector<std::size_t> starts_;
};

/// Those of a `blocked_range` are worked out. As under oneTBB, none is below half the grain size.
template <class Value>
class RangeParts<tbb::blocked_range<Value>> {
 public:
  explicit RangeParts(const tbb::blocked_range<Value>& whole) : whole_{whole} {}

  std::size_t items() const { return items_in(whole_); }

  std::size_t divide(std::size_t most) {
    const std::size_t count = std::min(most, (items() - 1) / whole_.grainsize() + 1);
    size_ = items() / count;
    longer_ = items() % count;
    return count;
  }

  std::size_t items_before(std::size_t part) const {
    return part * size_ + (part < longer_ ? part : longer_);
  }

  template <class Visit>
  void visit(std::size_t first, std::size_t last, const Visit& visit) const {
    tbb::blocked_range<Value> part{start_of(first), start_of(last), whole_.grainsize()};
    visit(part);
  }

 private:
  Value start_of(std::size_t part) const {
    using Distance = decltype(whole_.end() - whole_.begin());
    return Value(whole_.begin() + static_cast<Distance>(items_before(part)));
  }

  tbb::blocked_range<Value> whole_;
  std::size_t size_ = 0;
  std::size_t longer_ = 0;  ///< So many parts have one item more.
};

/// Parts as a body may be given them.
template <class Range, Parts promised>
class BodyParts : public RangeParts<Range> {
 public:
  using RangeParts<Range>::RangeParts;

  std::size_t divide(std::size_t most) {
    if (promised == Parts::one_for_each_thread && most > 1) {
      most = std::min(most, std::size_t(tbb::this_task_arena::max_concurrency()));
    }
    return RangeParts<Range>::divide(most);
  }

 protected:
  template <class Visit>
  void for_each_part(std::size_t first, std::size_t last, const Visit& visit) const {
    if constexpr (promised == Parts::within_grain_size) {
      this->visit(first, last, [&](Range& part) { split_range(part, ~0U, visit); });
    } else {
      this->visit(first, last, visit);
    }
  }
};

template <class Range, class Body, Parts promised>
class RangeUnits : public BodyParts<Range, promised> {
 public:
  RangeUnits(const Range& range, const Body& body)
      : BodyParts<Range, promised>{range}, body_{body} {}

  void run(std::size_t first, std::size_t last) const {
    const Body own(body_);  // NOLINT(performance-unnecessary-copy-initialization): for `mutable`.
    this->for_each_part(first, last, [&](Range& part) { own(part); });
  }

 private:
  const Body& body_;
};

}  // namespace tandem::detail
