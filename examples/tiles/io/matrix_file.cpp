#include "tiles/io/matrix_file.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <ostream>

#include "support/input_error.hpp"
#include "support/text_file.hpp"

namespace tiles {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view unicode_minus = "\xE2\x88\x92";
constexpr std::size_t nowhere = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text, std::string_view front, std::string_view back) {
  text.remove_prefix(std::min(text.find_first_not_of(front), text.size()));
  return text.substr(0, text.find_last_not_of(back) + 1);
}

std::string_view without_sign(std::string_view text) {
  if (text.starts_with(unicode_minus)) return text.substr(unicode_minus.size());
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

/// For a message: short, and without bytes that a terminal would act on.
std::string excerpt(std::string_view text) {
  constexpr std::size_t most = 40;
  std::string shown{text.substr(0, most)};
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return '\'' + shown + (text.size() > most ? "...'" : "'");
}

/// Removes the first cell and its separator from `row`. A separator of ' ' is any run of blanks.
std::string_view take_cell(std::string_view& row, char separator) {
  std::size_t end = 0;
  for (bool quoted = false; end < row.size(); ++end) {
    const char c = row[end] == '\t' ? ' ' : row[end];
    if (c == separator && !quoted) break;
    quoted ^= c == '"';
  }
  std::string_view cell = trimmed(row.substr(0, end), blanks, blanks);
  row = trimmed(row.substr(std::min(end + 1, row.size())), blanks, "");
  if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) {
    cell = trimmed(cell.substr(1, cell.size() - 2), blanks, blanks);
  }
  return cell;
}

/// True unless some word of the line begins as a number does, so a mistyped row is no heading.
bool is_heading(std::string_view line) {
  constexpr std::string_view between_words = " \t,;\"";
  while (!(line = trimmed(line, between_words, "")).empty()) {
    const std::string_view word = line.substr(0, line.find_first_of(between_words));
    const std::string_view body = trimmed(without_sign(word), ".", "");
    if (!body.empty() && is_digit(body.front())) return false;
    const char* begin = body.data();
    const char* end = begin + body.size();
    float special = 0;  // "nan" or "inf"
    if (!body.empty() && fast_float::from_chars(begin, end, special).ptr == end) return false;
    line.remove_prefix(word.size());
  }
  return true;
}

/// `row` still has the separators at its end, which is all that "1,5;" has to go by.
char separator_of(std::string_view row) {
  const std::string_view inner = trimmed(row, "", " \t,;]");
  if (inner.find(';') != nowhere) return ';';
  // Blanks separate if some run of them has no comma beside it, as in "1,5 2,5" but not "1, 5".
  for (std::size_t at = 0; (at = inner.find_first_of(blanks, at)) != nowhere;) {
    const char before = inner[at - 1];
    at = inner.find_first_not_of(blanks, at);
    if (before != ',' && inner[at] != ',') return ' ';
  }
  const bool one_value =
      std::ranges::count(inner, ',') <= 1 && inner.find_first_of(" \t.") == nowhere;
  return one_value && row.ends_with(';') ? ';' : ',';
}

/// Whether "1,234" or "1.234" could be a whole number with a thousands separator.
bool may_be_grouped(std::string_view digits, std::size_t mark) {
  return mark >= 1 && mark <= 3 && digits.front() != '0' && digits.size() == mark + 4 &&
         std::ranges::all_of(digits.substr(mark + 1), is_digit);
}

/// "1,234.5", "1.234,5" or "1 234" without its thousands separators, where they can be nothing
/// else.
std::optional<std::string> without_grouping(std::string_view text) {
  const auto take_digits = [&text] {
    const std::string_view run = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(run.size());
    return run;
  };
  std::string plain{take_digits()};
  if (plain.empty() || plain.size() > 3 || plain.front() == '0') return std::nullopt;
  for (const std::string_view separator : {",", ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF"}) {
    if (!text.starts_with(separator)) continue;
    while (text.starts_with(separator)) {
      text.remove_prefix(separator.size());
      const std::string_view group = take_digits();
      if (group.size() != 3) return std::nullopt;
      plain += group;
    }
    const bool has_decimals = text.starts_with('.') || text.starts_with(',');
    const bool could_be_decimal = separator == "," || separator == ".";
    if (has_decimals || (text.empty() && !could_be_decimal)) return plain += text;
    break;
  }
  return std::nullopt;
}

/// Finds "12 345" between tabs, which would otherwise pass as two values.
bool has_spaced_thousands(std::string_view row) {
  if (row.find('\t') == nowhere) return false;
  for (std::size_t at = 0; (at = row.find(' ', at + 1)) != nowhere;) {
    const std::string_view after = row.substr(at + 1, 4);
    const std::size_t digits = std::min(after.find_first_not_of("0123456789"), after.size());
    if (is_digit(row[at - 1]) && digits == 3) return true;
  }
  return false;
}

class MatrixParser {
 public:
  MatrixParser(const std::string& name, std::ostream& notes) : name_{name}, notes_{notes} {}

  void add_line(std::size_t number, std::string_view line) {
    line_ = number;
    if (line.starts_with("%%MatrixMarket")) fail("this is Matrix Market; write a row per line");
    line = trimmed(without_comment(line), " \t[", blanks);
    if (line.find_first_not_of(" \t,;]\"") == nowhere) return;
    if (matrix_.rows == 0) {
      if (is_heading(line)) {
        notes_ << name_ << ':' << line_ << ": skipped the heading " << excerpt(line) << '\n';
        return;
      }
      separator_ = separator_of(line);
      first_row_line_ = line_;
    }
    add_row(trimmed(line, "", " \t,;]"));
  }

  Matrix finish() && {
    if (matrix_.rows == 0) throw support::InputError{name_ + ": there are no numbers in it"};
    // Spreadsheets that separate by semicolons write decimal commas, and all others points.
    const char usual_mark = separator_ == ';' ? ',' : '.';
    if (first_mark_ && first_mark_->mark != usual_mark && !mark_is_decimal_) {
      line_ = first_mark_->line;
      fail("the mark in " + excerpt(first_mark_->cell) + " may separate decimals or thousands; " +
           "write decimals with '" + usual_mark + "', and thousands without a separator");
    }
    return std::move(matrix_);
  }

 private:
  struct MarkedCell {
    char mark;
    std::size_t line;
    std::string_view cell;
  };

  /// A spreadsheet's "#DIV/0!" or "#N/A" is a bad value, and must not hide the rest of its row.
  static std::string_view without_comment(std::string_view line) {
    const std::size_t at = line.find('#');
    if (at == nowhere) return line;
    for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
      if (line.substr(at).starts_with(error)) return line;
    }
    return line.substr(0, at);
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw support::InputError{name_, line_, cause};
  }

  [[noreturn]] void fail_cell(std::string_view cell, const std::string& cause) const {
    fail(excerpt(cell) + " in column " + std::to_string(column_) + ' ' + cause);
  }

  void add_row(std::string_view row) {
    if (separator_ == ' ' && has_spaced_thousands(row)) {
      fail("a space in this row of tabs may separate thousands; remove it, or make it a tab");
    }
    for (column_ = 0; !row.empty();) {
      ++column_;
      matrix_.values.push_back(value_of(take_cell(row, separator_)));
    }
    if (matrix_.rows++ == 0) matrix_.columns = column_;
    if (column_ == matrix_.columns) return;
    fail("ragged row: it has " + std::to_string(column_) + (column_ == 1 ? " value" : " values") +
         ", but the row on line " + std::to_string(first_row_line_) + " has " +
         std::to_string(matrix_.columns));
  }

  float value_of(std::string_view cell) {
    if (cell.empty()) fail("column " + std::to_string(column_) + " is empty; write 0 for zero");
    const std::string_view magnitude = without_sign(cell);
    const std::optional<std::string> ungrouped = without_grouping(magnitude);
    const std::string_view digits = ungrouped ? *ungrouped : magnitude;
    const auto mark = std::ranges::find_if(digits, [](char c) { return c == '.' || c == ','; });
    const bool marked = mark != digits.end();

    const fast_float::parse_options options{fast_float::chars_format::general,
                                            marked ? *mark : '.'};
    const char* begin = digits.data();
    const char* end = begin + digits.size();
    float value = 0;
    // The error code is not used: some versions set it for a value that merely rounds to zero.
    const char* stop = fast_float::from_chars_advanced(begin, end, value, options).ptr;
    if (digits.empty() || digits.starts_with('-') || stop != end) {
      fail_cell(cell, "is not a number; write it like -1234.5, and put '#' before a line of text");
    }
    if (!std::isfinite(value)) fail_cell(cell, "is not a finite FP32 number, at most 3.4e38");

    if (marked) {
      if (!first_mark_) first_mark_ = {*mark, line_, cell};
      if (*mark != first_mark_->mark) {
        fail_cell(cell, "has another decimal mark than " + excerpt(first_mark_->cell) +
                            " on line " + std::to_string(first_mark_->line) +
                            "; use one, and no thousands separator");
      }
      mark_is_decimal_ = mark_is_decimal_ || !may_be_grouped(digits, mark - digits.begin());
    }
    return magnitude.size() == cell.size() || cell.starts_with('+') ? value : -value;
  }

  const std::string& name_;
  std::ostream& notes_;
  Matrix matrix_;
  char separator_ = ' ';
  std::size_t line_ = 0, column_ = 0, first_row_line_ = 0;
  std::optional<MarkedCell> first_mark_;
  bool mark_is_decimal_ = false;  ///< Some value has shown that it cannot separate thousands.
};

}  // namespace

Matrix parse_matrix(const std::string& name, std::string_view text, std::ostream& notes) {
  MatrixParser parser{name, notes};
  for (support::Lines lines{text}; lines.next();) parser.add_line(lines.number(), lines.line());
  return std::move(parser).finish();
}

Matrix read_matrix(const std::string& path, std::ostream& notes) {
  const support::TextFile file = support::read_text(path, max_matrix_text_bytes);
  support::require_plain_text(file);
  return parse_matrix(file.name(), file.text(), notes);
}

void print_matrix(std::ostream& out, std::span<const float> values, std::size_t columns) {
  std::string line;
  std::size_t column = 0;
  for (const float value : values) {
    std::array<char, 32> digits;
    line.append(digits.data(),
                std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
    line += ' ';
    if (++column < columns) continue;
    line.back() = '\n';
    out << line;
    line.clear();
    column = 0;
  }
}

}  // namespace tiles
