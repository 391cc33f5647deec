#pragma once

// How an opened map or set compares and hashes keys. The library's own functors are never called:
// under nvcc, a call from one of them to host code would vanish without a word.

#include <tandem/detail/parts.hpp>
#include <tandem/detail/std/hashes.hpp>
#include <tandem/detail/std/layout.hpp>
#include <tandem/detail/std/reach.hpp>
#include <tandem/detail/std/strings.hpp>
#include <tandem/kernel.hpp>
#include <tandem/text.hpp>

#include <cstddef>
#include <functional>
#include <string_view>
#include <type_traits>

namespace tandem::detail::standard {

/// Whether `Functor` is the library's `Family<Key>` or `Family<>`. A user's specialisation lacks
/// the old typedef.
template <class Functor, template <class> class Family, class Key>
concept LibraryFunctor =
    std::is_same_v<Functor, Family<void>> ||
    (std::is_same_v<Functor, Family<Key>> && requires { typename Functor::first_argument_type; });

template <class Functor>
concept Transparent = requires { typename Functor::is_transparent; };

template <class Functor, class Argument>
concept Takes = std::is_invocable_v<const Functor&, Argument> ||
                std::is_invocable_v<const Functor&, Argument, Argument>;

template <class Functor, class Key>
concept TakesText =
    LibraryFunctor<Functor, std::less, Key> || LibraryFunctor<Functor, std::greater, Key> ||
    LibraryFunctor<Functor, std::equal_to, Key> || is_library_hash<Key, Functor> ||
    Takes<Functor, Text> || Takes<Functor, std::string_view>;

template <class T>
using IsTextView =
    std::bool_constant<std::is_same_v<T, std::string_view> || std::is_same_v<T, Text>>;

/// Whether `Functor` is the library's, and would follow a pointer to characters within a `Key`.
template <class Functor, class Key>
concept FollowsInnerText =
    (LibraryFunctor<Functor, std::less, Key> || LibraryFunctor<Functor, std::greater, Key> ||
     LibraryFunctor<Functor, std::equal_to, Key>) &&
    !is_string<Key> && has_part<IsTextView, Key>();

/// Puts the two keys of a comparison into the form that a container's `Functors` are given: strings
/// as `Text` if they can take that, and anything else as it is.
template <class Reach, class Key, class... Functors>
struct KeyForm {
  static constexpr bool is_text = is_string<Key> && (TakesText<Functors, Key> && ...);

  static_assert(is_text || !is_string<Key> || !Reach::has_view,
                "through a view, a functor cannot follow a string's pointer. Let it take "
                "std::string_view or tandem::Text");

  static_assert(
      !Reach::has_view || !(FollowsInnerText<Functors, Key> || ...),
      "through a view, this key's operators would follow the CPU's pointer in its "
      "string_view. Use tandem::FixedString there, or tandem::open in a transparent heap");

  /// What holds a key that is looked up, converted as the container itself would convert it.
  template <class Given>
  using Sought = std::conditional_t<(Transparent<Functors> && ...), Given, Key>;

  template <class Given>
  TANDEM_KERNEL static decltype(auto) sought(const Reach& reach, const Given& key) {
    if constexpr (is_text) {
      return locate_text(reach, key);
    } else if constexpr (std::is_same_v<Sought<Given>, Given>) {
      return key;
    } else {
      static_assert(!is_string<Key>,
                    "a kernel cannot make the std::string that this container's functor takes. "
                    "Let the functor take std::string_view or tandem::Text");
      static_assert(std::is_convertible_v<const Given&, Key>, "this is not the container's key");
      return static_cast<Key>(key);
    }
  }

  TANDEM_KERNEL static decltype(auto) stored(const Reach& reach, const Key* key) {
    if constexpr (is_text) {
      return reach_text(reach, characters(reach.element(key)));
    } else {
      return reach.element(key);
    }
  }
};

template <class Functor, class Key>
TANDEM_KERNEL decltype(auto) argument_for(const Key& key) {
  if constexpr (std::is_same_v<Key, Text> && !Takes<Functor, Text>) {
    return std::string_view{key.data(), key.size()};
  } else {
    return key;
  }
}

template <class Functor, class... Keys>
TANDEM_KERNEL auto call_users(const Functor& functor, const Keys&... keys) {
  static_assert(std::is_class_v<Functor> && std::is_trivially_destructible_v<Functor>,
                "a kernel cannot call this comparator or hash: a function pointer or a "
                "std::function holds the CPU's code address. Use a trivially destructible struct "
                "with a TANDEM_KERNEL operator()");
  return functor(argument_for<Functor>(keys)...);
}

template <class Key>
TANDEM_KERNEL constexpr void require_own_operators() {
  static_assert(std::is_trivially_destructible_v<Key>,
                "tandem::open cannot compare this key by std::less, std::greater or "
                "std::equal_to, since its operators would follow pointers in host code. Give the "
                "container a TANDEM_KERNEL comparator");
}

template <class A, class B>
TANDEM_KERNEL bool is_less(const A& a, const B& b) {
  require_own_operators<A>();
  if constexpr (std::is_arithmetic_v<A> && std::is_arithmetic_v<B>) {
    return static_cast<decltype(a + b)>(a) < static_cast<decltype(a + b)>(b);
  } else {
    return a < b;
  }
}

template <class Key, class Compare, class A, class B>
TANDEM_KERNEL bool precedes(const Compare& compare, const A& a, const B& b) {
  if constexpr (LibraryFunctor<Compare, std::less, Key>) {
    return is_less(a, b);
  } else if constexpr (!LibraryFunctor<Compare, std::greater, Key>) {
    return call_users(compare, a, b);
  } else if constexpr (std::is_class_v<A>) {
    require_own_operators<A>();
    return a > b;
  } else {
    return is_less(b, a);
  }
}

template <class Key, class Equal, class A, class B>
TANDEM_KERNEL bool are_equal(const Equal& equal, const A& a, const B& b) {
  if constexpr (!LibraryFunctor<Equal, std::equal_to, Key>) {
    return call_users(equal, a, b);
  } else if constexpr (std::is_arithmetic_v<A> && std::is_arithmetic_v<B>) {
    return static_cast<decltype(a + b)>(a) == static_cast<decltype(a + b)>(b);
  } else {
    require_own_operators<B>();
    return a == b;
  }
}

template <class Key, class Hash, class Sought>
TANDEM_KERNEL std::size_t hash_of(const Hash& hash, const Sought& key) {
  if constexpr (is_library_hash<Key, Hash>) {
    return library_hash(key);
  } else {
    return call_users(hash, key);
  }
}

/// What iterating over a map or a set gives. Either begins with the key.
template <bool writes, class Container>
using EntryOf = Writable<writes&& requires { typename Container::mapped_type; },
                         typename Container::value_type>;

/// A map's mapped value in `node`, or null if there is no node.
template <class Entry, class Reach, class Links>
TANDEM_KERNEL auto* mapped_in(const Reach& reach, Links* node) {
  return node == nullptr ? nullptr
                         : __builtin_addressof(
                               reach.element(__builtin_addressof(value_in<Entry>(node)->second)));
}

}  // namespace tandem::detail::standard
