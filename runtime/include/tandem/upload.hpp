#pragma once

#include <tandem/array.hpp>
#include <tandem/stream.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

namespace tandem {

/// What moves an upload's bytes.
enum class Carrier : std::uint8_t {
  kernel,       ///< The quicker for data that the CPU has just written.
  copy_engine,  ///< Needs no room on the compute units, so it runs beside a kernel that fills them.
};

namespace detail {

class Fence;

/// The work that a device had been given at one moment. At first, none.
class EarlierWork {
 public:
  void note(const Device& device);
  bool has_ended();

 private:
  std::shared_ptr<Fence> fence_;
};

/// Below this, the calling thread copies the bytes in less time than it takes to queue a transfer
/// and to wait for it.
inline constexpr std::size_t least_sent_bytes = std::size_t{128} << 10;

void require_upload_size(std::size_t size, std::size_t expected);
void upload_async(Stream& stream, void* to, const void* from, std::size_t bytes, Carrier carrier);

}  // namespace detail

/// Copies a kernel's input to the card while the CPU does something else. It keeps two copies, or
/// three, so that it never overwrites one that kernels may be reading. For one thread at a time.
///
/// With nothing to overlap, reading in place is as quick. Under 128 KiB, `start` makes the copy
/// itself, in host memory. While another kernel fills the card, give it `Carrier::copy_engine`.
template <class T>
class Upload {
 public:
  /// For arrays of `size` elements. Throws `OutOfMemory`.
  Upload(const Device& device, std::size_t size) : device_{device}, size_{size}, stream_{device} {
    allocate(copies_[0]);
    allocate(copies_[1]);
  }

  /// Begins to copy `from`, which must stay as it is until `wait` returns. Throws `UsageError` if
  /// it has another size, or `OutOfMemory`.
  void start(const Array<T>& from, Carrier carrier = Carrier::kernel) {
    detail::require_upload_size(from.size(), size_);
    Copy& copy = next_copy();
    if (copy.on_card) {
      detail::upload_async(stream_, copy.on_card->data(), from.data(), size_ * sizeof(T), carrier);
    } else {
      std::copy(from.begin(), from.end(), copy.in_host->view().begin());
    }
    is_started_ = true;
  }
  void start(const Array<T>&&, Carrier = Carrier::kernel) = delete;

  /// Blocks until the elements have arrived, and gives them for kernels to read. The view serves
  /// all kernels that are launched before `wait` gives a newer one. It is empty before the first
  /// `start`, and after a failure. Throws as `Stream::wait` does.
  ArrayView<const T> wait() {
    if (!std::exchange(is_started_, false)) return view_;
    view_ = {};
    if (copies_[0].on_card) stream_.wait();
    copies_[1].readers.note(device_);
    std::swap(copies_[0], copies_[1]);
    const Copy& arrived = copies_[1];
    return view_ = arrived.on_card ? arrived.on_card->view() : arrived.in_host->view();
  }

 private:
  struct Copy {
    std::optional<Scratch<T>> on_card;
    std::optional<Array<T>> in_host;
    detail::EarlierWork readers;

    bool is_free() { return (on_card || in_host) && readers.has_ended(); }
  };

  /// Any memory that it had goes back once the kernels so far have ended.
  void allocate(Copy& copy) {
    copy = {};
    if (size_ < detail::least_sent_bytes / sizeof(T)) {
      copy.in_host.emplace(device_, size_);
    } else {
      copy.on_card.emplace(device_, size_);
    }
  }

  Copy& next_copy() {
    if (!copies_[0].is_free()) {
      std::swap(copies_[0], copies_[2]);
      if (!copies_[0].is_free()) allocate(copies_[0]);
    }
    return copies_[0];
  }

  Device device_;
  std::size_t size_;
  std::array<Copy, 3> copies_;  ///< The next to be written, the one in `view_`, and a spare.
  Stream stream_;
  ArrayView<const T> view_;
  bool is_started_ = false;
};

}  // namespace tandem
