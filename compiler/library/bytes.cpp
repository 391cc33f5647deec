// libc's functions on memory and on strings.

#include "library/library.hpp"
#include "loops/launch_layout.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

using std::size_t;

namespace {

using Byte = unsigned char;
using Word = std::uint64_t;

constexpr Word ones = 0x0101010101010101;

size_t misalignment(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) % sizeof(Word);
}

/// From 1 to 8 bytes. Each access costs a translation, and an aligned word lies within one page.
Word read_bytes(const Byte* first, size_t count) {
  const size_t skipped = misalignment(first);
  const auto* const words =
      reinterpret_cast<const Word*>(reinterpret_cast<std::uintptr_t>(first) - skipped);
  Word bytes = words[0] >> 8 * skipped;
  if (skipped + count > sizeof(Word)) bytes |= words[1] << 8 * (sizeof(Word) - skipped);
  return bytes & ~Word{0} >> 8 * (sizeof(Word) - count);
}

/// The most, of 1, 4 or 8, that one aligned store can take of `count` bytes. `edge` is the address
/// at which they begin, or end.
size_t step_at(const Byte* edge, size_t count) {
  return count >= 8 && misalignment(edge) == 0       ? 8
         : count >= 4 && misalignment(edge) % 4 == 0 ? 4
                                                     : 1;
}

void write_bytes(Byte* first, size_t step, Word bytes) {
  if (step == 8) {
    *reinterpret_cast<Word*>(first) = bytes;
  } else if (step == 4) {
    *reinterpret_cast<std::uint32_t*>(first) = std::uint32_t(bytes);
  } else {
    *first = Byte(bytes);
  }
}

int compare_text(const char* a, const char* b, size_t most) {
  for (size_t i = 0; i < most; ++i) {
    if (a[i] != b[i] || a[i] == '\0') return Byte(a[i]) - Byte(b[i]);
  }
  return 0;
}

}  // namespace

extern "C" {

void* memmove(void* to, const void* from, size_t bytes) noexcept {
  auto* const target = static_cast<Byte*>(to);
  const auto to_address = reinterpret_cast<std::uintptr_t>(to);
  const auto from_address = reinterpret_cast<std::uintptr_t>(from);
  const bool ascends = to_address - from_address >= bytes;
  const bool has_words = (to_address | from_address | bytes) % 4 == 0;
  for (size_t left = bytes, step = 0; left != 0; left -= step) {
    step = has_words ? std::min(left, tandem::detail::loops::widest_access)
                     : step_at(target + (ascends ? bytes - left : left), left);
    const size_t at = ascends ? bytes - left : left - step;
    if (has_words) {
      tandem_item_move(to_address + at, from_address + at, step);
    } else {
      write_bytes(target + at, step, read_bytes(static_cast<const Byte*>(from) + at, step));
    }
  }
  return to;
}

void* memcpy(void* to, const void* from, size_t bytes) noexcept { return memmove(to, from, bytes); }

void* memset(void* to, int value, size_t bytes) noexcept {
  for (size_t at = 0, step = 0; at != bytes; at += step) {
    step = step_at(static_cast<Byte*>(to) + at, bytes - at);
    write_bytes(static_cast<Byte*>(to) + at, step, Byte(value) * ones);
  }
  return to;
}

int memcmp(const void* a, const void* b, size_t bytes) noexcept {
  for (size_t at = 0; at < bytes; at += sizeof(Word)) {
    const size_t count = std::min(bytes - at, sizeof(Word));
    const Word left = read_bytes(static_cast<const Byte*>(a) + at, count);
    const Word right = read_bytes(static_cast<const Byte*>(b) + at, count);
    if (left == right) continue;
    const int shift = std::countr_zero(left ^ right) / 8 * 8;
    return Byte(left >> shift) - Byte(right >> shift);
  }
  return 0;
}

int bcmp(const void* a, const void* b, size_t bytes) noexcept { return memcmp(a, b, bytes); }

size_t strnlen(const char* text, size_t most) noexcept {
  for (size_t length = 0, count = 0; length < most; length += count) {
    count = std::min(most - length, sizeof(Word) - misalignment(text + length));
    const Word bytes = read_bytes(reinterpret_cast<const Byte*>(text) + length, count);
    // The lowest bit of this is in the first byte that is 0, and those past `count` are.
    const size_t zero = size_t(std::countr_zero((bytes - ones) & ~bytes & ones << 7)) / 8;
    if (zero < count) return length + zero;
  }
  return most;
}

size_t strlen(const char* text) noexcept { return strnlen(text, ~size_t{0}); }
int strcmp(const char* a, const char* b) noexcept { return compare_text(a, b, ~size_t{0}); }
int strncmp(const char* a, const char* b, size_t most) noexcept { return compare_text(a, b, most); }

char* stpcpy(char* to, const char* from) noexcept {
  while ((*to = *from++) != '\0') ++to;
  return to;
}

char* strcpy(char* to, const char* from) noexcept { return stpcpy(to, from), to; }
char* strcat(char* to, const char* from) noexcept { return stpcpy(to + strlen(to), from), to; }

char* strncpy(char* to, const char* from, size_t bytes) noexcept {
  const size_t length = strnlen(from, bytes);
  memset(to + length, 0, bytes - length);
  return static_cast<char*>(memcpy(to, from, length));
}

// What _FORTIFY_SOURCE makes of memmove, memcpy and memset. `room` is the target's size.
void* __memmove_chk(void* to, const void* from, size_t bytes, size_t room) noexcept {
  if (bytes > room) tandem_decline();
  return memmove(to, from, bytes);
}

void* __memcpy_chk(void* to, const void* from, size_t bytes, size_t room) noexcept {
  return __memmove_chk(to, from, bytes, room);
}

void* __memset_chk(void* to, int value, size_t bytes, size_t room) noexcept {
  if (bytes > room) tandem_decline();
  return memset(to, value, bytes);
}

int sched_yield() noexcept { return 0; }

}  // extern "C"

// C++ overloads these four.
const void* find_byte(const void* bytes, int wanted, size_t count) TANDEM_REPLACES(memchr);
const char* find_first(const char* text, int wanted) TANDEM_REPLACES(strchr);
const char* find_last(const char* text, int wanted) TANDEM_REPLACES(strrchr);
const char* find_text(const char* text, const char* wanted) TANDEM_REPLACES(strstr);

const void* find_byte(const void* bytes, int wanted, size_t count) {
  for (const auto* at = static_cast<const Byte*>(bytes); count-- > 0; ++at) {
    if (*at == Byte(wanted)) return at;
  }
  return nullptr;
}

const char* find_first(const char* text, int wanted) {
  return static_cast<const char*>(find_byte(text, wanted, strlen(text) + 1));
}

const char* find_last(const char* text, int wanted) {
  for (size_t i = strlen(text) + 1; i-- > 0;) {
    if (text[i] == char(wanted)) return text + i;
  }
  return nullptr;
}

const char* find_text(const char* text, const char* wanted) {
  const size_t length = strlen(wanted);
  for (; compare_text(text, wanted, length) != 0; ++text) {
    if (*text == '\0') return nullptr;
  }
  return text;
}
