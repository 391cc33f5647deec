#include "embedded.hpp"
#include "passes.hpp"
#include "targets/gpu_code.hpp"
#include "targets/targets.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/EndianStream.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/TargetParser/TargetParser.h>

namespace tandem::compiler {
namespace {

constexpr StringLiteral amd_triple = "amdgcn-amd-amdhsa";

/// AMD's layout aligns `__int128` less than the CPU's does, so no type may say where anything is.
/// Its stack slots are in an address space of their own.
void leave_cpu_layout(Function& function) {
  constexpr unsigned private_address_space = 5;
  const DataLayout& sizes = function.getDataLayout();
  for_each_in<IntrinsicInst>(function, [](IntrinsicInst& call) {
    if (call.isLifetimeStartOrEnd()) call.eraseFromParent();
  });
  for_each_in<GetElementPtrInst>(function, [&](GetElementPtrInst& step) {
    IRBuilder<> builder{&step};
    replace(step,
            builder.CreatePtrAdd(step.getPointerOperand(), emitGEPOffset(&builder, sizes, &step),
                                 "", step.getNoWrapFlags()));
  });
  for_each_in<AllocaInst>(function, [&](AllocaInst& local) {
    IRBuilder<> builder{&local};
    AllocaInst* const slot = builder.CreateAlloca(
        ArrayType::get(builder.getInt8Ty(), local.getAllocationSize(sizes)->getFixedValue()),
        private_address_space, nullptr);
    slot->setAlignment(local.getAlign());
    replace(local, builder.CreateAddrSpaceCast(slot, local.getType()));
  });
}

Value* amd_lane_number(IRBuilder<>& builder) {
  constexpr unsigned block_size_offset = 4;  // In `hsa_kernel_dispatch_packet_t`.
  const auto read = [&](Intrinsic::ID which) {
    return builder.CreateIntrinsic(which, {}, ArrayRef<Value*>{});
  };
  Value* const size = builder.CreateLoad(
      builder.getInt16Ty(),
      builder.CreateConstGEP1_32(builder.getInt8Ty(), read(Intrinsic::amdgcn_dispatch_ptr),
                                 block_size_offset));
  Value* const before = builder.CreateMul(read(Intrinsic::amdgcn_workgroup_id_x),
                                          builder.CreateZExt(size, builder.getInt32Ty()));
  return builder.CreateAdd(before, read(Intrinsic::amdgcn_workitem_id_x));
}

/// No chip's steady clock is quicker than 100 MHz, so a limit is never cut short. Kaveri has only
/// its core clock, which is under 1 GHz.
void define_clock(Module& module, bool is_kaveri) {
  const auto builder = define_hook(module, "tandem_clock");
  if (!builder) return;
  Value* const ticks = builder->CreateIntrinsic(
      builder->getInt64Ty(), is_kaveri ? Intrinsic::readcyclecounter : Intrinsic::readsteadycounter,
      {});
  builder->CreateRet(builder->CreateMul(ticks, builder->getInt64(is_kaveri ? 1 : 10)));
}

void link_ocml(Module& module, const AMDGPU::IsaVersion& version) {
  link_math(module, load_ocml(module.getContext()), [](StringRef name, bool is_float) {
    return ("__ocml_" + name + (is_float ? "_f32" : "_f64")).str();
  });
  for (Function* function : bodies_of(module)) {
    if (function->getName().starts_with("__ocml")) reset_function(*function);
  }
  // Its other settings are all for estimates and short cuts.
  const StringMap<unsigned> settings{
      {"__oclc_ISA_version", 1000 * version.Major + 100 * version.Minor + version.Stepping},
      {"__oclc_correctly_rounded_sqrt32", 1}};
  for (GlobalVariable& global : module.globals()) {
    if (global.getName().starts_with("__oclc_"))
      global.setInitializer(
          ConstantInt::get(global.getValueType(), settings.lookup(global.getName())));
    if (global.hasInitializer()) global.setLinkage(GlobalValue::InternalLinkage);
  }
}

void set_option(StringRef name, StringRef value) {
  cl::getRegisteredOptions()[name]->addOccurrence(0, name, value);
}

/// HIP loads shared objects. This process is the linker, so its program makes one.
void write_linked(Module& module, TargetMachine& target, raw_pwrite_stream& out) {
  SmallString<128> path;
  int descriptor = -1;
  if (const auto error = sys::fs::createTemporaryFile("tandem", "o", descriptor, path))
    report_fatal_error(Twine{"cannot make a temporary file: "} + error.message());
  const FileRemover remover{path};
  {
    raw_fd_ostream object{descriptor, true};
    emit(module, target, CodeGenFileType::ObjectFile, object);
  }
  if (sys::ExecuteAndWait("/proc/self/exe", {"ld.lld", "-shared", "--no-undefined", "--discard-all",
                                             path, "-o", path}) != 0) {
    report_fatal_error("cannot link a code object");
  }
  out << cantFail(errorOrToExpected(MemoryBuffer::getFile(path)))->getBuffer();
}

std::unique_ptr<TargetMachine> lower_for_amd(Module& module, StringRef architecture) {
  const AMDGPU::IsaVersion version = AMDGPU::getIsaVersion(architecture);
  if (version.Major == 0) report_fatal_error("this version of LLVM does not know that GPU");
  const bool is_kaveri = version.Major == 7;
  if (is_kaveri) set_option("amdgpu-function-calls", "false");  // See runtime/CMakeLists.txt.
  // See cmake/use_rocm.cmake. A lane's loop keeps a mask for each place that can give up.
  set_option("amdgpu-spill-sgpr-to-vgpr", "false");

  for (Function* function : bodies_of(module)) leave_cpu_layout(*function);
  auto target = retarget(module, amd_triple, architecture, "");
  if (const auto builder = define_hook(module, "tandem_fence")) {
    builder->CreateFence(AtomicOrdering::SequentiallyConsistent);
    builder->CreateRetVoid();
  }
  for (const bool has_choice : {false, true}) {
    const auto builder = define_hook(module, has_choice ? "tandem_vote" : "tandem_active_lanes");
    if (!builder) continue;
    builder->CreateRet(
        builder->CreateIntrinsic(builder->getInt64Ty(), Intrinsic::amdgcn_ballot,
                                 {has_choice ? hook_argument(*builder, 1) : builder->getTrue()}));
  }
  if (const auto builder = define_hook(module, "tandem_pause")) {
    builder->CreateIntrinsic(builder->getVoidTy(), Intrinsic::amdgcn_s_sleep,
                             {builder->getInt32(8)});
    builder->CreateRetVoid();
  }
  define_clock(module, is_kaveri);
  // gfx942 is both a card and an APU. Only a whole wave can end, but the compiler keeps it
  // together.
  define_traits(module, {.may_be_integrated = true, .can_exit = false});
  mark_device_atomics(module);
  Function& kernel = add_kernel(module, CallingConv::AMDGPU_KERNEL, amd_lane_number);
  kernel.setVisibility(GlobalValue::ProtectedVisibility);
  kernel.addFnAttr("amdgpu-flat-work-group-size", "1," + std::to_string(layout::block_lanes));
  // HIP refuses a kernel with the hidden argument for calls of the host where PCIe has no atomics.
  kernel.addFnAttr("amdgpu-implicitarg-num-bytes", "0");
  link_ocml(module, version);
  // The oldest version that has the architecture, so that every ROCm can load it.
  module.setModuleFlag(
      Module::Error, "amdhsa_code_object_version",
      ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(module.getContext()),
                                               architecture.ends_with("generic") ? 600 : 400)));
  optimise_for(module, *target);
  // The parameters are now in constant memory. LLVM 22 crashes on some loads of them through a
  // cast.
  optimise(module, "function(infer-address-spaces)", target.get());
  keep_to_pcie_atomics(module);
  return target;
}

}  // namespace

std::string make_code_object(Module& lifted, StringRef architecture) {
  return compile_in_child(lifted, architecture, [&](raw_pwrite_stream& out) {
    write_linked(lifted, *lower_for_amd(lifted, architecture), out);
  });
}

std::string make_amd_assembly(Module& lifted, StringRef architecture) {
  return compile_in_child(lifted, architecture, [&](raw_pwrite_stream& out) {
    const auto target = lower_for_amd(lifted, architecture);
    target->Options.MCOptions.AsmVerbose = true;
    emit(lifted, *target, CodeGenFileType::AssemblyFile, out);
  });
}

// The format is that of clang-offload-bundler: a count, then each entry's place, size and name.
std::string bundle(ArrayRef<CodeObject> objects) {
  if (objects.empty()) return {};
  constexpr Align alignment = Align::Constant<4096>();
  std::string index = "__CLANG_OFFLOAD_BUNDLE__";
  std::string contents;
  raw_string_ostream out{index};
  support::endian::Writer numbers{out, endianness::little};
  numbers.write<std::uint64_t>(objects.size());
  for (const auto& [architecture, code] : objects) {
    const std::string name = ("hipv4-" + amd_triple + "--" + architecture).str();
    contents.resize(alignTo(contents.size(), alignment));
    numbers.write<std::uint64_t>({alignment.value() + contents.size(), code.size(), name.size()});
    out << name;
    contents += code;
  }
  index.resize(alignment.value());  // Room for 60 entries, which is more than there are GPUs.
  return index + contents;
}

}  // namespace tandem::compiler
