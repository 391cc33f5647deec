#pragma once

// What a static library defines for the tests.

#include <memory>

namespace tandem::test {

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};

std::unique_ptr<Shape> make_shape(int kind, int size);
int collatz_steps(unsigned number);

extern const int primes[6];
extern int tuning;

}  // namespace tandem::test
