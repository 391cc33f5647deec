#include "platform/mappings.hpp"

#include <fstream>
#include <sstream>

namespace tandem::detail {

std::vector<Mapping> read_mappings() {
  std::vector<Mapping> mappings;
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);) {
    Mapping& mapping = mappings.emplace_back();
    char dash = 0;
    std::istringstream{line} >> std::hex >> mapping.first >> dash >> mapping.last >>
        mapping.access >> mapping.offset >> mapping.device >> std::dec >> mapping.inode >>
        mapping.name;
  }
  return mappings;
}

}  // namespace tandem::detail
