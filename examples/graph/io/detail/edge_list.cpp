// Edge lists. Most hold small whole numbers, which are stored as they are and ranked afterwards.
// The first id of another kind starts the parse over, with a hash table.

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "graph/io/detail/formats.hpp"
#include "graph/io/detail/numbering.hpp"
#include "graph/io/detail/numbers.hpp"
#include "graph/io/detail/pieces.hpp"
#include "graph/io/detail/table_layout.hpp"
#include "graph/io/detail/table_sample.hpp"

namespace graph::io::detail {
namespace {

/// What SNAP and KONECT files declare in their opening comments.
struct Preamble {
  bool undirected = false;
  bool unweighted = false;
  std::uint64_t edges = 0;
  const char* edges_at = nullptr;
};

Preamble read_preamble(const Input& input) {
  Preamble preamble;
  bool after_konect_line = false;
  for (Rows line{input.text}; line.next_line() && line.size() == 0;) {
    if (line.comment().empty()) continue;
    const std::string comment = lower(line.comment().substr(1));
    Rows words{comment, {' ', ""}};
    words.next();

    const bool konect = line.comment()[0] == '%' && words.size() == 2 &&
                        (words[0] == "sym" || words[0] == "asym" || words[0] == "bip");
    if (konect && words[0] == "bip" && !input.options.same_ids) {
      line.fail(
          "the graph is bipartite, so one number names a vertex on each side; pass --same-ids to "
          "take them for one vertex");
    }
    if (konect && words[1] == "dynamic") {
      line.fail("a dynamic KONECT file also lists removals; give its changes to --updates instead");
    }
    preamble.unweighted |= konect && words[1] == "unweighted";
    preamble.undirected |=
        konect ? words[0] != "asym" : words[0] == "undirected" && words[1].starts_with("graph");

    std::string_view count;
    if (std::exchange(after_konect_line, konect)) count = words[0];
    if (words[0] == "nodes:" && words[2] == "edges:") count = words[3];
    if (is_integer(count)) {
      preamble.edges = read_count(line, count, input.options.edge_limit, "edges");
      preamble.edges_at = line.at();
    }
  }
  return preamble;
}

double weight_in_braces(const Rows& row) {
  for (std::size_t i = 2; i < row.size(); ++i) {
    if (row[i] != "{'weight':" && row[i] != "'weight':") continue;
    return read_weight(row, row[i + 1].substr(0, row[i + 1].find_first_of(",}")), {Decimal::point});
  }
  return 1;
}

class EdgeListReader {
 public:
  explicit EdgeListReader(const Input& input)
      : input_{input},
        options_{input.options},
        preamble_{read_preamble(input)},
        layout_{judge_layout(input, input.wants_weights() && (!preamble_.unweighted ||
                                                              !options_.weight_column.empty()))},
        parser_{options_} {}

  GraphFile read() {
    if (input_.vertices) list_vertices();
    pieces_ = cut_at_lines(layout_.body, options_.chunk_bytes);
    GraphFile graph;
    try {
      graph.ids = parse();
    } catch (const UnclosedQuote&) {
      pieces_ = cut_at_rows(layout_.body, options_.chunk_bytes, layout_.dialect);
      graph.ids = parse();
    }

    const std::span<Piece> edges{pieces_.data(), pieces_.size() - 1};
    if (const std::uint64_t found = count_edges(edges); found < preamble_.edges) {
      require_declared(input_, preamble_.edges_at, preamble_.edges, found, "edges");
    }
    if (graph.ids.size() == 0) throw Fault{input_.start(), "the file holds no edges"};
    require_within(input_.start(), graph.ids.size(), options_.vertex_limit, "vertices");
    if (input_.vertices) require_listed(graph.ids, pieces_.back());

    graph.directed = options_.directed.value_or(!preamble_.undirected && !layout_.undirected);
    for (const Fault& note : layout_.notes) graph.notes.emplace_back(note.in(input_.file).what());
    if (layout_.unclear_weight) graph.sssp_refusal = layout_.unclear_weight->in(input_.file);
    join_pieces(input_, edges, graph);
    return graph;
  }

 private:
  struct IdIsNotSmall {};

  /// Leaves one more piece at the end, which holds each listed vertex as a self-loop.
  IdTable parse() {
    try {
      return parse_small_ids();
    } catch (const IdIsNotSmall&) {
      return parse_any_ids();
    }
  }

  IdTable parse_small_ids() {
    // This bound keeps the bitmap of ids no larger than the text.
    const std::uint64_t bound = std::min<std::uint64_t>(4 * layout_.body.size() + (1U << 16),
                                                        std::numeric_limits<Vertex>::max());
    const auto small = [bound](std::string_view id) {
      const std::uint64_t number = plain_number(id).value_or(bound);
      if (number >= bound) throw IdIsNotSmall{};
      return static_cast<Vertex>(number);
    };
    Piece listed;
    for (const std::string_view id : listed_) listed.edges.push_back({small(id), small(id)});
    parser_.run(pieces_, [&](Piece& piece, std::size_t) {
      piece.edges.reserve(piece.text.size() / 12);
      for (Rows row{piece.text, layout_.dialect}; next_edge(row);) {
        piece.edges.push_back({small(row[layout_.from]), small(row[layout_.to])});
        take_weight(row, piece);
      }
    });
    pieces_.push_back(std::move(listed));
    return number_small_ids(pieces_);
  }

  IdTable parse_any_ids() {
    IdInterner interner;
    std::vector<std::uint64_t> words(pieces_.size());
    parser_.run(pieces_, [&](Piece& piece, std::size_t index) {
      std::vector<std::string_view> ids;
      std::uint64_t count = 0;
      Rows row{piece.text, layout_.dialect};
      while (next_edge(row)) {
        for (const std::string_view id : {row[layout_.from], row[layout_.to]}) {
          ids.push_back(id);
          if (is_integer(id)) continue;
          require_one_line(row, id);
          ++count;
        }
        take_weight(row, piece);
      }
      words[index] = count;
      piece.edges = interner.intern(ids);
    });
    std::uint64_t word_count = 0;
    for (const std::uint64_t count : words) word_count += count;
    const std::uint64_t id_count = 2 * count_edges(pieces_);

    std::vector<std::string_view> loops;
    for (const std::string_view id : listed_) loops.insert(loops.end(), 2, id);
    pieces_.push_back({.edges = interner.intern(loops)});
    IdTable ids = interner.finish(pieces_);
    if (word_count > 0 && word_count < id_count && !options_.text_ids && !input_.vertices) {
      refuse_mistyped_ids(ids, (word_count == 1 && id_count > 2) || word_count <= id_count / 10);
    }
    return ids;
  }

  /// Moves to the next row that holds an edge.
  bool next_edge(Rows& row) const {
    while (row.next_line()) {
      if (row.size() == 0) {
        if (!layout_.numeric_ids && !options_.comments) refuse_edge_in_comment(row);
        continue;
      }
      if (row[layout_.from].empty() || row[layout_.to].empty()) refuse_short_row(row);
      // Files that were joined end to end repeat their header.
      const auto& header = layout_.header;
      if (header.size() != row.size() || row[layout_.from] != header[layout_.from] ||
          row[layout_.to] != header[layout_.to]) {
        return true;
      }
    }
    return false;
  }

  void take_weight(const Rows& row, Piece& piece) const {
    if (layout_.weight) {
      piece.add_weight(row, read_weight(row, row[*layout_.weight], layout_.weight_style));
    } else if (layout_.weight_in_braces) {
      piece.add_weight(row, weight_in_braces(row));
    }
    if (layout_.vacant && row.size() > *layout_.vacant && is_numeric(row[*layout_.vacant])) {
      row.fail("the number " + cite(row[*layout_.vacant]) +
               " is in a column that the first lines lack; pass --weight-column");
    }
  }

  [[noreturn]] void refuse_short_row(const Rows& row) const {
    const std::size_t missing = row[layout_.from].empty() ? layout_.from : layout_.to;
    row.fail("the line is short: it has no id in column " + std::to_string(missing + 1) +
             (row.at() == layout_.body.data() ? "; see --skip-lines and --delimiter" : ""));
  }

  /// Among text ids, "#cats,#dogs" may well be an edge.
  void refuse_edge_in_comment(const Rows& row) const {
    const std::string_view comment = row.comment();
    if (comment.size() < 2 || comment[1] == ' ' || comment[1] == comment[0]) return;
    const auto as_edge = sample_rows(comment, {layout_.dialect.delimiter, ""});
    if (as_edge.empty() || as_edge[0].fields.size() < std::max<std::size_t>(layout_.width, 2))
      return;
    if (as_edge[0].fields.size() > layout_.width && layout_.width > 0) return;
    row.fail(cite(comment) + " may be a comment or an edge; pass --comments '" + comment[0] +
             "' or --comments ''");
  }

  /// Reports the first id for which `cause` gives one. It is serial, as it ends in an error.
  void refuse_first_id(const std::function<std::string(std::string_view)>& cause) const {
    for (Rows row{layout_.body, layout_.dialect}; next_edge(row);) {
      for (const std::string_view id : {row[layout_.from], row[layout_.to]}) {
        if (std::string text = cause(id); !text.empty()) row.fail(std::move(text));
      }
    }
  }

  /// A rare word among numbers is likelier a slip than a name, and so is "7.0" beside "7".
  void refuse_mistyped_ids(const IdTable& ids, bool words_are_rare) const {
    const auto cause = [&](std::string_view id) -> std::string {
      const bool twin = id.ends_with(".0") && ids.find(id.substr(0, id.size() - 2));
      if (!twin && (!words_are_rare || is_integer(id))) return {};
      return "the id " + cite(id) +
             " is not a whole number, as other ids are; if it is meant, pass --text-ids";
    };
    for (Vertex vertex = 0; vertex < ids.size(); ++vertex) {
      if (!cause(ids.spell(vertex)).empty()) refuse_first_id(cause);
    }
  }

  void list_vertices() {
    support::require_plain_text(*input_.vertices);
    const std::string_view text = input_.vertices->text();
    Dialect dialect = layout_.dialect;
    if (layout_.numeric_ids && text.find(dialect.delimiter) == text.npos) dialect.delimiter = ' ';
    try {
      for (vertex_rows_.emplace(text, dialect); vertex_rows_->next();) {
        const Rows& row = *vertex_rows_;
        if (row[0].empty()) row.fail("the line has no id in column 1");
        require_one_line(row, row[0]);
        if (layout_.numeric_ids && !is_integer(row[0]) && !options_.text_ids) {
          if (listed_.empty()) continue;  // a header
          row.fail("the id " + cite(row[0]) +
                   " is not a whole number; if it is meant, pass --text-ids");
        }
        listed_.push_back(row[0]);
      }
    } catch (const Fault& fault) {
      throw fault.in(*input_.vertices);
    }
  }

  void require_listed(const IdTable& ids, const Piece& loops) const {
    std::vector<bool> listed(ids.size());
    for (const Edge loop : loops.edges) listed[loop.from] = true;
    if (std::find(listed.begin(), listed.end(), false) == listed.end()) return;
    refuse_first_id([&](std::string_view id) -> std::string {
      if (listed[*ids.find(id)]) return {};
      return "the id " + cite(id) + " is out of range: it is not in " + input_.vertices->name();
    });
  }

  const Input& input_;
  const ReadOptions& options_;
  const Preamble preamble_;
  const TableLayout layout_;
  PieceParser parser_;
  std::vector<Piece> pieces_;
  std::optional<Rows> vertex_rows_;  // owns those of `listed_` that had escaped quotes
  std::vector<std::string_view> listed_;
};

}  // namespace

GraphFile read_edge_list(const Input& input) { return EdgeListReader{input}.read(); }

}  // namespace graph::io::detail
