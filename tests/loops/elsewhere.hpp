#pragma once

// What a static and a shared library define for the tests.

#include <memory>
#include <vector>

namespace tandem::test {

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};

std::unique_ptr<Shape> make_shape(int kind, int size);
int collatz_steps(unsigned number);

extern const int primes[6];
extern int tuning;

void append_in_shared_library(std::vector<std::vector<int>>& rows, int value);

}  // namespace tandem::test
