#pragma once

#include <tandem/detail/marks.hpp>
#include <tandem/detail/routing.hpp>
#include <tandem/kernel.hpp>
#include <tandem/status.hpp>

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tandem {

namespace detail {

template <class T>
struct AtomicBinding {
  T* word;       ///< The caller's address for the word,
  T* host_word;  ///< and the CPU's.
  Link link;
  Marks marks;                  ///< Where a write sets the word's own two, if anywhere.
  Fault refusal = Fault::none;  ///< Why writes are refused, if they are.
};

}  // namespace detail

/// `std::atomic_ref` for a word that CPU threads and kernels share: exact on every device. It comes
/// from the `atomic()` of a view, and works alike on either side.
///
/// Once the device has been stopped, a delegated operation may do nothing and return 0, and a
/// delegated `compare_exchange` may claim success so that retry loops end. Whoever waits for the
/// kernel then gets an exception.
template <class T>
class Atomic {
  static_assert((std::is_arithmetic_v<T> || std::is_pointer_v<T> || std::is_enum_v<T>) &&
                    (sizeof(T) == 4 || sizeof(T) == 8) && !std::is_const_v<T>,
                "atomics work on 32- and 64-bit integers, floats and pointers");

  using Order = std::memory_order;
  using Scope = detail::Scope;
  using Bits = detail::Bits<T>;
  static constexpr bool is_float = std::is_floating_point_v<T>;

 public:
  /// The word's value.
  TANDEM_KERNEL T load(Order order = Order::seq_cst) const {
    return from_bits(at_.link.is_device_only() ? detail::load<Scope::device>(bits(), order)
                                               : detail::load<Scope::system>(bits(), order));
  }

  /// A relaxed load that a GPU may serve from its cache, whereas `load` crosses the link each time.
  /// It may be as old as the caller's last acquire, for ever: confirm it, and never wait on it.
  TANDEM_KERNEL T load_cached() const {
#if defined(TANDEM_DETAIL_GPU_CODE)
    return *at_.word;
#else
    return load(Order::relaxed);
#endif
  }

  /// Sets the word.
  TANDEM_KERNEL void store(T value, Order order = Order::seq_cst) const {
    if (!begin_write()) return;
    if (at_.link.is_device_only()) {
      detail::store<Scope::device>(bits(), to_bits(value), order);
    } else {
      detail::store<Scope::system>(bits(), to_bits(value), order);
    }
  }

  /// Sets the word, and returns the value before, as every `fetch_` call does.
  TANDEM_KERNEL T exchange(T value, Order order = Order::seq_cst) const {
    return from_bits(fetch<Operation::exchange>(to_bits(value), order));
  }

  /// Compares bit patterns and never fails spuriously. On failure `expected` gets the word's value.
  TANDEM_KERNEL bool compare_exchange(T& expected, T desired, Order order = Order::seq_cst) const {
    if (!begin_write()) return true;
    Bits seen = to_bits(expected);
    const bool swapped = detail::routed_compare_exchange(
        at_.link, bits(), reinterpret_cast<Bits*>(at_.host_word), seen, to_bits(desired), order);
    expected = from_bits(seen);
    return swapped;
  }

  /// Adds `value`. Integers wrap.
  TANDEM_KERNEL T fetch_add(T value, Order order = Order::seq_cst) const
    requires std::is_arithmetic_v<T>
  {
    return fetch<(is_float ? Operation::float_add : Operation::add)>(value, order);
  }

  /// Subtracts `value`.
  TANDEM_KERNEL T fetch_sub(T value, Order order = Order::seq_cst) const
    requires std::is_arithmetic_v<T>
  {
    if constexpr (is_float) {
      return fetch_add(-value, order);
    } else {
      return fetch<Operation::sub>(value, order);
    }
  }

  /// On a pointer, moves it by whole elements.
  TANDEM_KERNEL T fetch_add(std::ptrdiff_t elements, Order order = Order::seq_cst) const
    requires std::is_pointer_v<T>
  {
    return from_bits(fetch<Operation::add>(Bits(elements) * sizeof(*T{}), order));
  }

  /// On a pointer, moves it back by whole elements.
  TANDEM_KERNEL T fetch_sub(std::ptrdiff_t elements, Order order = Order::seq_cst) const
    requires std::is_pointer_v<T>
  {
    return fetch_add(-elements, order);
  }

  /// Clears the bits that `value` lacks.
  TANDEM_KERNEL T fetch_and(T value, Order order = Order::seq_cst) const
    requires std::integral<T>
  {
    return fetch<Operation::bit_and>(value, order);
  }

  /// Sets the bits of `value`.
  TANDEM_KERNEL T fetch_or(T value, Order order = Order::seq_cst) const
    requires std::integral<T>
  {
    return fetch<Operation::bit_or>(value, order);
  }

  /// Flips the bits of `value`.
  TANDEM_KERNEL T fetch_xor(T value, Order order = Order::seq_cst) const
    requires std::integral<T>
  {
    return fetch<Operation::bit_xor>(value, order);
  }

  /// Keeps the lesser. On floats, a NaN on either side leaves the word as it is.
  TANDEM_KERNEL T fetch_min(T value, Order order = Order::seq_cst) const
    requires std::is_arithmetic_v<T>
  {
    return fetch<(is_float ? Operation::float_min : Operation::min)>(value, order);
  }

  /// Keeps the greater. A NaN is treated as by `fetch_min`.
  TANDEM_KERNEL T fetch_max(T value, Order order = Order::seq_cst) const
    requires std::is_arithmetic_v<T>
  {
    return fetch<(is_float ? Operation::float_max : Operation::max)>(value, order);
  }

  /// Spins while the word holds `old`. Gives `stopped` at the device's deadline or on cancellation.
  /// The writer must not be a lane of the caller's own wave.
  TANDEM_KERNEL Status wait(T old, Order order = Order::seq_cst) const {
    detail::Patience patience{at_.link.channel.control};
    while (to_bits(load(order)) == to_bits(old)) {
      if (!patience.wait()) return Status::stopped;
    }
    return Status::ok;
  }

 private:
  template <class>
  friend class ArrayView;
  friend class SignalView;
  friend class View;

  TANDEM_KERNEL explicit Atomic(const detail::AtomicBinding<T>& binding) : at_{binding} {}

  TANDEM_KERNEL static Bits to_bits(T value) { return detail::bit_cast<Bits>(value); }
  TANDEM_KERNEL static T from_bits(Bits value) { return detail::bit_cast<T>(value); }
  TANDEM_KERNEL Bits* bits() const { return reinterpret_cast<Bits*>(at_.word); }

  TANDEM_KERNEL bool begin_write() const {
    if (at_.refusal != detail::Fault::none) {
      detail::refuse(at_.link.channel.control, at_.refusal, at_.host_word);
      return false;
    }
    if (at_.marks.lines != nullptr) at_.marks.mark(0, 1);
    return true;
  }

  template <Operation op, class U>
  TANDEM_KERNEL U fetch(U operand, Order order) const {
    if (!begin_write()) return U{};
    return detail::routed_fetch<op>(at_.link, reinterpret_cast<U*>(at_.word),
                                    reinterpret_cast<U*>(at_.host_word), operand, order);
  }

  detail::AtomicBinding<T> at_;
};

/// `std::atomic_thread_fence` between CPU threads and kernels.
TANDEM_KERNEL inline void fence(std::memory_order order) {
  detail::fence<detail::Scope::system>(order);
}

}  // namespace tandem
