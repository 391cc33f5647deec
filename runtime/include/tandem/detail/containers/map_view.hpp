#pragma once

#include <tandem/detail/containers/map_calls.hpp>

#include <optional>

namespace tandem::detail {

/// The members that `HashMapView` and `OrderedMapView` have in common. Any lanes may call them, in
/// divergent code too, and each call is linearizable. The owner must outlive the kernel.
///
/// CPU threads can use it as well, except under a writable lease of a phased heap. Once the device
/// has been stopped a read may find nothing, and whoever waits for the kernel gets an exception.
template <class Structure>
class MapView {
 public:
  using Key = typename Structure::Key;
  using Value = typename Structure::Value;

  MapView() = default;
  explicit MapView(const MapRoute<Structure>& route) : route_{route} {}

  TANDEM_KERNEL std::optional<Value> find(const Key& key) const {
    const auto answer = route_.read({key, Seek::equal});
    return answer.found ? std::optional<Value>{answer.entry.value} : std::optional<Value>{};
  }

  TANDEM_KERNEL bool contains(const Key& key) const {
    return route_.read({key, Seek::equal}).found;
  }

  /// Leaves an entry that is there already as it is. The map grows as needed: in a phased heap,
  /// within the `spare_bytes` of `Heap::lend`. Gives `out_of_memory` if it cannot.
  [[nodiscard]] TANDEM_KERNEL Outcome insert(const Key& key, const Value& value) const {
    return route_.write({key, value, MapAction::insert});
  }

  /// Changes the value of an entry that is there already.
  TANDEM_KERNEL Outcome assign(const Key& key, const Value& value) const {
    return route_.write({key, value, MapAction::assign});
  }

  [[nodiscard]] TANDEM_KERNEL Outcome insert_or_assign(const Key& key, const Value& value) const {
    return route_.write({key, value, MapAction::insert_or_assign});
  }

  TANDEM_KERNEL Outcome erase(const Key& key) const {
    return route_.write({key, zeroed<Value>(), MapAction::erase});
  }

 protected:
  TANDEM_KERNEL const MapRoute<Structure>& route() const { return route_; }

 private:
  MapRoute<Structure> route_{};
};

}  // namespace tandem::detail
