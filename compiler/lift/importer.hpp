#pragma once

#include "ir.hpp"
#include "lift/call_targets.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <deque>
#include <utility>

namespace tandem::compiler {

/// Copies into a loop's own module all that it can reach, from the program and from the library.
class Importer final : private ValueMaterializer {
 public:
  Importer(Module& program, Module& library, const CallTargets& targets, Module& lifted)
      : program_{program}, library_{library}, targets_{targets}, lifted_{lifted} {}

  void import_root(Function& root);

  /// Defines the functions of the library that passes have declared. False if there were none.
  bool import_declared();

  /// The program's own global or function, for the name of a global of the lifted module.
  Constant* origin_of(StringRef symbol);

 private:
  Value* materialize(Value* value) override;

  Function* definition_of(Function& callee) const;
  Function& copy_of(Function& source);
  void finish();
  void copy_body(Function& source, Function& copy);
  void check(Instruction& instruction, const Function& source) const;
  void redirect(Instruction& instruction);

  Module& program_;
  Module& library_;
  const CallTargets& targets_;
  Module& lifted_;
  DenseMap<Function*, Function*> copies_;
  ValueToValueMapTy symbols_;
  StringMap<GlobalValue*> origins_;
  std::deque<std::pair<Function*, Function*>> bodies_to_copy_;
  std::deque<std::pair<GlobalVariable*, GlobalVariable*>> values_to_copy_;
  std::size_t instructions_ = 0;
};

}  // namespace tandem::compiler
