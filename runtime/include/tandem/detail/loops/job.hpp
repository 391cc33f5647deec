#pragma once

// A loop as the runtime sees it. It is divided into units, each of one or more adjacent items. A
// unit runs whole on one side: it is what a lane of the GPU takes, and what gives up.

#include <tandem/detail/loops/options.hpp>

#include <cstddef>
#include <optional>

/// False. In code that the plugin has lifted, it is true.
extern "C" bool tandem_is_lifted() noexcept;

namespace tandem::detail {

using UnitFunction = void (*)(void* units, std::size_t unit);

/// The plugin finds these by their name, and lifts all that they can reach.
template <class Units>
void lifted_unit(void* units, std::size_t unit) {
  static_cast<Units*>(units)->run(unit, unit + 1);
}

class LoopJob {
 public:
  /// Runs the whole loop. Otherwise `divide` comes first, and then each unit runs once.
  virtual void run_on_tbb() = 0;

  /// Gives the number of units.
  virtual std::size_t divide() = 0;
  virtual std::size_t items_before(std::size_t unit) const = 0;

  /// On this thread. Several may call it at once.
  virtual void run(std::size_t first, std::size_t last) = 0;

  /// Says that these units have run, so that their results can be combined.
  virtual void gather(std::size_t first, std::size_t last) = 0;

  UnitFunction unit_function = nullptr;
  void* units = nullptr;  ///< Its first argument.
  std::size_t items = 0;
  const char* objection = nullptr;  ///< Why only oneTBB can run it.

 protected:
  ~LoopJob() = default;
};

void dispatch(LoopJob& job, std::optional<On> on, CallSite site);

/// Of a loop that cannot be divided.
struct NoUnits {
  std::size_t count;

  std::size_t items() const { return count; }
  static std::size_t divide(std::size_t) { return 0; }
  static std::size_t items_before(std::size_t) { return 0; }
  static void run(std::size_t, std::size_t) {}
};

template <class Units, class OnTbb>
class JobOf final : public LoopJob {
 public:
  JobOf(Units& its_units, const OnTbb& on_tbb) : units_{its_units}, on_tbb_{on_tbb} {
    units = &its_units;
    items = its_units.items();
  }

  void run_on_tbb() override { on_tbb_(); }
  std::size_t divide() override { return units_.divide(~std::size_t{0}); }
  std::size_t items_before(std::size_t unit) const override { return units_.items_before(unit); }
  void run(std::size_t first, std::size_t last) override { units_.run(first, last); }

  void gather([[maybe_unused]] std::size_t first, [[maybe_unused]] std::size_t last) override {
    if constexpr (requires { units_.gather(first, last); }) units_.gather(first, last);
  }

 private:
  Units& units_;
  const OnTbb& on_tbb_;
};

template <class Units, class OnTbb, class... Options>
void run_loop(Units units, const OnTbb& on_tbb, CallSite site, Options&... options) {
  const auto with_options = [&] { with_tbb_options(on_tbb, options...); };
  JobOf<Units, decltype(with_options)> job{units, with_options};
  if constexpr (std::is_same_v<Units, NoUnits>) {
    job.objection = "its iterators have no random access, or its body takes a feeder";
    dispatch(job, side_among(options...), site);
  } else if constexpr (is_among<tbb::task_group_context, Options...>) {
    job.objection = "it has a task_group_context";
    dispatch(job, side_among(options...), site);
  } else if (!tandem_is_lifted()) {
    job.unit_function = lifted_unit<Units>;
    dispatch(job, side_among(options...), site);
  } else if (units.items() != 0) {  // A nested loop runs in turn.
    units.run(0, units.divide(1));
  }
  if constexpr (requires { units.finish(); }) units.finish();
}

}  // namespace tandem::detail
