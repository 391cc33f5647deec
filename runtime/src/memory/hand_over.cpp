// The placements that have one copy of the bytes.

#include "memory/hand_over.hpp"

#include "device/runtime.hpp"

namespace tandem::detail {
namespace {

/// The GPU's caches are emptied by a marker, which waits for no kernel of another stream.
class CoarseHandOver final : public HandOver {
 public:
  CoarseHandOver() : HandOver{Placement::coarse} {}

  PlacedView send(const LentBytes& lent, Transfer& transfer) override {
    synchronise_caches(transfer);
    return HandOver::send(lent, transfer);
  }

  void take_back(const PlacedView& placed, Transfer& transfer) override {
    if (placed.view.writable) synchronise_caches(transfer);
  }

 private:
  static void synchronise_caches(Transfer& transfer) {
    transfer.stream().enqueue([](BackendStream& stream) { stream.mark(); });
  }
};

class ManagedHandOver final : public HandOver {
 public:
  ManagedHandOver(Backend& backend, HostRange& range)
      : HandOver{Placement::managed}, backend_{backend}, range_{range} {}

  PlacedView send(const LentBytes& lent, Transfer& transfer) override {
    if (lent.view.bytes != 0) {
      backend_.advise_read_mostly(range_.begin(), lent.view.bytes, !lent.view.writable);
    }
    live_ = lent.live;
    prefetch(transfer, true);
    return HandOver::send(lent, transfer);
  }

  void take_back(const PlacedView& placed, Transfer& transfer) override {
    if (placed.view.writable) prefetch(transfer, false);
  }

 private:
  void prefetch(Transfer& transfer, bool to_device) const {
    // It is only a hint, and a bound lease must not block.
    if (live_.empty() || (transfer.is_bound() && backend_.prefetch_blocks())) return;
    transfer.stream().enqueue([&](BackendStream& stream) {
      for (const Run run : live_)
        stream.prefetch(range_.begin() + run.first, run.size(), to_device);
    });
  }

  Backend& backend_;
  HostRange& range_;
  std::vector<Run> live_;
};

}  // namespace

std::unique_ptr<HandOver> make_hand_over_in_place(Runtime& runtime, HostRange& range,
                                                  Placement placement) {
  if (placement == Placement::coarse) return std::make_unique<CoarseHandOver>();
  if (placement != Placement::managed) return std::make_unique<HandOver>(placement);
  return std::make_unique<ManagedHandOver>(runtime.backend(), range);
}

}  // namespace tandem::detail
