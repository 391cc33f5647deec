#include "embedded.hpp"
#include "llvm_versions.hpp"
#include "passes.hpp"
#include "targets/gpu_code.hpp"
#include "targets/targets.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Verifier.h>

namespace tandem::compiler {
namespace {

Value* nvidia_lane_number(IRBuilder<>& builder) {
  const auto read = [&](Intrinsic::ID which) {
    return builder.CreateIntrinsic(builder.getInt32Ty(), which, {});
  };
  Value* const block = read(Intrinsic::nvvm_read_ptx_sreg_ctaid_x);
  Value* const before = builder.CreateMul(block, read(Intrinsic::nvvm_read_ptx_sreg_ntid_x));
  return builder.CreateAdd(before, read(Intrinsic::nvvm_read_ptx_sreg_tid_x));
}

/// Only this launch's lanes share what it writes.
void narrow_atomics(Module& module) {
  const SyncScope::ID device = module.getContext().getOrInsertSyncScopeID("device");
  for (Function* function : bodies_of(module)) {
    for_each_in(*function, [&](Instruction& access) {
      if (access.isAtomic()) set_ptx_scope(access, device);
    });
  }
}

/// So that all the lanes of a launch run at once. They mostly wait for memory, and what spills is
/// mostly around rare calls. LLVM 19 reads the annotation, and 22 the attribute.
void limit_registers(Function& kernel) {
  constexpr unsigned registers = 64;
  LLVMContext& context = kernel.getContext();
  kernel.addFnAttr("nvvm.maxnreg", std::to_string(registers));
  kernel.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(MDNode::get(
          context,
          {ValueAsMetadata::get(&kernel), MDString::get(context, "maxnreg"),
           ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), registers))}));
}

/// Unless it is told otherwise, libdevice estimates the roots and quotients of `float`s.
void ask_for_precision(Module& module) {
  for (Function* function : bodies_of(module)) {
    for_each_in<CallInst>(*function, [](CallInst& call) {
      StringRef question;
      if (callee_name(call) == "__nvvm_reflect" &&
          getConstantStringInfo(call.getArgOperand(0)->stripPointerCasts(), question) &&
          question.starts_with("__CUDA_PREC_")) {
        replace(call, ConstantInt::get(call.getType(), 1));
      }
    });
  }
}

/// The assembler keeps a register for a value all along any path on which it is never set.
void define_phi_inputs(Module& module) {
  for (Function* function : bodies_of(module)) {
    for_each_in<PHINode>(*function, [](PHINode& phi) {
      for (Use& input : phi.incoming_values()) {
        if (isa<UndefValue>(input)) input.set(Constant::getNullValue(phi.getType()));
      }
    });
  }
}

void write_ptx(Module& module, std::unique_ptr<Module> libdevice, raw_pwrite_stream& out) {
  const auto target = retarget(module, "nvptx64-nvidia-cuda", "sm_70", "+ptx70");
  if (const auto builder = define_hook(module, "tandem_fence")) {
    builder->CreateIntrinsic(builder->getVoidTy(), Intrinsic::nvvm_membar_gl, {});
    builder->CreateRetVoid();
  }
  if (const auto builder = define_hook(module, "tandem_clock")) {
    builder->CreateRet(builder->CreateIntrinsic(builder->getInt64Ty(),
                                                Intrinsic::nvvm_read_ptx_sreg_globaltimer, {}));
  }
  if (const auto builder = define_hook(module, "tandem_exit")) {
    builder->CreateIntrinsic(builder->getVoidTy(), Intrinsic::nvvm_exit, {});
    builder->CreateUnreachable();
  }
  if (const auto builder = define_hook(module, "tandem_meet")) {
    builder->CreateIntrinsic(builder->getVoidTy(), Intrinsic::nvvm_bar_warp_sync,
                             {builder->getInt32(~0U)});
    builder->CreateRetVoid();
  }
  if (const auto builder = define_hook(module, "tandem_active_lanes")) {
    Value* const lanes =
        builder->CreateIntrinsic(builder->getInt32Ty(), Intrinsic::nvvm_activemask, {});
    builder->CreateRet(builder->CreateZExt(lanes, builder->getInt64Ty()));
  }
  if (const auto builder = define_hook(module, "tandem_vote")) {
    Value* const votes = builder->CreateIntrinsic(
        builder->getInt32Ty(), Intrinsic::nvvm_vote_ballot_sync,
        {builder->CreateTrunc(hook_argument(*builder, 0), builder->getInt32Ty()),
         hook_argument(*builder, 1)});
    builder->CreateRet(builder->CreateZExt(votes, builder->getInt64Ty()));
  }
  // No GPU of NVIDIA's that an x86 program can use is integrated.
  define_traits(module, {.may_be_integrated = false, .can_exit = true});
  narrow_atomics(module);
  limit_registers(add_kernel(module, CallingConv::PTX_Kernel, nvidia_lane_number));
  link_math(module, std::move(libdevice), [](StringRef name, bool is_float) {
    return ("__nv_" + name + (is_float ? "f" : "")).str();
  });
  ask_for_precision(module);
  optimise_for(module, *target);
  place_kernel_locals(module);
  keep_waves_together(module);
  define_phi_inputs(module);
  if (verifyModule(module, &errs()))
    report_fatal_error("a fault of the plugin's has damaged the code");
  emit(module, *target, CodeGenFileType::AssemblyFile, out);
}

}  // namespace

// The driver compiles it, so one program suits every NVIDIA GPU that its kernels were built for.
std::string make_ptx(Module& lifted) {
  std::unique_ptr<Module> libdevice = load_libdevice(lifted.getContext());
  if (libdevice == nullptr) return {};
  return compile_in_child(lifted, "NVIDIA's GPUs", [&](raw_pwrite_stream& out) {
    write_ptx(lifted, std::move(libdevice), out);
  });
}

}  // namespace tandem::compiler
