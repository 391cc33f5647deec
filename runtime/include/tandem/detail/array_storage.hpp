#pragma once

#include <tandem/detail/buffer.hpp>
#include <tandem/detail/platform/owned.hpp>
#include <tandem/detail/routing.hpp>
#include <tandem/device.hpp>

#include <cstddef>
#include <memory>

namespace tandem::detail {

/// The untyped part of `Array` and `Scratch`: zeroed elements, and how kernels reach them.
class ArrayStorage {
 public:
  ArrayStorage(const Device& device, MemoryKind kind, std::size_t count, std::size_t element_bytes,
               std::size_t alignment);
  ArrayStorage(ArrayStorage&&) noexcept = default;
  ArrayStorage& operator=(ArrayStorage&& other) noexcept;

  const Buffer& buffer() const { return buffer_; }

  /// Throws `UsageError` once moved from, as the copies do.
  const Link& link() const {
    if (buffer_.runtime() == nullptr) throw_moved_from();
    return link_;
  }

  /// Blocking copies. They throw `UsageError` if the bytes do not lie within the buffer.
  void write(std::size_t offset, const void* from, std::size_t bytes);
  void read(std::size_t offset, void* to, std::size_t bytes) const;

 private:
  std::shared_ptr<Runtime> runtime_;  // Outlives the buffer.
  Buffer buffer_;
  Link link_;
  std::shared_ptr<void> listing_;  ///< Of host memory, for launches and forks.
};

}  // namespace tandem::detail
