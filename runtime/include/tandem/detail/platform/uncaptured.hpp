#pragma once

#include <cstdint>
#include <utility>

namespace tandem::detail {

class NewScope;

/// A thread's `AllocateIn` scopes, which are numbered from 1 as they begin.
struct NewScopes {
  NewScope* innermost = nullptr;
  std::uint64_t begun = 0;
  std::uint64_t hidden = 0;    ///< Scopes up to this number do not count just now.
  unsigned library_calls = 0;  ///< How many `Uncaptured`s are in force.
};

inline constinit thread_local NewScopes new_scopes;

/// Keeps the library's own allocations out of a user's heap. Each way into the library that can
/// allocate has one. The user's code that it calls may begin and end scopes, in any order.
class Uncaptured {
 public:
  Uncaptured() noexcept : outer_{std::exchange(new_scopes.hidden, new_scopes.begun)} {
    ++new_scopes.library_calls;
  }
  ~Uncaptured() {
    new_scopes.hidden = outer_;
    --new_scopes.library_calls;
  }
  Uncaptured(const Uncaptured&) = delete;
  Uncaptured& operator=(const Uncaptured&) = delete;

 private:
  std::uint64_t outer_;
};

}  // namespace tandem::detail
