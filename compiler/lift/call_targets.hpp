#pragma once

#include "ir.hpp"

#include <llvm/ADT/DenseMap.h>

#include <vector>

namespace tandem::compiler {

/// What `annotate_calls` leaves on a call through a pointer: the type and offset of a virtual
/// function, or nothing for a plain function pointer. A call without it may be either.
inline constexpr StringLiteral call_annotation = "tandem.call";

/// The functions that a program's calls through pointers may reach.
class CallTargets {
 public:
  explicit CallTargets(Module& program);

  /// Replaces each such call by comparisons and direct calls.
  void make_direct(Function& function) const;

 private:
  struct Taken {
    Function* function;
    bool is_only_virtual;
  };
  struct TablePlace {
    GlobalVariable* table;
    std::uint64_t offset;
  };

  std::vector<Function*> candidates(const CallInst& call) const;

  Module& program_;
  DenseMap<FunctionType*, std::vector<Taken>> taken_;
  DenseMap<Metadata*, std::vector<TablePlace>> tables_;
};

}  // namespace tandem::compiler
