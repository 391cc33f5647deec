// libm's complex functions, for values far from overflow. Infinities, NaNs and the like go to the
// CPU. Those of `float` are worked out in `double`.

#include "library/library.hpp"

#include <cmath>

namespace {

__extension__ using Complex = _Complex double;
__extension__ using ComplexFloat = _Complex float;

struct Parts {
  double re;
  double im;
};

Parts moderate(Complex z, double most = 1e150) {
  const Parts parts{__real__ z, __imag__ z};
  const auto is_moderate = [&](double x) {
    return x == 0 || (std::abs(x) > 1e-150 && std::abs(x) < most);
  };
  if (!is_moderate(parts.re) || !is_moderate(parts.im)) tandem_decline();
  return parts;
}

Complex make_complex(double re, double im) { return __builtin_complex(re, im); }
Complex times_i(Complex z) { return make_complex(-__imag__ z, __real__ z); }
Complex over_i(Complex z) { return make_complex(__imag__ z, -__real__ z); }

/// `z`, whose real part `exp` will be taken of.
Parts exponent_parts(Complex z) {
  if (std::abs(__real__ z) > 300) tandem_decline();
  return moderate(z);
}

// Smith's method.
Complex divide(Complex top, Complex bottom) {
  const auto [a, b] = moderate(top);
  const auto [c, d] = moderate(bottom);
  if (c == 0 && d == 0) tandem_decline();
  if (std::abs(c) < std::abs(d)) {
    const double ratio = c / d;
    const double scale = c * ratio + d;
    return make_complex((a * ratio + b) / scale, (b * ratio - a) / scale);
  }
  const double ratio = d / c;
  const double scale = d * ratio + c;
  return make_complex((b * ratio + a) / scale, (b - a * ratio) / scale);
}

Complex complex_exp(Complex z) {
  const auto [re, im] = exponent_parts(z);
  return make_complex(std::exp(re) * std::cos(im), std::exp(re) * std::sin(im));
}

Complex complex_log(Complex z) {
  const auto [re, im] = moderate(z);
  if (re == 0 && im == 0) tandem_decline();
  const double size = std::hypot(re, im);
  if (size < 0.5 || size > 2) return make_complex(std::log(size), std::atan2(im, re));
  // Near the unit circle, the digits that count are those that rounding the squares would lose.
  const double large = std::fmax(re * re, im * im);
  const double small = std::fmin(re * re, im * im);
  const double lost = std::fma(re, re, -(re * re)) + std::fma(im, im, -(im * im));
  const double excess = (large - 0.5) + (small - 0.5);
  const double exact = large < 0.5 ? excess : (large - 1) + small;
  return make_complex(std::log1p(exact + lost) / 2, std::atan2(im, re));
}

Complex complex_sqrt(Complex z) {
  const auto [re, im] = moderate(z);
  if (re == 0 && im == 0) return make_complex(0, im);
  const double large = std::sqrt((std::abs(re) + std::hypot(re, im)) / 2);
  const double small = std::abs(im) / (2 * large);
  return re >= 0 ? make_complex(large, std::copysign(small, im))
                 : make_complex(small, std::copysign(large, im));
}

Complex complex_sinh(Complex z) {
  const auto [re, im] = exponent_parts(z);
  return make_complex(std::sinh(re) * std::cos(im), std::cosh(re) * std::sin(im));
}

Complex complex_cosh(Complex z) {
  const auto [re, im] = exponent_parts(z);
  return make_complex(std::cosh(re) * std::cos(im), std::sinh(re) * std::sin(im));
}

Complex complex_tanh(Complex z) {
  const auto [re, im] = exponent_parts(z);
  const double scale = std::sinh(re) * std::sinh(re) + std::cos(im) * std::cos(im);
  return make_complex(std::sinh(re) * std::cosh(re) / scale, std::sin(im) * std::cos(im) / scale);
}

Complex complex_sin(Complex z) { return over_i(complex_sinh(times_i(z))); }
Complex complex_cos(Complex z) { return complex_cosh(times_i(z)); }
Complex complex_tan(Complex z) { return over_i(complex_tanh(times_i(z))); }

}  // namespace

#define TANDEM_COMPLEX_FUNCTION(name)                      \
  Complex c##name(Complex z) { return complex_##name(z); } \
  ComplexFloat c##name##f(ComplexFloat z) { return ComplexFloat(complex_##name(z)); }

extern "C" {

TANDEM_COMPLEX_FUNCTION(exp)
TANDEM_COMPLEX_FUNCTION(log)
TANDEM_COMPLEX_FUNCTION(sqrt)
TANDEM_COMPLEX_FUNCTION(sin)
TANDEM_COMPLEX_FUNCTION(cos)
TANDEM_COMPLEX_FUNCTION(tan)
TANDEM_COMPLEX_FUNCTION(sinh)
TANDEM_COMPLEX_FUNCTION(cosh)
TANDEM_COMPLEX_FUNCTION(tanh)

double cabs(Complex z) { return std::hypot(__real__ z, __imag__ z); }
float cabsf(ComplexFloat z) { return std::hypot(__real__ z, __imag__ z); }
double carg(Complex z) { return std::atan2(__imag__ z, __real__ z); }
float cargf(ComplexFloat z) { return std::atan2(__imag__ z, __real__ z); }
Complex cpow(Complex z, Complex power) { return complex_exp(power * complex_log(z)); }
ComplexFloat cpowf(ComplexFloat z, ComplexFloat power) { return ComplexFloat(cpow(z, power)); }

Complex __divdc3(double a, double b, double c, double d) {
  return divide(make_complex(a, b), make_complex(c, d));
}

ComplexFloat __divsc3(float a, float b, float c, float d) {
  return ComplexFloat(__divdc3(a, b, c, d));
}

}  // extern "C"
