#pragma once

// Takes a map operation to where it can run: in the caller's own wave, or on a CPU thread.

#include <tandem/detail/containers/heap_handle.hpp>
#include <tandem/detail/containers/map_tasks.hpp>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <span>
#include <utility>
#include <vector>

namespace tandem::detail {

/// A request gets this many rounds on a mailbox thread. Then it is sent back to be asked again, so
/// that a large table's growth holds up nobody else's calls.
inline constexpr std::uint32_t rounds_per_request = 8;

/// Over a link a read takes so long that a busy writer could foil it for ever. After this many
/// rounds the CPU is asked instead.
inline constexpr std::uint32_t rounds_across_link = 2;

/// Calls `run(i, hint)` for each `i` below `count`, on a CPU thread, so that their cache misses
/// overlap.
template <class Structure, class IntentAt, class Run>
void run_in_groups(const Memory& memory, const Structure& map, std::size_t count,
                   const IntentAt& intent_at, const Run& run) {
  for (std::size_t first = 0; first < count; first += PinnedGroup::most) {
    const Pin pin{memory.link(), Wave{1}, !memory.is_settled()};
    map.run_group(memory, {first, std::min(first + PinnedGroup::most, count), count}, intent_at,
                  run);
  }
}

/// Writes that a CPU thread makes in a row, in one section and under `run_in_groups`' pins. Most
/// succeed at the first try, and those are counted several at a time.
template <class Structure>
class ThreadWrites {
 public:
  ThreadWrites(const Memory& memory, const Structure& map) : memory_{memory}, map_{map} {}
  ~ThreadWrites() { count(); }
  ThreadWrites(const ThreadWrites&) = delete;
  ThreadWrites& operator=(const ThreadWrites&) = delete;

  /// Throws in place of giving `stopped`.
  template <class Stop = NoStop>
  Outcome run(const Change<typename Structure::Key, typename Structure::Value>& change,
              typename Structure::Hint hint, std::uint32_t most_rounds, const Stop& stop = {}) {
    constexpr int most_uncounted = 16;
    change.is_admitted(memory_);
    typename Structure::Write task{map_, change, hint};
    if (task.step(memory_) == Step::done) {
      uncounted_ += task.uncounted();
      if (std::abs(uncounted_) == most_uncounted) count();
      return task.outcome(Status::ok);
    }
    return persist(task, most_rounds, stop);
  }

 private:
  /// Not inlined, so that the usual path can be.
  template <class Stop>
  [[gnu::noinline]] Outcome persist(typename Structure::Write& task, std::uint32_t most_rounds,
                                    const Stop& stop) {
    count();
    task.together(memory_, Wave{1});
    const Outcome outcome =
        task.outcome(run_rounds(memory_, Wave{1}, task, {.pin = false, .most = most_rounds}, stop));
    if (outcome.status == Status::stopped) stop.check();
    checked(memory_, outcome.status);
    return outcome;
  }

  void count() {
    if (uncounted_ != 0) count_gain(memory_, map_.root, std::exchange(uncounted_, 0));
  }

  const Memory& memory_;
  const Structure& map_;
  int uncounted_ = 0;
};

/// A map as a kernel or a CPU thread reaches it.
template <class Structure>
struct MapRoute {
  using Key = typename Structure::Key;
  using Value = typename Structure::Value;

  Memory memory;
  Structure map;
  HandlerId reader;
  HandlerId writer;

  TANDEM_KERNEL Rounds read_rounds() const {
    return {pins(), memory.delegates() ? rounds_across_link : Rounds::unlimited, false};
  }

  /// Nothing is found once the device has been stopped.
  TANDEM_KERNEL Answer<Key, Value> read(const Query<Key>& query) const {
    return try_read(query).value;
  }

  TANDEM_KERNEL Result<Answer<Key, Value>> try_read(const Query<Key>& query) const {
    typename Structure::Read task{map, query};
    if (memory.is_settled()) {
      task.step(memory);
      return {Status::ok, task.answer};
    }
    Status status = Status::failed;
    if (memory.admits(false, map.root)) {
      with_peers(map.root,
                 [&](Wave wave) { status = run_rounds(memory, wave, task, read_rounds()); });
    }
    if (status == busy) return ask(query);
    if (checked(memory, status) != Status::ok) task.answer.found = false;
    return {status, task.answer};
  }

  TANDEM_KERNEL Result<Answer<Key, Value>> ask(const Query<Key>& query) const {
    Answer<Key, Value> answer;
    const Status status = call(memory.link().channel, reader, query, answer);
    return {status, answer};
  }

  template <class Stop = NoStop>
  TANDEM_KERNEL Outcome write(const Change<Key, Value>& change, const Stop& stop = {}) const {
    Outcome outcome{Status::failed, false};
    if (!memory.admits(true, map.root) || !change.is_admitted(memory)) return outcome;
    if (memory.delegates()) return delegate(change);
    const ThreadSection section{memory.link()};
    with_peers(map.root, [&](Wave wave) {
      typename Structure::Write task{map, change};
      outcome = task.outcome(run_rounds(memory, wave, task, {pins()}, stop));
    });
    checked(memory, outcome.status);
    return outcome;
  }

 private:
  TANDEM_KERNEL bool pins() const {
    return !memory.is_settled() && (Structure::pins_when_lent || !memory.is_lent());
  }

  TANDEM_KERNEL Outcome delegate(const Change<Key, Value>& change) const {
    for (Patience patience{memory.control()};;) {
      Outcome outcome{};
      const Status status = call_firmly(memory.link().channel, map.root, writer, change, outcome);
      if (status != Status::ok) return {status, false};
      if (outcome.status != busy) return outcome;
      if (!patience.wait()) return {Status::stopped, false};
    }
  }
};

/// Performs kernels' `Request`s, which are all queries or all changes, with the CPU's own code.
template <class Structure, class Request>
class MapHandler final : public Handler {
 public:
  MapHandler(const Memory& memory, const Structure& map) : memory_{memory}, map_{map} {}

  void serve(std::span<Message> messages) override {
    struct Call {
      Request request;
      Message* message;
      unsigned rank;
    };
    thread_local std::vector<Call> gathered;
    std::vector<Call>& calls = gathered;
    calls.clear();
    for (Message& message : messages) {
      for (unsigned rank = 0; rank < message.lanes(); ++rank) {
        calls.push_back({message.request<Request>(rank), &message, rank});
      }
    }
    std::size_t answered = 0;
    const ThreadSection section{memory_.link(), !is_query};
    ThreadWrites<Structure> writes{memory_, map_};
    try {
      run_in_groups(
          memory_, map_, calls.size(),
          [&](std::size_t i) {
            return Intent<typename Structure::Key>{calls[i].request.key, !is_query};
          },
          [&](std::size_t i, typename Structure::Hint hint) {
            calls[i].message->reply(calls[i].rank, answer(writes, calls[i].request, hint));
            ++answered;
          });
    } catch (...) {
      // The changes that were made keep their replies.
      for (const Call& left : std::span{calls}.subspan(answered)) {
        left.message->fail(std::uint64_t{1} << left.rank, std::current_exception());
      }
    }
  }

 private:
  static constexpr bool is_query = std::is_same_v<Request, Query<typename Structure::Key>>;

  auto answer([[maybe_unused]] ThreadWrites<Structure>& writes, const Request& request,
              typename Structure::Hint hint) const {
    if constexpr (is_query) {
      typename Structure::Read task{map_, request, hint};
      run_alone(memory_, task, {.pin = false});
      return task.answer;
    } else {
      // Its kernel stays for the reply, and the requests in line could add up to a whole growth.
      if (stopped(memory_.control())) return Outcome{Status::stopped, false};
      return writes.run(request, hint, rounds_per_request);
    }
  }

  Memory memory_;
  Structure map_;
};

}  // namespace tandem::detail
