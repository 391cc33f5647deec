// Prices orders by a list of rules, with virtual calls, strings, a map and a local vector.

#include <tandem/loops.hpp>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace {

struct Order {
  std::string country;
  long cents;
};

struct Rule {
  virtual ~Rule() = default;
  virtual long discount(const Order& order) const = 0;
};

struct Bulk final : Rule {
  explicit Bulk(long cents) : least{cents} {}
  long discount(const Order& order) const override { return order.cents >= least ? least / 20 : 0; }
  long least;
};

struct Regional final : Rule {
  long discount(const Order& order) const override {
    const auto found = percents.find(order.country);
    return found != percents.end() ? order.cents * found->second / 100 : 0;
  }
  std::map<std::string, int> percents{{"Iceland", 7}, {"Kenya", 4}, {"Peru", 9}};
};

/// The two best discounts apply.
long price(const Order& order, const std::vector<std::unique_ptr<Rule>>& rules) {
  std::vector<long> discounts;
  discounts.reserve(rules.size());
  for (const auto& rule : rules) discounts.push_back(rule->discount(order));
  std::ranges::sort(discounts, std::greater{});
  return order.cents - discounts[0] - discounts[1];
}

}  // namespace

int main() {
  std::vector<std::unique_ptr<Rule>> rules;
  rules.push_back(std::make_unique<Regional>());
  for (long least = 1000; least < 100'000; least *= 2)
    rules.push_back(std::make_unique<Bulk>(least));

  const char* const countries[] = {"Chile", "Iceland", "Japan", "Kenya", "Peru"};
  std::mt19937 random;
  std::vector<Order> orders(1 << 17);
  for (Order& order : orders) order = {countries[random() % 5], long(random() % 100'000)};

  std::vector<long> prices(orders.size());
  tandem::parallel_for(std::size_t{0}, orders.size(),
                       [&](std::size_t i) { prices[i] = price(orders[i], rules); });

  for (std::size_t i = 0; i < orders.size(); ++i) {
    if (prices[i] != price(orders[i], rules)) return 1;
  }
  std::printf("%zu prices are right\n", prices.size());
}
