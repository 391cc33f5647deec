#pragma once

#include "ir.hpp"

namespace tandem::compiler {

/// Whether it is a function of numbers in libm, for `double` or `float`, that every target has.
bool is_math_function(const Function& function);

/// The same, or one for `long double`, whose calls are folded or give up.
bool may_stay_declared(const Function& function);

}  // namespace tandem::compiler
