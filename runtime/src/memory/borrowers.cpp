#include "memory/borrowers.hpp"

#include <tandem/detail/access.hpp>

namespace tandem::detail {
namespace {

std::shared_ptr<StreamState> stream_for(Runtime& runtime, const Stream* stream) {
  runtime.require_own_process();
  if (stream == nullptr) return nullptr;
  StreamState& state = Access::stream_state(*stream);
  if (&state.runtime() == &runtime) return state.shared_from_this();
  throw UsageError{
      "cannot bind a lease or a snapshot to a stream of another device. Make one on its own"};
}

}  // namespace

Borrowers::Borrowers(Runtime& runtime, const Stream* stream, Kind kind,
                     bool includes_default_stream)
    : runtime_{runtime},
      stream_{stream_for(runtime, stream)},
      kind_{kind},
      includes_default_stream_{includes_default_stream},
      ticket_{runtime.begin_work()},
      work_count_{runtime.streams().work_count()} {}

Fence Borrowers::kernels() const {
  if (stream_) return Fence{*stream_};
  // A failure cuts waits short, so kernels that their callers meant to wait for may be running.
  const bool has_failed = runtime_.failures().since(ticket_) != nullptr;
  return runtime_.streams().fence([&](const StreamState& stream) {
    const bool is_new = stream.latest_work() > work_count_;
    if (are_own()) return has_failed && is_new && stream.use() == StreamUse::spare;
    if (stream.use() == StreamUse::standard) return includes_default_stream_;
    return stream.use() >= StreamUse::user ||
           (has_failed && (is_new || stream.use() == StreamUse::resident));
  });
}

Borrowers::Outcome Borrowers::await() const {
  Departure work{runtime_, kernels()};
  if (!work.kernels().passed()) runtime_.watch();  // They may have been queued unseen.
  Outcome outcome;
  try {
    do {
      outcome.have_ended = work.await(AtDeadline::give_up);
    } while (!outcome.have_ended && are_own());
    if (!outcome.have_ended) {
      outcome.error = why_given_up(runtime_);
    } else if (!are_own()) {
      if (!stream_) outcome.error = runtime_.streams().users_failure(ticket_, work_count_);
      if (!outcome.error) outcome.error = runtime_.failures().claim();
    }
  } catch (...) {
    outcome.error = std::current_exception();
  }
  if (!outcome.have_ended) outcome.running = work.kernels();
  return outcome;
}

}  // namespace tandem::detail
