#include "graph/io/updates_file.hpp"

#include <algorithm>
#include <utility>

#include "graph/io/detail/numbers.hpp"
#include "graph/io/detail/rows.hpp"

namespace graph::io {
namespace {

/// The delimiter is whatever follows the first sign.
detail::Dialect dialect_of_updates(std::string_view text) {
  for (support::Lines lines{text}; lines.next();) {
    const std::string_view line = lines.line();
    const std::size_t sign = line.find_first_not_of(" \t\"");
    if (sign == line.npos || (line[sign] != '+' && line[sign] != '-')) continue;
    const std::size_t next = line.find_first_not_of(" \"", sign + 1);
    if (next == line.npos) break;
    const bool tabs = line[next] == '\t' && std::count(line.begin(), line.end(), '\t') > 1;
    if (tabs || line[next] == ',' || line[next] == ';') return {line[next]};
    break;
  }
  return {};
}

Update::Kind kind_of_update(const detail::Rows& row) {
  if (row[0] != "+" && row[0] != "-") {
    row.fail("an update starts with '+' or '-' and a space, not with " + detail::cite(row[0]));
  }
  if (row[1].empty() || row[2].empty()) row.fail("the line is short: an update needs two ids");
  if (row.size() > 4) row.fail("an update has at most two ids and a weight; quote ids with spaces");
  detail::require_one_line(row, row[1]);
  detail::require_one_line(row, row[2]);
  return row[0] == "+" ? Update::Kind::insert : Update::Kind::erase;
}

UpdatesFile parse_batches(const support::TextFile& file, IdTable& ids, const ReadOptions& options) {
  const detail::Dialect dialect = dialect_of_updates(file.text());
  const detail::WeightStyle style{options.decimal, dialect.delimiter == ';'};
  UpdatesFile result;
  std::size_t unknown = 0;
  bool in_batch = false;
  for (detail::Rows row{file.text(), dialect}; row.next_line();) {
    if (!row.comment().empty()) continue;
    if (row.size() == 0) {
      in_batch = false;
      continue;
    }
    if (!std::exchange(in_batch, true)) result.batches.emplace_back();
    UpdateBatch& batch = result.batches.back();

    const Update::Kind kind = kind_of_update(row);
    const double weight = row.size() == 4 ? detail::read_weight(row, row[3], style) : 1;
    if (kind == Update::Kind::insert) {
      result.weighted |= row.size() == 4;
      if (weight < 0 && !result.sssp_refusal) {
        result.sssp_refusal = detail::negative_weight(row.at()).in(file);
      }
      batch.updates.push_back({kind, ids.add(row[1]), ids.add(row[2]), weight});
      detail::require_within(row.at(), ids.size(), options.vertex_limit, "vertices");
    } else if (const auto from = ids.find(row[1]), to = ids.find(row[2]); from && to) {
      batch.updates.push_back({kind, *from, *to});
    } else if (unknown++ == 0) {
      const std::string id = detail::cite(row[from ? 2 : 1]);
      result.notes.emplace_back(
          detail::Fault{row.at(), id + " is not a vertex, so nothing is deleted"}.in(file).what());
    }
    batch.vertex_count = ids.size();
  }
  if (unknown > 1) {
    result.notes.back() += " (likewise on " + std::to_string(unknown - 1) + " more lines)";
  }
  return result;
}

}  // namespace

UpdatesFile read_updates(const std::string& path, IdTable& ids, const ReadOptions& options) {
  return parse_updates(support::read_text(path), ids, options);
}

UpdatesFile parse_updates(const support::TextFile& file, IdTable& ids, const ReadOptions& options) {
  support::require_plain_text(file);
  try {
    IdTable grown = ids;
    UpdatesFile result = parse_batches(file, grown, options);
    ids = std::move(grown);
    return result;
  } catch (const detail::Fault& fault) {
    throw fault.in(file);
  }
}

}  // namespace graph::io
