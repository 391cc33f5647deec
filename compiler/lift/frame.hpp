#pragma once

// What a recursive call keeps on the software stack. The frames of all lanes together are larger
// than a GPU's caches, so their size and the number of accesses both count.

#include "ir.hpp"

namespace tandem::compiler {

/// The values of some slots, as words that go by fours.
class Frame {
 public:
  explicit Frame(ArrayRef<AllocaInst*> slots);

  void push(IRBuilder<>& builder) const;
  void pop(IRBuilder<>& builder) const;

 private:
  ArrayRef<AllocaInst*> slots_;
  unsigned quads_;
};

}  // namespace tandem::compiler
