#pragma once

#include <tandem/atomic.hpp>
#include <tandem/detail/array_storage.hpp>
#include <tandem/detail/platform/bytewise.hpp>
#include <tandem/device.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace tandem {

/// An `Array` or a `Scratch`, for a kernel to capture.
template <class T>
class ArrayView {
 public:
  ArrayView() = default;

  /// A view to read, from one to write.
  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  TANDEM_KERNEL ArrayView(const ArrayView<Mutable>& other)
      : ArrayView{other.data_, other.size_, other.link_} {}

  ///@{
  /// As in `std::span`. An index is not checked.
  TANDEM_KERNEL T& operator[](std::size_t i) const { return data_[i]; }
  TANDEM_KERNEL T* data() const { return data_; }
  TANDEM_KERNEL std::size_t size() const { return size_; }
  TANDEM_KERNEL bool empty() const { return size_ == 0; }
  TANDEM_KERNEL T* begin() const { return data_; }
  TANDEM_KERNEL T* end() const { return data_ + size_; }
  ///@}

  /// Whether it is a `Scratch`'s. In code that runs only if so, the compiler reduces each atomic to
  /// the device's own instruction.
  TANDEM_KERNEL bool is_scratch() const { return link_.is_device_only(); }

  /// Element `i`, atomic against CPU threads in an `Array` and among lanes in a `Scratch`. An index
  /// past the end is an error.
  TANDEM_KERNEL auto atomic(std::size_t i) const { return bind(data_ + i, i < size_); }

  /// An atomic member of an element, by its address in this view: `atomic(&nodes[i].next)`.
  template <class Word>
  TANDEM_KERNEL auto atomic(Word* member) const {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(member) - reinterpret_cast<std::uintptr_t>(data_);
    return bind(member, offset < size_ * sizeof(T) && offset % sizeof(Word) == 0);
  }

 private:
  template <class>
  friend class ArrayView;
  template <class>
  friend class Array;
  template <class>
  friend class Scratch;

  TANDEM_KERNEL ArrayView(T* data, std::size_t size, const detail::Link& link)
      : data_{data}, size_{size}, link_{link} {}

  template <class Word>
  TANDEM_KERNEL Atomic<Word> bind(Word* word, bool is_inside) const {
    detail::Fault refusal = detail::Fault::none;
    if (link_.is_device_only() && !detail::in_kernel()) refusal = detail::Fault::cpu_kept_off;
    if (!is_inside) refusal = detail::Fault::misplaced;
    if (refusal != detail::Fault::none) {
      detail::refuse(link_.channel.control, refusal, word);
      word = reinterpret_cast<Word*>(link_.channel.control->zeros);
    }
    return Atomic<Word>{{.word = word, .host_word = word, .link = link_, .refusal = refusal}};
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  detail::Link link_;
};

/// A kernel's input or output: a fixed number of zeroed elements in host memory, which the CPU uses
/// as they are and kernels stream in place. It may be destroyed while a kernel still uses it.
template <class T>
class Array {
  static_assert(detail::is_bytewise<T>,
                "an array's elements must be trivially copyable, so without virtual functions");

 public:
  /// Throws `OutOfMemory`.
  Array(const Device& device, std::size_t size)
      : storage_{device, detail::MemoryKind::fine, size, sizeof(T), alignof(T)} {}

  /// A copy of `values`.
  Array(const Device& device, std::span<const T> values) : Array{device, values.size()} {
    std::copy(values.begin(), values.end(), begin());
  }

  ///@{
  /// As in `std::vector`.
  std::size_t size() const { return storage_.buffer().bytes() / sizeof(T); }
  bool empty() const { return size() == 0; }

  T* data() { return storage_.buffer().template data<T>(); }
  const T* data() const { return storage_.buffer().template data<T>(); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  ///@}

  ///@{
  /// For kernels, while the array lasts.
  ArrayView<T> view() & { return {data(), size(), storage_.link()}; }
  ArrayView<const T> view() const& { return {data(), size(), storage_.link()}; }
  ///@}
  void view() const&& = delete;

 private:
  detail::ArrayStorage storage_;
};

/// A fixed number of zeroed elements in the device's own memory, which only kernels can touch. It
/// may be destroyed while a kernel still uses it.
template <class T>
class Scratch {
  static_assert(detail::is_bytewise<T>,
                "an array's elements must be trivially copyable, so without virtual functions");

 public:
  /// Throws `OutOfMemory`.
  Scratch(const Device& device, std::size_t size)
      : storage_{device, detail::MemoryKind::device, size, sizeof(T), alignof(T)} {}

  /// A copy of `values`.
  Scratch(const Device& device, std::span<const T> values) : Scratch{device, values.size()} {
    write(values);
  }

  /// The number of elements.
  std::size_t size() const { return storage_.buffer().bytes() / sizeof(T); }

  ///@{
  /// A device address, for `Stream::copy_async` and vendor libraries.
  T* data() { return storage_.buffer().template data<T>(); }
  const T* data() const { return storage_.buffer().template data<T>(); }
  ///@}

  ///@{
  /// For kernels, while the scratch lasts.
  ArrayView<T> view() & { return {data(), size(), storage_.link()}; }
  ArrayView<const T> view() const& { return {data(), size(), storage_.link()}; }
  ///@}
  void view() const&& = delete;

  /// A blocking copy to the elements from `first` on. It follows the work of every `Stream`.
  void write(std::span<const T> values, std::size_t first = 0) {
    storage_.write(first * sizeof(T), values.data(), values.size_bytes());
  }

  /// A blocking copy of the elements from `first` on. It follows the work of every `Stream`.
  void read(std::span<T> values, std::size_t first = 0) const {
    storage_.read(first * sizeof(T), values.data(), values.size_bytes());
  }

  /// A blocking copy of all the elements.
  std::vector<T> read() const {
    std::vector<T> values(size());
    read(values);
    return values;
  }

 private:
  detail::ArrayStorage storage_;
};

}  // namespace tandem
