// Lifts each loop of a program into a module of its own, makes code of that for each target, and
// leaves the runtime a table of it all.
//
// With `TANDEM_KEEP_LIFTED=FOLDER` in its environment, the link writes each loop's IR and its code
// for GPUs there.

#include "embedded.hpp"
#include "lift/importer.hpp"
#include "optimise.hpp"
#include "passes.hpp"
#include "targets/targets.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <cstdlib>

namespace tandem::compiler {
namespace {

#if defined(TANDEM_LOOPS_ON_NVIDIA)
constexpr bool runs_on_nvidia = true;
#else
constexpr bool runs_on_nvidia = false;
#endif

/// Separated by spaces. Empty but for the `hip` back end.
constexpr StringLiteral amd_architectures = TANDEM_AMD_ARCHITECTURES;

/// The mangled name of `tandem::detail::lifted_unit`.
constexpr StringLiteral unit_prefix = "_ZN6tandem6detail11lifted_unitI";

void lower_to_portable_code(Module& lifted, Importer& importer) {
  keep_text_lengths_apart(lifted);
  for (unsigned round = 0, changes = 1; round < 5 && changes != 0; ++round) {
    optimise(lifted, "default<O2>");
    changes = round == 0 && inline_small_module(lifted) ? 1 : 0;
    changes += fold_text_lengths(lifted) ? 1 : 0;
    changes += fold_long_double_calls(lifted) ? 1 : 0;
  }
  do {
    lower_x86_intrinsics(lifted);
    lower_long_double(lifted);
    lower_math(lifted);
    lower_block_copies(lifted);
  } while (importer.import_declared());
  drop_self_pointers(lifted);
  optimise(lifted, "function(sroa,early-cse)");
  forget_inferences(lifted);
  refuse_the_rest(lifted);
  optimise(lifted, "globaldce");
}

void remove_recursion(Module& lifted) {
  shrink_frames(lifted);
  test_before_recursing(lifted);
  move_recursive_locals(lifted);
  merge_mutual_recursion(lifted);
  if (!flatten_recursion(lifted)) return;
  // What is now a loop can join its caller, whose objects then no longer need addresses.
  optimise(lifted,
           "cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,sroa)),globaldce");
  remove_constant_phis(lifted);
  optimise(lifted, "function(sroa,loop-mssa(licm),early-cse)");
}

void link_support(Module& lifted) {
  std::unique_ptr<Module> support = load_support(lifted.getContext());
  support->setTargetTriple(lifted.getTargetTriple());
  support->setDataLayout(lifted.getDataLayout());
  for (NamedMDNode& node : make_early_inc_range(support->named_metadata())) node.eraseFromParent();
  for (Function* function : bodies_of(*support)) {
    const AttributeList before = function->getAttributes();
    reset_function(*function);
    for (const auto kind :
         {Attribute::AlwaysInline, Attribute::NoInline, Attribute::Memory, Attribute::WillReturn}) {
      if (before.hasFnAttr(kind)) function->addFnAttr(before.getFnAttr(kind));
    }
    for_each_in<CallInst>(*function, [](CallInst& call) { call.setCallingConv(CallingConv::C); });
  }
  Linker::linkModules(lifted, std::move(support));
  lifted.getFunction(root_name)->addFnAttr(
      Attribute::AlwaysInline);  // The lane's state needs no address then.
  for (Function* function : bodies_of(lifted)) {
    if (function->getName() != lane_name) function->setLinkage(GlobalValue::InternalLinkage);
  }
}

void keep(const Function& root, StringRef extension, function_ref<void(raw_ostream&)> write) {
  const char* const folder = std::getenv("TANDEM_KEEP_LIFTED");
  if (folder == nullptr) return;
  const std::string path =
      (folder + ("/" + Twine::utohexstr(xxh3_64bits(root.getName())) + extension)).str();
  std::error_code error = sys::fs::create_directories(folder);
  raw_fd_ostream out{path, error};
  error ? root.getContext().emitError("cannot write " + path + ": " + error.message()) : write(out);
}

std::string make_gpu_code(const Function& root, Module& lifted) {
  if (amd_architectures.empty()) {
    const bool wants_ptx = runs_on_nvidia || std::getenv("TANDEM_KEEP_LIFTED") != nullptr;
    std::string ptx = wants_ptx ? make_ptx(lifted) : "";
    keep(root, ".ptx", [&](raw_ostream& out) { out << ptx; });
    return ptx;
  }
  std::vector<CodeObject> objects;
  for (const StringRef architecture : split(amd_architectures, ' ')) {
    std::string code = make_code_object(lifted, architecture);
    keep(root, ("." + architecture).str(), [&](raw_ostream& out) { out << code; });
    keep(root, ("." + architecture + ".s").str(),
         [&](raw_ostream& out) { out << make_amd_assembly(lifted, architecture); });
    if (!code.empty()) objects.push_back({architecture, std::move(code)});
  }
  return bundle(objects);
}

class LoopTable {
 public:
  explicit LoopTable(Module& program) : program_{program} {}

  void add(Function& root) {
    auto lifted = std::make_unique<Module>("lifted", program_.getContext());
    lifted->setTargetTriple(program_.getTargetTriple());
    lifted->setDataLayout(program_.getDataLayout());
    Importer importer{program_, *library_, targets_, *lifted};
    importer.import_root(root);
    lower_to_portable_code(*lifted, importer);
    const std::vector<std::string> reasons = number_reasons(*lifted);
    remove_recursion(*lifted);
    move_to_software_stack(*lifted);
    const std::uint64_t direct_stack = direct_stack_bytes(*lifted, reasons);
    add_polls(*lifted);
    const std::vector<std::string> symbols = look_up_symbols(*lifted);
    translate_accesses(*lifted);
    // While translations are still calls, those that repeat can be shared and hoisted.
    optimise(*lifted, "function(early-cse,loop-mssa(licm),gvn,simplifycfg)");
    join_checks(*lifted);
    pass_item_state(*lifted);
    link_support(*lifted);
    keep(root, ".ll", [&](raw_ostream& out) { out << *lifted; });
    if (verifyModule(*lifted, &errs())) {
      errs() << "tandem: this is a fault of the plugin's. The loop of "
             << readable_name(root.getName()) << " stays on the CPU\n";
      return;
    }

    GlobalVariable* const gpu_code = text(make_gpu_code(root, *lifted));
    gpu_code->setAlignment(Align{16});  // HIP reads the numbers in it where they lie.
    const HostCode host = add_host_code(program_, std::move(lifted));
    Constant* const addresses =
        array_of(map_to_vector(symbols, [&](StringRef name) { return importer.origin_of(name); }));
    Constant* const texts = array_of(
        map_to_vector(reasons, [&](StringRef reason) -> Constant* { return text(reason); }));
    // As `LiftedLoop`.
    entries_.push_back(
        ConstantStruct::getAnon({&root, host.lane, host.parameters, gpu_code, addresses,
                                 size(symbols.size()), texts, size(direct_stack)}));
  }

  /// Before any of the program's own constructors, which may allocate and run loops.
  void register_at_start() {
    LLVMContext& context = program_.getContext();
    Function* const start =
        Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                         GlobalValue::InternalLinkage, "tandem_start", program_);
    IRBuilder<> builder{BasicBlock::Create(context, "", start)};
    call_named(builder, "tandem_add_loops", builder.getVoidTy(),
               {array_of(entries_), size(entries_.size())});
    builder.CreateRetVoid();
    constexpr int priority = 101;
    appendToGlobalCtors(program_, start, priority);
  }

 private:
  GlobalVariable* constant(Constant* value) {
    return new GlobalVariable{program_, value->getType(), true, GlobalValue::PrivateLinkage,
                              value,    "tandem.table"};
  }

  GlobalVariable* text(StringRef value) {
    return constant(ConstantDataArray::getString(program_.getContext(), value));
  }
  Constant* size(std::size_t value) const {
    return ConstantInt::get(Type::getInt64Ty(program_.getContext()), value);
  }

  Constant* array_of(ArrayRef<Constant*> values) {
    if (values.empty()) return ConstantPointerNull::get(PointerType::get(program_.getContext(), 0));
    return constant(
        ConstantArray::get(ArrayType::get(values.front()->getType(), values.size()), values));
  }

  Module& program_;
  std::unique_ptr<Module> library_ = load_library(program_.getContext());
  CallTargets targets_{program_};
  std::vector<Constant*> entries_;
};

}  // namespace

void lift_loops(Module& module) {
  std::vector<Function*> roots;
  bool has_offloaded_code = false;
  for (Function* function : bodies_of(module)) {
    if (!function->hasFnAttribute(offload_attribute)) continue;
    has_offloaded_code = true;
    if (function->getName().starts_with(unit_prefix) && function->hasAddressTaken())
      roots.push_back(function);
  }
  if (!has_offloaded_code) return;
  LoopTable table{module};
  for (Function* const root : roots) table.add(*root);
  table.register_at_start();
  link_node_functions(module);
}

}  // namespace tandem::compiler
