#pragma once

#include <tandem/detail/containers/heap_handle.hpp>
#include <tandem/detail/containers/pin.hpp>
#include <tandem/detail/platform/either_side.hpp>
#include <tandem/heap.hpp>
#include <tandem/status.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tandem {

/// A heap's `View` that can also allocate, free and reclaim. Capture it by value. Either side may
/// free what the other allocated. Lanes that call together share one round trip to the CPU.
///
/// On a live heap CPU threads can use it too. A misuse, such as a second free, throws on a CPU
/// thread; in a kernel it gives `failed`, and whoever waits for the kernel gets the exception.
///
/// Retired blocks count as allocated until they are freed. A live or transparent heap can grow
/// while a kernel runs; compute-sanitizer reports the new part as out of bounds, so under it call
/// `Heap::reserve` first.
class HeapView : public View {
  using Errand = detail::Errand;

 public:
  HeapView() = default;

  /// Of a live or transparent heap. Throws `UsageError` if it is phased.
  explicit HeapView(Heap& heap) : HeapView{detail::HeapHandle{heap}.without_lease()} {}

  /// Valid until the lease ends. In a phased heap, kernels can allocate what was free when the
  /// lease began, and the `spare_bytes` of `Heap::lend`.
  HeapView(Heap& heap, const Lease& lease) : HeapView{detail::HeapHandle{heap}.under(lease)} {}
  HeapView(Heap&, const Lease&&) = delete;

  /// Uninitialised bytes, to be written through `edit`; or `out_of_memory`.
  [[nodiscard]] TANDEM_KERNEL Result<void*> allocate(std::size_t bytes,
                                                     std::uint32_t alignment = 16) const {
    Errand errand{
        .kind = Errand::Kind::allocate, .count = 1, .alignment = alignment, .bytes = bytes};
    const Status status = send(errand);
    void* const block = errand.blocks.at[0];
    return {status == Status::ok && block == nullptr ? Status::out_of_memory : status, block};
  }

  /// A copy of `value`.
  template <class T>
  [[nodiscard]] TANDEM_KERNEL Result<T*> make(const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>, "kernels make only trivially copyable objects");
    const Result<void*> block = allocate(sizeof(T), alignof(T));
    T* const object = static_cast<T*>(block.value);
    if (block) edit(object) = value;
    return {block.status, object};
  }

  /// Frees a block that nobody can be reading. Runs no destructor. Null is ignored.
  TANDEM_KERNEL Status free(const void* block) const { return give_up(Errand::Kind::free, block); }

  /// Frees a block that has been unlinked, once every `pinned` call now in progress has returned.
  TANDEM_KERNEL Status retire(const void* block) const {
    return give_up(Errand::Kind::retire, block);
  }

  /// Runs `read()`, during which no block that it can reach is freed by `retire`. Keep it short:
  /// all that is retired meanwhile waits for it. Calls may nest, and the heap's containers take
  /// part. Gives `stopped`, without running `read`, if the device has been stopped and no pin was
  /// to be had.
  template <class Read>
  TANDEM_KERNEL Status pinned(const Read& read) const {
    Status status = Status::stopped;
    detail::with_peers(link_.service, [&](Wave wave) {
      const detail::Pin pin{link_, wave, !memory().is_settled()};
      if (!pin.protects()) return;
      detail::call_on_either_side(read);
      status = Status::ok;
    });
    return status;
  }

 private:
  explicit HeapView(const detail::Memory& memory) : View{memory.view()}, link_{memory.link()} {}

  TANDEM_KERNEL detail::Memory memory() const { return {*this, link_}; }

  TANDEM_KERNEL Status give_up(Errand::Kind kind, const void* block) const {
    Errand errand{.kind = kind};
    errand.blocks.at[0] = const_cast<void*>(block);
    return block == nullptr ? Status::ok : send(errand);
  }

  TANDEM_KERNEL Status send(Errand& errand) const {
    Status status = Status::failed;
    if (!memory().admits(true, errand.blocks.at[0])) return status;
    detail::with_peers(link_.service,
                       [&](Wave wave) { status = detail::run_errand(link_, wave, errand); });
    return status;
  }

  detail::HeapLink link_;
};

/// Frees at once what has been retired in `heap` and can no longer be read. This also happens by
/// itself: every few hundred blocks, when a lease ends, and before the heap is reported full.
inline void reclaim(Heap& heap) { detail::HeapHandle{heap}.reclaim(); }

}  // namespace tandem
