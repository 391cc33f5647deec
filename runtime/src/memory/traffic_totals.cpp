#include "memory/traffic_totals.hpp"

#include "device/runtime.hpp"
#include "memory/transfer.hpp"

#include <utility>

namespace tandem::detail {

void TrafficTotals::prepare(Runtime& runtime) {
  if (on_device_.bytes() != 0) return;
  Buffer counters{runtime, MemoryKind::device, sizeof on_host_};
  Transfer transfer{runtime};
  static constexpr std::array<std::uint64_t, 2> zeros{};  // A fill may wait for a compute unit.
  transfer.copy(counters.data(), zeros.data(), sizeof zeros);
  transfer.wait();
  on_device_ = std::move(counters);
}

void TrafficTotals::count(Runtime& runtime, MemoryStatistics& statistics) const {
  std::array<std::uint64_t, 2> counted{};
  // A hand-over may be adding to them. A GPU copies whole words, but the host device may not.
  if (runtime.capabilities().is_gpu) {
    Transfer transfer{runtime};
    transfer.copy(counted.data(), on_device_.data(), on_device_.bytes());
    transfer.outlast();
  } else if (on_device_.bytes() != 0) {
    for (const Direction direction : {out, back}) {
      counted[direction] = load<Scope::device>(counter(direction), Order::relaxed);
    }
  }
  statistics.sent = on_host_[out] + counted[out];
  statistics.received = on_host_[back] + counted[back];
}

}  // namespace tandem::detail
