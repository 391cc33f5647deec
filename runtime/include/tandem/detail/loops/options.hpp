#pragma once

// The arguments that may follow a loop's own.

#include <tandem/on.hpp>

#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task_group.h>

#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>

namespace tandem::detail {

struct NoOption {};

template <class T, class... Candidates>
inline constexpr bool is_among = (std::is_same_v<T, std::remove_cvref_t<Candidates>> || ...);

template <class T>
concept LoopOption =
    is_among<std::remove_cvref_t<T>, NoOption, On, tbb::task_group_context, tbb::simple_partitioner,
             tbb::auto_partitioner, tbb::static_partitioner, tbb::affinity_partitioner>;

/// What a partitioner lets a body count on.
enum class Parts : std::uint8_t { any, within_grain_size, one_for_each_thread };

template <class... Options>
inline constexpr Parts parts_of =
    is_among<tbb::simple_partitioner, Options...>   ? Parts::within_grain_size
    : is_among<tbb::static_partitioner, Options...> ? Parts::one_for_each_thread
                                                    : Parts::any;

template <class... Options>
std::optional<On> side_among(const Options&... options) {
  if constexpr (is_among<On, Options...>) {
    return std::get<const On&>(std::tie(options...));
  } else {
    return std::nullopt;
  }
}

/// Calls `call` with those that oneTBB knows.
template <class Call, class... Options>
void with_tbb_options(const Call& call, Options&... options) {
  const auto kept = []<class Option>([[maybe_unused]] Option& option) {
    if constexpr (is_among<std::remove_const_t<Option>, NoOption, On>) {
      return std::tuple<>{};
    } else {
      return std::tie(option);
    }
  };
  std::apply(call, std::tuple_cat(kept(options)...));
}

/// As a default argument, the place of the call.
struct CallSite {
  CallSite(const char* in = __builtin_FILE(), int at = __builtin_LINE()) : file{in}, line{at} {}

  const char* file;
  int line;
};

}  // namespace tandem::detail
