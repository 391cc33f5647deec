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

#if defined(__SANITIZE_THREAD__)
inline constexpr bool has_thread_sanitizer = true;
#else
inline constexpr bool has_thread_sanitizer = false;
#endif

/// ThreadSanitizer cannot see inside oneTBB, so what needs it is left out there.
inline constexpr bool has_onetbb = !has_thread_sanitizer;

/// The sides that can write to `heap`.
inline std::vector<tandem::On> writing_sides(const tandem::Heap& heap) {
  std::vector<tandem::On> sides{tandem::On::gpu};
  if (!has_onetbb) return sides;
  sides.push_back(tandem::On::cpu);
  if (heap.sharing() == tandem::Sharing::live) sides.push_back(tandem::On::both);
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
  return testing_support::at_full_size(device) ? 20'000 : capabilities.wave_size == 1 ? 4000 : 320;
}

inline constexpr tandem::MemoryOptions live_options{.sharing = tandem::Sharing::live};
inline constexpr tandem::MemoryOptions tracked_live_options{.sharing = tandem::Sharing::live,
                                                            .track_writes = true};
inline constexpr tandem::MemoryOptions mirror_options{.sharing = tandem::Sharing::phased,
                                                      .placement = tandem::Placement::mirror,
                                                      .track_writes = true};

/// The same options with the check mode on, where that shows each write that was not marked.
inline tandem::MemoryOptions checking(tandem::MemoryOptions options) {
  options.check = options.track_writes;
  return options;
}

}  // namespace container_tests
