#pragma once

#include <cstdint>

namespace tandem {

/// Who does the work of a container's bulk call.
enum class On : std::uint8_t {
  cpu,   ///< oneTBB, in the caller's arena.
  gpu,   ///< The device. The call lends a phased heap by itself.
  both,  ///< Shared out by `parallel_for`. In a phased heap, only for calls that change nothing.
};

/// What to do with one key.
enum class MapAction : std::uint8_t {
  find,
  insert,            ///< Unless the key is there.
  assign,            ///< Only if the key is there.
  insert_or_assign,  ///< Either way.
  erase,
};

}  // namespace tandem
