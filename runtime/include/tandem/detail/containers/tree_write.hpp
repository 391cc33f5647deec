#pragma once

// Most writes lock one leaf. An insertion that finds its leaf full first splits the highest node
// that must give way, and starts again. An erasure that leaves its leaf sparse goes on to join
// sparse nodes to their siblings, from the top down, so that memory follows the number of entries.

#include <tandem/detail/containers/tree_erasures.hpp>
#include <tandem/detail/containers/tree_rebuild.hpp>

namespace tandem::detail {

template <class Structure>
class TreeWrite : public Writing {
  using Key = typename Structure::Key;
  using Value = typename Structure::Value;

 public:
  TANDEM_KERNEL TreeWrite(const Structure& map, const Change<Key, Value>& change,
                          Node* hint = nullptr)
      : Writing{map.root}, map_{map}, change_{change}, hint_{hint} {}

  TANDEM_KERNEL bool committed() const { return rebuild_.is_locked() || has_unlinked(); }

  TANDEM_KERNEL Step step(const Memory& memory) {
    if (rebuild_.is_locked()) return finish_rebuild(memory);
    if (has_unlinked()) return retire_unlinked(memory);
    if (decided()) return begin_rebuild(memory, true, change_.key);

    typename Structure::Place spot;
    const bool is_sure = map_.search(memory, change_.key, hint_, spot);
    hint_ = nullptr;
    if (!is_sure) return Step::blocked;
    Node* const leaf = spot.leaf;
    const Value old = is_number<Value> && spot.found
                          ? memory.peek(map_.layout.values(leaf) + spot.index)
                          : change_.value;
    if (spot.found ? !change_.alters(old) : !inserts(change_.action)) {
      return memory.still(&leaf->word, spot.word.bits) ? decide(spot.found) : Step::blocked;
    }
    if (!spot.found && map_.layout.is_full(spot.word))
      return begin_rebuild(memory, false, change_.key);
    if constexpr (Structure::forgets_keys) {
      if (change_.action == MapAction::erase) return erase_and_forget(memory, spot);
    }
    // Success proves that the leaf is as it was when it was searched.
    if (!memory.replace(&leaf->word, spot.word.bits, spot.word.bits | NodeWord::lock)) {
      return Step::blocked;
    }
    const int gain = change_.action == MapAction::erase ? -1 : spot.found ? 0 : 1;
    const NodeWord word =
        edit(memory, leaf, spot.word, spot.index, gain, spot.found ? change_.after(old) : old);
    decide(spot.found, gain);
    return gain < 0 && map_.layout.is_sparse(word) ? Step::advanced : Step::done;
  }

 private:
  TANDEM_KERNEL Step erase_and_forget(const Memory& memory, const Stretch& place) {
    using Log = ErasureLog<Key>;
    const std::uint64_t number = Log::take_number(memory, map_.erasures(memory));
    const RawKey<Key>* const key = map_.layout.raw_keys(place.leaf) + place.index;
    const bool ends_leaf = place.index + 1 == place.word.count();
    typename Log::Erasure erasure{memory.peek(key), memory.peek(ends_leaf ? key : key + 1),
                                  ends_leaf && place.upper.node == nullptr};
    // A node that is locked may be dead, and its keys gone.
    if (ends_leaf && !erasure.is_last &&
        (place.upper.word.is_locked() || !map_.read_end(memory, place, erasure.successor))) {
      return Step::blocked;
    }

    const bool divides = place.index == 0 && place.lower.node != nullptr;
    if (divides) {
      const DividerChange<Key, Value> change{memory, map_.layout, place};
      if (!change.try_lock()) return Step::blocked;
      unlinked_ = change.apply(erasure.successor);
    } else if (!memory.replace(&place.leaf->word, place.word.bits,
                               place.word.bits | NodeWord::lock)) {
      return Step::blocked;
    }
    const bool needs_upkeep =
        has_unlinked() ||
        map_.layout.is_sparse(edit(memory, place.leaf, place.word, place.index, -1, change_.value));
    Log::record(memory, map_.erasures(memory), number, erasure);
    decide(true, -1);
    // The erased key now leads to the left of what has shrunk. Its successor is safe under this
    // pin.
    if (needs_upkeep && divides && !erasure.is_last) {
      begin_rebuild(memory, true, from_raw<Key>(erasure.successor));
    }
    return needs_upkeep ? Step::advanced : Step::done;
  }

  TANDEM_KERNEL bool has_unlinked() const {
    return Structure::forgets_keys && unlinked_ != nullptr;
  }

  TANDEM_KERNEL Step retire_unlinked(const Memory& memory) {
    const Errand::Blocks dead{{unlinked_}};
    unlinked_ = shape_of(memory, unlinked_).is_leaf() ? nullptr : map_.child(memory, unlinked_, 0);
    give_up(Errand::Kind::retire_nodes, dead, map_.layout.bytes());
    return Step::advanced;
  }

  TANDEM_KERNEL NodeWord edit(const Memory& memory, Node* leaf, NodeWord before, unsigned index,
                              int gain, const Value& value) const {
    RawKey<Key>* const keys = map_.layout.raw_keys(leaf);
    Value* const values = map_.layout.values(leaf);
    const auto shift = [&](unsigned to, unsigned from) {
      memory.poke(keys + to, memory.peek(keys + from));
      memory.poke(values + to, memory.peek(values + from));
    };
    memory.begin_pokes();
    const unsigned count = before.count() + gain;
    if (gain < 0) {
      for (unsigned i = index; i < count; ++i) shift(i, i + 1);
    } else {
      for (unsigned i = before.count(); gain > 0 && i > index; --i) shift(i, i - 1);
      if (gain > 0) memory.poke(keys + index, to_raw(change_.key));
      memory.poke(values + index, value);
    }
    const NodeWord after{before.bits + NodeWord::version + std::uint64_t(gain) * NodeWord::one_key};
    memory.store(&leaf->word, after.bits, Order::release);  // Pairs with the load in `locate`.
    if (gain != 0) memory.mark(keys + index, (count - index) * sizeof(Key));
    memory.mark(values + index, (gain == 0 ? 1 : count - index) * sizeof(Value));
    return after;
  }

  /// The highest sparse node on the key's path, or the highest of the full nodes that end it. So
  /// the parent has a second child, or room for one more. False if a writer got in the way.
  TANDEM_KERNEL bool choose(const Memory& memory, bool joins, const Key& key,
                            NodePath& chosen) const {
    bool has_sibling = false;
    NodePath path{.link = &root()->top, .link_lock = &root()->lock};
    path.node = static_cast<Node*>(memory.follow(path.link));
    for (;;) {
      const NodeWord shape = shape_of(memory, path.node);
      if (joins && has_sibling && map_.layout.is_sparse(shape)) {
        chosen = path;
        return true;
      }
      if (joins || !map_.layout.is_full(shape)) {
        chosen = {};
      } else if (chosen.node == nullptr) {
        chosen = path;
      }
      if (shape.is_leaf()) return true;
      if (path.parent != nullptr) {
        path.link = map_.layout.children(path.parent) + path.index;
        path.link_lock = &path.parent->word;
      }
      Turn turn{path.node, shape};
      path.parent = path.node;
      path.node = map_.take_turn(memory, &key, turn);
      if (Structure::forgets_keys && path.node == nullptr) return false;
      path.index = turn.index;
      has_sibling = turn.word.count() != 0;
    }
  }

  TANDEM_KERNEL Step begin_rebuild(const Memory& memory, bool joins, const Key& key) {
    NodePath path;
    if (!choose(memory, joins, key, path)) return Step::blocked;
    if (path.node == nullptr) return joins ? Step::done : Step::blocked;
    if (heap_is_full(memory)) return joins ? Step::done : refuse_for_room();
    if (!rebuild_.try_lock(memory, map_.layout, path, joins)) return Step::blocked;
    if (rebuild_.is_needed(memory, map_.layout)) {
      ask_for(rebuild_.nodes_needed(memory, map_.layout, root()), map_.layout.bytes(),
              map_.layout.alignment());
    } else {
      rebuild_.abandon(memory);
    }
    return Step::advanced;
  }

  TANDEM_KERNEL Step finish_rebuild(const Memory& memory) {
    if (granted().at[0] == nullptr) {
      note_refusal(memory);
      rebuild_.abandon(memory);
    } else {
      give_up(Errand::Kind::retire_nodes, rebuild_.finish(memory, map_.layout, granted()),
              map_.layout.bytes());
    }
    return Step::advanced;
  }

  const Structure& map_;
  const Change<Key, Value>& change_;
  Node* hint_;
  Rebuild<Key, Value, Structure::forgets_keys> rebuild_;
  Node* unlinked_ = nullptr;  ///< The top of a chain of dead nodes, which ends in a leaf.
};

}  // namespace tandem::detail
