#include "optimise.hpp"

#include "ir.hpp"

#include <llvm/Passes/PassBuilder.h>

namespace tandem::compiler {

void optimise(Module& module, StringRef pipeline, TargetMachine* target) {
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization = tuning.LoopInterleaving = false;
  tuning.LoopUnrolling = target == nullptr;
  tuning.CallGraphProfile = false;
  tuning.InlinerThreshold = target == nullptr ? 600 : 25;  // NVIDIA's target multiplies it by 11.
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager calls;
  ModuleAnalysisManager modules;
  PassBuilder builder{target, tuning};
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

void reset_function(Function& function) {
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  function.setCallingConv(CallingConv::C);
  function.setComdat(nullptr);
  function.setDoesNotThrow();
  // The optimiser must not bring in calls or tables of its own, nor drop a use of a null pointer.
  function.addFnAttr("no-builtins");
  function.addFnAttr("no-jump-tables", "true");
  function.addFnAttr(Attribute::NullPointerIsValid);
}

void forget_inferences(Module& module) {
  for (Function* function : bodies_of(module)) {
    function->setAttributes({});
    reset_function(*function);
    for_each_in<CallInst>(*function, [](CallInst& call) {
      call.setTailCallKind(CallInst::TCK_None);
      call.setCallingConv(CallingConv::C);
      const Function* const callee = call.getCalledFunction();
      if (callee != nullptr && !callee->isDeclaration()) call.setAttributes({});
    });
  }
}

}  // namespace tandem::compiler
