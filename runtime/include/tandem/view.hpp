#pragma once

#include <tandem/atomic.hpp>
#include <tandem/detail/grant.hpp>
#include <tandem/detail/marks.hpp>
#include <tandem/detail/shareable.hpp>
#include <tandem/kernel.hpp>
#include <tandem/text.hpp>

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <string>
#include <vector>

namespace tandem {

namespace detail {

struct Access;

namespace standard {
class ThroughView;
}

/// `std::pmr::string`, a name that libstdc++'s old ABI lacks.
using PmrString =
    std::basic_string<char, std::char_traits<char>, std::pmr::polymorphic_allocator<char>>;

struct ViewState {
  std::uintptr_t offset = 0;  ///< From a host address to the kernel's, modulo 2^64.
  std::uintptr_t begin = 0;   ///< The host addresses that the view covers.
  std::size_t bytes = 0;
  Marks marks;  ///< The device's, counted from `begin`'s line; in a phased mirror only.
  std::size_t mirrored_bytes = 0;  ///< Of a transparent heap whose later bytes are in place.
  Link link;
  Grant grant;
  bool checked = false;
  bool writable = false;
  bool leased = false;  ///< The memory is not live, so the sides' atomics do not meet.
  bool snapshot = false;
  bool cpu_writes = false;  ///< CPU threads may be writing the host's bytes.
  bool cpu_edits = false;   ///< They may do so through this view.
};

}  // namespace detail

/// How a kernel follows the pointers of one heap or region, wherever its bytes are. Pointers are
/// always the CPU's own; the view adds one constant, which is zero in place. Small and trivially
/// copyable: capture it by value. CPU threads can use it too, and then reach the host's bytes.
///
/// A misuse throws on a CPU thread. In a kernel the access is turned aside, and whoever waits for
/// the kernel gets the exception.
class View {
 public:
  View() = default;

  /// `*pointer`, to read.
  template <class T>
  TANDEM_KERNEL const T& operator[](const T* pointer) const {
    detail::require_shareable<T>();
    if (state_.checked && !admits(pointer, sizeof(T))) {
      return *decoy(pointer, control()->zeros);
    }
    return *translate(pointer);
  }

  /// `count` elements at `pointer`, to read.
  template <class T>
  TANDEM_KERNEL std::span<const T> span(const T* pointer, std::size_t count) const {
    detail::require_shareable<T>();
    if (count == 0) return {};
    if (state_.checked && !admits(pointer, count * sizeof(T))) {
      return decoys<const T>(count, control()->zeros);
    }
    return {translate(pointer), count};
  }

  /// What `Heap::make_array` gave, to read.
  template <class T>
  TANDEM_KERNEL std::span<const T> span(std::span<T> elements) const {
    return span(elements.data(), elements.size());
  }

  /// The elements of a vector that was itself reached through the view: `span(view[n].edges)`.
  template <class T>
  TANDEM_KERNEL std::span<const T> span(const std::pmr::vector<T>& vector) const {
    return span(vector.data(), vector.size());
  }

  /// `count` characters, to read.
  TANDEM_KERNEL Text text(const char* characters, std::size_t count) const {
    const std::span<const char> opened = span(characters, count);
    return {opened.data(), opened.size()};
  }

  /// The characters of a string that was itself reached through the view: `text(view[n].name)`.
  TANDEM_KERNEL Text text(const detail::PmrString& string) const {
    return text(string.data(), string.size());
  }

  /// What `tandem::open` gives, to read. It needs `<tandem/open.hpp>`. The container is named
  /// through the view or by the CPU's address: `open(view[n].edges)` or `open(n->edges)`. A smart
  /// pointer gives the CPU's pointer, to follow with `[]`.
  template <class Container>
  TANDEM_KERNEL auto open(const Container& container) const;

  /// As `open`, to write: each element or mapped value that it gives is marked, as by `edit`.
  template <class Container>
  TANDEM_KERNEL auto open_to_edit(const Container& container) const;

  /// `*pointer`, to write. In a phased heap it comes back when the lease ends. To mark less than a
  /// large object, edit a member: `edit(&node->value)`.
  template <class T>
  TANDEM_KERNEL T& edit(const T* pointer) const {
    detail::require_shareable<T>();
    return *(begin_edit(pointer, sizeof(T)) ? translate(pointer) : decoy(pointer, control()->sink));
  }

  /// `count` elements at `pointer`, to write.
  template <class T>
  TANDEM_KERNEL std::span<T> edit(const T* pointer, std::size_t count) const {
    detail::require_shareable<T>();
    if (count == 0) return {};
    if (!begin_edit(pointer, count * sizeof(T))) return decoys<T>(count, control()->sink);
    return {translate(pointer), count};
  }

  /// The word at the CPU's `pointer`, as in `atomic(&node->count)`: aligned, and within the view.
  template <class T>
  TANDEM_KERNEL Atomic<T> atomic(const T* pointer) const {
    detail::AtomicBinding<T> binding{translate(pointer), const_cast<T*>(pointer), state_.link};
    const bool aligned = address(pointer) % sizeof(T) == 0;
    if (!aligned || !contains(pointer, sizeof(T))) {
      binding.refusal = aligned ? detail::Fault::misplaced : detail::Fault::misaligned;
      detail::refuse(control(), binding.refusal, pointer);
      binding.word = reinterpret_cast<T*>(control()->zeros);
      return Atomic<T>{binding};
    }
    binding.refusal = write_refusal(false);
    if (address(pointer) - state_.begin < state_.mirrored_bytes) {
      binding.link.routes = detail::Link::device_only;
    }
    if (state_.marks.lines != nullptr) {
      binding.marks = {state_.marks.lines + mark_offset(pointer) / detail::line_bytes,
                       state_.marks.groups + mark_offset(pointer) / detail::group_bytes};
    }
    return Atomic<T>{binding};
  }

  /// Where kernels find `*pointer`, even when a CPU thread asks: for Thrust, CUB and the like to
  /// read. `Lease::edit_on_device` is for what they write.
  template <class T>
  TANDEM_KERNEL const T* device_address(const T* pointer) const {
    return reinterpret_cast<const T*>(address(pointer) + state_.offset);
  }

  /// Whether the device has been cancelled or has failed. A kernel's own long loops should look now
  /// and then; the whole GPU can look about a million times a second.
  TANDEM_KERNEL bool stopped() const { return detail::stopped(control()); }

 private:
  friend struct detail::Access;
  friend class detail::standard::ThroughView;

  explicit View(const detail::ViewState& state) : state_{state} {}

  TANDEM_KERNEL static std::uintptr_t address(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  }

  TANDEM_KERNEL detail::Control* control() const { return state_.link.channel.control; }

  template <class T>
  TANDEM_KERNEL T* translate(const T* pointer) const {
    const std::uintptr_t offset = detail::in_kernel() ? state_.offset : 0;
    return reinterpret_cast<T*>(address(pointer) + offset);
  }

  template <class T>
  TANDEM_KERNEL static T* decoy(const T* pointer, std::byte* place) {
    if constexpr (sizeof(T) <= detail::Control::decoy_bytes) {
      return reinterpret_cast<T*>(place);
    } else {
      return const_cast<T*>(pointer);
    }
  }

  template <class T>
  TANDEM_KERNEL static std::span<T> decoys(std::size_t count, std::byte* place) {
    constexpr std::size_t room = detail::Control::decoy_bytes / sizeof(T);
    return {reinterpret_cast<T*>(place), count < room ? count : room};
  }

  TANDEM_KERNEL bool contains(const void* pointer, std::size_t bytes) const {
    const std::uintptr_t offset = address(pointer) - state_.begin;
    return offset < state_.bytes && bytes <= state_.bytes - offset;
  }

  TANDEM_KERNEL bool admits(const void* pointer, std::size_t bytes) const {
    if (contains(pointer, bytes)) return true;
    detail::refuse(control(), detail::Fault::outside, pointer);
    return false;
  }

  TANDEM_KERNEL detail::Fault write_refusal(bool admits_cpu) const {
    if (!state_.writable) return detail::Fault::read_only;
    return state_.leased && !admits_cpu && !detail::in_kernel() ? detail::Fault::cpu_kept_off
                                                                : detail::Fault::none;
  }

  TANDEM_KERNEL std::size_t mark_offset(const void* pointer) const {
    return address(pointer) - state_.begin / detail::line_bytes * detail::line_bytes;
  }

  TANDEM_KERNEL bool begin_edit(const void* pointer, std::size_t bytes) const {
    if (!admits(pointer, bytes)) return false;
    if (const detail::Fault refusal = write_refusal(state_.cpu_edits);
        refusal != detail::Fault::none) {
      detail::refuse(control(), refusal, pointer);
      return false;
    }
    if (state_.marks.lines != nullptr) state_.marks.mark(mark_offset(pointer), bytes);
    return true;
  }

  detail::ViewState state_;
};

}  // namespace tandem
