// Compiles as it is, with any standard library. Each macro adds a use of `open` that the compiler
// must refuse; for OPEN, only together with a flag that changes the library.

#include <tandem/tandem.hpp>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#if defined(OPEN)
auto use(const std::vector<int>& numbers) { return tandem::open(numbers).size(); }

#elif defined(NO_CONTAINER)
auto use(const std::multiset<int>& numbers) { return tandem::open(numbers).size(); }

#elif defined(FANCY_POINTER)
struct Handle {
  Handle(std::nullptr_t = nullptr);
  bool operator==(const Handle&) const;
};
struct Closer {
  using pointer = Handle;
  void operator()(Handle) const;
};
auto use(const std::unique_ptr<int, Closer>& owner) { return tandem::open(owner); }

#elif defined(FANCY_ALLOCATOR)
struct Offset {
  using element_type = int;
  using difference_type = std::ptrdiff_t;
  template <class>
  using rebind = Offset;
};
template <class T>
struct OffsetAllocator {
  using value_type = T;
  using pointer = Offset;
};
auto use(const std::vector<int, OffsetAllocator<int>>& numbers) { return tandem::open(numbers); }

#elif defined(FUNCTION_POINTER)
bool use(const std::set<int, bool (*)(int, int)>& set) { return tandem::open(set).contains(1); }

#elif defined(STD_FUNCTION)
bool use(const std::unordered_set<int, std::function<std::size_t(int)>>& set) {
  return tandem::open(set).contains(1);
}

#elif defined(UNKNOWN_HASH)
bool use(const std::unordered_set<long double>& set) { return tandem::open(set).contains(1); }

#elif defined(OWNING_KEY)
using Key = std::pair<std::string, int>;
bool use(const std::set<Key>& set, const Key& key) { return tandem::open(set).contains(key); }

#elif defined(VIEW_IN_KEY)
using Key = std::pair<std::string_view, int>;
bool use(const tandem::View& view, const std::set<Key>& set) {
  return view.open(set).contains(Key{});
}

#elif defined(STRING_FUNCTOR)
struct Shorter {
  bool operator()(const std::string&, const std::string&) const;
};
bool use(const tandem::View& view, const std::set<std::string, Shorter>& set) {
  return view.open(set).contains(std::string{});
}
#endif
