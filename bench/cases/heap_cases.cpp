// What a heap with default options costs, beside one whose user takes more care.

#include "cases/cases.hpp"

#include <tandem/array.hpp>
#include <tandem/heap.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

namespace tandem::bench {
namespace {

struct AddOne {
  std::uint64_t* words;
  TANDEM_KERNEL void operator()(std::size_t i) const { ++words[i]; }
};

std::size_t large_count(const Context& context) { return context.pick(1U << 16, 1U << 26); }

/// With `alternates`, each launch follows one that has nothing to do with the heap.
void launch_often(const Context& context, Trial& trial, Sharing sharing, std::size_t words,
                  bool alternates) {
  const std::size_t launches = context.pick(10U, 200U);
  Heap heap{context.device, sharing};
  std::uint64_t* const count = heap.make_array<std::uint64_t>(words).data();
  Array<std::uint64_t> other{context.device, 1};
  const auto run = [&](Stopwatch& watch) {
    for (std::size_t i = 0; i < launches; ++i) {
      if (alternates) context.device.for_each(1, AddOne{other.data()});
      *count += 2;
      context.device.for_each(1, AddOne{count});
    }
    watch.gpu_items = launches;
  };
  trial.measure({.items = launches,
                 .prepare = [&](unsigned) { *count = 0; },
                 .run = run,
                 .verify = [&] { return *count == 3 * launches; }});
}

void rewrite(const Context& context, Trial& trial, const MemoryOptions& options) {
  Heap heap{context.device, options};
  const std::span<std::uint64_t> words = heap.make_array<std::uint64_t>(large_count(context));
  std::uint64_t rounds = 0;
  const auto run = [&](Stopwatch& watch) {
    std::optional<Lease> lease;
    std::uint64_t* first = words.data();
    if (heap.sharing() == Sharing::phased) {
      first = lease.emplace(heap.lend(writable)).edit_on_device(first, words.size());
    }
    context.device.for_each(words.size(), AddOne{first});
    ++rounds;
    watch.gpu_items = words.size();
  };
  trial.measure({.items = words.size(), .run = run, .verify = [&] {
                   return std::size_t(std::ranges::count(words, rounds)) == words.size();
                 }});
}

void fork_once(const Context& context, Trial& trial, Sharing sharing) {
  Heap heap{context.device, sharing};
  const std::span<std::uint64_t> words = heap.make_array<std::uint64_t>(large_count(context));
  int status = -1;
  const auto run = [&](Stopwatch&) {
    const pid_t child = fork();
    if (child == 0) _exit(words.back() == 7 ? 0 : 1);
    words.back() = 8;
    waitpid(child, &status, 0);
  };
  trial.measure({.items = 1,
                 .prepare = [&](unsigned) { words.back() = 7; },
                 .run = run,
                 .verify = [&] { return status == 0; }});
}

}  // namespace

void add_heap_cases(Registry& registry, const Context& context) {
  using enum Sharing;
  const auto launching = [](Sharing sharing, bool is_large, bool alternates) {
    return [=](const Context& c, Trial& trial) {
      launch_often(c, trial, sharing, is_large ? large_count(c) : 1, alternates);
    };
  };
  auto group = registry.group<Context>(context);
  group.add({.name = "heap/launch",
             .about = "the CPU and then a kernel change one word, with no lease",
             .baseline = "live"},
            {{"live", launching(live, false, false)},
             {"transparent", launching(transparent, false, false)},
             {"large", launching(transparent, true, false)},
             {"alternating", launching(transparent, true, true)}});
  group.add({.name = "heap/rewrite", .about = "a kernel changes every word", .baseline = "phased"},
            {{"phased",
              [](const Context& c, Trial& trial) {
                rewrite(c, trial, {.sharing = phased, .track_writes = true});
              }},
             {"transparent", [](const Context& c, Trial& trial) { rewrite(c, trial, {}); }}});
  group.add(
      {.name = "heap/fork", .about = "a forked child reads a word and exits", .baseline = "live"},
      {{"live", [](const Context& c, Trial& trial) { fork_once(c, trial, live); }},
       {"transparent", [](const Context& c, Trial& trial) { fork_once(c, trial, transparent); }}});
}

}  // namespace tandem::bench
