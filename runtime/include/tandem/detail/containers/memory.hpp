#pragma once

// The one way in which containers touch a heap. An algorithm written against it serves CPU threads,
// kernels in a mirror and kernels in place. Every pointer that it takes is the CPU's.
//
// Under a read-only lease or a snapshot, kernels read by plain loads and may not write. Elsewhere
// they check reads against a version. They write by device atomics in a mirror or coarse-grained
// memory, by system atomics in place, and by a call to the CPU where the link has no atomics.

#include <tandem/detail/access.hpp>
#include <tandem/detail/containers/heap_link.hpp>
#include <tandem/detail/platform/bytewise.hpp>
#include <tandem/view.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tandem::detail {

/// A `T` of zero bytes, whatever its constructors.
template <class T>
TANDEM_KERNEL T zeroed() {
  struct Bytes {
    unsigned char at[sizeof(T)];
  };
  return from_bytes<T>(Bytes{});
}

TANDEM_KERNEL constexpr std::size_t aligned_up(std::size_t bytes, std::size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

/// The widest word that divides every `T`.
template <class T>
using UnitOf = std::conditional_t<
    alignof(T) >= 8, std::uint64_t,
    std::conditional_t<alignof(T) == 4, std::uint32_t,
                       std::conditional_t<alignof(T) == 2, std::uint16_t, std::uint8_t>>>;

/// Starts loading a line for a CPU thread.
TANDEM_KERNEL inline void prefetch_line([[maybe_unused]] const void* pointer) {
#if !defined(TANDEM_DETAIL_GPU_CODE)
  __builtin_prefetch(pointer, 0, 2);
  asm volatile("");  // Or g++ drops the calls of any function that does no more than prefetch.
#endif
}

class Memory {
 public:
  Memory() = default;
  TANDEM_KERNEL Memory(const View& view, const HeapLink& link) : view_{view}, link_{link} {}

  TANDEM_KERNEL const View& view() const { return view_; }
  TANDEM_KERNEL const HeapLink& link() const { return link_; }
  TANDEM_KERNEL Control* control() const { return state().link.channel.control; }

  /// In a heap that is not live, and no snapshot.
  TANDEM_KERNEL bool is_lent() const { return state().leased && !state().snapshot; }

  /// Nobody can be writing what the caller sees, so its reads need neither pins nor validation.
  TANDEM_KERNEL bool is_settled() const {
    return is_settled_for_kernels() && (in_kernel() || !state().cpu_writes);
  }
  TANDEM_KERNEL bool is_settled_for_kernels() const { return state().leased && !state().writable; }

  /// The caller has no atomics here, and must ask the CPU to write.
  TANDEM_KERNEL bool delegates() const {
    return !excludes_only_lanes() &&
           state().link.route(Operation::compare_exchange) != Route::native;
  }

  /// Whether the caller may read, or write. A refusal throws on a CPU thread, and reaches whoever
  /// waits for a kernel.
  TANDEM_KERNEL bool admits(bool writes, const void* what) const {
    Fault fault = Fault::none;
    if (state().leased && state().writable && !in_kernel()) fault = Fault::cpu_kept_off;
    if (writes && !state().writable) fault = Fault::read_only;
    if (fault != Fault::none) refuse(control(), fault, what);
    return fault == Fault::none;
  }

  /// The caller's address for `pointer`, for accesses that cannot race.
  template <class T>
  TANDEM_KERNEL T* at(T* pointer) const {
    const std::uintptr_t offset = in_kernel() ? state().offset : 0;
    // As bytes, since nvcc 13.0 fails on the assumption for a struct that begins with them.
    auto* const bytes = reinterpret_cast<char*>(reinterpret_cast<std::uintptr_t>(pointer) + offset);
    return reinterpret_cast<T*>(assume_global(bytes));
  }

  /// Notes a write for the mirror. Of the writes below, only `store` and `add` do so themselves.
  TANDEM_KERNEL void mark(const void* pointer, std::size_t bytes) const {
#if !defined(TANDEM_DETAIL_GPU_CODE)
    if (!in_kernel()) {
      if (link_.mirrored) mark_for_mirror(*link_.service, pointer, bytes);
      return;
    }
#endif
    if (state().marks.lines == nullptr) return;
    const std::uintptr_t first_line = state().begin / line_bytes * line_bytes;
    state().marks.mark(reinterpret_cast<std::uintptr_t>(pointer) - first_line, bytes);
  }

  /// For a CPU thread. The next locked instruction would wait for a mark's line to come from
  /// another core.
  void prefetch_marks(const void* one, const void* other) const {
    if (link_.mirrored) detail::prefetch_marks(*link_.service, one, other);
  }

  template <class T>
  [[gnu::always_inline]] TANDEM_KERNEL T load(const T* word, Order order) const {
    return is_device_only() ? detail::load<Scope::device>(at(word), order)
                            : detail::load<Scope::system>(at(word), order);
  }

  template <class T>
  [[gnu::always_inline]] TANDEM_KERNEL void store(T* word, std::type_identity_t<T> value,
                                                  Order order) const {
    if (is_device_only()) {
      detail::store<Scope::device>(at(word), value, order);
    } else {
      detail::store<Scope::system>(at(word), value, order);
    }
    mark_word(word);
  }

  /// An acquire.
  template <class T>
  TANDEM_KERNEL bool replace(T* word, std::type_identity_t<T> expected,
                             std::type_identity_t<T> desired) const {
    return excludes_only_lanes()
               ? compare_exchange<Scope::device>(at(word), expected, desired, Order::acquire)
               : compare_exchange<Scope::system>(at(word), expected, desired, Order::acquire);
  }

  /// Returns the old value.
  template <class T>
  TANDEM_KERNEL T add(T* word, std::type_identity_t<T> amount, Order order) const {
    constexpr Operation op = Operation::add;
    mark_word(word);
    if (excludes_only_lanes()) return fetch<op, Scope::device>(at(word), amount, order);
    return state().link.route(op) == Route::native
               ? fetch<op, Scope::system>(at(word), amount, order)
               : fetch_by_cas<op, Scope::system>(at(word), amount, order);
  }

  // Sequence locks. A reader acquires the lock word, peeks, and asks whether the word is `still`
  // the same. A writer replaces the word, calls `begin_pokes`, pokes, and releases a new version.

  /// A copy that may be torn. GPUs define such a race; CPUs need atomics for it.
  template <class T>
  TANDEM_KERNEL T peek(const T* pointer) const {
#if defined(TANDEM_DETAIL_GPU_CODE)
    return *at(pointer);
#else
    Units<T> copy;
    const auto* from = reinterpret_cast<const Units<T>*>(at(pointer));
    for (std::size_t i = 0; i < std::size(copy.at); ++i) {
      copy.at[i] = __atomic_load_n(&from->at[i], __ATOMIC_RELAXED);
    }
    return from_bytes<T>(copy);
#endif
  }

  template <class T>
  TANDEM_KERNEL void poke(T* pointer, const T& value) const {
#if defined(TANDEM_DETAIL_GPU_CODE)
    *at(pointer) = value;
#else
    Units<T> copy;
    __builtin_memcpy(&copy, &value, sizeof(T));
    auto* to = reinterpret_cast<Units<T>*>(at(pointer));
    for (std::size_t i = 0; i < std::size(copy.at); ++i) {
      __atomic_store_n(&to->at[i], copy.at[i], __ATOMIC_RELAXED);
    }
#endif
  }

  /// Pairs with the fence in `still`: whoever peeks at a poked byte then sees the lock.
  TANDEM_KERNEL void begin_pokes() const { fence(Order::release); }

  TANDEM_KERNEL bool still(const std::uint64_t* word, std::uint64_t seen) const {
    if (is_settled()) return true;
    fence(Order::acquire);
    return load(word, Order::relaxed) == seen;
  }

  /// An acquiring load, unless nobody can be writing.
  template <class T>
  TANDEM_KERNEL T observe(const T* word) const {
    return is_settled() ? *at(word) : load(word, Order::acquire);
  }

  /// The same for a pointer that every caller reads, and that may be as old as the caller's last
  /// acquire. A GPU sends each atomic load of one word of host memory across the link in turn,
  /// which allows a million a second; plain loads of it share a trip.
  TANDEM_KERNEL void* follow(void* const* link) const {
#if defined(TANDEM_DETAIL_GPU_CODE)
    if (!is_device_only()) {
      void* const target = peek(link);
      if (!is_settled()) fence(Order::acquire);
      return target;
    }
#endif
    return observe(link);
  }

 private:
  template <class T>
  struct [[gnu::may_alias]] Units {
    UnitOf<T> at[sizeof(T) / sizeof(UnitOf<T>)];
  };

  TANDEM_KERNEL const ViewState& state() const { return Access::state(view_); }
  TANDEM_KERNEL bool is_device_only() const { return state().link.is_device_only(); }

  /// In a heap that is partly mirrored too, the CPU keeps off containers while kernels use them.
  TANDEM_KERNEL bool excludes_only_lanes() const {
    return is_device_only() || state().mirrored_bytes != 0;
  }

  template <class T>
  TANDEM_KERNEL void mark_word(const T* word) const {
#if !defined(TANDEM_DETAIL_GPU_CODE)
    if (!in_kernel()) {
      if (link_.mirrored) mark_shared_word(*link_.service, word);
      return;
    }
#endif
    mark(word, sizeof(T));
  }

  TANDEM_KERNEL void fence(Order order) const {
    if (is_device_only()) {
      detail::fence<Scope::device>(order);
    } else {
      detail::fence<Scope::system>(order);
    }
  }

  View view_;
  HeapLink link_;
};

}  // namespace tandem::detail
