// The x87's 80-bit arithmetic, rounded to nearest as it does, for zeros and normal numbers. The
// pass in long_double.cpp calls these.

#include "library/library.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace {

/// The significand, and then the sign and the exponent.
using Bits80 [[gnu::vector_size(16)]] = std::uint64_t;
__extension__ using Wide = unsigned __int128;

constexpr int exponent_bias = 16383 + 63;

/// It is `significand * 2^exponent`. Unless that is zero, the significand's top bit is set.
struct Unpacked {
  bool is_negative;
  int exponent;
  std::uint64_t significand;
};

Unpacked unpack(Bits80 x) {
  const int field = int(x[1] & 0x7fff);
  if (field == 0 ? x[0] != 0 : field == 0x7fff || x[0] >> 63 == 0) tandem_decline();
  return {(x[1] & 0x8000) != 0, field - exponent_bias, x[0]};
}

int width_of(Wide value) {
  const auto high = std::uint64_t(value >> 64);
  return int(high != 0 ? 64 + std::bit_width(high) : std::bit_width(std::uint64_t(value)));
}

/// `value / 2^shift`, to the nearest and then to the even. `shift` is from 1 to 127.
Wide shift_rounding(Wide value, int shift) {
  const Wide kept = value >> shift;
  const Wide rest = value - (kept << shift);
  const Wide half = Wide{1} << (shift - 1);
  return kept + (rest > half || (rest == half && (kept & 1) != 0) ? 1 : 0);
}

Bits80 pack(bool is_negative, int exponent, Wide value) {
  const std::uint64_t sign = is_negative ? 0x8000 : 0;
  if (value == 0) return Bits80{0, sign};
  int shift = width_of(value) - 64;
  value = shift > 0 ? shift_rounding(value, shift) : value << -shift;
  if (value >> 64 != 0) value >>= 1, ++shift;
  const int field = exponent + shift + exponent_bias;
  if (field <= 0 || field >= 0x7fff) tandem_decline();
  return Bits80{std::uint64_t(value), sign | unsigned(field)};
}

bool is_smaller(const Unpacked& a, const Unpacked& b) {
  return a.exponent != b.exponent ? a.exponent < b.exponent : a.significand < b.significand;
}

}  // namespace

extern "C" {

Bits80 tandem_f80_add(Bits80 x, Bits80 y) {
  Unpacked a = unpack(x);
  Unpacked b = unpack(y);
  if (is_smaller(a, b)) std::swap(a, b);
  const Wide large = Wide{a.significand} << 63;
  Wide small = Wide{b.significand} << 63;
  // Its last bit stands for all that is shifted out.
  const int shift = a.exponent - b.exponent < 127 ? a.exponent - b.exponent : 127;
  small = small >> shift | (small >> shift << shift != small ? 1 : 0);
  const Wide sum = a.is_negative == b.is_negative ? large + small : large - small;
  return pack(sum == 0 ? a.is_negative && b.is_negative : a.is_negative, a.exponent - 63, sum);
}

Bits80 tandem_f80_multiply(Bits80 x, Bits80 y) {
  const Unpacked a = unpack(x);
  const Unpacked b = unpack(y);
  return pack(a.is_negative != b.is_negative, a.exponent + b.exponent,
              Wide{a.significand} * b.significand);
}

Bits80 tandem_f80_divide(Bits80 x, Bits80 y) {
  const Unpacked a = unpack(x);
  const Unpacked b = unpack(y);
  // The optimiser may divide before the program has tested the divisor.
  if (b.significand == 0 && a.significand == 0) return Bits80{std::uint64_t{3} << 62, 0xffff};
  if (b.significand == 0) return Bits80{std::uint64_t{1} << 63, ((x[1] ^ y[1]) & 0x8000) | 0x7fff};
  constexpr int digits = 68;
  Wide quotient = 0;
  Wide rest = a.significand;
  for (int i = 0; i < digits; ++i, rest <<= 1) {
    quotient = quotient << 1 | (rest >= b.significand ? 1 : 0);
    if (rest >= b.significand) rest -= b.significand;
  }
  return pack(a.is_negative != b.is_negative, a.exponent - b.exponent - (digits - 1),
              quotient | (rest != 0 ? 1 : 0));
}

/// -1, 0 or 1.
int tandem_f80_compare(Bits80 x, Bits80 y) {
  const Unpacked a = unpack(x);
  const Unpacked b = unpack(y);
  if (a.significand == 0 && b.significand == 0) return 0;
  const int sign = a.is_negative ? -1 : 1;
  if (a.is_negative != b.is_negative || is_smaller(b, a)) return sign;
  return is_smaller(a, b) ? -sign : 0;
}

Bits80 tandem_f80_from_unsigned(std::uint64_t x) { return pack(false, 0, x); }

Bits80 tandem_f80_from_signed(std::int64_t x) {
  return pack(x < 0, 0, x < 0 ? -std::uint64_t(x) : std::uint64_t(x));
}

Bits80 tandem_f80_from_double(double x) {
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const int field = int(bits >> 52 & 0x7ff);
  if (field == 0x7ff) tandem_decline();
  const std::uint64_t fraction = bits << 12 >> 12;
  return field == 0 ? pack(bits >> 63 != 0, -1074, fraction)
                    : pack(bits >> 63 != 0, field - 1075, fraction | std::uint64_t{1} << 52);
}

/// Toward zero, in two's complement.
std::uint64_t tandem_f80_to_integer(Bits80 x) {
  const Unpacked a = unpack(x);
  if (a.exponent > 0) tandem_decline();
  const std::uint64_t size = a.exponent > -64 ? a.significand >> -a.exponent : 0;
  return a.is_negative ? -size : size;
}

/// Rounded once, to a normal number of `digits` bits whose exponent is within `range`.
double tandem_f80_to_double(Bits80 x, int digits, int range) {
  const Unpacked a = unpack(x);
  if (a.significand == 0) return a.is_negative ? -0.0 : 0.0;
  if (a.exponent + 63 < -range || a.exponent + 63 > range) tandem_decline();
  const auto size = double(std::uint64_t(shift_rounding(a.significand, 64 - digits)));
  return std::ldexp(a.is_negative ? -size : size, a.exponent + 64 - digits);
}

}  // extern "C"
