#pragma once

#include <string>
#include <string_view>

#include "harness/results.hpp"

// The JSON form of a run, described in docs/reference/results.md.
namespace tandem::bench {

std::string to_json(const Results& results);

/// Throws support::InputError, naming `origin` and the field, if the text is damaged or of a newer
/// format. Fields that it does not know are ignored.
Results parse_results(std::string_view text, const std::string& origin);

}  // namespace tandem::bench
