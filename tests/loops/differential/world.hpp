#pragma once

// What the random programs work on. An item has an odd number of bytes between its neighbours', so
// that a merge which is too wide shows.

#include <tandem/loops.hpp>

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

namespace tandem::test {

using Word = std::uint64_t;
using Byte = unsigned char;

/// Every pointer of a program leads to at least so many bytes.
inline constexpr std::size_t span_bytes = 77;
inline constexpr int world_items = 96;

struct Kept {
  std::vector<Byte> bytes;
  std::unique_ptr<Kept> next;
};

struct Place {
  Byte* in_heap;
  Byte* on_stack;
  std::unique_ptr<Kept>& kept;
  const std::vector<Word>& table;
  std::atomic<Word>& total;
  int calls_left = 60;
};

/// Runs one program's own loop, with an item for each place.
using Program = void (*)(std::span<Place> places, std::span<Word> results, On side);

/// The generator writes it.
std::span<const Program> programs();

template <Word (*start)(Place&, Byte*, Word, Word)>
void run_program(std::span<Place> places, std::span<Word> results, On side) {
  parallel_for(
      std::size_t{0}, places.size(),
      [&](std::size_t i) {
        Place place = places[i];
        results[i] = start(place, place.in_heap, i * 0x9e3779b97f4a7c15, results[i]);
      },
      side);
}

template <class T>
Word get(const Byte* p, Word at) {
  T value;
  std::memcpy(&value, p + at % (span_bytes - sizeof value + 1), sizeof value);
  return Word(value);
}

template <class T>
void put(Byte* p, Word at, Word word) {
  const auto value = T(word);
  std::memcpy(p + at % (span_bytes - sizeof value + 1), &value, sizeof value);
}

/// By way of a local array that is indexed at run time.
template <class T>
Word juggle(Word a, Word b) {
  std::array<T, 4> local{T(a), T(b), T(a + b), 1};
  local[a % 4] ^= local[b % 4];
  return Word(local[(a >> 8) % 4]);
}

inline void keep(Place& place, const Byte* p, Word bytes) {
  auto kept = std::make_unique<Kept>(Kept{{p, p + bytes % span_bytes}, std::move(place.kept)});
  kept->bytes.resize(span_bytes + bytes % 300, Byte(bytes));
  place.kept = std::move(kept);
}

}  // namespace tandem::test
