#include "report/bar_charts.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include <fmt/format.h>

#include "report/units.hpp"

namespace tandem::bench {
namespace {

// Marshalling is orange and the link is blue, dark on the way out and light on the way back.
constexpr std::array<std::string_view, phase_names.size()> phase_colours{
    "#8d7cc3", "#e2620f", "#2f7bc4", "#2a9d6f", "#8fc1ea", "#f6b489"};
constexpr std::string_view track_colour = "#88888820";
constexpr double bar_height = 11;
constexpr double bar_pitch = 38;
constexpr double thinnest_bar = 1.5;
constexpr double faintest_phase = 0.001;  ///< Of the longest bar. Less gets no place in the legend.
constexpr std::size_t most_rate_bars = 8;

void stack_phases(Chart& chart, const Row& row, double y, double length) {
  const double sum = std::accumulate(row.phases.begin(), row.phases.end(), 0.0);
  if (sum == 0) return chart.box(0, y, length, bar_height, "#8892a0");
  double x = 0;
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    if (!row.spends_time_in(phase)) continue;
    const double part = length * row.phases[phase] / sum;
    chart.box(x, y, part, bar_height, phase_colours[phase],
              fmt::format("{}: {}", phase_names[phase], format_seconds(row.phases[phase])));
    x += part;
  }
}

/// A thin line below the bar, from the quickest repetition to the slowest or to the chart's edge.
void draw_spread(Chart& chart, const Row& row, double y, double scale) {
  const double from = row.min * scale;
  const double length = std::max(std::min(row.max * scale, Chart::width) - from, thinnest_bar);
  chart.box(from, y + bar_height + 1, length, 2, "#8892a0", "spread: " + spread(row));
}

/// For a row with no baseline, whose time alone would say nothing.
std::string pace_of(const Row& row) {
  if (row.items == 0) return "";
  const auto items = static_cast<double>(row.items);
  const double each = row.seconds / items;
  return each >= 1e-6 ? format_seconds(each) + " an item" : format_rate(items / row.seconds, "");
}

struct Resource {
  const char* title;
  const char* unit;
  std::uint64_t Row::* amount;
  double Ceilings::* ceiling;
  std::vector<Phase> busy_during;
};

double rate_of(const Row& row, const Resource& resource) {
  double seconds = 0;
  for (const Phase phase : resource.busy_during) seconds += row.phases[index(phase)];
  return static_cast<double>(row.*resource.amount) / (seconds > 0 ? seconds : row.seconds);
}

Chart rate_chart(const Results& results, const Resource& resource) {
  std::vector<const Row*> rows;
  for (const Row& row : results.rows) {
    if (row.measured() && !row.of.sweep && row.*resource.amount > 0) rows.push_back(&row);
  }
  if (rows.empty()) return {};
  std::ranges::sort(rows, std::greater{}, [&](const Row* row) { return rate_of(*row, resource); });

  const double ceiling = results.ceilings.*resource.ceiling;
  const double scale = Chart::width / std::max(ceiling, rate_of(*rows.front(), resource));
  Chart chart{.title = fmt::format("{}: ceiling {}", resource.title,
                                   ceiling > 0 ? format_rate(ceiling, resource.unit) : "unknown")};
  for (const Row* row : std::span{rows}.first(std::min(rows.size(), most_rate_bars))) {
    const double y = chart.height + 19;
    const double rate = rate_of(*row, resource);
    std::string figure = format_rate(rate, resource.unit);
    if (ceiling > 0) figure += " · " + format_percent(rate / ceiling);
    chart.text(0, y - 5, fmt::format("{:.22}, {:.11}", row->of.name, row->mode));
    chart.text(Chart::width, y - 5, figure, "text-anchor='end' font-size='12' opacity='.75'");
    chart.box(0, y, ceiling * scale, bar_height, track_colour);
    chart.box(0, y, std::max(rate * scale, thinnest_bar), bar_height,
              phase_colours[index(resource.busy_during.front())]);
    if (ceiling > 0) chart.rule(ceiling * scale - 1, y - 2, ceiling * scale - 1, y + 13, "");
    chart.height += bar_pitch;
  }
  return chart;
}

}  // namespace

Chart phase_chart(const Comparison& comparison) {
  const Case& which = comparison.of();
  Chart chart{.title = which.name + (which.about.empty() ? "" : ": " + which.about)};
  double longest = 0;
  for (const Row* row : comparison.rows) {
    if (row->measured()) longest = std::max(longest, row->seconds);
  }
  for (const Row* row : comparison.rows) {
    if (!row->measured()) continue;
    const double y = chart.height + 19;
    const std::string loss = comparison.loss(*row);
    std::string standing = comparison.against_baseline(*row);
    if (standing.empty() && loss.empty()) standing = pace_of(*row);
    if (!loss.empty()) standing += (standing.empty() ? "" : "; ") + loss;
    chart.text(0, y - 5, fmt::format("{:.11}", row->mode), "font-weight='600'");
    chart.text(144, y - 5, format_seconds(row->seconds), "text-anchor='end'");
    chart.text(Chart::width, y - 5, fmt::format("{:.40}", standing),
               loss.empty() ? "text-anchor='end' font-size='12' opacity='.75'"
                            : "text-anchor='end' font-size='12' fill='#c5352d' class='bad'");
    chart.box(0, y, Chart::width, bar_height, track_colour);
    stack_phases(chart, *row, y, std::max(Chart::width * row->seconds / longest, thinnest_bar));
    draw_spread(chart, *row, y, Chart::width / longest);
    chart.height += bar_pitch;
  }
  for (const std::size_t phase : comparison.phases()) {
    const bool shows = std::ranges::any_of(comparison.rows, [&](const Row* row) {
      return row->measured() && row->phases[phase] >= faintest_phase * longest;
    });
    if (shows) chart.legend.emplace_back(phase_names[phase], phase_colours[phase]);
  }
  return chart;
}

std::vector<Chart> rate_charts(const Results& results) {
  // A kernel that works in place uses the link while it computes.
  const std::array<Resource, 3> resources{
      {{"Link",
        "B",
        &Row::bytes_moved,
        &Ceilings::link_bytes_per_second,
        {Phase::send, Phase::compute, Phase::receive}},
       {"Device memory", "B", &Row::card_bytes, &Ceilings::card_bytes_per_second, {Phase::compute}},
       {"FP32", "FLOP", &Row::flops, &Ceilings::flops_per_second, {Phase::compute}}}};
  std::vector<Chart> charts;
  for (const Resource& resource : resources) {
    if (Chart chart = rate_chart(results, resource); chart.height > 0) {
      charts.push_back(std::move(chart));
    }
  }
  return charts;
}

}  // namespace tandem::bench
