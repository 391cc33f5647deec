#include "elsewhere.hpp"

namespace tandem::test {
namespace {

struct Square : Shape {
  explicit Square(int length) : side{length} {}
  int area() const override { return side * side; }
  int side;
};

struct Pair : Shape {
  explicit Pair(int size) : left{make_shape(size, size / 2)}, right{make_shape(0, size)} {}
  int area() const override { return left->area() + right->area(); }
  std::unique_ptr<Shape> left;
  std::unique_ptr<Shape> right;
};

}  // namespace

const int primes[6] = {2, 3, 5, 7, 11, 13};
int tuning = 1;

std::unique_ptr<Shape> make_shape(int kind, int size) {
  if (kind % 2 == 0) return std::make_unique<Square>(size);
  return std::make_unique<Pair>(size);
}

int collatz_steps(unsigned number) {
  return number <= 1 ? 0 : 1 + collatz_steps(number % 2 == 0 ? number / 2 : 3 * number + 1);
}

}  // namespace tandem::test
