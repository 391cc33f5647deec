// Puts the passes into clang's pipeline and the linker's, and gives each a name for `opt`.

#include "lift/call_targets.hpp"
#include "llvm_versions.hpp"
#include "passes.hpp"

#include <llvm/Passes/PassBuilder.h>

#include <functional>

namespace tandem::compiler {
namespace {

struct TandemPass : PassInfoMixin<TandemPass> {
  std::function<void(Module&)> transform;

  PreservedAnalyses run(Module& module, ModuleAnalysisManager&) const {
    transform(module);
    return PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }
};

template <void (*transform)(Function&)>
void on_each_function(Module& module) {
  for (Function* function : bodies_of(module)) transform(*function);
}

void make_calls_direct(Module& module) {
  const CallTargets targets{module};
  for (Function* function : bodies_of(module)) targets.make_direct(*function);
}

void note_direct_stack(Module& module) {
  module.addModuleFlag(Module::Error, "direct-stack",
                       direct_stack_bytes(module, number_reasons(module)));
}

bool add_by_name(StringRef name, ModulePassManager& passes,
                 ArrayRef<PassBuilder::PipelineElement>) {
  static const StringMap<std::function<void(Module&)>> transforms{
      {"annotate-calls", annotate_calls},
      {"conventions", on_each_function<drop_cpu_conventions>},
      {"assembly", on_each_function<lower_assembly>},
      {"call-targets", make_calls_direct},
      {"dead-ends", on_each_function<cut_dead_ends>},
      {"inlining", inline_small_module},
      {"text-lengths", fold_text_lengths},
      {"fold-long-double", fold_long_double_calls},
      {"x86-intrinsics", lower_x86_intrinsics},
      {"long-double", lower_long_double},
      {"math", lower_math},
      {"block-copies", lower_block_copies},
      {"self-pointers", drop_self_pointers},
      {"refusals", refuse_the_rest},
      {"reasons", number_reasons},
      {"software-stack", move_to_software_stack},
      {"small-frames", shrink_frames},
      {"early-returns", test_before_recursing},
      {"mutual-recursion", merge_mutual_recursion},
      {"recursion", flatten_recursion},
      {"constant-phis", remove_constant_phis},
      {"direct-stores", note_direct_stack},
      {"polls", add_polls},
      {"symbols", look_up_symbols},
      {"translation", translate_accesses},
      {"joined-checks", join_checks},
      {"item-state", pass_item_state},
      {"device-atomics", mark_device_atomics},
      {"pcie-atomics", keep_to_pcie_atomics},
      {"kernel-locals", place_kernel_locals},
      {"wave-meetings", keep_waves_together},
      {"lift-loops", lift_loops},
      {"node-functions", link_node_functions},
      {"allocations", route_allocations},
      {"loop-marks", mark_loops},
      {"store-marks", mark_stores},
      {"atomic-gate", gate_atomics}};
  if (!name.consume_front("tandem-") || !transforms.contains(name)) return false;
  passes.addPass(TandemPass{{}, transforms.lookup(name)});
  return true;
}

void add_to_pipelines(PassBuilder& builder) {
  builder.registerPipelineParsingCallback(add_by_name);
  builder.registerPipelineStartEPCallback([](ModulePassManager& passes, OptimizationLevel) {
    passes.addPass(TandemPass{{}, annotate_calls});
  });
  // Before the linker's optimiser, which would vectorise the bodies for the CPU.
  builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager& passes, OptimizationLevel) {
        passes.addPass(TandemPass{{}, lift_loops});
      });
  // After it, so that it has removed all the stores and allocations that it can.
  builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager& passes, OptimizationLevel) {
        for (auto* const transform : {mark_loops, mark_stores, route_allocations, gate_atomics})
          passes.addPass(TandemPass{{}, transform});
      });
}

}  // namespace
}  // namespace tandem::compiler

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "tandem", "1", tandem::compiler::add_to_pipelines};
}
