#include "loops/reached_windows.hpp"

#include "platform/pages.hpp"

namespace tandem::detail::loops {
namespace {

bool allows(const Mapping& mapping, bool is_store) {
  return mapping.access.starts_with(is_store ? "rw" : "r");
}

RunSet pages_that_allow(const std::vector<Mapping>& mappings, bool is_store) {
  RunSet pages;
  for (const Mapping& mapping : mappings) {
    if (allows(mapping, is_store)) append(pages, {mapping.first, mapping.last});
  }
  return pages;
}

}  // namespace

void ReachedWindows::add_around(const std::vector<Mapping>& mappings, std::uint64_t address,
                                std::uint64_t reach, bool is_store) {
  const auto mapping = std::ranges::upper_bound(mappings, address, {}, &Mapping::last);
  if (mapping == mappings.end() || address < mapping->first || !allows(*mapping, false) ||
      run_at(barred, address).size() != 0) {
    return;
  }
  const std::uint64_t page = round_down(address, page_bytes());
  reach = round_up(reach, page_bytes());
  const RunSet pages = difference_of(
      {overlap({mapping->first, mapping->last}, {page - std::min(page, reach), page + reach})},
      barred);
  all = union_of(all, pages);
  if (is_store && allows(*mapping, true)) stored = union_of(stored, pages);
}

void ReachedWindows::add_missed(const LaunchOutcome& outcome, std::uint64_t reach) {
  const auto is_empty = [](const auto& sample) { return std::ranges::max(sample) == 0; };
  if (std::ranges::all_of(outcome.faults, is_empty)) return;
  const std::vector<Mapping> mappings = read_mappings();
  keep_mapped(mappings);  // A window is read only as far as its first page that has gone.
  for (const bool is_store : {false, true}) {
    for (const std::uint64_t address : outcome.faults[is_store ? 1 : 0]) {
      add_around(mappings, address, reach, is_store);
    }
  }
}

void ReachedWindows::keep_mapped(const std::vector<Mapping>& mappings) {
  all = intersection_of(all, pages_that_allow(mappings, false));
  stored = intersection_of(stored, pages_that_allow(mappings, true));
}

void ReachedWindows::bar(RunSet pages) {
  if (pages == barred) return;
  barred = std::move(pages);
  all = difference_of(all, barred);
  stored = difference_of(stored, barred);
}

ReachedWindows ReachedWindows::with_stack(std::uint64_t job) const {
  constexpr std::size_t first_stack_bytes = 16 << 10;
  const std::uint64_t page = round_down(job, page_bytes());
  // A fibre's may be in the heap.
  const RunSet stack =
      difference_of({{page, page + round_up(first_stack_bytes, page_bytes())}}, barred);
  return {union_of(all, stack), union_of(stored, stack), barred};
}

bool have_aliases(const RunSet& pages) {
  struct View {
    const Mapping* mapping;
    Run in_file;
  };
  const std::vector<Mapping> mappings = read_mappings();
  std::vector<View> views;
  for (const Mapping& mapping : mappings) {
    if (mapping.inode == 0) continue;
    for (const Run run : intersection_of(pages, {{mapping.first, mapping.last}})) {
      const std::uint64_t offset = mapping.offset + (run.first - mapping.first);
      const View view{&mapping, {offset, offset + run.size()}};
      const auto is_alias = [&](const View& other) {
        return other.mapping->inode == mapping.inode && other.mapping->device == mapping.device &&
               (mapping.access.ends_with('s') || other.mapping->access.ends_with('s')) &&
               overlap(view.in_file, other.in_file).size() != 0;
      };
      if (std::ranges::any_of(views, is_alias)) return true;
      views.push_back(view);
    }
  }
  return false;
}

bool are_any_shared(const RunSet& addresses) {
  return std::ranges::any_of(read_mappings(), [&](const Mapping& mapping) {
    return mapping.access.ends_with('s') && meets({mapping.first, mapping.last}, addresses);
  });
}

}  // namespace tandem::detail::loops
