// Reading and writing the elements of every kind of container, against the real one.

#include "runtime/std/ways.hpp"

#include <iterator>
#include <memory_resource>
#include <optional>
#include <variant>

namespace std_testing {

struct alignas(32) Wide {
  int value;
};

/// Larger than a deque's block.
struct Large {
  int value;
  char padding[600];
};

struct CountingDeleter {
  void operator()(int* pointer) const { delete pointer; }
  char count = 0;
};

template <class T>
concept Pair = requires(T pair) { pair.second; };
template <class T>
concept Owner = requires(T owner) { owner.get(); };
template <class T>
concept Characters = requires { typename T::traits_type; };
template <class T>
concept Keyed = requires { typename T::key_type; };
template <class T>
concept Boxed = requires(T box) { box.value; };

template <class T>
T random_value(std::mt19937_64& random, std::pmr::memory_resource* heap, std::size_t most) {
  const auto inner = [&]<class Inner>(std::type_identity<Inner>) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the smart pointer owns it.
    return random_value<std::remove_const_t<Inner>>(random, heap, 4);
  };
  if constexpr (std::is_arithmetic_v<T>) {
    return T(random() % (std::is_same_v<T, bool> ? 2 : 100));
  } else if constexpr (Boxed<T>) {
    return T{int(random() % 100)};
  } else if constexpr (Pair<T>) {
    return {inner(std::type_identity<typename T::first_type>{}),
            inner(std::type_identity<typename T::second_type>{})};
  } else if constexpr (Owner<T>) {
    using Element = typename T::element_type;
    return random() % 4 == 0 ? T{} : T{new Element(inner(std::type_identity<Element>{}))};
  } else {
    T container = [&] {
      if constexpr (std::uses_allocator_v<T, std::pmr::memory_resource*>) {
        return T(heap);
      } else {
        return T{};
      }
    }();
    if constexpr (Characters<T>) {
      container = std::string_view{random_text(random)};
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      for (auto& element : container) element = inner(std::type_identity<typename T::value_type>{});
    } else {
      for (std::size_t count = random() % (most + 1); count != 0; --count) {
        auto element = inner(std::type_identity<typename T::value_type>{});
        if constexpr (Keyed<T>) {
          container.insert(std::move(element));
        } else if constexpr (requires { container.pop_front(); }) {
          container.push_front(std::move(element));
          if (random() % 8 == 0) container.pop_front();
        } else {
          container.push_back(std::move(element));
        }
      }
    }
    return container;
  }
}

/// By the container's own members, as if each number that can be written were `added` higher.
template <class T>
std::uint64_t real_digest(const T& value, int added) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value + (std::is_same_v<T, bool> ? 0 : added);
  } else if constexpr (Boxed<T>) {
    return value.value + added;
  } else if constexpr (Pair<T>) {
    return mix(real_digest(value.first, 0), real_digest(value.second, added));
  } else if constexpr (Owner<T>) {
    return value ? real_digest(*value, 0) : 0;
  } else if constexpr (Characters<T>) {
    return digest_text({value.data(), value.size()});
  } else {
    const bool is_set = Keyed<T> && !Pair<typename T::value_type>;
    std::uint64_t digest = mix(std::distance(value.begin(), value.end()), value.empty());
    for (const auto& element : value)
      digest = mix(digest, real_digest(element, is_set ? 0 : added));
    return digest;
  }
}

template <class Opener, class T>
TANDEM_KERNEL std::uint64_t opened_digest(const Opener& opener, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (Boxed<T>) {
    return value.value;
  } else if constexpr (Pair<T>) {
    return mix(opened_digest(opener, value.first), opened_digest(opener, value.second));
  } else if constexpr (Owner<T>) {
    const auto* pointer = opener.open(value);
    return pointer != nullptr ? opened_digest(opener, opener[pointer]) : 0;
  } else if constexpr (Characters<T>) {
    return digest_text(opener.open(value));
  } else {
    const auto range = opener.open(value);
    static_assert(std::forward_iterator<decltype(range.begin())>);
    std::uint64_t digest = mix(range.size(), range.empty());
    [[maybe_unused]] std::size_t i = 0;
    for (const auto& element : range) {
      digest = mix(digest, opened_digest(opener, element));
      if constexpr (requires { &range[i]; }) digest += &range[i++] != &element;
    }
    return digest;
  }
}

template <class Opener, class T>
TANDEM_KERNEL void add_one([[maybe_unused]] const Opener& opener, [[maybe_unused]] T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    ++value;
  } else if constexpr (Boxed<T>) {
    ++value.value;
  } else if constexpr (Pair<T>) {
    add_one(opener, value.second);
  } else if constexpr (!Owner<T> && !Characters<T>) {
    using Element = decltype(*opener.open_to_edit(value).begin());
    if constexpr (std::is_same_v<Element, typename T::value_type&>) {
      for (auto& element : opener.open_to_edit(value)) add_one(opener, element);
    }
  }
}

/// One of each type, so that a few kernels test them all.
template <class... Types>
struct Several {
  Several(std::mt19937_64&, std::pmr::memory_resource*, std::size_t) {}
};

template <class First, class... Rest>
struct Several<First, Rest...> {
  Several(std::mt19937_64& random, std::pmr::memory_resource* heap, std::size_t most)
      : first(random_value<First>(random, heap, most)), rest{random, heap, most} {}
  Several(Several&&) = default;  // NOLINT(performance-noexcept-move-constructor): a deque's throws.

  std::uint64_t real(std::size_t member, int added) const {
    if constexpr (sizeof...(Rest) != 0) {
      if (member != 0) return rest.real(member - 1, added);
    }
    return real_digest(first, added);
  }

  template <class Opener>
  TANDEM_KERNEL std::uint64_t add_and_digest(const Opener& opener, std::size_t member, bool adds) {
    if constexpr (sizeof...(Rest) != 0) {
      if (member != 0) return rest.add_and_digest(opener, member - 1, adds);
    }
    if (adds) add_one(opener, first);
    return opened_digest(opener, first);
  }

  First first;
  Several<Rest...> rest;
};

template <class... Types>
struct VisitMembers {
  /// The containers are named by the CPU's address, and those inside them through the view.
  template <class Opener>
  TANDEM_KERNEL std::uint64_t operator()(const Opener& opener, std::size_t i) const {
    return samples[i / sizeof...(Types)].add_and_digest(opener, i % sizeof...(Types), adds);
  }

  Several<Types...>* samples;
  bool adds;
};

template <class... Types>
void check_elements(Site& site) {
  constexpr std::size_t members = sizeof...(Types);
  const auto samples = site.build([&](std::mt19937_64& random) {
    std::vector<Several<Types...>> made;
    made.reserve(8);
    for (const int most : {0, 1, 2, 5, 20, 70, 300, 400})
      made.emplace_back(random, &site.heap(), most);
    return made;
  });
  const std::size_t count = samples->size() * members;
  const auto real = [&](std::size_t i, int added = 0) {
    return (*samples)[i / members].real(i % members, added);
  };
  site.expect(count, VisitMembers<Types...>{samples->data(), false}, real);

  std::vector<std::uint64_t> expected(count);
  for (std::size_t i = 0; i < count; ++i) expected[i] = real(i, 1);
  EXPECT_EQ(site.in_kernel(count, VisitMembers<Types...>{samples->data(), true}), expected);
  for (std::size_t i = 0; i < count; ++i)
    EXPECT_EQ(real(i), expected[i]) << "member " << i % members;
}

DEVICE_TEST(Open, ReadsAndWritesWhatTheContainerHolds) {
  in_each_way(
      device,
      check_elements<std::vector<std::string>, std::vector<bool>, std::array<short, 3>,
                     std::array<int, 0>, std::deque<int>, std::deque<Large>, std::list<Wide>,
                     std::forward_list<char>, std::set<int>, std::unordered_set<int>,
                     std::vector<std::unique_ptr<int, CountingDeleter>>,
                     std::map<int, std::vector<std::list<std::array<int, 2>>>>,
                     std::unordered_map<std::string, Wide>,
                     std::vector<std::shared_ptr<std::unique_ptr<std::string>>>>);
}

DEVICE_TEST(Open, ReadsAndWritesPmrContainers) {
  in_each_way(
      device,
      check_elements<std::pmr::vector<std::pmr::string>, std::pmr::vector<bool>,
                     std::pmr::deque<int>, std::pmr::list<int>, std::pmr::forward_list<int>,
                     std::pmr::set<int>, std::pmr::unordered_set<int>,
                     std::pmr::map<int, std::pmr::vector<int>>, std::pmr::unordered_map<int, int>>);
}

struct Branch {
  int weight;
  std::vector<std::unique_ptr<Branch>> children;
};

inline std::unique_ptr<Branch> grow(int depth) {
  auto branch = std::make_unique<Branch>(Branch{depth, {}});
  for (int i = 0; i < depth; ++i) branch->children.push_back(grow(depth - 1));
  return branch;
}

/// The depth is a template's argument, since gfx700 has no recursion.
template <int depth>
struct Weigh {
  template <class Opener>
  TANDEM_KERNEL std::uint64_t operator()(const Opener& opener, std::size_t) const {
    std::uint64_t total = opener[branch].weight;
    if constexpr (depth != 0) {
      for (const auto& child : opener.open(branch->children)) {
        total += Weigh<depth - 1>{opener.open(child)}(opener, 0);
      }
    }
    return total;
  }

  const Branch* branch;
};

DEVICE_TEST(Open, FollowsATreeThatHoldsItsOwnType) {
  in_each_way(device, [](Site& site) {
    const auto root = site.build([](std::mt19937_64&) { return grow(3); });
    site.expect(1, Weigh<3>{root->get()}, [](std::size_t) { return 3 + 3 * 2 + 6 * 1; });
  });
}

using Shape = std::variant<char, int, double>;

struct Oddments {
  std::unique_ptr<int[]> numbers{new int[3]{1, 2, 3}};
  std::shared_ptr<int[]> shared{new int[2]{4, 5}};
  std::shared_ptr<int> alias{shared, &shared[1]};
  std::unique_ptr<int, void (*)(int*)> by_function{new int{6}, [](int* p) { delete p; }};
  std::string text = "more than a short string holds";
  std::string_view part = std::string_view{text}.substr(5, 4);
  std::list<int> list{7, 8, 9};
  std::optional<int> present = 10;
  std::optional<int> absent;
  Shape shape = 11;
};

struct Doubled {
  template <class T>
  TANDEM_KERNEL int operator()(T value) const {
    return 2 * int(value);
  }
};

struct ReadOddments {
  template <class Opener>
  TANDEM_KERNEL std::uint64_t operator()(const Opener& opener, std::size_t i) const {
    const Oddments& all = opener[oddments];
    const int answers[]{opener[opener.open(all.numbers) + 2],
                        opener[opener.open(all.shared)],
                        opener[opener.open(all.alias)],
                        opener[opener.open(all.by_function)],
                        opener.open(all.part) == "than",
                        opener.open(captured) == "than",
                        *-- --opener.open(all.list).end(),
                        all.present.value() + *all.present,
                        all.absent.value_or(-1) + all.absent.has_value(),
                        int(all.shape.index()),
                        *std::get_if<int>(&all.shape) + std::get<int>(all.shape),
                        std::get_if<char>(&all.shape) == nullptr,
                        std::visit(Doubled{}, all.shape)};
    return answers[i];
  }

  const Oddments* oddments;
  std::string_view captured;
};

DEVICE_TEST(Open, ReadsPointersViewsOptionalsAndVariants) {
  in_each_way(device, [](Site& site) {
    const auto oddments = site.build([](std::mt19937_64&) { return Oddments{}; });
    const std::array expected{3, 4, 5, 6, 1, 1, 8, 20, -1, 1, 22, 1, 22};
    site.expect(expected.size(), ReadOddments{oddments.get(), oddments->part},
                [&](std::size_t i) { return expected[i]; });
  });
}

static_assert(
    std::is_same_v<decltype(tandem::open(std::declval<const std::deque<int>&>())[0]), const int&>);
static_assert(
    std::is_same_v<decltype(*tandem::open(std::declval<std::set<int>&>()).begin()), const int&>);
static_assert(
    std::is_same_v<decltype(tandem::View{}.open(std::declval<std::map<int, int>&>()).find(0)),
                   const int*>);

constexpr tandem::MemoryOptions checked_mirror{
    .sharing = tandem::Sharing::phased, .placement = tandem::Placement::mirror, .check = true};

DEVICE_TEST(ViewOpen, ReadsAShortStringCapturedByValue) {
  Site site{device, {checked_mirror, true}};
  const auto map = site.build([](auto&) { return std::map<std::string, int>{{"density", 3}}; });
  const auto* pointer = map.get();
  const std::string key = "density";
  tandem::Array<int> answers{device, 2};
  const auto out = answers.view();
  const tandem::Lease lease = site.heap().lend(tandem::read_only);
  const tandem::View view = lease.view();
  device.for_each(1, [=] TANDEM_KERNEL(std::size_t) {
    out[0] = view.open(key) == "density";
    out[1] = *view.open(*pointer).find(key);
  });
  EXPECT_EQ(answers[0], 1);
  EXPECT_EQ(answers[1], 3);
}

DEVICE_TEST(ViewOpen, ReadsATableWhoseNodesAloneAreInTheHeap) {
  tandem::Heap heap{device, checked_mirror};
  std::pmr::unordered_map<int, int> map{&heap};
  for (int key = 0; key < 20; ++key) map[key] = -key;
  const tandem::Lease lease = heap.lend(tandem::read_only);
  for (int key = 0; key < 20; ++key) EXPECT_EQ(*lease.view().open(map).find(key), -key);
}

DEVICE_TEST(ViewOpen, ReportsNodesOutsideTheHeap) {
  using Members = Several<std::set<int>, std::list<int>, std::unordered_set<int>, std::deque<int>>;
  Site site{device, {checked_mirror, true}};
  std::mt19937_64 random{1};
  Members outside{random, nullptr, 1000};
  const auto moved = site.build([&](auto&) { return std::move(outside); });
  const tandem::Lease lease = site.heap().lend(tandem::read_only);
  const tandem::View view = lease.view();
  Members* members = moved.get();
  for (std::size_t member = 0; member < 4; ++member) {
    const auto kernel = [=]
        TANDEM_KERNEL(std::size_t) { members->add_and_digest(view, member, false); };
    EXPECT_THROW(device.for_each(1, kernel), tandem::CheckError) << member;
  }
}

DEVICE_TEST(ViewOpen, RefusesToEditUnderAReadOnlyLease) {
  Site site{device, {checked_mirror, true}};
  const auto numbers = site.build([](auto&) { return std::vector<int>{1, 2}; });
  const auto* pointer = numbers.get();
  const tandem::Lease lease = site.heap().lend(tandem::read_only);
  const tandem::View view = lease.view();
  const auto kernel = [=] TANDEM_KERNEL(std::size_t i) { view.open_to_edit(*pointer)[i] = 0; };
  EXPECT_ERROR(tandem::KernelError, "read-only view", device.for_each(1, kernel));
}

}  // namespace std_testing
