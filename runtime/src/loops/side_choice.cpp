#include "loops/side_choice.hpp"

#include <tandem/detail/platform/uncaptured.hpp>

#include <algorithm>
#include <bit>

namespace tandem::detail::loops {

On SideChoice::choose(std::size_t items) {
  // A loop's first launch opens the GPU, compiles its code and sends the heap. It is tried once the
  // CPU has spent about as long on the loop, so that a wrong guess costs a bounded share.
  constexpr double first_launch_seconds = 0.5;
  constexpr double least_launch_seconds = 1e-4;
  const Uncaptured uncaptured;
  const std::lock_guard lock{mutex_};
  const double to_start = has_launched_ ? 0 : std::max(0.0, first_launch_seconds - cpu_seconds_);
  Chooser& chooser = choosers_.try_emplace(std::bit_width(items), 2).first->second;
  const std::size_t way = chooser.choose([&](std::size_t candidate) {
    return candidate == 0 ? Chooser::Cost{} : Chooser::Cost{least_launch_seconds, to_start};
  });
  return way == 0 ? On::cpu : On::gpu;
}

void SideChoice::observe(std::size_t items, On side, double seconds) {
  const std::lock_guard lock{mutex_};
  choosers_.at(std::bit_width(items)).observe(seconds);
  if (side == On::cpu) cpu_seconds_ += seconds;
  has_launched_ |= side == On::gpu;
}

double SideChoice::share() {
  const std::lock_guard lock{mutex_};
  return share_;
}

void SideChoice::observe_shares(double gpu_seconds, double cpu_seconds) {
  if (gpu_seconds <= 0 || cpu_seconds <= 0) return;
  const std::lock_guard lock{mutex_};
  const double gpu_speed = share_ / gpu_seconds;
  const double cpu_speed = (1 - share_) / cpu_seconds;
  share_ = std::clamp((share_ + gpu_speed / (gpu_speed + cpu_speed)) / 2, 0.02, 0.98);
}

}  // namespace tandem::detail::loops
