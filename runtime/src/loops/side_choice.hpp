#pragma once

#include <tandem/chooser.hpp>
#include <tandem/on.hpp>

#include <cstddef>
#include <map>
#include <mutex>

namespace tandem::detail::loops {

/// Learns where one loop is quickest, for each power of two of its items. Thread-safe.
class SideChoice {
 public:
  /// `On::cpu` or `On::gpu`.
  On choose(std::size_t items);

  /// Of a run on the side that `choose` gave.
  void observe(std::size_t items, On side, double seconds);

  /// The device's share under `On::both`.
  double share();
  void observe_shares(double gpu_seconds, double cpu_seconds);

 private:
  std::mutex mutex_;
  std::map<unsigned, Chooser> choosers_;
  double cpu_seconds_ = 0;
  bool has_launched_ = false;
  double share_ = 0.5;
};

}  // namespace tandem::detail::loops
