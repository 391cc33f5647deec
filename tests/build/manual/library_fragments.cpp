// Gives each of the manual's fragments the names that it takes for granted. Nothing here is run.

#include <tandem/tandem.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace manual {

struct Person {
  int age;
};

struct Node {
  std::size_t key;
  Node* next;
};

void live_map(const tandem::Device& gpu, std::size_t count) {
#include "containers-1.inc"
}

tandem::OrderedMapView<std::uint64_t, float> phased_map(
    const tandem::Device& gpu, std::span<const tandem::Entry<std::uint64_t, float>> entries) {
#include "containers-2.inc"
  return map;
}

void bulk_call(const tandem::HashMap<std::uint64_t, float>& prices,
               const tandem::Array<std::uint64_t>& keys, tandem::Array<float>& values,
               tandem::Array<bool>& found) {
#include "containers-3.inc"
}

#include "containers-4.inc"

void allocation(const tandem::Device& gpu, tandem::Heap& heap, std::size_t count,
                const Node* unlinked) {
#include "containers-5.inc"
}

std::optional<tandem::Occupancy> occupancy() {
#include "device-model-1.inc"
  return fit;
}

bool link_costs(const tandem::Device& gpu, double bytes, double reads) {
#include "doctor-1.inc"
  return mirror_pays;
}

#include "tiles-1.inc"

}  // namespace manual
