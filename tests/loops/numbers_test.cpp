#include "on_device.hpp"

#include <array>
#include <cfenv>
#include <cmath>
#include <complex>
#include <random>
#include <tuple>

namespace tandem::test {
namespace {

/// Each element of `f(i)` must be within so many of its type's epsilons of the CPU's.
template <class F>
void expect_close(int count, double epsilons, const F& f) {
  const auto results = on_device(count, f);
  EXPECT_TRUE(ran_on_device());
  for (int i = 0; i < count; ++i) {
    const auto expected = f(i);
    for (std::size_t k = 0; k < expected.size(); ++k) {
      const auto size = std::abs(expected[k]);
      ASSERT_LE(std::abs((*results[i])[k] - expected[k]),
                epsilons * std::numeric_limits<decltype(size)>::epsilon() * size)
          << "item " << i << ", value " << k;
    }
  }
}

double fraction(int i, int k = 0) { return (scramble(i, k) + 0.5) / (1 << 28); }

TEST(Numbers, ExactOperationsAgreeToTheBit) {
  expect_same(500, [](int i) {
    const double x = (fraction(i) - 0.5) * 1000;
    const double y = fraction(i, 1);
    int exponent = 0;
    double whole = 0;
    return std::array<double, 17>{std::sqrt(float(y)),
                                  x * y + x,
                                  x / y,
                                  std::sqrt(y),
                                  std::fma(x, y, x),
                                  std::floor(x),
                                  std::round(x),
                                  std::fmod(x, y),
                                  std::remainder(x, y),
                                  std::frexp(x, &exponent),
                                  double(exponent),
                                  std::modf(x, &whole),
                                  whole,
                                  std::ldexp(x, i % 9),
                                  std::nextafter(x, y),
                                  double(std::lround(x)),
                                  float(x) * float(y) - float(x) / 3};
  });
}

template <class Real>
void check_functions() {
  expect_close(300, 16, [](int i) {
    const auto x = Real(fraction(i));
    return std::array{std::exp(x),   std::log(x),        std::sin(x),          std::cos(x),
                      std::tan(x),   std::pow(x, 1 + x), std::atan2(x, 1 - x), std::asin(x),
                      std::tanh(x),  std::cbrt(x),       std::erf(x),          std::tgamma(x),
                      std::log1p(x), std::expm1(x),      std::hypot(x, 2 * x), std::log2(x)};
  });
  expect_close(300, 32, [](int i) {
    const std::complex z{Real(4 * fraction(i) - 2), Real(4 * fraction(i, 1) - 2)};
    const std::complex w{Real(fraction(i, 2)), Real(-fraction(i, 3))};
    return std::array{z * w,        z / w,          std::exp(z),
                      std::log(z),  std::sqrt(z),   std::sin(z),
                      std::cos(z),  std::tan(z),    std::sinh(z),
                      std::tanh(z), std::pow(z, w), std::polar(std::abs(z), std::arg(w))};
  });
}

TEST(Numbers, RealAndComplexFunctionsAreClose) {
  check_functions<double>();
  check_functions<float>();
}

TEST(Numbers, LongDoubleAgreesToTheBit) {
  std::vector<long double> values(2001);
  for (int i = 0; i <= 2000; ++i) {
    const long double wide = fraction(i) + fraction(i, 1) * 0x1p-28L + fraction(i, 2) * 0x1p-56L;
    // Some are equal or opposite but for their last bits, and some differ beyond all of them.
    values[i] =
        i % 50 == 0 ? 0 : std::ldexp(i % 3 == 0 ? -wide : wide, int(scramble(i, 3) % 140) - 90);
    if (i % 7 == 1) values[i] = std::nextafter(-values[i - 1], 1.0L) + 0x1p-90L;
  }
  expect_same(2000, [&](int i) {
    const long double x = values[i];
    const long double y = values[i + 1];
    return std::tuple{x + y,
                      x - y,
                      x * y,
                      y != 0 ? x / y : 0,
                      x < y,
                      x == -y,
                      double(x),
                      float(y),
                      long(x),
                      static_cast<long double>(-1L - scramble(i) * 0x7654321L),
                      std::fabs(x) + fraction(i)};
  });
}

TEST(Numbers, AnotherRoundingModeKeepsTheLoopOnTheCpu) {
  std::fesetround(FE_UPWARD);
  parallel_for(0, 10, [](int) {}, On::gpu);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(last_loop().cpu_items, 10U);
}

TEST(Numbers, RandomEnginesAndDistributions) {
  expect_same(100, [](int i) {
    std::mt19937 narrow(i);
    std::mt19937_64 wide(i);
    std::minstd_rand simple(i + 1);
    std::array<int, 9> order{1, 2, 3, 4, 5, 6, 7, 8, 9};
    std::shuffle(order.begin(), order.end(), wide);
    return std::tuple{std::uniform_real_distribution<double>{}(narrow),
                      std::uniform_real_distribution<float>{}(wide),
                      std::uniform_real_distribution<double>{-1, 1}(simple),
                      std::uniform_int_distribution{0, i}(narrow),
                      std::bernoulli_distribution{0.3}(simple),
                      order};
  });
  expect_close(100, 1e4, [](int i) {
    std::mt19937 engine(i);
    return std::array{std::normal_distribution{9.0}(engine),
                      std::exponential_distribution{}(engine), std::gamma_distribution{2.5}(engine),
                      double(std::poisson_distribution{4.0}(engine))};
  });
}

}  // namespace
}  // namespace tandem::test
