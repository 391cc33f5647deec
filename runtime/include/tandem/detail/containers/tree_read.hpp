#pragma once

// Reads of the ordered map. Leaves have no links to their neighbours, which a rebuild would have to
// mend: the way to the next leaf is a new descent, for the key at which the last one's range ended.

#include <tandem/detail/containers/tree_erasures.hpp>
#include <tandem/detail/platform/either_side.hpp>
#include <tandem/keys.hpp>

#include <type_traits>

namespace tandem::detail {

template <class Structure>
class TreeRead : public Reading {
  using Key = typename Structure::Key;

 public:
  TANDEM_KERNEL TreeRead(const Structure& map, const Query<Key>& query, Node* hint = nullptr)
      : map_{map}, query_{query}, hint_{hint} {}

  TANDEM_KERNEL Step step(const Memory& memory) {
    return (query_.seek == Seek::equal ? find(memory) : bound(memory)) ? Step::done : Step::blocked;
  }

  Answer<Key, typename Structure::Value> answer;

 private:
  TANDEM_KERNEL bool find(const Memory& memory) {
    typename Structure::Place spot;
    const bool is_sure = map_.search(memory, query_.key, hint_, spot);
    hint_ = nullptr;
    if (!is_sure) return false;
    answer.found = spot.found;
    if (spot.found) answer.entry.value = memory.peek(map_.layout.values(spot.leaf) + spot.index);
    return memory.still(&spot.leaf->word, spot.word.bits);
  }

  /// An answer that took several leaves holds only if they were all as seen at one moment, which a
  /// second pass over the same leaves and versions shows.
  TANDEM_KERNEL bool bound(const Memory& memory) {
    std::uint64_t previous = 0;
    for (unsigned pass = 0; pass < 2; ++pass) {
      std::uint64_t trail = 0;
      unsigned leaves = 0;
      Query<Key> query = query_;
      for (bool more = true; more; ++leaves) {
        Stretch stretch;
        if (!map_.open(memory, query, stretch)) return false;
        answer.found = stretch.index < stretch.word.count();
        if (answer.found) answer.entry = map_.entry(memory, stretch.leaf, stretch.index);
        if (!memory.still(&stretch.leaf->word, stretch.word.bits)) return false;
        trail = scramble(scramble(trail ^ reinterpret_cast<std::uintptr_t>(stretch.leaf)) ^
                         stretch.word.bits);
        more = !answer.found && stretch.upper.node != nullptr;
        if (!more) continue;
        RawKey<Key> end;
        if (!map_.read_end(memory, stretch, end)) return false;
        query = {from_raw<Key>(end), Seek::not_less};
      }
      if (leaves == 1 || memory.is_settled() || (pass == 1 && trail == previous)) return true;
      previous = trail;
    }
    return false;
  }

  const Structure& map_;
  const Query<Key>& query_;
  Node* hint_;
};

/// Visits the entries from `next` up to, but without, `to`, or to the last: a leaf in each step.
template <class Structure, class Visit>
class TreeScan : public Reading {
  using Key = typename Structure::Key;
  using Value = typename Structure::Value;

 public:
  TANDEM_KERNEL TreeScan(const Structure& map, TreePosition<Key>& next, const Key* to,
                         const Visit& visit)
      : map_{map}, next_{next}, to_{to}, visit_{visit} {}

  TANDEM_KERNEL Step step(const Memory& memory) {
    if constexpr (Structure::forgets_keys) {
      if (!ErasureLog<Key>::catch_up(memory, map_.erasures(memory), next_)) return Step::done;
    }
    Stretch stretch;
    if (!map_.open(memory, next_.query(), stretch)) return Step::blocked;
    for (unsigned i = stretch.index;; ++i) {
      const bool is_past = i >= stretch.word.count();
      const auto key = memory.peek(map_.layout.raw_keys(stretch.leaf) + (is_past ? 0 : i));
      const auto value = memory.peek(map_.layout.values(stretch.leaf) + (is_past ? 0 : i));
      if (!memory.still(&stretch.leaf->word, stretch.word.bits)) {
        return i == stretch.index ? Step::blocked : Step::advanced;
      }
      if (is_past) break;
      if (!offer(memory, key, value)) return Step::done;
    }
    if (stretch.upper.node == nullptr) return Step::done;
    RawKey<Key> end;
    if (!map_.read_end(memory, stretch, end)) return Step::advanced;
    next_.key = end;
    next_.seek = Seek::not_less;
    return is_within(memory, from_raw<Key>(end)) ? Step::advanced : Step::done;
  }

  /// Takes the entry that `next` asks for. False at the end.
  TANDEM_KERNEL bool offer(const Memory& memory, const RawKey<Key>& raw, const Value& value) {
    const Key key = from_raw<Key>(raw);
    if (!is_within(memory, key)) return false;
    next_.key = raw;
    next_.seek = Seek::greater;
    if constexpr (std::is_void_v<std::invoke_result_t<const Visit&, const Key&, const Value&>>) {
      call_on_either_side(visit_, key, value);
      return true;
    } else {
      return call_on_either_side(visit_, key, value);
    }
  }

 private:
  TANDEM_KERNEL bool is_within(const Memory& memory, const Key& key) const {
    return to_ == nullptr || map_.is_less(memory, key, *to_);
  }

  const Structure& map_;
  TreePosition<Key>& next_;
  const Key* to_;
  const Visit& visit_;
};

}  // namespace tandem::detail
