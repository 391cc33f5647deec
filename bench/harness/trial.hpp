#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "harness/results.hpp"
#include "harness/stopwatch.hpp"

namespace bench {

/// What a mode repeats.
struct Work {
  std::uint64_t items = 0;

  /// Untimed and optional: makes fresh inputs. Repetitions count from 0, which is the warm-up.
  std::function<void(unsigned repetition)> prepare;

  /// Timed: from inputs in host memory to results that the CPU can use.
  std::function<void(Stopwatch&)> run;

  /// Untimed, after every run: whether the results match an independent serial reference.
  std::function<bool()> verify;

  /// Untimed and optional, after every run: adds to its counters what takes time to find out.
  std::function<void(Stopwatch&)> count;

  /// Optional, per run: the least traffic in the card's own memory, and the FP32 operations.
  /// The report sets them against the card's ceilings.
  std::uint64_t card_bytes = 0;
  std::uint64_t flops = 0;

  /// It spends its first runs on trials, so a slow start does not end its turns.
  bool learns = false;

  /// Lower this if each repetition uses something up. There are never fewer than five.
  unsigned most_repetitions = 101;
};

/// One timed repetition.
struct Sample {
  double seconds;
  PhaseTimes phases;
  std::uint64_t gpu_items;
  std::uint64_t bytes_moved;
};

using Samples = std::vector<Sample>;

/// Short runs are noisy, so they are repeated beyond the least five until either limit is reached.
struct Effort {
  double timed_seconds = 0.2;
  double wall_seconds = 0.5;  ///< Includes the warm-up, preparing and verifying.

  /// Asked before each repetition; true abandons the row by throwing tandem::Cancelled.
  bool (*cancelled)() = [] { return false; };
};

/// Fills in one row. A mode sets up what it needs in local variables, then measures or skips.
class Trial {
 public:
  Trial(Row& row, const Effort& effort) : row_{row}, effort_{effort} {}

  /// Warms up, repeats and records the median. Throws std::runtime_error on a wrong result.
  void measure(const Work& work);

  /// For modes that are to be compared closely. A machine's speed drifts by the second, so they
  /// take short turns, each with its own warm-up. One that is far behind drops out early.
  std::vector<Samples> sample_by_turns(const std::vector<Work>& rivals) const;

  /// Records the median of an odd number of samples.
  void record(const Work& work, Samples samples);

  void skip(std::string reason) { row_.skipped = std::move(reason); }

  /// Adds a figure of the case's own. One that is not finite is left out.
  void metric(std::string name, double value, std::string unit);

  /// The median, after `measure`.
  double seconds() const { return row_.seconds; }

  /// The case's name and sweep point, for a function that serves several.
  const Case& which() const { return row_.of; }

 private:
  Row& row_;
  Effort effort_;
};

}  // namespace bench
