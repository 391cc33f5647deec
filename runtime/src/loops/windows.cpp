#include "loops/windows.hpp"

#include <tandem/error.hpp>

#include "loops/program_heap.hpp"
#include "memory/line_copy.hpp"
#include "platform/mappings.hpp"
#include "platform/pages.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace tandem::detail::loops {
namespace {

/// Whether a write through one shows through the other. Their copies would not do that.
bool are_aliases(const Mapping& a, const Mapping& b) {
  const auto writes_through = [](const Mapping& one) {
    return one.access[1] == 'w' && one.access[3] == 's';
  };
  const auto in_file = [](const Mapping& one) {
    return Run{one.offset, one.offset + (one.last - one.first)};
  };
  return a.inode == b.inode && &a != &b && (writes_through(a) || writes_through(b)) &&
         a.device == b.device && overlap(in_file(a), in_file(b)).size() != 0;
}

/// Those that can be read, and have no alias.
std::vector<Run> copyable_mappings() {
  const std::vector<Mapping> all = read_mappings();
  std::vector<Run> mappings;
  for (const Mapping& mapping : all) {
    const auto is_alias = [&](const Mapping& other) { return are_aliases(mapping, other); };
    if (mapping.access.starts_with('r') &&
        (mapping.inode == 0 || std::ranges::none_of(all, is_alias))) {
      mappings.push_back({mapping.first, mapping.last});
    }
  }
  return mappings;
}

/// In order, with those that touch made one: an object may lie across two mappings.
std::vector<Run> joined_runs(std::vector<Run> runs) {
  std::ranges::sort(runs, {}, &Run::first);
  std::vector<Run> joined;
  for (const Run run : runs) {
    if (joined.empty() || joined.back().last < run.first) joined.push_back(run);
    joined.back().last = std::max(joined.back().last, run.last);
  }
  return joined;
}

std::vector<Run> with_stack(std::vector<Run> runs, std::uint64_t job) {
  constexpr std::size_t first_stack_bytes = 16 << 10;
  const std::uint64_t page = round_down(job, page_bytes());
  runs.push_back({page, page + round_up(first_stack_bytes, page_bytes())});
  return joined_runs(std::move(runs));
}

/// How many bytes could be read before the first that could not.
std::size_t read_what_is_there(Run run, std::byte* to) {
  std::size_t done = 0;
  while (done < run.size()) {
    const iovec here{to + done, run.size() - done};
    const iovec there{reinterpret_cast<void*>(run.first + done), run.size() - done};
    const ssize_t count = process_vm_readv(getpid(), &here, 1, &there, 1, 0);
    if (count <= 0) break;
    done += std::size_t(count);
  }
  return done;
}

}  // namespace

void add_windows_around(std::span<const std::uint64_t> addresses, std::uint64_t reach,
                        std::vector<Run>& wanted) {
  const std::vector<Run> mappings = copyable_mappings();
  // A window is read only as far as its first page that has gone.
  std::vector<Run> present;
  for (const Run run : wanted) {
    for (auto mapping = std::ranges::upper_bound(mappings, run.first, {}, &Run::last);
         mapping != mappings.end() && mapping->first < run.last; ++mapping) {
      present.push_back(overlap(run, *mapping));
    }
  }
  for (const std::uint64_t address : addresses) {
    const auto mapping = std::ranges::upper_bound(mappings, address, {}, &Run::last);
    if (mapping == mappings.end() || address < mapping->first ||
        heap::holds(reinterpret_cast<void*>(address))) {
      continue;
    }
    const std::uint64_t page = round_down(address, page_bytes());
    present.push_back(overlap(*mapping, {page - std::min(page, reach), page + reach}));
  }
  wanted = joined_runs(std::move(present));
}

void Windows::remember(std::vector<Run> wanted, std::uint64_t job) {
  earlier_.clear();
  for (const Run run : with_stack(std::move(wanted), job)) {
    std::vector<std::byte>& copy = earlier_[run.first] = std::vector<std::byte>(run.size());
    copy.resize(read_what_is_there(run, copy.data()));
  }
}

const void* Windows::earlier(std::uint64_t address) const {
  const auto after = earlier_.upper_bound(address);
  if (after == earlier_.begin()) return nullptr;
  const auto& [first, copy] = *std::prev(after);
  return address - first + quad_bytes <= copy.size() ? &copy[address - first] : nullptr;
}

void Windows::send(StreamState& stream, std::vector<Run> wanted, LaunchParameters& parameters) {
  wanted = with_stack(std::move(wanted), parameters.job);
  if (wanted.size() > most_windows) {
    throw OutOfMemory{"it reaches more than " + std::to_string(most_windows) +
                      " separate ranges outside the program's heap"};
  }
  std::size_t room = 0;
  for (const Run run : wanted) room += run.size();
  constexpr std::size_t table_bytes = most_windows * sizeof(AddressWindow);
  space_.grow_windows(stream, room);
  make_room(runtime_, staged_, MemoryKind::fine, table_bytes + room);
  make_room(runtime_, table_, MemoryKind::device, table_bytes);

  std::byte* const copies = staged_.data() + table_bytes;
  std::byte* const raw = space_.origin() + MirrorSpace::windows_offset;
  auto* const table = staged_.data<AddressWindow>();
  parameters.window_count = 0;
  parameters.near = {};
  bytes_ = 0;
  for (const Run run : wanted) {
    const std::size_t read = round_down(read_what_is_there(run, copies + bytes_), page_bytes());
    if (read == 0) continue;
    const AddressWindow window{run.first, read,
                               reinterpret_cast<std::uintptr_t>(raw + bytes_) - run.first};
    if (window.holds(parameters.job, 1)) {
      parameters.near = {window.first, window.bytes - widest_access, window.distance};
    }
    table[parameters.window_count++] = window;
    bytes_ += read;
  }
  windows_ = {table, parameters.window_count};
  near_ = parameters.near.first;
  parameters.windows = table_.data<AddressWindow>();
  copy_range_async(stream, {staged_.data(), table_.data(), 0, windows_.size_bytes()});
  copy_range_async(stream, {copies, raw, 0, bytes_});
}

std::vector<Run> Windows::used(const LaunchOutcome& outcome) const {
  std::vector<Run> runs;
  for (std::size_t i = 0; i < windows_.size(); ++i) {
    const AddressWindow& window = windows_[i];
    if (outcome.is_window_used[i] != 0 || window.first == near_) {
      runs.push_back({window.first, window.first + window.bytes});
    }
  }
  return runs;
}

}  // namespace tandem::detail::loops
