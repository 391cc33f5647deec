#include "memory/lease_state.hpp"

#include <tandem/detail/access.hpp>

#include "platform/pages.hpp"

#include <utility>

namespace tandem {
namespace detail {

LeaseState::LeaseState(std::shared_ptr<RegionState> region, const LeaseOptions& options,
                       bool is_bulk_call)
    : region_{std::move(region)},
      borrowers_{
          region_->runtime(), options.stream,
          is_bulk_call && options.stream == nullptr ? Borrowers::Kind::own : Borrowers::Kind::users,
          region_->sharing() == Sharing::transparent} {}

Lease LeaseState::begin(std::shared_ptr<RegionState> region, Permission permission,
                        const LeaseOptions& options, For purpose) {
  const Uncaptured uncaptured;
  if (options.in_place && permission == writable) {
    throw UsageError{"a lease in place is read-only. To write in place, use the fine placement"};
  }
  const bool is_bulk_call = purpose != For::user;
  std::shared_ptr<LeaseState> state{new LeaseState{std::move(region), options, is_bulk_call}};
  RegionState& lent = state->region();
  const bool is_phased = lent.sharing() == Sharing::phased;
  // Its checks need the bytes to be at rest.
  StreamState* const stream = is_phased && lent.is_checked() ? nullptr : state->borrowers_.stream();
  state->request_ = {permission, options.spare_bytes, options.in_place, stream, is_bulk_call};
  PlacedView placed{};
  try {
    placed = lent.begin_lease(state->request_);
  } catch (const Timeout&) {
    state->outlast_if_own();
    throw;
  } catch (const Cancelled&) {
    state->outlast_if_own();
    throw;
  }
  if (permission == writable) lent.snapshots().add_writer(purpose == For::delegating_call);
  state->grant_ = lent.runtime().lender().grant(lent.transparent(),
                                                is_phased ? state->borrowers_.stream() : nullptr);
  seal(placed.view, state->grant_, is_bulk_call ? Grant::bulk_call : 0);
  return Access::make<Lease>(std::move(state), Access::make<View>(placed.view), placed.placement);
}

void LeaseState::outlast_if_own() const {
  if (borrowers_.are_own()) region_->turns().outlast(AtDeadline::give_up);
}

void LeaseState::end() {
  const Uncaptured uncaptured;
  region_->runtime().require_own_process();
  Lending* const lending = region_->lending();
  const auto tell_others = [&](const Fence& running) {
    region_->runtime().lender().revoke(grant_);
    if (request_.permission == writable) region_->snapshots().remove_writer(running);
  };
  if (request_.stream != nullptr && borrowers_.can_end_on_stream()) {
    tell_others(Fence{*request_.stream});
    if (lending != nullptr) lending->end_on(request_, *request_.stream);
    return;
  }
  auto [running, have_ended, error] = borrowers_.await();
  tell_others(running);
  try {
    if (lending != nullptr) lending->end(request_, have_ended ? nullptr : &running);
    region_->runtime().lender().bring_back(Writers::ended);
  } catch (...) {
    if (!error) error = std::current_exception();
    outlast_if_own();
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace detail

Lease::Lease(std::shared_ptr<detail::LeaseState> state, const View& view, Placement placement)
    : state_{std::move(state)},
      view_{view},
      placement_{placement},
      exceptions_at_start_{std::uncaught_exceptions()} {}

Lease::~Lease() noexcept(false) {
  if (state_ && !state_->region().runtime().is_inherited()) {
    detail::end_in_destructor(*this, exceptions_at_start_);
  }
}

View Lease::view() const& {
  if (state_) return view_;
  throw UsageError{"the lease has ended or been moved from, and its view with it. Lend again"};
}

void Lease::note_device_write(const void* pointer, std::size_t bytes) const {
  const detail::Uncaptured uncaptured;
  const View lent = view();
  const detail::ViewState& state = detail::Access::state(lent);
  const std::size_t offset = state_->region().offset_of(pointer);
  if (bytes == 0) return;
  if (!state.writable || offset >= state.bytes || bytes > state.bytes - offset) {
    throw UsageError{"cannot edit " + detail::describe_address(pointer) +
                     " on the device. Lend the memory that holds it as writable"};
  }
  state_->region().note_device_write({offset, offset + bytes});
}

void Lease::end() {
  if (const auto state = std::exchange(state_, nullptr)) state->end();
}

}  // namespace tandem
