#pragma once

/// \file
/// Loops that oneTBB and the device work through together. Each side claims chunks sized by the
/// speed that it has shown, and every index is run exactly once. The caller takes part, in its own
/// arena.
///
/// The body may capture transparent and live memory, arrays and views. CPU threads cannot share the
/// view of a snapshot or a writable lease, so with one of those the device runs every index. What a
/// CPU thread throws stops the loop and is rethrown, as are the device's failures. The body is
/// outside the caller's `AllocateIn`.

#include <tandem/array.hpp>
#include <tandem/detail/grant.hpp>
#include <tandem/device.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <mutex>
#include <type_traits>

namespace tandem {

/// How many indices each side ran.
struct Split {
  std::size_t cpu_items = 0;  ///< On CPU threads.
  std::size_t gpu_items = 0;  ///< On the device.
};

/// What `parallel_reduce` gives.
template <class T>
struct Reduction {
  T value;      ///< All the indices' values, combined.
  Split split;  ///< Who did the work.
};

/// For work that each side does in its own way, such as a kernel with block-shared memory. Every
/// index below `count` goes to one call: `on_cpu(first, last)`, which runs on many threads at once,
/// or `on_gpu(stream, first, last)`, which only queues its chunk.
Split parallel_chunks(const Device& device, std::size_t count,
                      const std::function<void(std::size_t, std::size_t)>& on_cpu,
                      const std::function<void(Stream&, std::size_t, std::size_t)>& on_gpu);

namespace detail {

template <class Body>
bool is_for_device_alone(const Body& body) {
  bool is_alone = false;
  for_each_grant(std::as_bytes(std::span{&body, 1}),
                 [&](const Grant& grant) { is_alone |= (grant.uses & Grant::device_alone) != 0; });
  return is_alone;
}

/// `parallel_chunks`, or one chunk on the device.
Split share_chunks(const Device& device, std::size_t count, bool is_for_device_alone,
                   const std::function<void(std::size_t, std::size_t)>& on_cpu,
                   const std::function<void(Stream&, std::size_t, std::size_t)>& on_gpu);

/// Thread `t` folds every `partials.size()`-th index of a chunk into `partials[t]`.
template <class T, class Transform, class Combine>
struct Fold {
  ArrayView<T> partials;
  std::size_t first;
  std::size_t last;
  bool is_first_chunk;
  T identity;
  Transform transform;
  Combine combine;

  TANDEM_KERNEL void operator()(std::size_t t) const {
    T value = is_first_chunk ? identity : partials[t];
    for (std::size_t i = first + t; i < last; i += partials.size()) {
      value = combine(value, transform(i));
    }
    partials[t] = value;
  }
};

template <class T>
struct ElementOf {
  ArrayView<T> array;
  TANDEM_KERNEL T operator()(std::size_t i) const { return array[i]; }
};

}  // namespace detail

/// Runs `body(i)` for each `i` below `count`. If the body also takes `(first, last)`, CPU threads
/// call that instead, so that it can interleave and prefetch.
template <class Body>
Split parallel_for(const Device& device, std::size_t count, const Body& body) {
  const detail::Uncaptured uncaptured;
  return detail::share_chunks(
      device, count, detail::is_for_device_alone(body),
      [&](std::size_t first, std::size_t last) {
        if constexpr (std::is_invocable_v<const Body&, std::size_t, std::size_t>) {
          body(first, last);
        } else {
          for (std::size_t i = first; i < last; ++i) body(i);
        }
      },
      [&](Stream& stream, std::size_t first, std::size_t last) {
        stream.for_each_async(first, last, body);
      });
}

/// Combines `transform(i)` over each `i` below `count`. `combine` must be associative and
/// commutative, and leave a value unchanged when given `identity`.
template <class T, class Transform, class Combine>
Reduction<T> parallel_reduce(const Device& device, std::size_t count, const T& identity,
                             const Transform& transform, const Combine& combine) {
  const detail::Uncaptured uncaptured;
  const Capabilities& capabilities = device.capabilities();
  const std::size_t lanes = std::size_t{capabilities.compute_units} * capabilities.threads_per_unit;
  Scratch<T> partials{device, std::min(count, lanes)};
  Reduction<T> result{identity, {}};
  std::mutex mutex;
  bool is_first_chunk = true;
  result.split = detail::share_chunks(
      device, count, detail::is_for_device_alone(transform) || detail::is_for_device_alone(combine),
      [&](std::size_t first, std::size_t last) {
        T value = identity;
        for (std::size_t i = first; i < last; ++i) value = combine(value, transform(i));
        const std::lock_guard lock{mutex};
        result.value = combine(result.value, value);
      },
      [&](Stream& stream, std::size_t first, std::size_t last) {
        stream.for_each_async(partials.size(), detail::Fold<T, Transform, Combine>{
                                                   partials.view(), first, last, is_first_chunk,
                                                   identity, transform, combine});
        is_first_chunk = false;
      });
  if (result.split.gpu_items == 0) return result;

  Array<T> few{device, std::min<std::size_t>(partials.size(), 1024)};
  device.for_each(few.size(),
                  detail::Fold<T, detail::ElementOf<T>, Combine>{
                      few.view(), 0, partials.size(), true, identity, {partials.view()}, combine});
  for (const T& value : few) result.value = combine(result.value, value);
  return result;
}

}  // namespace tandem
