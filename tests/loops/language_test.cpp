#include "elsewhere.hpp"
#include "on_device.hpp"

#include <alloca.h>

#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <tuple>
#include <variant>

namespace tandem::test {
namespace {

std::array<int, 64> written;
const char* const colours[] = {"red", "green", "blue"};

TEST(Language, GlobalsTablesAndLiterals) {
  for (tuning = 1; tuning < 4; ++tuning) {
    expect_same(64, [](int i) {
      return std::pair{primes[i % 6] * tuning + colours[i % 3][2], colours[i % 3]};
    });
  }
  parallel_for(0, 64, [](int i) { written[i] = i + 1; }, On::gpu);
  EXPECT_TRUE(ran_on_device());
  for (int i = 0; i < 64; ++i) EXPECT_EQ(written[i], i + 1);
}

TEST(Language, SmallStoresToTheCallersStack) {
  std::array<char, 41> text{};
  text.fill('-');
  parallel_for(0, 41, 2, [&](int i) { text[i] = '+'; }, On::gpu);
  EXPECT_TRUE(ran_on_device());
  for (int i = 0; i < 41; ++i) EXPECT_EQ(text[i], i % 2 == 0 ? '+' : '-');
}

TEST(Language, FunctionsAndVirtualCallsOfAStaticLibrary) {
  std::vector<std::unique_ptr<Shape>> shapes(200);
  for (int i = 0; i < 200; ++i) shapes[i] = make_shape(i, i);
  expect_same(200, [&](int i) { return shapes[i]->area() + collatz_steps(i); });
  // The CPU calls and deletes what items made, and items what the CPU made.
  parallel_for(0, 200, [&](int i) { shapes[i] = make_shape(i + 1, i); }, On::gpu);
  EXPECT_TRUE(ran_on_device());
  for (int i = 0; i < 200; ++i) EXPECT_EQ(shapes[i]->area(), make_shape(i + 1, i)->area());
}

int twice(int x) { return 2 * x; }
int negated(int x) { return -x; }

struct Meter {
  virtual ~Meter() = default;
  virtual int scaled(int x) const { return x * factor; }
  int shifted(int x) const { return x + offset; }
  int factor = 3;
  int offset = 5;
};

struct FineMeter : Meter {
  int scaled(int x) const override { return x * factor * 10; }
};

TEST(Language, FunctionAndMemberPointers) {
  const std::vector<int (*)(int)> plain{twice, negated};
  const std::vector<double (*)(double)> of_libm{::floor, ::sqrt};
  const std::vector<int (Meter::*)(int) const> methods{&Meter::scaled, &Meter::shifted};
  const std::vector<int Meter::*> fields{&Meter::factor, &Meter::offset};
  const std::unique_ptr<Meter> meter = std::make_unique<FineMeter>();
  expect_same(64, [&](int i) {
    return std::tuple{plain[i % 2](i), of_libm[i % 2](i + 0.5), (*meter.*methods[i % 2])(i),
                      *meter.*fields[i % 2], i % 3 == 0 ? &twice : &negated};
  });
}

TEST(Language, StdFunctionsAreCalledCopiedAndMade) {
  const std::vector<int> table{4, 5, 6};
  const std::vector<std::function<int(int)>> rules{twice, [table](int x) { return table[x % 3]; }};
  expect_same(64, [&](int i) {
    const std::function<int(int)> copy = rules[i % 2];
    const std::function<int(int)> sum = [&](int x) { return x == 0 ? 0 : copy(x) + sum(x - 1); };
    return sum(i);
  });
}

struct Top {
  virtual ~Top() = default;
};
struct Left : virtual Top {
  int left = 1;
};
struct Right : virtual Top {
  int right = 2;
};
struct Diamond : Left, Right {};
struct Apart {
  virtual ~Apart() = default;
};
struct Open : Diamond, Apart {};
struct Closed : Left, private Apart {};
struct First : Apart {};
struct Second : Apart {};
struct Doubled : First, Second, Right {};

TEST(Language, DynamicCastDownAcrossAndInVain) {
  Left left;
  Diamond diamond;
  Open open;
  Closed closed;
  Doubled doubled;
  const std::vector<Top*> tops{&left, &diamond, &open, &closed, &doubled};
  const std::vector<Apart*> aparts{&open, static_cast<First*>(&doubled),
                                   static_cast<Second*>(&doubled)};
  expect_same(15, [&](int i) {
    Top* const top = tops[i % 5];
    Apart* const apart = aparts[i % 3];
    return std::array<void*, 11>{dynamic_cast<Left*>(top),
                                 dynamic_cast<Right*>(top),
                                 dynamic_cast<Diamond*>(top),
                                 dynamic_cast<Apart*>(top),
                                 dynamic_cast<First*>(top),
                                 dynamic_cast<void*>(top),
                                 dynamic_cast<First*>(apart),
                                 dynamic_cast<Second*>(apart),
                                 dynamic_cast<Doubled*>(apart),
                                 dynamic_cast<Top*>(apart),
                                 typeid(*top) == typeid(Open) ? top : nullptr};
  });
}

double odd_walk(int depth, const int* above, float weight);

long even_walk(int depth, const int* above) {
  const std::array<int, 3> own{depth, *above, depth * *above % 11};
  if (depth <= 0) return own[2] + *above;
  return long(odd_walk(depth - 1, &own[depth % 3], 0.5F)) +
         even_walk(depth - 3, &own[2]) * own[1] % 1009;
}

double odd_walk(int depth, const int* above, float weight) {
  const int own = *above + 1;
  return weight * double(even_walk(depth - 1, &own)) + own;
}

unsigned deep(unsigned depth) { return depth == 0 ? 1 : scramble(deep(depth - 1), depth); }

TEST(Language, RecursionThatIsMutualOrDeep) {
  expect_same(20, [](int i) { return even_walk(i, &i); });
  expect_same(4, [](int i) { return deep(5000 * i); });
}

[[gnu::noinline]] std::pair<long, double> both_halves(int n) { return {n * 3L, n / 4.0}; }

/// Values of every width outlive its calls.
double mixed_walk(int depth, unsigned seed) {
  if (depth == 0) return seed % 7;
  using Floats = float __attribute__((vector_size(12)));
  const auto pair = both_halves(int(seed % 100));
  const Floats floats{float(seed % 5), float(depth), 0.5F};
  const auto wide = static_cast<unsigned __int128>(scramble(seed)) << 70 | seed;
  const auto narrow = static_cast<signed char>(scramble(seed, 1));
  const long double extended = seed / 3.0L;
  const double left = mixed_walk(depth - 1, scramble(seed, 2));
  const double right = narrow < 0 ? mixed_walk(depth - 1, unsigned(left)) : pair.second;
  return double(long(extended + left) % 1000 + pair.first) +
         (floats * float(right))[narrow & 1] / 64 +
         double(unsigned(wide >> (long(right) & 63)) % 100);
}

TEST(Language, RecursionKeepsValuesOfEveryKind) {
  expect_same(200, [](int i) { return mixed_walk(i % 7, i); });
}

TEST(Language, BlocksMoveOverThemselvesAtAnyAlignment) {
  expect_same(3000, [](int i) {
    std::vector<unsigned char> bytes(1400);
    for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = scramble(at);
    const auto pick = [&](unsigned which) { return scramble(i, which) % 700 & -(1U << i % 4); };
    std::memmove(&bytes[pick(0)], &bytes[pick(1)], pick(2));
    return bytes;
  });
}

struct Large {
  std::array<long, 40> words;
};

[[gnu::noinline]] long spoil(Large copy, int i) {
  return copy.words[i % 40] = -copy.words[(i + 1) % 40];
}

TEST(Language, ValuesVariantsAndStacksOfAnySize) {
  Large large{};
  for (int i = 0; i < 40; ++i) large.words[i] = scramble(i);
  expect_same(80, [&](int i) {
    auto* const bytes = static_cast<char*>(alloca(i + 1));
    std::memset(bytes, i, i + 1);
    const std::variant<int, double> either = i % 2 == 0 ? std::variant<int, double>{i} : 0.5 * i;
    return std::tuple{spoil(large, i), large.words[i % 40], bytes[scramble(i) % (i + 1)],
                      std::visit([](auto x) { return double(x + x); }, either)};
  });
}

TEST(Language, WideIntegersAndPackedMembers) {
  struct [[gnu::packed]] Packed {
    char tag;
    long wide;
    unsigned bits : 11;
  };
  std::vector<Packed> all(100);
  parallel_for(
      0, 100,
      [&](int i) {
        __extension__ const auto product = static_cast<unsigned __int128>(~0UL - i) * (~0UL / 3);
        all[i] = {char(i), long(product / (i + 7) >> 20), unsigned(i * 19)};
      },
      On::gpu);
  EXPECT_TRUE(ran_on_device());
  for (int i = 0; i < 100; ++i) {
    __extension__ const auto product = static_cast<unsigned __int128>(~0UL - i) * (~0UL / 3);
    EXPECT_TRUE(all[i].tag == i && all[i].wide == long(product / (i + 7) >> 20) &&
                all[i].bits == i * 19U);
  }
}

}  // namespace
}  // namespace tandem::test
