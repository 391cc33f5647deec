#include "loops/windows.hpp"

#include <tandem/error.hpp>

#include "memory/line_copy.hpp"
#include "platform/isolated_for.hpp"
#include "platform/pages.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <string>

namespace tandem::detail::loops {
namespace {

/// How many bytes could be read before the first page that could not.
std::size_t read_what_is_there(Run pages, std::byte* to) {
  constexpr std::size_t slice = 256 << 10;
  std::size_t readable = pages.size();
  std::mutex mutex;
  isolated_for(round_up(pages.size(), slice) / slice, 2, [&](const Indices& slices) {
    const std::size_t end = std::min(slices.end() * slice, pages.size());
    for (std::size_t done = slices.begin() * slice; done < end;) {
      const iovec here{to + done, end - done};
      const iovec there{reinterpret_cast<void*>(pages.first + done), end - done};
      const ssize_t count = process_vm_readv(getpid(), &here, 1, &there, 1, 0);
      if (count <= 0) {
        const std::lock_guard lock{mutex};
        readable = std::min(readable, round_down(done, page_bytes()));
        return;
      }
      done += std::size_t(count);
    }
  });
  return readable;
}

}  // namespace

RunSet Windows::pieces_for(const RunSet& pages) {
  const std::size_t first = MirrorSpace::window_pieces.first;
  const std::size_t count = round_up(size_of(pages), piece_bytes) / piece_bytes;
  if (count > MirrorSpace::window_pieces.size()) {
    throw OutOfMemory{"it reaches over " + describe_bytes(MirrorSpace::windows_capacity) +
                      " outside the program's heap"};
  }
  return set_of({{first, first + count}});
}

void Windows::remember(const RunSet& pages) {
  earlier_.clear();
  for (const Run run : pages) {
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

std::size_t Windows::send(Transfer& transfer, const RunSet& pages, const RunSet& writable,
                          bool pinned, LaunchParameters& parameters) {
  const RunSet others = difference_of(pages, writable);
  if (writable.size() + others.size() > most_windows) {
    throw OutOfMemory{"it reaches more than " + std::to_string(most_windows) +
                      " separate ranges outside the program's heap"};
  }
  windows_.clear();
  for (const Run run : writable) windows_.push_back({{run.first, run.size()}, 0, 1});
  for (const Run run : others) windows_.push_back({{run.first, run.size()}, 0, 0});
  std::ranges::sort(windows_, {}, &Window::first);
  std::uint64_t copy = parameters.mirror + heap_capacity;
  for (Window& window : windows_) {
    window.copy = copy;
    if (window.is_writable != 0) copy += window.bytes;
  }
  std::size_t bytes = pinned ? 0 : stage_others(size_of(others));
  if (parameters.stores == Stores::to_copies) bytes += send_copies(transfer, size_of(writable));
  std::erase_if(windows_, [](const Window& window) { return window.bytes == 0; });
  send_table(transfer.stream(), parameters);
  return bytes;
}

std::size_t Windows::send_copies(Transfer& transfer, std::size_t bytes) {
  constexpr std::size_t most_staged = 32 << 20;
  make_room(runtime_, staged_, MemoryKind::fine, std::min(bytes, most_staged));
  std::byte* to = space_.origin() + heap_capacity;
  std::size_t used = 0;
  const auto flush = [&] {
    copy_range_async(transfer.stream(), {staged_.data(), to, 0, used});
    to += std::exchange(used, 0);
  };
  for (Window& window : windows_) {
    if (window.is_writable == 0) continue;
    window.distance = window.copy - window.first;
    for (const Run part : cut_up({{window.first, window.first + window.bytes}}, most_staged)) {
      if (used + part.size() > staged_.bytes()) flush(), transfer.outlast();
      const std::size_t read = read_what_is_there(part, staged_.data() + used);
      if (read < part.size())
        window.bytes = std::min(window.bytes, part.first + read - window.first);
      used += part.size();
    }
  }
  flush();
  return bytes;
}

std::size_t Windows::stage_others(std::size_t bytes) {
  if (bytes == 0) return 0;
  if (bytes > unsent_.bytes()) require_host_memory(bytes);
  make_room(runtime_, unsent_, MemoryKind::fine, bytes);
  std::byte* to = unsent_.data();
  for (Window& window : windows_) {
    if (window.is_writable != 0) continue;
    const Run pages{window.first, window.first + window.bytes};
    window.distance = reinterpret_cast<std::uintptr_t>(to) - window.first;
    window.bytes = read_what_is_there(pages, to);
    to += pages.size();
  }
  return bytes;
}

void Windows::send_table(StreamState& stream, LaunchParameters& parameters) {
  const std::size_t bytes = windows_.size() * sizeof(Window);
  if (windows_.size() > table_size_ ||
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it is the bytes that are sent.
      (bytes != 0 && std::memcmp(staged_table_.data(), windows_.data(), bytes) != 0)) {
    table_size_ = 0;
    std::memcpy(staged_table_.data(), windows_.data(), bytes);
    copy_range_async(stream, {staged_table_.data(), table_.data(), 0, bytes});
    table_size_ = windows_.size();
  }
  parameters.windows = table_.data<Window>();
  parameters.window_count = std::uint32_t(windows_.size());
}

void Windows::name_first(LaunchParameters& parameters, bool notes_use) {
  parameters.near = {};
  std::ranges::fill(parameters.favoured, AddressWindow{});
  named_.clear();
  std::size_t favoured = 0;
  for (const Window& window : windows_) {
    const bool is_near = window.holds(parameters.job, 1) && window.is_writable != 0;
    if (!is_near && (notes_use || favoured == favoured_windows)) continue;
    AddressWindow& named = is_near ? parameters.near : parameters.favoured[favoured++];
    named = {window.first, window.bytes - widest_access, window.distance};
    append(named_, {window.first, window.first + window.bytes});
  }
}

RunSet Windows::used(const LaunchOutcome& outcome) const {
  RunSet pages;
  for (std::size_t i = 0; i < windows_.size(); ++i) {
    const Window& window = windows_[i];
    if (outcome.is_window_used[i] != 0) append(pages, {window.first, window.first + window.bytes});
  }
  return union_of(pages, named_);
}

}  // namespace tandem::detail::loops
