#include "on_device.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <Eigen/Dense>
#include <nlohmann/json.hpp>

namespace tandem::test {
namespace {

template <class Matrix>
Matrix filled(int seed, int size) {
  return Matrix::NullaryExpr(size, size, [&](Eigen::Index row, Eigen::Index column) {
    return typename Matrix::Scalar(scramble(seed, row * size + column) % 19) +
           (row == column ? 99 : 0);
  });
}

TEST(Libraries, EigenWithItsVectorCode) {
  expect_same(50, [](int i) {
    const auto a = filled<Eigen::Matrix4f>(i, 4);
    return std::tuple{Eigen::Matrix4f{a * a.inverse().cwiseMax(0.001F)}, a.minCoeff(),
                      a.cast<int>().sum()};
  });
  const auto solve = [](int i) {
    const auto a = filled<Eigen::MatrixXd>(i, 3 + i % 6);
    return Eigen::VectorXd{a.partialPivLu().solve(a.col(0) + a.col(1))};
  };
  solve(5);  // Eigen asks the CPU for its cache sizes once.
  expect_same(50, solve);
  expect_same(50, [](int i) {
    const auto a = filled<Eigen::Matrix3d>(i, 3);
    return Eigen::Vector3d{
        Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>{a + a.transpose()}.eigenvalues()};
  });
}

TEST(Libraries, AbseilsFlatMapsAreReadAndBuilt) {
  absl::flat_hash_map<long, int> table;
  for (int i = 0; i < 3000; i += 3) table[scramble(i)] = i;
  expect_same(3000, [&](int i) {
    const auto found = table.find(scramble(i));
    return found != table.end() ? found->second : -1;
  });
#if !defined(NDEBUG)
  GTEST_SKIP() << "a debug build of abseil inserts by way of its binary";
#endif
  expect_same(100, [](int i) {
    absl::flat_hash_set<unsigned> seen;
    for (int k = 0; k < i; ++k) seen.insert(scramble(i, k) % 64);
    seen.erase(7);
    return seen;
  });
}

TEST(Libraries, JsonIsReadAndBuilt) {
  const auto orders = nlohmann::json::parse(
      R"([{"id": "a", "lines": [{"n": 2, "price": 1.5}, {"n": 1, "price": 4}]},
                                                {"id": "a rather longer name than fits", "lines": []}])");
  expect_same(20, [&](int i) {
    double total = 0;
    for (const nlohmann::json& line : orders[i % 2].at("lines"))
      total += line["n"].get<int>() * line["price"].get<double>();
    return nlohmann::json{{"order", orders[i % 2]}, {"total", total + i}};
  });
}

}  // namespace
}  // namespace tandem::test
