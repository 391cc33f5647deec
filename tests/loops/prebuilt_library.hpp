#pragma once

// A shared library that the plugin has not compiled.

#include "guarded.hpp"

#include <mutex>

namespace tandem::test {

/// Its handler holds this over each `fork`.
std::mutex& lock_for_forks();

/// Has the library call `add` just after each copy that a launch takes of `guarded`, unless that is
/// null. Gives how often it did for the one before.
long add_after_each_copy(Guarded* guarded);

}  // namespace tandem::test
