#include "memory/transparent/overlay_trial.hpp"

#include <tandem/mechanisms.hpp>

#include <tandem/detail/access.hpp>

#include "memory/transfer.hpp"
#include "memory/transparent/window.hpp"
#include "platform/pages.hpp"
#include "platform/write_watch.hpp"

#include <cstring>

namespace tandem {
namespace detail {
namespace {

constexpr Run trial_piece{0, SparseMemory::granule};

/// Whether each side keeps its own bytes at one address, or with `in_place` both have the CPU's.
bool shows_the_right_bytes(Runtime& runtime, std::byte* address, Window::Sides sides,
                           bool in_place) {
  constexpr std::size_t bytes = 64;
  constexpr std::byte ours{1};
  constexpr std::byte theirs{2};
  if (!try_to_overwrite(address) || (sides.mirror == nullptr) != in_place) return false;
  std::memset(address, int(ours), 3 * bytes);
  std::memset(sides.host + bytes, int(theirs), bytes);
  // The host device's copies cannot see through a window.
  std::byte* const seen = runtime.capabilities().is_gpu || in_place ? address : sides.mirror;
  Transfer transfer{runtime};
  transfer.copy(seen, sides.host + bytes, bytes);
  transfer.outlast();
  // If the driver has mapped nothing, a copy at the mirror's own address would crash.
  if (address[0] != (in_place ? theirs : ours)) return false;
  transfer.copy(sides.host + 2 * bytes, in_place ? address : sides.mirror, bytes);
  transfer.outlast();
  return address[2 * bytes] == theirs;
}

/// Why a window with that support does not work, or empty.
std::string objection_to(Runtime& runtime, const OverlaySupport& support) {
  const auto window = std::make_shared<Window>(runtime, MemoryOptions{.capacity = 1}, support);
  GrowingRange range{runtime, window, trial_piece.last};
  try {
    const bool is_added = range.commit(trial_piece).size() == 0;
    const Window::Sides sides = is_added ? window->place(trial_piece) : Window::Sides{};
    if (sides.mirror == nullptr) {
      return "the driver refused an address that it was asked for, or had no room there";
    }
    window->protect(Protection::read);
    window->protect(Protection::write);
    bool works = shows_the_right_bytes(runtime, range.begin(), sides, false);
    // On a busy device this part is left to its first use, which throws if it fails.
    if (works && window->try_to_set_in_place(true)) {
      works = shows_the_right_bytes(runtime, range.begin(), window->place(trial_piece), true);
    }
    return works ? ""
                 : "in a trial, the two sides did not each keep their own bytes at one address";
  } catch (const PlacementError& error) {
    return error.what();
  } catch (const DeviceError& error) {
    return error.what();
  }
}

OverlaySupport try_overlay(Runtime& runtime) {
  OverlaySupport support{runtime.backend().why_no_reserve_at()};
  if (!support.objection.empty()) return support;
  for (const auto& [is_lazy, protects] : {std::pair{true, true}, {false, true}, {false, false}}) {
    if (is_lazy && !runtime.backend().maps_at_any_time()) continue;
    support = {.is_lazy = is_lazy, .protects = protects};
    support.objection = objection_to(runtime, support);
    if (support.objection.empty()) break;
  }
  return support;
}

}  // namespace

const OverlaySupport& overlay_support(Runtime& runtime) {
  return runtime.overlay_support([&] { return try_overlay(runtime); });
}

}  // namespace detail

std::vector<Mechanism> transparent_mechanisms(const Device& device) {
  const detail::Uncaptured uncaptured;
  if (device.capabilities().integrated) return {};
  const detail::OverlaySupport& support = detail::overlay_support(*detail::Access::runtime(device));
  const char* const refused = "the driver does not allow it";
  return {{"mirror at the heap's address", support.objection, "kernels work in place"},
          {"finding the CPU's writes", detail::why_no_write_watch(),
           "each launch sends everything, unless writes are tracked"},
          {"mapping the mirror at first use", support.is_lazy ? "" : refused,
           "a heap takes device memory as it grows, and a lease in place sends"},
          {"closing a mirror that is not lent", support.protects ? "" : refused,
           "a kernel that strays into it reads stale bytes"}};
}

}  // namespace tandem
