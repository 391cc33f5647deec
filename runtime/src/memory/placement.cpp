#include <tandem/placement.hpp>

#include <tandem/error.hpp>

#include <array>
#include <string>

namespace tandem {
namespace {

/// Why the device cannot honour a forced placement; empty if it can.
std::string_view objection(const Capabilities& capabilities, const MemoryOptions& options) {
  const bool live = options.sharing == Sharing::live;
  switch (options.placement) {
    case Placement::mirror:
      if (live) return "a mirror changes hands only at a lease, and live memory has none";
      return options.sharing == Sharing::transparent && capabilities.integrated
                 ? "an APU has no memory of its own to put at the heap's address"
                 : "";
    case Placement::coarse:
      if (live) return "coarse-grained memory is not coherent while a kernel runs";
      return capabilities.coarse_grained ? "" : "only AMD's APUs use coarse-grained host memory";
    case Placement::managed:
      return capabilities.managed_memory
                 ? ""
                 : "it has no managed memory that the CPU may touch while a kernel runs";
    case Placement::system:
      return capabilities.pageable_access ? "" : "its kernels cannot reach pageable memory";
    case Placement::automatic:
    case Placement::fine:
      break;
  }
  return "";
}

}  // namespace

PlacementChoice choose_placement(const Capabilities& capabilities, const MemoryOptions& options) {
  if (const std::string_view why = objection(capabilities, options); !why.empty()) {
    const std::string sharing =
        options.sharing == Sharing::automatic ? "" : std::string{name(options.sharing)} + ' ';
    throw PlacementError{"cannot give " + sharing + "memory the " +
                         std::string{name(options.placement)} + " placement on " +
                         capabilities.name + ": " + std::string{why} +
                         ". Leave the placement automatic"};
  }
  if (options.placement != Placement::automatic) return {options.placement, "it was asked for"};
  if (options.sharing == Sharing::live) {
    return {Placement::fine, "both sides must see each other's writes while a kernel runs"};
  }
  if (!capabilities.integrated) {
    return {Placement::mirror, "following pointers across the link is slower than copying bytes"};
  }
  if (options.check && options.sharing == Sharing::phased)
    return {Placement::mirror, "the check mode compares against a copy"};
  if (capabilities.coarse_grained) {
    return {Placement::coarse, "there is one memory, and the GPU caches this kind of it"};
  }
  return {Placement::fine, "there is one memory, so nothing needs to move"};
}

std::string_view name(Sharing sharing) {
  constexpr std::array names{"live", "phased", "transparent", "automatic"};
  return names.at(static_cast<std::size_t>(sharing));
}

std::string_view name(Placement placement) {
  constexpr std::array names{"automatic", "fine", "coarse", "mirror", "managed", "system"};
  return names.at(static_cast<std::size_t>(placement));
}

}  // namespace tandem
