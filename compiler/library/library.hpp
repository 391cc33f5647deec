#pragma once

// What lifted code calls in place of the parts of libc, libm, libgcc and libstdc++ that a program
// has no source for. It is ordinary C++ under the functions' own names, and is lifted like the
// program's code. Only what program/node_functions.cpp takes runs on the CPU too.

#include <cstddef>
#include <cstdint>

extern "C" {

/// Leaves the unit to the CPU, whose version of the calling function handles the case.
[[noreturn]] void tandem_decline();

// See support/blocks.cpp.
std::uintptr_t tandem_item_allocate(std::size_t bytes, std::size_t alignment) noexcept;
void tandem_item_free(std::uintptr_t block) noexcept;
std::size_t tandem_block_bytes(std::uintptr_t block) noexcept;
void tandem_item_require_standard_new() noexcept;

// See support/moves.cpp.
void tandem_item_move(std::uintptr_t to, std::uintptr_t from, std::size_t bytes) noexcept;

}  // extern "C"

/// Follows the declaration of a function that replaces `name`. Its own name is free, and so cannot
/// clash with a header's declaration.
#define TANDEM_REPLACES(name) __asm__(#name)
