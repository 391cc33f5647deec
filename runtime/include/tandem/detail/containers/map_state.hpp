#pragma once

#include <tandem/detail/containers/map_calls.hpp>

#include <memory>
#include <utility>

namespace tandem::detail {

/// Owns a map's blocks.
template <class Structure>
class MapStorage {
 public:
  /// `Structure::create` gets `contents`.
  template <class Contents>
  MapStorage(Heap& owner, const Structure& shape, const Contents& contents)
      : heap{owner}, map{shape} {
    const ThreadSection section{heap.delegate().link()};
    map.root =
        std::construct_at(static_cast<MapRoot*>(heap.allocate(sizeof(MapRoot), alignof(MapRoot))));
    try {
      map.create(heap, contents);
    } catch (...) {
      heap.free(map.root);
      throw;
    }
  }

  ~MapStorage() {
    heap.release_when_returned([doomed = map](const HeapHandle& returned) {
      doomed.release(returned, doomed.root->top);
      returned.free(doomed.root);
      returned.reclaim();
    });
  }

  MapStorage(const MapStorage&) = delete;
  MapStorage& operator=(const MapStorage&) = delete;

  HeapHandle heap;
  Structure map;
};

/// A map, with the handlers that work on it for kernels.
template <class Structure>
class MapState : public MapStorage<Structure> {
  using Key = typename Structure::Key;
  using Value = typename Structure::Value;

 public:
  using MapStorage<Structure>::MapStorage;

  MapRoute<Structure> route(const Memory& memory) const {
    return {memory, this->map, reading_.id(), writing_.id()};
  }

  /// For the length of a `CpuTurn`.
  const MapRoute<Structure>& for_cpu() const { return own_; }

  typename Structure::Cursor first() const {
    return this->map.first(*this->heap.cpu(false), bookmark_);
  }

 private:
  mutable typename Structure::Bookmark bookmark_{};
  MapHandler<Structure, Query<Key>> reader_{this->heap.delegate(), this->map};
  MapHandler<Structure, Change<Key, Value>> writer_{this->heap.delegate(), this->map};
  Registration reading_ = this->heap.enroll(reader_);
  Registration writing_ = this->heap.enroll(writer_);
  MapRoute<Structure> own_ = route(this->heap.delegate());
};

/// A pin that may outlast its map.
struct LastingPin {
  explicit LastingPin(HeapHandle owner) : heap{std::move(owner)} {}

  HeapHandle heap;
  Pin pin{heap.delegate().link(), Wave{1}};
};

/// Yields copies of a map's entries.
template <class Structure>
class MapIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = Entry<typename Structure::Key, typename Structure::Value>;
  using difference_type = std::ptrdiff_t;
  using pointer = const value_type*;
  using reference = const value_type&;

  MapIterator() = default;
  explicit MapIterator(const MapState<Structure>& state)
      : state_{&state}, pin_{pin_for(state)}, cursor_{state.first()} {
    count_entry();
  }

  reference operator*() const { return cursor_.answer.entry; }
  pointer operator->() const { return &**this; }

  MapIterator& operator++() {
    state_->map.advance(*state_->heap.cpu(false), cursor_);
    count_entry();
    return *this;
  }

  MapIterator operator++(int) {
    MapIterator before = *this;
    ++*this;
    return before;
  }

  bool operator==(const MapIterator& other) const { return position_ == other.position_; }

 private:
  static std::shared_ptr<const LastingPin> pin_for(const MapState<Structure>& state) {
    if (!Structure::pins_traversals) return nullptr;
    const Uncaptured uncaptured;
    return std::make_shared<const LastingPin>(state.heap);
  }

  void count_entry() {
    position_ = cursor_.answer.found ? position_ + 1 : 0;
    if (position_ == 0) pin_.reset();
  }

  const MapState<Structure>* state_ = nullptr;
  std::shared_ptr<const LastingPin> pin_;
  typename Structure::Cursor cursor_{};
  std::size_t position_ = 0;  ///< From 1; 0 is the end.
};

}  // namespace tandem::detail
