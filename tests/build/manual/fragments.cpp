// Gives each of the manual's fragments the names that it takes for granted. Nothing here is run.

#include <tandem/tandem.hpp>

#include <cstddef>
#include <cstdint>

namespace manual {

struct Node {
  std::size_t key;
  Node* next;
};

void live_map(const tandem::Device& gpu, std::size_t count) {
#include "containers-1.inc"
}

void bulk_call(const tandem::HashMap<std::uint64_t, float>& prices,
               const tandem::Array<std::uint64_t>& keys, tandem::Array<float>& values,
               tandem::Array<bool>& found) {
#include "containers-2.inc"
}

void allocation(const tandem::Device& gpu, tandem::Heap& heap, std::size_t count,
                const Node* unlinked) {
#include "containers-3.inc"
}

}  // namespace manual
