#pragma once

// One job serves the tree cases and the sweep: the CPU may change the tree, and then a batch of
// keys is looked up or added to.

#include "cases/chase/sample_tree.hpp"
#include "harness/trial.hpp"
#include "pointer_chase/chooser.hpp"
#include "pointer_chase/copied.hpp"
#include "pointer_chase/key_feed.hpp"

#include <optional>

namespace bench {

struct TreeJob {
  std::size_t batch = 0;
  double changed = 0;  ///< The fraction of the nodes that the CPU changes first.
  bool grows = false;  ///< Half of those changes are new leaves.
  bool cold = false;   ///< The device has not seen the tree.
  bool adds = false;   ///< The batch adds to values instead of looking them up.
};

/// A job's inputs and outputs, and how each mode does it.
class TreeBatches {
 public:
  /// Only the modes `copy` and `resident` need `copy`.
  TreeBatches(SampleTree& sample, const TreeJob& job, chase::TreeCopy* copy = nullptr);

  /// It refers to this.
  Work work(chase::Mode mode);

 private:
  void warm_up(chase::Mode mode);
  void prepare();
  bool verify() const;
  void run(Stopwatch& watch, chase::Mode mode);
  void run_shared(Stopwatch& watch, chase::Mode mode);
  void run_copied(Stopwatch& watch, bool is_resident);
  void run_chosen(Stopwatch& watch);

  TreeJob job_;
  SampleTree& sample_;
  chase::Tree& tree_;
  chase::TreeCopy* copy_;
  chase::Entries changes_;
  chase::Entries amounts_;
  chase::Numbers keys_;
  chase::Numbers values_;
  chase::KeyFeed feed_;
  std::function<void(Stopwatch&)> count_;
  std::optional<chase::Chooser> chooser_;
};

}  // namespace bench
