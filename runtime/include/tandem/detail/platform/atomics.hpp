#pragma once

// Each platform's own atomic instructions, with no regard for whether the link carries them.

#include <tandem/detail/platform/host_lane.hpp>
#include <tandem/kernel.hpp>
#include <tandem/operation.hpp>

#include <atomic>
#include <cstdint>
#include <type_traits>

#if defined(__CUDACC__) && !defined(__HIP__)
#include <cuda/atomic>
#endif

namespace tandem::detail {

/// Who must see an access as atomic: the device's lanes, or CPU threads as well.
enum class Scope : std::uint8_t { device, system };

using Order = std::memory_order;

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class To, class From>
TANDEM_KERNEL To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  return __builtin_bit_cast(To, from);
}

/// What `op` leaves in a word that held `old`. Integers wrap.
template <Operation op, class T>
TANDEM_KERNEL T apply(T old, T operand) {
  using enum Operation;
  if constexpr (op == exchange) return operand;
  if constexpr (op == add) return T(Bits<T>(old) + Bits<T>(operand));
  if constexpr (op == sub) return T(Bits<T>(old) - Bits<T>(operand));
  if constexpr (op == bit_and) return old & operand;
  if constexpr (op == bit_or) return old | operand;
  if constexpr (op == bit_xor) return old ^ operand;
  if constexpr (op == float_add) return old + operand;
  if constexpr (op == min || op == float_min) return operand < old ? operand : old;
  if constexpr (op == max || op == float_max) return old < operand ? operand : old;
}

/// The order of a compare-exchange that fails, and so only loads.
TANDEM_KERNEL constexpr Order without_release(Order order) {
  if (order == Order::release) return Order::relaxed;
  return order == Order::acq_rel ? Order::acquire : order;
}

template <Operation op, Scope scope, class T>
TANDEM_KERNEL T fetch_by_cas(T* word, T operand, Order order);

#if defined(TANDEM_DETAIL_NVIDIA)

template <Scope scope>
inline constexpr cuda::thread_scope cuda_scope =
    scope == Scope::system ? cuda::thread_scope_system : cuda::thread_scope_device;

template <Scope scope, class T>
TANDEM_KERNEL auto cuda_ref(const T* word) {
  return cuda::atomic_ref<T, cuda_scope<scope>>{*const_cast<T*>(word)};
}

TANDEM_KERNEL inline cuda::memory_order cuda_order(Order order) {
  return static_cast<cuda::memory_order>(order);  // Both are numbered as the __ATOMIC_ constants.
}

template <Scope scope, class T>
TANDEM_KERNEL T load(const T* word, Order order) {
  return cuda_ref<scope>(word).load(cuda_order(order));
}

template <Scope scope, class T>
TANDEM_KERNEL void store(T* word, std::type_identity_t<T> value, Order order) {
  cuda_ref<scope>(word).store(value, cuda_order(order));
}

template <Scope scope, class T>
TANDEM_KERNEL bool compare_exchange(T* word, T& expected, std::type_identity_t<T> desired,
                                    Order order) {
  return cuda_ref<scope>(word).compare_exchange_strong(expected, desired, cuda_order(order));
}

template <Operation op, Scope scope, class T>
TANDEM_KERNEL T fetch(T* word, std::type_identity_t<T> operand, Order order) {
  using enum Operation;
  if constexpr (op == float_min || op == float_max) {
    return fetch_by_cas<op, scope>(word, operand, order);
  } else {
    const auto ref = cuda_ref<scope>(word);
    const auto as = cuda_order(order);
    if constexpr (op == exchange) return ref.exchange(operand, as);
    if constexpr (op == add || op == float_add) return ref.fetch_add(operand, as);
    if constexpr (op == sub) return ref.fetch_sub(operand, as);
    if constexpr (op == bit_and) return ref.fetch_and(operand, as);
    if constexpr (op == bit_or) return ref.fetch_or(operand, as);
    if constexpr (op == bit_xor) return ref.fetch_xor(operand, as);
    if constexpr (op == min) return ref.fetch_min(operand, as);
    if constexpr (op == max) return ref.fetch_max(operand, as);
  }
}

template <Scope scope>
TANDEM_KERNEL void fence(Order order) {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
  // libcu++ would make this a release too, which waits for every store in flight.
  if (order == Order::acquire) {
    if constexpr (scope == Scope::system) {
      asm volatile("fence.acquire.sys;" ::: "memory");
    } else {
      asm volatile("fence.acquire.gpu;" ::: "memory");
    }
    return;
  }
#endif
  cuda::atomic_thread_fence(cuda_order(order), cuda_scope<scope>);
}

#elif defined(TANDEM_DETAIL_AMD)

template <Scope scope>
inline constexpr int hip_scope =
    scope == Scope::system ? __HIP_MEMORY_SCOPE_SYSTEM : __HIP_MEMORY_SCOPE_AGENT;

template <Scope scope, class T>
TANDEM_KERNEL T load(const T* word, Order order) {
  return __hip_atomic_load(word, int(order), hip_scope<scope>);
}

template <Scope scope, class T>
TANDEM_KERNEL void store(T* word, std::type_identity_t<T> value, Order order) {
  __hip_atomic_store(word, value, int(order), hip_scope<scope>);
}

template <Scope scope, class T>
TANDEM_KERNEL bool compare_exchange(T* word, T& expected, std::type_identity_t<T> desired,
                                    Order order) {
  auto seen = bit_cast<Bits<T>>(expected);
  const bool swapped = __hip_atomic_compare_exchange_strong(
      reinterpret_cast<Bits<T>*>(word), &seen, bit_cast<Bits<T>>(desired), int(order),
      int(without_release(order)), hip_scope<scope>);
  expected = bit_cast<T>(seen);
  return swapped;
}

/// A zero that the compiler cannot see, but knows to be the same in all lanes.
TANDEM_KERNEL inline std::uint32_t hidden_zero() {
  std::uint32_t zero = 0;
  // Not an input: without optimisation that would have to come from a lane's own register.
  asm("s_mov_b32 %0, 0" : "=s"(zero));
  return zero;
}

// A macro, because the attribute below does not reach into the functions that its block calls.
#define TANDEM_DETAIL_RETURN_FETCH(as, among)                                           \
  if constexpr (op == exchange) return __hip_atomic_exchange(word, operand, as, among); \
  if constexpr (op == add) return __hip_atomic_fetch_add(word, operand, as, among);     \
  if constexpr (op == bit_and) return __hip_atomic_fetch_and(word, operand, as, among); \
  if constexpr (op == bit_or) return __hip_atomic_fetch_or(word, operand, as, among);   \
  if constexpr (op == bit_xor) return __hip_atomic_fetch_xor(word, operand, as, among); \
  if constexpr (op == min) return __hip_atomic_fetch_min(word, operand, as, among);     \
  if constexpr (op == max) return __hip_atomic_fetch_max(word, operand, as, among)

template <Operation op, Scope scope, class T>
TANDEM_KERNEL T fetch(T* word, std::type_identity_t<T> operand, Order order) {
  using enum Operation;
  if constexpr (op == sub) {
    // PCIe carries addition but not subtraction.
    return fetch<add, scope>(word, apply<sub>(T{}, operand), order);
  } else if constexpr (op >= float_add) {
    // The hardware's float atomics can do nothing at all on fine-grained memory.
    return fetch_by_cas<op, scope>(word, operand, order);
  } else if constexpr (scope == Scope::device) {
    TANDEM_DETAIL_RETURN_FETCH(int(order), hip_scope<scope>);
  } else {
    // Clang turns an addition of what it knows to be 0 into an OR, which PCIe does not carry.
    if constexpr (op == add) operand = apply<add>(operand, T(hidden_zero()));
#if __has_cpp_attribute(clang::atomic)
    // Otherwise it chooses instructions that may work only on this GPU's coarse-grained memory.
    [[clang::atomic(fine_grained_memory, remote_memory)]]
#endif
    {
      TANDEM_DETAIL_RETURN_FETCH(int(order), hip_scope<scope>);
    }
  }
}

#undef TANDEM_DETAIL_RETURN_FETCH

template <Scope scope>
TANDEM_KERNEL void fence(Order order) {
  // The builtin takes only literals, and the empty scope is the system's.
  if constexpr (scope == Scope::system) {
    if (order == Order::acquire) return __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "");
    if (order != Order::relaxed) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  } else {
    if (order == Order::acquire) return __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
    if (order != Order::relaxed) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  }
}

#else

/// The link that an access crosses. Only a simulated lane's system-scope accesses cross one.
template <Scope scope>
TANDEM_KERNEL HostLink crossed_link() {
  return scope == Scope::system && host_lane != nullptr ? host_lane->link : HostLink::coherent;
}

template <Scope, class T>
TANDEM_KERNEL T load(const T* word, Order order) {
  return std::atomic_ref<T>{*const_cast<T*>(word)}.load(order);
}

template <Scope, class T>
TANDEM_KERNEL void store(T* word, std::type_identity_t<T> value, Order order) {
  std::atomic_ref<T>{*word}.store(value, order);
}

template <Scope scope, class T>
TANDEM_KERNEL bool compare_exchange(T* word, T& expected, std::type_identity_t<T> desired,
                                    Order order) {
  if (crossed_link<scope>() != HostLink::loads_and_stores) {
    return std::atomic_ref<T>{*word}.compare_exchange_strong(expected, desired, order,
                                                             without_release(order));
  }
  const SplitOperation split;
  const T seen = load<scope>(word, Order::seq_cst);
  const bool equal = bit_cast<Bits<T>>(seen) == bit_cast<Bits<T>>(expected);
  SplitOperation::between_load_and_store();
  if (equal) store<scope>(word, desired, Order::seq_cst);
  expected = seen;
  return equal;
}

template <Operation op, Scope scope, class T>
TANDEM_KERNEL T fetch(T* word, std::type_identity_t<T> operand, Order order) {
  using enum Operation;
  if (crossed_link<scope>() == HostLink::loads_and_stores) {
    const SplitOperation split;
    const T old = load<scope>(word, Order::seq_cst);
    SplitOperation::between_load_and_store();
    store<scope>(word, apply<op>(old, operand), Order::seq_cst);
    return old;
  }
  if (crossed_link<scope>() == HostLink::pcie_atomics && op > sub) return T{};
  if constexpr (op >= min) {
    return fetch_by_cas<op, scope>(word, operand, order);
  } else {
    const std::atomic_ref<T> ref{*word};
    if constexpr (op == exchange) return ref.exchange(operand, order);
    if constexpr (op == add) return ref.fetch_add(operand, order);
    if constexpr (op == sub) return ref.fetch_sub(operand, order);
    if constexpr (op == bit_and) return ref.fetch_and(operand, order);
    if constexpr (op == bit_or) return ref.fetch_or(operand, order);
    if constexpr (op == bit_xor) return ref.fetch_xor(operand, order);
  }
}

template <Scope>
TANDEM_KERNEL void fence([[maybe_unused]] Order order) {
#if defined(__SANITIZE_THREAD__)
  // ThreadSanitizer does not model fences. A read-modify-write is a full one on its platforms.
  static thread_local std::atomic<int> own{0};
  own.fetch_add(0, std::memory_order_seq_cst);
#else
  std::atomic_thread_fence(order);
#endif
}

#endif

template <Operation op, Scope scope, class T>
TANDEM_KERNEL T fetch_by_cas(T* word, T operand, Order order) {
  T old = load<scope>(word, Order::relaxed);
  while (!compare_exchange<scope>(word, old, apply<op>(old, operand), order)) {
  }
  return old;
}

/// The first of the next places in a list that a kernel's lanes fill. Relaxed: a barrier or the
/// kernel's end publishes it.
TANDEM_KERNEL inline std::uint32_t take_place(std::uint32_t& count, std::uint32_t places = 1) {
  return fetch<Operation::add, Scope::device>(&count, places, Order::relaxed);
}

}  // namespace tandem::detail
