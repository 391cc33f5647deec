#pragma once

#include "pointer_chase/tree.hpp"

#include <tandem/stream.hpp>

namespace chase {

/// Sends a large batch's keys to the card while the CPU gets the tree ready. Besides using an idle
/// link, this keeps reads of lines that the CPU has just written apart from the writes of results:
/// together, those are much slower than one after the other. Other batches are read in place.
class KeyFeed {
 public:
  /// `keys` must outlive this.
  KeyFeed(const tandem::Device& device, const Numbers& keys);

  void start();

  /// Blocks until the keys have arrived, if they were started.
  Keys wait();

 private:
  const Numbers& keys_;
  tandem::Scratch<std::uint64_t> on_card_;
  tandem::Stream stream_;
  bool started_ = false;
};

}  // namespace chase
