#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tandem/bench/case.hpp>
#include <tandem/bench/context.hpp>
#include <tandem/bench/phase.hpp>

// What a run records. docs/reference/results.md describes the same fields in a file.
namespace tandem::bench {

inline constexpr std::array<std::string_view, 6> phase_names{"update",  "serialize", "send",
                                                             "compute", "receive",   "deserialize"};
static_assert(phase_names.size() == PhaseTimes{}.size());

struct Metric {
  std::string name;  ///< Such as "memory against CSR".
  double value = 0;
  std::string unit;  ///< Printed after the value: "x", "%", "GB/s".
};

/// One case in one mode. Phases and counters are those of the median repetition.
struct Row {
  Case of;
  std::string mode;
  std::string skipped;  ///< Why the mode cannot run here.
  std::string failed;   ///< What went wrong.
  bool verified = false;
  bool stays_on_card = false;

  std::uint64_t items = 0;
  std::uint64_t repetitions = 0;
  double seconds = 0;
  double min = 0;
  double max = 0;
  PhaseTimes phases{};
  std::uint64_t gpu_items = 0;
  std::uint64_t bytes_moved = 0;
  std::uint64_t card_bytes = 0;
  std::uint64_t flops = 0;
  std::vector<Metric> metrics;
  std::string note;  ///< What a reader must know to compare it fairly.

  /// Only such a row has a time that may be shown or compared.
  bool measured() const { return verified && skipped.empty() && failed.empty(); }
  bool wrong() const { return !measured() && skipped.empty(); }

  /// The moment before a mode enters its first phase does not count as time spent.
  bool spends_time_in(std::size_t phase) const { return phases[phase] > seconds * 1e-4; }
};

struct DeviceLabel {
  std::string name;
  std::string backend;
  bool is_gpu = false;
};

struct Machine {
  std::string cpu;
  std::uint64_t cores = 0;
  std::uint64_t memory_bytes = 0;
  std::string date;
};

struct Results {
  std::string commit;
  std::string size;
  DeviceLabel device;
  Machine machine;
  Ceilings ceilings;
  bool complete = true;  ///< False while rows are still to come, and so after an interruption.
  std::vector<Row> rows;
};

}  // namespace tandem::bench
