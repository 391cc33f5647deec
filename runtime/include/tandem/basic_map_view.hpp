#pragma once

#include <tandem/detail/containers/map_calls.hpp>
#include <tandem/operation.hpp>
#include <tandem/status.hpp>

#include <optional>

namespace tandem {

/// The members that `HashMapView` and `OrderedMapView` have in common. Any lanes may call them, in
/// divergent code too, and each call is linearizable. The owner must outlive the kernel.
///
/// CPU threads can use it as well, except under a writable lease of a phased heap. Once the device
/// has been stopped a read may find nothing, and whoever waits for the kernel gets an exception.
///
/// If a kernel that writes a map is short of registers, give its functor `static constexpr unsigned
/// min_blocks = 3;`.
template <class Structure>
class BasicMapView {
 public:
  using Key = typename Structure::Key;      ///< The map's key type.
  using Value = typename Structure::Value;  ///< The map's value type.

  BasicMapView() = default;

  /// For the owner's use: get a view from its `view()`.
  explicit BasicMapView(const detail::MapRoute<Structure>& route) : route_{route} {}

  /// A copy of the key's value, if it is there.
  TANDEM_KERNEL std::optional<Value> find(const Key& key) const {
    const auto answer = route_.read({key, detail::Seek::equal});
    return answer.found ? std::optional<Value>{answer.entry.value} : std::optional<Value>{};
  }

  /// Whether the key is there.
  TANDEM_KERNEL bool contains(const Key& key) const {
    return route_.read({key, detail::Seek::equal}).found;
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

  /// Inserts the entry, or replaces the value that is there.
  [[nodiscard]] TANDEM_KERNEL Outcome insert_or_assign(const Key& key, const Value& value) const {
    return route_.write({key, value, MapAction::insert_or_assign});
  }

  /// Inserts `value`, or atomically combines it with the one that is there. Values must be numbers.
  /// Any operation but `add`, `min` and `max` gives `failed`, and an error to whoever waits.
  [[nodiscard]] TANDEM_KERNEL Outcome combine(const Key& key, const Value& value,
                                              Operation operation) const {
    if (!detail::admits_combining<Value>(route_.memory, operation)) return {Status::failed, false};
    return route_.write({key, value, MapAction::insert_or_assign, operation});
  }

  /// Removes the key's entry, if there is one.
  TANDEM_KERNEL Outcome erase(const Key& key) const {
    return route_.write({key, detail::zeroed<Value>(), MapAction::erase});
  }

 protected:
  /// \cond
  TANDEM_KERNEL const detail::MapRoute<Structure>& route() const { return route_; }
  /// \endcond

 private:
  detail::MapRoute<Structure> route_{};
};

}  // namespace tandem
