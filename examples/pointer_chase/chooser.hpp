#pragma once

// The mode `auto`: a choice among cpu, phased, live and together.

#include "pointer_chase/modes.hpp"

#include <tandem/link_costs.hpp>

#include <array>
#include <cstddef>

namespace chase {

/// Searches in a roughly balanced tree.
struct Workload {
  std::size_t nodes = 0;
  std::size_t searches = 0;
  std::size_t stale_bytes = 0;  ///< What a hand-over would have to send first.
};

inline constexpr std::array choices{Mode::cpu, Mode::phased, Mode::live, Mode::together};

/// The seconds that one of `choices` should take, given the seconds that the CPU alone would.
double estimate(Mode mode, const Workload& work, const tandem::LinkCosts& link, double cpu_seconds);

/// For work that is done only once: the choice with the least estimate.
Mode choose_once(const Workload& work, const tandem::LinkCosts& link, double cpu_seconds);

/// For batch after batch. Every choice starts out with a hopeful estimate, which gives way to its
/// observed time once it has been tried. So a mode is tried only if it could beat the best so far.
/// It starts afresh when the work changes by half, and now and then in case the machine has.
class Chooser {
 public:
  Chooser(const tandem::LinkCosts& link, unsigned cpu_threads)
      : link_{link}, cpu_threads_{cpu_threads} {}

  Mode choose(const Workload& work);

  /// Reports on the batch that was just chosen for. Changing the tree counts, because it is slower
  /// while its writes are being marked for a mirror.
  void observe(double changing_seconds, double searching_seconds);

 private:
  struct Times {
    std::array<double, 5> latest{};
    std::size_t count = 0;
    std::size_t trials = 0;  ///< That have ended.
    double typical = 0;      ///< The median of the latest; before there are any, a hope.

    void add(double seconds);
    double outlook(bool is_running) const;
  };

  static bool marks(std::size_t choice) { return choices[choice] == Mode::phased; }
  double outlook(std::size_t choice) const;
  void switch_to(std::size_t choice);
  void start_afresh(const Workload& work);

  tandem::LinkCosts link_;
  unsigned cpu_threads_;
  Workload work_;
  std::array<Times, choices.size()> searching_;
  std::array<Times, 2> changing_;  ///< Without marks and with. Modes that share one drift alike.
  std::size_t current_ = 0;
  std::size_t batches_left_ = 0;
  std::size_t batches_in_mode_ = 0;
  double seconds_in_mode_ = 0;
};

}  // namespace chase
