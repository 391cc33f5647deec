#pragma once

// What the passes share: ways to walk a function, and to call the code in support/.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

#include "loops/launch_layout.hpp"

#include <string>
#include <vector>

namespace tandem::compiler {

using namespace llvm;
namespace layout = tandem::detail::loops;

/// On each function that was compiled for `tandem_offload`.
inline constexpr StringLiteral offload_attribute = "tandem-offload";

/// A function of support/ whose name begins so is given the lane's state, and may give up.
inline constexpr StringLiteral item_prefix = "tandem_item_";

/// Gives the address of the calling function's locals, wherever in that function it is called.
inline constexpr StringLiteral frame_name = "tandem_item_frame";

using layout::raw_address_space;

/// So much of a kernel's arrays is quick for each lane, however far the lanes have parted.
inline constexpr std::uint64_t most_shared_local_bytes = 96;

inline constexpr StringLiteral root_name = "tandem_root";
inline constexpr StringLiteral lane_name = "tandem_run_lane";

/// Visits the instructions of a kind that `function` has now, but for those erased meanwhile.
template <class Kind = Instruction, class Visit>
void for_each_in(Function& function, const Visit& visit) {
  std::vector<WeakVH> found;
  for (Instruction& instruction : instructions(function)) {
    if (isa<Kind>(instruction)) found.emplace_back(&instruction);
  }
  for (const WeakVH& handle : found) {
    if (handle != nullptr) visit(*cast<Kind>(handle));
  }
}

/// The functions that have a body now.
std::vector<Function*> bodies_of(Module& module);

/// Those of them that were compiled for `tandem_offload`, ready to have their blocks split.
std::vector<Function*> offloaded_bodies_of(Module& module);

/// Empty for a call through a pointer.
StringRef callee_name(const Instruction& instruction);

/// For people.
std::string readable_name(StringRef name);

/// Calls a function by its name, and declares it if need be.
CallInst* call_named(IRBuilder<>& builder, StringRef name, Type* result,
                     ArrayRef<Value*> arguments = {});

/// The same for a function of its arguments alone, which is safe to call anywhere.
CallInst* call_pure(IRBuilder<>& builder, StringRef name, Type* result, ArrayRef<Value*> arguments);

/// Erases `instruction`, whose users get `value`.
void replace(Instruction& instruction, Value* value);

/// The instruction before which a value must exist for `use`.
Instruction& place_of(const Use& use);

/// For a phi, also the other uses that come from the same block.
void replace_use(Use& use, Value* value);

/// A slot in the function's entry block.
AllocaInst* make_slot(Function& function, Type* type);

/// Puts the slots first, so that they stay in the entry block when that is split.
void hoist_static_locals(Function& function);

/// Adds a branch before `before` to a block that is seldom reached, and gives that block's end.
Instruction* branch_if(Value* condition, Instruction& before, bool comes_back);

/// The operand that an access goes through, or null.
Use* pointer_use(Instruction& instruction);

/// The bytes that such an access covers, and how they are aligned.
std::uint64_t access_bytes(const Instruction& access);
Align access_alignment(const Instruction& access);

}  // namespace tandem::compiler
