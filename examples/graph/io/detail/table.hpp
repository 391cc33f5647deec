#pragma once

// How an edge list's layout is judged from its first 500 rows, where no flag says:
//
// - Delimiter: tab, `;`, `,`, `|` or runs of blanks; a first line `sep=;` is honoured
// - Comments: lines that start with `#` or `%`, except a spreadsheet's `#N/A` and its like
// - Title: up to 20 rows above the table are skipped
// - Header: a row with names such as `source` and `target`, or words above numbers
// - Ends of an edge: the columns so named, else the first two after any row labels
// - Weight: a column named like `weight`, `cost` or `length`, else the only other numeric one that
//   is no id or date; without a header, the one after the ends, if no other holds numbers but row
//   numbers or Unix times
// - Direction: each row's own, from a `Type` column of `Directed` and `Undirected` or a `directed`
//   column of true and false; else undirected after SNAP's `# Undirected graph` or KONECT's `% sym`
// - Decimal mark: a point or a comma, with thousands separators, wherever only one reading is
//   possible; `1,234` between semicolons is a fraction
// - Vertices: `NAME.v` beside `NAME.e`, one id a line
// - Names match in any case, and without a unit or a type: `Cost (km)` and `cost:float` are `cost`.
//   Neo4j's `:START_ID` and `:END_ID` are the ends.
// - The first column holds row labels if the header's first cell is empty or the header is one cell
//   short. Between blanks, that also needs quotes, names for the ends, or labels that count the
//   rows.
// - A dictionary such as `{'length': 5.0}` is a set of named columns. An edge without the key
//   weighs 1.
// - Empty rows and unused columns are skipped. So are a repeated header and, below a header, a row
//   with neither id. Quoted fields may hold delimiters, doubled quotes and, outside ids, line
//   breaks.
// - SNAP's and KONECT's edge counts are checked.
//
// Among ids, three cases get a note, unless `--text-ids` says to take every id as it is:
//
// - `7.0` or `1e+05`, among whole numbers or beside `7` or `100000`, is that whole number.
// - `NA`, `NULL` and their like, among text ids, are vertices.
// - A letter with a combining accent differs from its one-character form.

#include <span>

#include "graph/io/detail/formats.hpp"

namespace graph::io::detail {

// table_sample.cpp

struct SampleRow {
  std::string_view text;  ///< With its line end.
  std::vector<std::string> fields;
  bool after_blank;          ///< An empty row lies between this and the row before.
  std::string_view comment;  ///< The last comment since the row before.

  const char* at() const { return text.data(); }
  std::size_t size() const { return fields.size(); }
  std::string_view operator[](std::size_t i) const {
    return i < size() ? fields[i] : std::string_view{};
  }
  bool starts_with_numbers() const { return real_number((*this)[0]) && real_number((*this)[1]); }
};
using Sample = std::span<const SampleRow>;

/// The first rows that have fields.
std::vector<SampleRow> sample_rows(std::string_view text, Dialect dialect);

/// The commonest number of fields; of several, the one that occurs last.
std::size_t usual_width(Sample rows);

/// The most general kind of cell in a column.
enum class Cells { empty, whole, real, text, dictionary };
Cells cells_in(Sample rows, std::size_t column);

std::vector<std::string> first_column(Sample rows);
std::size_t shared_ids(Sample rows, std::size_t one, std::size_t other);  ///< By two columns.
inline bool labels_differ(Sample rows) { return shared_ids(rows, 0, 0) == rows.size(); }
bool count_up(std::span<const std::string> cells);  ///< Two or more, by ones from 0 or 1.
bool name_the_rows(std::span<const std::string> names, Sample data);  ///< Most are row labels too.

char judge_delimiter(std::string_view text, std::string_view comments);

// column_names.cpp

/// Its letters and digits in lower case, without a type or unit: "Cost (km)" and "cost:int" give
/// "cost".
std::string bare_name(std::string_view name);

struct EndColumns {
  std::size_t from, to;
  bool certain;  ///< False for pairs such as "u v" and "node1 node2", which could well be ids.
};
std::optional<EndColumns> find_end_columns(std::span<const std::string> names);

/// 2 for "weight", 1 for the likes of "cost", -1 for the likes of "timestamp", otherwise 0.
int weight_likelihood(std::string_view name);

// table_heading.cpp

struct Heading {
  std::size_t rows = 0;            ///< How many of the sampled rows are no edges.
  std::vector<std::string> names;  ///< One for each column, if the last of those is a header.
  bool doubtful = false;           ///< There is none, but the first edge may be one.
};
Heading judge_heading(Sample rows, char delimiter, std::optional<bool> header);

// table_shape.cpp

/// "an adjacency matrix" or the like, or null if the rows may be edges.
const char* other_shape(Sample data, std::span<const std::string> names);

/// Whether column `other` leaves doubt that the ends are in `from` and the next one.
bool could_be_an_end(Sample data, std::size_t from, std::size_t other);

// table_layout.cpp

/// A column, or with `is_key`, one key of the dictionaries in a column.
struct Column {
  std::size_t index;
  std::string name;
  bool is_key = false;

  template <class Row>
  std::string_view in(const Row& row) const {
    return is_key ? value_in(row[index]) : row[index];
  }
  std::string_view value_in(std::string_view dictionary) const;
};

/// Where an edge list keeps what.
struct TableLayout {
  Dialect dialect;
  std::string_view body;  ///< The text below any title and header.
  std::vector<std::string> header;
  std::size_t width = 0;  ///< The fields of a usual row.
  std::size_t from = 0, to = 1;
  bool numeric_ids = true;  ///< Most sampled ids are numbers.

  bool has_weights = false;
  std::optional<Column> weight;  ///< Only if it is to be read.
  WeightStyle weight_style;
  std::optional<std::size_t> vacant;  ///< A number here may be the weight, or half of it.
  std::optional<Column> direction;

  std::vector<Fault> notes;
};

/// Judges what the options leave open. A `standard` format has its ends and its weight in the first
/// three columns, if it is `weighted` at all. Throws a Fault.
TableLayout judge_layout(const Input& input, bool standard, bool weighted);

}  // namespace graph::io::detail
