#pragma once

#include "device/runtime.hpp"

namespace tandem::detail {

/// Whether the device can have memory of its own at a heap's addresses. No vendor documents that,
/// so the first call for a device tries it.
const OverlaySupport& overlay_support(Runtime& runtime);

}  // namespace tandem::detail
