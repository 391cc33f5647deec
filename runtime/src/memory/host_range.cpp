#include "memory/host_range.hpp"

#include <tandem/error.hpp>

#include "device/runtime.hpp"
#include "memory/growing_range.hpp"
#include "platform/pages.hpp"

#include <algorithm>

namespace tandem::detail {
namespace {

class AllocatedRange final : public HostRange {
 public:
  /// Its huge pages are its own, as the `HeapDirectory` needs.
  AllocatedRange(Runtime& runtime, MemoryKind kind, std::size_t bytes)
      : buffer_{runtime, kind, round_up(std::min(bytes, ~bytes), huge_page_bytes), huge_page_bytes},
        is_shared_{kind != MemoryKind::managed && runtime.capabilities().is_gpu} {
    addresses_ = {buffer_.data(), bytes};
  }

  void describe(ForkPlan& plan) override {
    if (is_shared_) plan.shared.push_back(addresses_);
  }

 private:
  Buffer buffer_;
  bool is_shared_;
};

/// Keeps one device from adopting any byte twice. ROCm would pin it again, and unpin it for both
/// at the first release; two mirrors would undo each other's writes.
class Claim {
 public:
  Claim(Runtime& runtime, std::span<std::byte> memory)
      : known_{runtime.known_memory()}, memory_{memory} {
    if (memory.empty() || known_.claim(memory)) return;
    throw PlacementError{"cannot adopt " + describe_bytes(memory.size()) + " at " +
                         describe_address(memory.data()) +
                         ": it overlaps another Region of this device. Destroy that one first, or "
                         "adopt the whole range once"};
  }
  ~Claim() {
    if (!memory_.empty()) known_.unclaim(memory_);
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

 private:
  KnownMemory& known_;
  std::span<std::byte> memory_;
};

class AdoptedRange final : public HostRange {
 public:
  AdoptedRange(Runtime& runtime, Placement placement, std::span<std::byte> memory, bool read_only)
      : runtime_{runtime}, claim_{runtime, memory} {
    addresses_ = memory;
    if (placement == Placement::system || memory.empty()) return;
    try {
      const void* on_device = runtime.backend().pin(begin(), capacity(), read_only);
      device_offset_ =
          reinterpret_cast<std::uintptr_t>(on_device) - reinterpret_cast<std::uintptr_t>(begin());
      pinned_ = true;
    } catch (const Error&) {
      if (placement != Placement::mirror) throw;
      reachable_ = false;
    }
  }

  // The owner may unmap the memory next, and the driver would go on using the old pages.
  ~AdoptedRange() override {
    runtime_.frees().run_now([&backend = runtime_.backend(), pinned = pinned_, first = begin()] {
      if (pinned) backend.unpin(first);
    });
  }

  AdoptedRange(const AdoptedRange&) = delete;
  AdoptedRange& operator=(const AdoptedRange&) = delete;

 private:
  Runtime& runtime_;
  Claim claim_;
  bool pinned_ = false;
};

MemoryKind kind_for(Placement placement) {
  if (placement == Placement::managed) return MemoryKind::managed;
  return placement == Placement::coarse ? MemoryKind::coarse : MemoryKind::fine;
}

}  // namespace

std::unique_ptr<HostRange> make_heap_range(Runtime& runtime, Placement placement,
                                           const MemoryOptions& options) {
  constexpr std::size_t default_fixed_capacity = std::size_t{1} << 30;
  runtime.require_own_process();
  std::size_t capacity = options.capacity;
  const Capabilities& device = runtime.capabilities();
  const MemoryKind kind = kind_for(placement);
  if (placement == Placement::system || (kind != MemoryKind::managed && device.grows_in_place)) {
    runtime.frees().make_room();
    const auto pinned_as = placement == Placement::system ? std::nullopt : std::optional{kind};
    return std::make_unique<GrowingRange>(
        runtime, std::make_shared<Paging>(runtime, capacity, pinned_as), capacity);
  }
  if (capacity == 0) {
    capacity = std::min(default_fixed_capacity, device.host_memory / 8);
    if (kind == MemoryKind::managed) {
      capacity = std::min(capacity, runtime.backend().free_memory() / 2);
    }
  }
  return std::make_unique<AllocatedRange>(runtime, kind, capacity);
}

std::unique_ptr<HostRange> adopt_range(Runtime& runtime, Placement placement,
                                       std::span<std::byte> memory, bool read_only) {
  runtime.require_own_process();
  return std::make_unique<AdoptedRange>(runtime, placement, memory, read_only);
}

}  // namespace tandem::detail
