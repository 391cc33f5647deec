#include "memory/snapshot/snapshot_state.hpp"

#include <tandem/detail/access.hpp>

#include <utility>

namespace tandem {
namespace detail {

SnapshotState::SnapshotState(std::shared_ptr<RegionState> region, const Stream* stream,
                             Borrowers::Kind kind)
    : region_{std::move(region)},
      borrowers_{region_->runtime(), stream, kind, region_->sharing() == Sharing::transparent} {}

std::optional<Snapshot> SnapshotState::begin(std::shared_ptr<RegionState> region,
                                             const Stream* stream, Borrowers::Kind kind) {
  const Uncaptured uncaptured;
  std::shared_ptr<SnapshotState> state{new SnapshotState{std::move(region), stream, kind}};
  RegionState& shown = state->region();
  const bool is_own = state->borrowers_.are_own();
  std::optional<PlacedView> placed = shown.snapshots().begin(!is_own);
  if (!placed) return std::nullopt;
  state->grant_ =
      shown.runtime().lender().grant(shown.transparent(), state->borrowers_.stream(), true);
  seal(placed->view, state->grant_, is_own ? Grant::bulk_call : 0);
  return Access::make<Snapshot>(std::move(state), Access::make<View>(placed->view),
                                placed->placement);
}

void SnapshotState::end() {
  const Uncaptured uncaptured;
  region_->runtime().require_own_process();
  const Borrowers::Outcome outcome = borrowers_.can_end_on_stream()
                                         ? Borrowers::Outcome{Fence{*borrowers_.stream()}}
                                         : borrowers_.await();
  region_->runtime().lender().revoke(grant_);
  region_->snapshots().end(outcome.running);
  if (outcome.error) std::rethrow_exception(outcome.error);
  if (outcome.have_ended) region_->runtime().lender().bring_back(Writers::ended);
}

}  // namespace detail

Snapshot::Snapshot(std::shared_ptr<detail::SnapshotState> state, const View& view,
                   Placement placement)
    : state_{std::move(state)},
      view_{view},
      placement_{placement},
      exceptions_at_start_{std::uncaught_exceptions()} {}

Snapshot::~Snapshot() noexcept(false) {
  if (state_ && !state_->region().runtime().is_inherited()) {
    detail::end_in_destructor(*this, exceptions_at_start_);
  }
}

View Snapshot::view() const& {
  if (state_) return view_;
  throw UsageError{"the snapshot has ended or been moved from, and its view with it. Take another"};
}

void Snapshot::end() {
  if (const auto state = std::exchange(state_, nullptr)) state->end();
}

}  // namespace tandem
