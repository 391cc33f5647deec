#include "elsewhere.hpp"

#include <tandem/loops.hpp>

namespace tandem::test {

void append_in_shared_library(std::vector<std::vector<int>>& rows, int value) {
  parallel_for_each(rows, [=](std::vector<int>& row) { row.push_back(value); }, On::gpu);
}

}  // namespace tandem::test
