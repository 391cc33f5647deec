// What the maps find inside a key or a value: strings that were cut, and pointers to contents.

#include <tandem/array.hpp>

#include "runtime/containers/support.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

namespace {
namespace key_parts {

using namespace tandem;
using namespace container_tests;

template <class T>
struct Member {
  int before;
  T member;
};

template <class T>
struct AfterArray {
  char before[200];
  T members[2];
};

template <class T>
struct Derived : Member<T> {
  unsigned bits : 3;
  union {
    int integer;
    float real;
  };
};

struct NoDefault {
  explicit NoDefault(int) {}
};

template <class T>
struct BeforeNoDefault {
  T member;
  std::optional<int> maybe;
  NoDefault after;
};

template <class T>
constexpr bool is_refused = detail::has_part<detail::PointsToContents, T>();

template <class T>
constexpr int shapes_refused =
    is_refused<T> + is_refused<std::pair<int, const T>> +
    is_refused<std::tuple<std::array<T, 2>, int>> + is_refused<std::optional<T>> +
    is_refused<Member<Member<T>>> + is_refused<AfterArray<T>> + is_refused<Derived<T>> +
    is_refused<BeforeNoDefault<T>> + is_refused<Member<std::pair<T, int>>>;

template <int count, class... Types>
constexpr bool are_refused_in = ((shapes_refused<Types> == count) && ...);

static_assert(
    are_refused_in<9, const char*, char*, const wchar_t*, const char8_t*, Text, std::string_view,
                   std::u16string_view, std::span<const int>, ArrayView<int>>);
static_assert(are_refused_in<0, char, const void*, const long*, FixedString<7>>);

using Short = FixedString<7>;
using Long = FixedString<300>;

static_assert(sizeof(Short) == 8 && std::has_unique_object_representations_v<Short>);

struct Named {
  Word number;
  Short names[2];
};

class Hidden {
 public:
  TANDEM_KERNEL Hidden(Text first, Text last) : first_{first}, last_{last} {}

 private:
  [[maybe_unused]] Word before_[5] = {~Word{0}, ~Word{0}, ~Word{0}, ~Word{0}, ~Word{0}};
  [[maybe_unused]] Long first_;
  [[maybe_unused]] Short last_;
};

template <class T>
void expect_only_whole_stored(Heap& heap, const T& whole, const T& cut) {
  HashMap<Word, T> map{heap};
  EXPECT_TRUE(map.insert(0, whole));
  EXPECT_ERROR(UsageError, "larger capacity", map.assign(0, cut));
}

DEVICE_TEST(KeyParts, ACutStringIsRefusedInAnyValue) {
  Heap heap{device, Sharing::live};
  const std::string longest(300, 'x');
  expect_only_whole_stored<Named>(heap, {~Word{0}, {"", "7 chars"}}, {0, {"", "customer"}});
  expect_only_whole_stored<Hidden>(heap, {longest.c_str(), "7 chars"}, {"", "customer"});
  expect_only_whole_stored<Hidden>(heap, {"", ""}, {(longest + 'x').c_str(), ""});
  Member<std::optional<Short>> emptied{0, "customer"};
  const auto filled = emptied;
  emptied.member.reset();
  expect_only_whole_stored(heap, emptied, filled);
  using Choice = std::variant<Word, std::array<std::optional<Short>, 2>>;
  expect_only_whole_stored<Choice>(heap, ~Word{0},
                                   std::array<std::optional<Short>, 2>{{{}, "customer"}});
}

TEST(KeyParts, AnotherMemberOfAUnionIsNoCutString) {
  struct Tagged {
    int kind;
    union {
      Word number;
      Short name;
    };
  };
  EXPECT_FALSE(detail::is_cut(Tagged{0, {~Word{0}}}));
  EXPECT_FALSE(detail::is_cut(Member<std::variant<Word, Short>>{0, ~Word{0}}));
}

DEVICE_TEST(KeyParts, ACutStringIsRefusedInAKeyOnEitherSide) {
  Heap heap{device, Sharing::live};
  HashMap<Hidden, Word> map{heap};
  EXPECT_ERROR(UsageError, "larger capacity", map.insert({"", "customer-1"}, 1));
  const auto view = map.view();
  const auto insert = [&](std::size_t length) {
    device.for_each(
        1, [=] TANDEM_KERNEL(std::size_t) { (void)view.insert({"", {"customer", length}}, 1); });
  };
  insert(7);
  EXPECT_ERROR(KernelError, "larger capacity", insert(8));
  EXPECT_EQ(map.size(), 1U);
  EXPECT_FALSE(map.contains({"", "customer"}));
}

struct ByText {
  TANDEM_KERNEL Word operator()(const char* key) const { return Text{key}.size(); }
  TANDEM_KERNEL bool operator()(const char* a, const char* b) const { return Text{a} == Text{b}; }
};

DEVICE_TEST(KeyParts, OwnFunctorsMayTakeAPointerToText) {
  Heap heap{device, Sharing::live};
  HashMap<const char*, Word, ByText, ByText> map{heap};
  map.insert("Ada", 36);
  EXPECT_EQ(map.find(std::string{"Ada"}.c_str()), 36U);
}

DEVICE_TEST(KeyParts, NanIsAKeyOfItsOwnAndLosesToAnyNumber) {
  Heap heap{device, Sharing::live};
  OrderedMap<std::pair<float, int>, float> map{heap};
  for (int i = 0; i < 100; ++i) map.insert({float(i), 0}, 0);
  EXPECT_FALSE(map.contains({NAN, 0}));
  for (const float value : {NAN, 2.0F, NAN, 3.0F}) map.combine({NAN, 0}, value, Operation::min);
  EXPECT_EQ(map.size(), 101U);
  EXPECT_EQ(map.upper_bound({INFINITY, 0})->value, 2.0F);
}

}  // namespace key_parts
}  // namespace
