#include "pointer_chase/chooser.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace chase {
namespace {

constexpr double bytes_per_key = 8;
constexpr double quickest_cpu_hop = 1e-9;         // A few instructions, with the node in the cache.
constexpr double nodes_in_first_cache = 1 << 13;  // The only one that holds host memory.
constexpr double nodes_in_last_cache = 1 << 20;
constexpr double hopefulness = 0.6;  // Caches can make a device this much quicker.
constexpr double worthwhile = 0.95;  // A switch has a cost, so it takes a clear gain.
constexpr std::size_t batches_per_trial = 3;
constexpr double seconds_per_trial = 4e-4;  // Caches and threads take that long to warm up.
constexpr std::size_t batches_between_trials = 1024;
constexpr std::size_t together = std::ranges::find(choices, Mode::together) - choices.begin();

double depth_of(const Workload& work) { return std::log2(double(work.nodes) + 1); }

/// The time for a kernel, where memory answers one read in `hop` and many at `reads_per_second`,
/// and a cache holds `cached_nodes`.
double kernel_seconds(const Workload& work, const tandem::LinkCosts& link, double hop,
                      double reads_per_second, double cached_nodes) {
  const auto searches = double(work.searches);
  // Searches share the top levels, as far as those are cached and have fewer nodes than searches.
  const double shared_nodes = std::min({searches, cached_nodes, double(work.nodes)});
  const double reads = shared_nodes + searches * (depth_of(work) - std::log2(shared_nodes + 1));
  return link.launch + std::max({depth_of(work) * hop, reads / reads_per_second,
                                 searches * bytes_per_key / link.host_streaming});
}

bool are_alike(std::size_t a, std::size_t b) { return 2 * std::max(a, b) <= 3 * std::min(a, b); }

}  // namespace

double estimate(Mode mode, const Workload& work, const tandem::LinkCosts& link,
                double cpu_seconds) {
  if (mode == Mode::cpu) return cpu_seconds;
  if (mode == Mode::phased) {
    const double sending =
        work.stale_bytes == 0 ? 0 : link.launch + double(work.stale_bytes) / link.copy_to_device;
    return sending + kernel_seconds(work, link, link.device_hop, link.device_random_reads,
                                    nodes_in_last_cache);
  }
  const double in_place =
      kernel_seconds(work, link, link.host_hop, link.host_random_reads, nodes_in_first_cache);
  if (mode == Mode::live) return in_place;
  // The two sides' speeds add up, but only after the device has shown its own on a first chunk.
  return link.launch + depth_of(work) * link.host_hop +
         cpu_seconds * in_place / (cpu_seconds + in_place);
}

Mode choose_once(const Workload& work, const tandem::LinkCosts& link, double cpu_seconds) {
  return std::ranges::min(choices, {},
                          [&](Mode mode) { return estimate(mode, work, link, cpu_seconds); });
}

Mode Chooser::choose(const Workload& work) {
  if (batches_left_ == 0 || !are_alike(work.nodes, work_.nodes) ||
      !are_alike(work.searches, work_.searches) ||
      !are_alike(work.stale_bytes, work_.stale_bytes)) {
    start_afresh(work);
  }
  --batches_left_;
  return choices[current_];
}

void Chooser::observe(double changing_seconds, double searching_seconds) {
  // A mode's first batch pays for filling a mirror or waking threads.
  if (batches_in_mode_++ == 0) return;
  Times& changing = changing_[marks(current_)];
  changing.add(changing_seconds);
  searching_[current_].add(searching_seconds);
  if (Times& other = changing_[!marks(current_)]; other.count == 0) {
    other.typical = changing.typical * (marks(current_) ? hopefulness : 1);
  }
  if (choices[current_] == Mode::cpu && searching_[together].count == 0) {
    searching_[together].typical =
        hopefulness * estimate(Mode::together, work_, link_, searching_[current_].typical);
  }
  seconds_in_mode_ += changing_seconds + searching_seconds;
  if (seconds_in_mode_ < seconds_per_trial) return;

  const double now = outlook(current_);
  std::size_t best = current_;
  bool is_hopeless = false;
  for (std::size_t choice = 0; choice < choices.size(); ++choice) {
    if (outlook(choice) < outlook(best)) best = choice;
    is_hopeless |= searching_[choice].count != 0 && 2 * outlook(choice) < now;
  }
  // Even a hopeless mode gets two timed batches, since one may have been disturbed.
  const bool is_tried = batches_in_mode_ > (is_hopeless ? 2 : batches_per_trial);
  if (is_tried && outlook(best) < worthwhile * now) switch_to(best);
}

double Chooser::outlook(std::size_t choice) const {
  // The machine drifts, so an old time can seem to say that marking makes changes quicker.
  const double now = changing_[marks(current_)].typical;
  const double other = changing_[!marks(current_)].outlook(false);
  const double switched = marks(choice) ? std::max(now, other) : std::min(now, other);
  return (marks(choice) == marks(current_) ? now : switched) +
         searching_[choice].outlook(choice == current_);
}

void Chooser::switch_to(std::size_t choice) {
  ++searching_[current_].trials;
  if (marks(choice) != marks(current_)) ++changing_[marks(current_)].trials;
  current_ = choice;
  batches_in_mode_ = 0;
  seconds_in_mode_ = 0;
}

void Chooser::start_afresh(const Workload& work) {
  const double cpu_seconds =
      double(work.searches) * depth_of(work) * quickest_cpu_hop / cpu_threads_;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const double seconds = estimate(choices[i], work, link_, cpu_seconds);
    searching_[i] = {.typical = choices[i] == Mode::cpu ? seconds : hopefulness * seconds};
  }
  searching_[together].typical = std::numeric_limits<double>::max();  // Until the CPU's is known.
  changing_ = {};
  work_ = work;
  current_ = std::ranges::min_element(searching_, {}, &Times::typical) - searching_.begin();
  batches_left_ = batches_between_trials;
  batches_in_mode_ = 0;
  seconds_in_mode_ = 0;
}

void Chooser::Times::add(double seconds) {
  latest[count++ % latest.size()] = seconds;
  auto copy = latest;
  const std::span known = std::span{copy}.first(std::min(count, copy.size()));
  const auto middle = known.begin() + (known.size() - 1) / 2;
  std::ranges::nth_element(known, middle);
  typical = *middle;
}

// One trial may have been disturbed, so its best batch can earn it another.
double Chooser::Times::outlook(bool is_running) const {
  if (is_running || count == 0 || trials > 1) return typical;
  return std::ranges::min(std::span{latest}.first(std::min(count, latest.size())));
}

}  // namespace chase
