#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tandem::detail {

/// A line of /proc/self/maps.
struct Mapping {
  std::uintptr_t first = 0;
  std::uintptr_t last = 0;
  std::string access;  ///< Such as "rw-p".
  std::uint64_t offset = 0;
  std::string device;
  std::uint64_t inode = 0;
  std::string name;  ///< Its first word.
};

/// The process's, in the order of their addresses.
std::vector<Mapping> read_mappings();

}  // namespace tandem::detail
