#pragma once

#include "device/runtime.hpp"
#include "device/waits.hpp"

#include <exception>
#include <memory>

namespace tandem::detail {

/// The kernels that may use one lease's or snapshot's view, and how its end waits for them.
class Borrowers {
 public:
  enum class Kind : std::uint8_t {
    users,  ///< On the user's streams, or on the one that it is bound to.
    own,    ///< A bulk call's, which it has waited for. The end outlasts any that it gave up on.
  };

  /// `stream` may be null. Throws `UsageError` if it is another device's.
  Borrowers(Runtime& runtime, const Stream* stream, Kind kind, bool includes_default_stream);

  StreamState* stream() const { return stream_.get(); }
  bool are_own() const { return kind_ == Kind::own; }

  /// Whether the end can go behind the work of `stream()`, instead of waiting.
  bool can_end_on_stream() const { return stream_ && !stream_->timeline().detached(); }

  struct Outcome {
    Fence running;  ///< What is left if the wait gave up.
    bool have_ended = false;
    std::exception_ptr error;
  };
  Outcome await() const;

 private:
  Fence kernels() const;

  Runtime& runtime_;
  std::shared_ptr<StreamState> stream_;
  Kind kind_;
  bool includes_default_stream_;
  Failures::Ticket ticket_;
  std::uint64_t work_count_;  ///< The pool's, at the beginning.
};

/// For the destructor of a lease or snapshot, which throws unless another exception is on its way.
template <class Owner>
void end_in_destructor(Owner& owner, int exceptions_at_start) {
  const bool is_unwinding = std::uncaught_exceptions() > exceptions_at_start;
  try {
    owner.end();
  } catch (...) {
    if (!is_unwinding) throw;
  }
}

}  // namespace tandem::detail
