#pragma once

namespace graph {

/// `__builtin_prefetch`, with its arguments, for a function that does no more than prefetch.
template <int to_write = 0, int locality = 3>
void start_fetching(const void* address) {
  __builtin_prefetch(address, to_write, locality);
  asm volatile("");  // Or g++ takes that function to have no effect, and drops its calls.
}

}  // namespace graph
