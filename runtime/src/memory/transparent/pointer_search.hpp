#pragma once

#include "device/fence.hpp"

#include <cstddef>
#include <span>
#include <vector>

namespace tandem::detail {

/// Those of `targets`, which are in order, into which an aligned word of the device's
/// `memory` points. It runs behind `after`, and blocks.
std::vector<const std::byte*> search_for_pointers(
    Runtime& runtime, Fence& after, std::span<const std::span<const std::byte>> memory,
    std::span<const std::span<const std::byte>> targets);

}  // namespace tandem::detail
