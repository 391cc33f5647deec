#pragma once

namespace tandem::detail {

/// Throws `UsageError` unless the whole process uses this copy of Tandem's `new` and `delete`.
/// Otherwise some blocks would miss the heap, and others of the heap's would be given to `free`.
void require_new_is_replaced();

}  // namespace tandem::detail
