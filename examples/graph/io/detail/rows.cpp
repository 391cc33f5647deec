#include "graph/io/detail/rows.hpp"

#include <utility>

namespace graph::io::detail {
namespace {

// What a byte means to the splitter.
constexpr std::uint8_t blank_byte = 1;
constexpr std::uint8_t delimiter_byte = 2;
constexpr std::uint8_t line_end_byte = 4;
constexpr std::uint8_t comment_byte = 8;
constexpr std::uint8_t quote_byte = 16;

}  // namespace

support::InputError Fault::in(const support::TextFile& file) const {
  support::Lines lines{file.text()};
  while (lines.next() && lines.rest().data() <= at) {
  }
  return {file.name(), lines.number() == 0 ? 1 : lines.number(), cause};
}

Rows::Rows(std::string_view text, Dialect dialect)
    : row_{text.data()},
      next_{row_},
      end_{row_ + text.size()},
      delimited_{dialect.delimiter != ' '} {
  for (const unsigned char mark : dialect.comments) kinds_[mark] = comment_byte;
  // Ctrl-Z ends a file that DOS tools have copied.
  for (const unsigned char c : {' ', '\t', '\f', '\x1a'}) {
    kinds_[c] = delimited_ ? blank_byte : blank_byte | delimiter_byte;
  }
  if (delimited_) kinds_[static_cast<unsigned char>(dialect.delimiter)] = delimiter_byte;
  kinds_['"'] = quote_byte;
  kinds_['\n'] = kinds_['\r'] = line_end_byte;
}

inline const char* Rows::skip_blanks(const char* from) const {
  while (from != end_ && is(*from, blank_byte)) ++from;
  return from;
}

inline const char* Rows::find(const char* from, std::uint8_t kinds) const {
  while (from != end_ && !is(*from, kinds)) ++from;
  return from;
}

bool Rows::next_line() {
  fields_.clear();
  comment_ = {};
  row_ = next_;
  if (next_ == end_) return false;

  const char* p = next_;
  // Files that were joined end to end keep their byte-order marks.
  if (rest().starts_with("\xef\xbb\xbf")) p += 3;
  while ((p = skip_blanks(p)) != end_ && !is(*p, line_end_byte)) {
    // After two ids, a mark that follows a blank starts a comment too.
    if (is(*p, comment_byte) && (fields_.empty() || (!delimited_ && fields_.size() >= 2))) {
      const char* const mark = std::exchange(p, find(p, line_end_byte));
      if (fields_.empty()) comment_ = {mark, p};
      break;
    }
    if (const char* const after = *p == '"' ? take_quoted(p) : nullptr) {
      p = after;
    } else {
      const char* const first = std::exchange(p, find(p, delimiter_byte | line_end_byte));
      const char* last = p;
      while (delimited_ && last != first && is(last[-1], blank_byte)) --last;
      fields_.emplace_back(first, last - first);
    }
    if (p != end_ && is(*p, delimiter_byte)) ++p;
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();

  if (p != end_ && *p == '\r') ++p;
  if (p != end_ && *p == '\n') ++p;
  next_ = p;
  return true;
}

/// Returns the field's end, or null if the quote is an ordinary character, as in `"Big" Joe`.
const char* Rows::take_quoted(const char* quote) {
  const std::uint8_t stops = delimited_ ? quote_byte : quote_byte | line_end_byte;
  const char* close = find(quote + 1, stops);
  bool escapes = false;
  while (end_ - close >= 2 && close[0] == '"' && close[1] == '"') {
    escapes = true;
    close = find(close + 2, stops);
  }
  std::string_view field{quote + 1, close};

  const bool closed = close != end_ && *close == '"';
  const char* after = closed ? close + 1 : close;
  if (delimited_) after = skip_blanks(after);
  if (!closed || (after != end_ && !is(*after, delimiter_byte | line_end_byte))) {
    if (!delimited_ || (closed && field.find_first_of("\r\n") == field.npos)) return nullptr;
    throw UnclosedQuote{{quote, "a quoted field is never closed"}};
  }

  while (field.starts_with(' ')) field.remove_prefix(1);
  while (field.ends_with(' ')) field.remove_suffix(1);
  if (escapes) {
    std::string& plain = unescaped_.emplace_front();
    for (std::size_t i = 0; i < field.size(); i += field[i] == '"' ? 2 : 1) plain += field[i];
    field = plain;
  }
  fields_.push_back(field);
  return after;
}

void Rows::fail(std::string cause) const { throw Fault{row_, std::move(cause)}; }

std::string lower(std::string_view text) {
  std::string result{text};
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

std::string cite(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string result = "'";
  for (const char c : text.substr(0, longest)) {
    result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return result + (text.size() > longest ? "...'" : "'");
}

void require_one_line(const Rows& row, std::string_view id) {
  for (const char c : id) {
    if (c == '\n' || c == '\r' || c == '\0') {
      row.fail("the id " + cite(id) + " holds a line break or a zero byte");
    }
  }
}

void require_within(const char* at, std::uint64_t count, std::uint64_t limit, const char* things) {
  if (count <= limit) return;
  throw Fault{at, std::to_string(count) + ' ' + things + " are more than the limit of " +
                      std::to_string(limit)};
}

}  // namespace graph::io::detail
