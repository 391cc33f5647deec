#pragma once

// The transformations. Each is in the file of its name, whose opening comment says what it does.

#include "ir.hpp"

#include <string>
#include <vector>

namespace tandem::compiler {

// On each file of the program.
void annotate_calls(Module& module);

// On a function that is being copied for a loop.
void drop_cpu_conventions(Function& function);
void lower_assembly(Function& function);
void cut_dead_ends(Function& function);

// On a loop's module, in this order.
void keep_text_lengths_apart(Module& module);
bool inline_small_module(Module& module);
bool fold_text_lengths(Module& module);
bool fold_long_double_calls(Module& module);
void lower_x86_intrinsics(Module& module);
void lower_long_double(Module& module);
void lower_math(Module& module);
void lower_block_copies(Module& module);
void drop_self_pointers(Module& module);
void refuse_the_rest(Module& module);
std::vector<std::string> number_reasons(Module& module);
void shrink_frames(Module& module);
void test_before_recursing(Module& module);
void move_recursive_locals(Module& module);
void merge_mutual_recursion(Module& module);
bool flatten_recursion(Module& module);
void remove_constant_phis(Module& module);
void move_to_software_stack(Module& module);
std::uint64_t direct_stack_bytes(Module& module, ArrayRef<std::string> reasons);
void add_polls(Module& module);
std::vector<std::string> look_up_symbols(Module& module);
void translate_accesses(Module& module);
void join_checks(Module& module);
void pass_item_state(Module& module);

// On that module with support/ linked in, for AMD.
void mark_device_atomics(Module& module);
void keep_to_pcie_atomics(Module& module);

// On the same, for NVIDIA's GPUs.
void place_kernel_locals(Module& module);
void keep_waves_together(Module& module);

// On the linked program.
void lift_loops(Module& module);
void link_node_functions(Module& module);
void mark_loops(Module& module);
void mark_stores(Module& module);
void route_allocations(Module& module);
void gate_atomics(Module& module);

}  // namespace tandem::compiler
