#pragma once

// The bitcode that the plugin carries.

#include <llvm/IR/Module.h>

#include <memory>

namespace tandem::compiler {

std::unique_ptr<llvm::Module> load_library(llvm::LLVMContext& context);
std::unique_ptr<llvm::Module> load_support(llvm::LLVMContext& context);

/// NVIDIA's math functions. Null if the plugin was built without a CUDA toolkit.
std::unique_ptr<llvm::Module> load_libdevice(llvm::LLVMContext& context);

}  // namespace tandem::compiler
