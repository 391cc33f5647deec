#pragma once

#include <tandem/device.hpp>

#include "sync/packet_ring.hpp"

#include <functional>
#include <thread>

namespace tandem::detail {

/// A ring, its way in from kernels, and the thread that empties it.
class QueueState {
 public:
  /// `steward` returns when `PacketRing::sleep_until_work` says so, and never throws.
  QueueState(const Device& device, std::size_t capacity, std::function<void(PacketRing&)> steward);
  ~QueueState();
  QueueState(const QueueState&) = delete;
  QueueState& operator=(const QueueState&) = delete;

  Runtime& runtime() const { return *runtime_; }
  PacketRing& ring() { return ring_; }
  const Registration& registration() const { return registration_; }

  bool is_on_device = false;

 private:
  std::shared_ptr<Runtime> runtime_;
  PacketRing ring_;
  Registration registration_;
  std::thread steward_;
};

}  // namespace tandem::detail
