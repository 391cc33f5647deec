// Stops at chosen points of the containers' operations.

#include <tandem/array.hpp>
#include <tandem/fifo.hpp>
#include <tandem/heap_view.hpp>

#include "runtime/containers/support.hpp"
#include "runtime/containers/tripwire.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

namespace {

using namespace tandem;
using namespace container_tests;

Array<Word> counting_from(const Device& device, Word first, std::size_t count) {
  Array<Word> words{device, count};
  std::iota(words.begin(), words.end(), first);
  return words;
}

template <class Map>
void cancel_at_the_first_key(const Device& device, const MemoryOptions& options) {
  const std::size_t count = testing_support::at_full_size(device) ? 1 << 23 : 1 << 16;
  const Array<Word> keys = counting_from(device, 0, count);
  Array<Word> values{device, count};
  Heap heap{device, options};
  Tripwire tripwire{device};
  for (const On on : writing_sides(heap)) {
    Map map = tripwire.make_map<Map>(heap);
    tripwire.arm(Tripwire::any_key);
    EXPECT_THROW(map.insert(keys.view(), keys.view(), on), Cancelled);
    EXPECT_LT(map.size(), count / 2);

    map.insert(0, 0);  // An empty tree compares nothing.
    Array<bool> found{device, count};
    std::fill(found.begin(), found.end(), true);
    tripwire.arm(Tripwire::any_key);
    EXPECT_THROW(map.find(keys.view(), values.view(), found.view(), on), Cancelled);
    // A GPU can hold all of a small call's items at once, and a find does not wait.
    if (on != On::cpu && device.capabilities().is_gpu && testing_support::runs_small()) continue;
    EXPECT_LT(std::size_t(std::count(found.begin(), found.end(), false)), count / 2);
  }
}

DEVICE_TEST(Stops, ABulkCallLeavesItsOtherItemsUndone) {
  for (const MemoryOptions& options : {live_options, mirror_options}) {
    cancel_at_the_first_key<Tripwire::Hashed>(device, options);
    cancel_at_the_first_key<Tripwire::Ordered>(device, options);
  }
}

DEVICE_TEST(Stops, AnEarlierCancelStopsNoBulkCall) {
  const Array<Word> keys = counting_from(device, 0, 5000);
  Array<bool> pushed{device, keys.size()};
  for (const MemoryOptions& options : {live_options, mirror_options}) {
    Heap heap{device, options};
    for (const On on : writing_sides(heap)) {
      WordHashMap map{heap};
      Fifo<Word> fifo{heap, keys.size()};
      device.cancel();
      map.insert(keys.view(), keys.view(), on);
      EXPECT_EQ(map.size(), keys.size());
      device.cancel();
      fifo.try_push(keys.view(), pushed.view(), on);
      EXPECT_EQ(fifo.size(), keys.size());
    }
  }
}

DEVICE_TEST(Stops, AHashMapOutlivesACancelledGrowth) {
  constexpr Word old = 5000;
  const Array<Word> keys = counting_from(device, old, 4 * old);
  enum class Sequel { destroy, clear, insert };
  for (const MemoryOptions& options : {live_options, checking(mirror_options)}) {
    Heap heap{device, options};
    reserve_if_sanitized(heap);
    Tripwire tripwire{device};
    for (const Sequel sequel : {Sequel::destroy, Sequel::clear, Sequel::insert}) {
      auto map = tripwire.make_map<Tripwire::Hashed>(heap);
      for (Word key = 0; key < old; ++key) map.insert(key, key);
      const std::size_t capacity = map.capacity();
      tripwire.arm(Tripwire::any_key);  // The CPU hashes the old keys as it makes room.
      EXPECT_THROW(map.insert(keys.view(), keys.view(), On::gpu), Cancelled);
      EXPECT_EQ(map.capacity(), capacity);
      EXPECT_EQ(map.size(), old);
      if (sequel == Sequel::destroy) continue;

      if (sequel == Sequel::clear) map.clear();
      map.insert(keys.view(), keys.view(), On::gpu);
      for (Word key = 0; key < 5 * old; ++key) {
        ASSERT_EQ(map.contains(key), key >= old || sequel == Sequel::insert);
      }
    }
    EXPECT_EQ(heap.statistics().allocated, 0U);
  }
}

/// A launch copies its body after the call's last look for a cancel, and before it clears the
/// fault.
struct CancelsWhenCopied {
  explicit CancelsWhenCopied(const Device& target) : device{&target} {}

  TANDEM_KERNEL CancelsWhenCopied([[maybe_unused]] const CancelsWhenCopied& other) {
#if !defined(TANDEM_DETAIL_GPU_CODE)
    if (other.device != nullptr) other.device->cancel();
#endif
  }

  TANDEM_KERNEL void operator()(std::size_t) const {}
  void operator()(std::size_t, std::size_t) const {}

  void launch(Stream& stream, std::size_t first, std::size_t last) const {
    stream.for_each_async(first, last, *this);
  }

  const Device* device = nullptr;
};

DEVICE_TEST(Stops, ACancelJustBeforeTheLaunchReachesTheKernel) {
  Heap heap{device, Sharing::live};
  const detail::HeapHandle handle{heap};
  const detail::BulkCall call{handle, On::gpu, 1, true};
  EXPECT_THROW(call.run(0, [&](const detail::Memory&) { return CancelsWhenCopied{device}; }),
               Cancelled);
}

/// Cancels, and keeps every request that it sees waiting for long enough to notice.
class CancellingRelay final : public detail::Handler {
 public:
  CancellingRelay(const Device& device, detail::Handler& handler)
      : device_{device}, handler_{handler} {}

  void serve(std::span<detail::Message> messages) override {
    device_.cancel();
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    handler_.serve(messages);
  }

 private:
  const Device& device_;
  detail::Handler& handler_;
};

DEVICE_TEST(Stops, ALaneStaysForTheValueThatTheCpuPopsForIt) {
  Heap heap{device, Sharing::live};
  const detail::RingState<Word> queue{heap, 1};
  detail::RingRoute<Word> route = queue.route(queue.heap.without_lease());
  Word value = 7;
  ASSERT_EQ(route.transfer<detail::End::push>(value), Status::ok);
  detail::RingHandler<Word, detail::End::pop> popper{queue.heap.delegate(), queue.ring};
  CancellingRelay relay{device, popper};
  const detail::Registration registration = queue.heap.enroll(relay);
  route.popper = registration.id();

  Array<Word> popped{device, 1};
  const ArrayView<Word> out = popped.view();
  const auto pop = [=] TANDEM_KERNEL(std::size_t) { route.transfer<detail::End::pop>(out[0]); };
  static_cast<void>(testing_support::message_of<Cancelled>([&] { device.for_each(1, pop); }));
  EXPECT_EQ(popped[0], 7U);
}

class ErrandRunner final : public detail::Handler {
 public:
  explicit ErrandRunner(detail::HeapService& service) : service_{service} {}

  void serve(std::span<detail::Message> messages) override {
    for (detail::Message& message : messages) {
      message.answer_each<detail::Errand>(
          [&](const detail::Errand& errand) { return detail::perform(service_, errand); });
    }
  }

 private:
  detail::HeapService& service_;
};

/// The host devices have fewer ports than this test has waves, so some wait for one.
WAVE_TEST(Stops, NoErrandLosesABlock) {
  Heap heap{device, Sharing::live};
  reserve_if_sanitized(heap);
  const detail::HeapHandle handle{heap};
  detail::HeapLink link = handle.without_lease().link();
  ErrandRunner runner{*link.service};
  CancellingRelay relay{device, runner};
  const detail::Registration registration = handle.enroll(relay);
  link.handler = registration.id();

  const unsigned wave_size = device.capabilities().wave_size;
  const Grid grid{2, wave_size == 1 ? 1U : 1024U};
  Array<void*> blocks{device, std::size_t{grid.blocks} * grid.threads};
  for (void*& block : blocks) block = heap.allocate(8, 8);
  const ArrayView<void*> owned = blocks.view();
  const auto exchange = [=] TANDEM_KERNEL(const Block& block) {
    using Kind = detail::Errand::Kind;
    const Wave wave = Wave::active();
    detail::Errand errand{.count = 1, .alignment = 8, .bytes = 8};
    errand.blocks.at[0] = owned[block.grid_thread()];
    for (unsigned i = 0; i < 3; ++i) {
      errand.kind = i == 1 ? Kind::allocate : Kind::free;
      detail::run_errand(link, wave, errand);
    }
  };
  EXPECT_THROW(device.launch(grid, exchange), Cancelled);
  EXPECT_EQ(heap.statistics().allocated, 0U);
}

DEVICE_TEST(Stops, AFifoTakesItsFlagsInAScratch) {
  Heap heap{device, Sharing::phased};
  Fifo<Word> fifo{heap, 1};
  Scratch<Word> values{device, 3};
  Scratch<bool> pushed{device, 3};
  fifo.try_push(values.view(), pushed.view(), On::gpu);
  bool flags[3] = {};
  pushed.read(flags);
  EXPECT_EQ(std::ranges::count(flags, true), 1);
}

}  // namespace
