// libc's functions on memory and on strings.

#include "library/library.hpp"

#include <cstring>

using std::size_t;

namespace {

using Byte = unsigned char;
using Word = std::uint64_t;

bool are_word_aligned(const void* a, const void* b) {
  return (reinterpret_cast<std::uintptr_t>(a) | reinterpret_cast<std::uintptr_t>(b)) %
             sizeof(Word) ==
         0;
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
  const size_t words = are_word_aligned(to, from) ? bytes / sizeof(Word) : 0;
  const auto copy_word = [&](size_t i) {
    static_cast<Word*>(to)[i] = static_cast<const Word*>(from)[i];
  };
  const auto copy_byte = [&](size_t i) {
    static_cast<Byte*>(to)[i] = static_cast<const Byte*>(from)[i];
  };
  if (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from) >= bytes) {
    for (size_t i = 0; i < words; ++i) copy_word(i);
    for (size_t i = words * sizeof(Word); i < bytes; ++i) copy_byte(i);
  } else {
    for (size_t i = bytes; i-- > words * sizeof(Word);) copy_byte(i);
    for (size_t i = words; i-- > 0;) copy_word(i);
  }
  return to;
}

void* memcpy(void* to, const void* from, size_t bytes) noexcept { return memmove(to, from, bytes); }

void* memset(void* to, int value, size_t bytes) noexcept {
  const size_t words = are_word_aligned(to, to) ? bytes / sizeof(Word) : 0;
  for (size_t i = 0; i < words; ++i)
    static_cast<Word*>(to)[i] = Byte(value) * Word{0x0101010101010101};
  for (size_t i = words * sizeof(Word); i < bytes; ++i) static_cast<Byte*>(to)[i] = Byte(value);
  return to;
}

int memcmp(const void* a, const void* b, size_t bytes) noexcept {
  for (size_t i = 0; i < bytes; ++i) {
    const int difference = static_cast<const Byte*>(a)[i] - static_cast<const Byte*>(b)[i];
    if (difference != 0) return difference;
  }
  return 0;
}

int bcmp(const void* a, const void* b, size_t bytes) noexcept { return memcmp(a, b, bytes); }

size_t strnlen(const char* text, size_t most) noexcept {
  size_t length = 0;
  while (length < most && text[length] != '\0') ++length;
  return length;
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
