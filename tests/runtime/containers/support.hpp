#pragma once

#include <tandem/bulk.hpp>
#include <tandem/hash_map.hpp>
#include <tandem/ordered_map.hpp>

#include "support/devices.hpp"

#include <cstdint>
#include <cstdlib>
#include <map>
#include <vector>

namespace container_tests {

using Word = std::uint64_t;
using Contents = std::map<Word, Word>;
using WordHashMap = tandem::HashMap<Word, Word>;
using WordOrderedMap = tandem::OrderedMap<Word, Word>;

/// The sides that can write to `heap`. Those that need oneTBB are left out under ThreadSanitizer,
/// which cannot see inside it.
inline std::vector<tandem::On> writing_sides([[maybe_unused]] const tandem::Heap& heap) {
  std::vector<tandem::On> sides{tandem::On::gpu};
#if !defined(__SANITIZE_THREAD__)
  sides.push_back(tandem::On::cpu);
  if (heap.sharing() == tandem::Sharing::live) sides.push_back(tandem::On::both);
#endif
  return sides;
}

/// compute-sanitizer knows only the memory that was pinned when a kernel began. So under it, and
/// only there, a heap that would grow during a kernel does so beforehand.
inline void reserve_if_sanitized(tandem::Heap& heap) {
  if (std::getenv("NV_SANITIZER_INJECTION_PORT_BASE") != nullptr) heap.reserve(256 << 20);
}

/// Simulated waves are slow, and a GPU needs many lanes before they get in each other's way.
inline std::size_t lanes_for(const tandem::Device& device) {
  const tandem::Capabilities& capabilities = device.capabilities();
  return capabilities.is_gpu ? 20'000 : capabilities.wave_size == 1 ? 4000 : 320;
}

inline constexpr tandem::MemoryOptions live_options{.sharing = tandem::Sharing::live};
inline constexpr tandem::MemoryOptions mirror_options{.placement = tandem::Placement::mirror,
                                                      .track_writes = true};

/// The same options with the check mode on, where that shows each write that was not marked.
inline tandem::MemoryOptions checking(tandem::MemoryOptions options) {
  options.check = options.track_writes;
  return options;
}

}  // namespace container_tests
