#include "report/verdict.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "report/sweep.hpp"
#include "report/units.hpp"

namespace bench {
namespace {

/// How the best sharing mode of each case fared.
struct Tally {
  std::size_t compared = 0;
  std::size_t wins = 0;
  std::size_t wins_over_copy = 0;
  /// A win over copying, which is the report's question, ranks above one over another baseline.
  std::pair<bool, double> best_gain;
  std::string best_win;
  std::vector<std::string> lost_to_baseline;
  std::vector<std::string> lost_to_cpu;

  void add(const Comparison& comparison) {
    // A `together` row that the CPU did nearly alone says nothing about sharing.
    Comparison counted = comparison;
    std::erase_if(counted.rows, [](const Row* row) {
      return row->mode == "together" && row->gpu_items * 10 < row->items;
    });
    const Row* shared = counted.fastest(is_sharing);
    const Row* baseline = comparison.baseline();
    if (shared == nullptr || baseline == nullptr || is_sharing(baseline->mode)) return;
    ++compared;
    const std::string& name = comparison.of().name;
    if (beats(baseline, *shared)) lost_to_baseline.push_back(name);
    if (beats(comparison.find("cpu"), *shared)) lost_to_cpu.push_back(name);
    if (!beats(shared, *baseline)) return;
    ++wins;
    wins_over_copy += baseline->mode == "copy" ? 1 : 0;
    const std::pair gain{baseline->mode == "copy", baseline->seconds / shared->seconds};
    if (gain > best_gain) {
      best_gain = gain;
      best_win = fmt::format("{}, {} against {}", name, shared->mode, baseline->mode);
    }
  }

  std::string in_words() const {
    if (compared == 0) return "no case was measured in both a sharing mode and its baseline";
    std::string text = fmt::format("sharing beats the baseline in {} of {} case{}", wins, compared,
                                   compared == 1 ? "" : "s");
    if (wins > 0) {
      const bool mixed = wins_over_copy > 0 && wins_over_copy < wins;
      text += fmt::format(", {}by {}{}x ({})", mixed ? "and beats copying " : "",
                          (mixed ? wins_over_copy : wins) > 1 ? "up to " : "",
                          format_number(best_gain.second), best_win);
    }
    if (!lost_to_baseline.empty()) text += "; it loses in " + list_in_words(lost_to_baseline);
    if (!lost_to_cpu.empty()) text += "; the CPU alone is faster in " + list_in_words(lost_to_cpu);
    return text;
  }
};

/// Clauses to end a verdict with, if rows went wrong or the run was cut short; otherwise empty.
std::string shortfall(const Results& results, bool in_sweep) {
  const auto wrong = std::ranges::count_if(results.rows, [&](const Row& row) {
    return row.wrong() && row.of.sweep.has_value() == in_sweep;
  });
  std::string text;
  if (wrong > 0) text += fmt::format("; {} row{} FAILED", wrong, wrong == 1 ? "" : "s");
  if (!results.complete) text += "; the run did not finish";
  return text;
}

}  // namespace

std::string cases_verdict(const Results& results) {
  Tally tally;
  for (const Comparison& comparison : compare_cases(results.rows)) tally.add(comparison);
  return fmt::format("On {}, {}{}.", device_title(results.device), tally.in_words(),
                     shortfall(results, false));
}

std::string sweep_verdict(const Results& results) {
  const std::vector<Comparison> points = compare_sweep_points(results.rows);
  std::map<std::string_view, std::size_t> wins;
  for (const Comparison& point : points) {
    if (const Row* best = winner(point)) ++wins[best->mode];
  }
  std::vector<std::pair<std::string_view, std::size_t>> ranking{wins.begin(), wins.end()};
  std::ranges::sort(ranking, [](const auto& a, const auto& b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });

  std::string text =
      fmt::format("Of the sweep's {} points on {}", points.size(), device_title(results.device));
  if (ranking.empty()) text += ", none was measured";
  for (const auto& [mode, count] : ranking) {
    text += fmt::format(", {} {}at {}", mode, mode == ranking.front().first ? "is fastest " : "",
                        count);
  }
  if (const auto worst = worst_auto_gap(points); worst && worst->ratio() > 1) {
    text += fmt::format("; at its worst ({}), auto is {} slower than {}",
                        describe(*worst->chosen->of.sweep), format_percent(worst->ratio() - 1),
                        worst->best->mode);
  } else if (worst) {
    text += "; auto is never slower than the best of Tandem's own modes";
  }
  return text + shortfall(results, true) + '.';
}

std::vector<std::string> verdicts(const Results& results) {
  const auto in_sweep = [](const Row& row) { return row.of.sweep.has_value(); };
  const auto swept = std::ranges::count_if(results.rows, in_sweep);
  std::vector<std::string> sentences;
  if (swept == 0 || swept < std::ssize(results.rows)) sentences.push_back(cases_verdict(results));
  if (swept > 0) sentences.push_back(sweep_verdict(results));
  return sentences;
}

}  // namespace bench
