#pragma once

#include <tandem/array.hpp>
#include <tandem/stream.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace tandem {

/// What moves an upload's bytes.
enum class Carrier : std::uint8_t {
  kernel,       ///< The quicker for data that the CPU has just written.
  copy_engine,  ///< Needs no room on the compute units, so it runs beside a kernel that fills them.
};

namespace detail {

bool is_worth_uploading(const Device& device, std::size_t size, std::size_t element_bytes);
void require_upload_size(std::size_t size, std::size_t expected);
void upload_async(Stream& stream, void* to, const void* from, std::size_t bytes, Carrier carrier);

}  // namespace detail

/// Sends a kernel's input to the card while the CPU does something else. Under 4 MiB, and on an
/// APU, nothing is sent and kernels read the array in place. For one thread at a time.
template <class T>
class Upload {
 public:
  /// For arrays of `size` elements. Throws `OutOfMemory`.
  Upload(const Device& device, std::size_t size)
      : size_{size},
        on_card_{device, detail::is_worth_uploading(device, size, sizeof(T)) ? size : 0},
        stream_{device} {}

  /// Kernels must be done with the last upload, and `from` must stay as it is until they are done
  /// with this one. Throws `UsageError` if it has another size.
  void start(const Array<T>& from, Carrier carrier = Carrier::kernel) {
    detail::require_upload_size(from.size(), size_);
    is_sending_ = on_card_.size() != 0;
    view_ = is_sending_ ? std::as_const(on_card_).view() : from.view();
    if (!is_sending_) return;
    detail::upload_async(stream_, on_card_.data(), from.data(), size_ * sizeof(T), carrier);
  }
  void start(const Array<T>&&, Carrier = Carrier::kernel) = delete;

  /// Blocks until the elements have arrived, and gives them for kernels to read. There are none
  /// before the first `start`. Throws as `Stream::wait` does.
  ArrayView<const T> wait() {
    if (std::exchange(is_sending_, false)) stream_.wait();
    return view_;
  }

 private:
  std::size_t size_;
  Scratch<T> on_card_;
  Stream stream_;
  ArrayView<const T> view_;
  bool is_sending_ = false;
};

}  // namespace tandem
