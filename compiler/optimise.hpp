#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace tandem::compiler {

/// Runs a pipeline as `opt` takes it. It makes no vectors. Without a target it inlines eagerly,
/// since that keeps locals out of memory. With one the code has been translated, and is several
/// times as long: it then avoids growth, which the driver would take minutes to compile.
void optimise(llvm::Module& module, llvm::StringRef pipeline,
              llvm::TargetMachine* target = nullptr);

/// Leaves a function only what does not depend on the CPU, or on the way that it was compiled.
void reset_function(llvm::Function& function);

/// Drops what the optimiser has inferred of functions and calls, which later passes make untrue.
void forget_inferences(llvm::Module& module);

}  // namespace tandem::compiler
