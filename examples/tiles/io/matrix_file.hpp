#pragma once

// A file holds a row per line. The first row decides between spaces, tabs, commas and semicolons.
// Values may be quoted, and may have decimal commas wherever a comma cannot be a separator. Empty
// rows, brackets around a row, `#` comments and headings are skipped.
//
// So is a first column of row labels, under a header that starts with an empty cell or is one cell
// short. Between blanks, such labels must be quoted, be words, or count the rows.
//
// A ragged row, an empty cell and a value that is not a finite FP32 number are refused.

#include <cstddef>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tiles {

inline constexpr std::size_t max_matrix_text_bytes = std::size_t{4} << 30;

struct Matrix {
  std::size_t rows = 0, columns = 0;
  std::vector<float> values;  ///< Row by row.
};

/// Reads a row per line from a file, or from standard input for "-".
/// Skipped headings and row labels get a line on `notes`.
/// Throws support::InputError, which names the line.
Matrix read_matrix(const std::string& path, std::ostream& notes);

/// The same for text in memory. Messages call it `name`.
Matrix parse_matrix(const std::string& name, std::string_view text, std::ostream& notes);

/// Prints `columns` values per line, each with the fewest digits that read back as the same float.
void print_matrix(std::ostream& out, std::span<const float> values, std::size_t columns);

}  // namespace tiles
