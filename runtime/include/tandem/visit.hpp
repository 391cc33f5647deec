#pragma once

#include <tandem/detail/class_cache.hpp>
#include <tandem/kernel.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace tandem {

namespace detail {

template <class Class, class Object>
using AsClass = std::conditional_t<std::is_const_v<Object>, const Class, Class>;

// As in `call_on_either_side`.
#if defined(__CUDACC__) && !defined(__HIP__)
#pragma nv_exec_check_disable
#endif
template <class First, class... Rest, class Object, class Function>
TANDEM_KERNEL auto call_as(std::uint32_t place, Object& object, Function& function) {
  using Value = decltype(function(std::declval<AsClass<First, Object>&>()));
  static_assert(
      (std::is_same_v<Value, decltype(function(std::declval<AsClass<Rest, Object>&>()))> && ...),
      "the function given to tandem::visit must return one type for all the classes");
  static_assert(std::is_void_v<Value> || std::is_default_constructible_v<Value>,
                "after a fault tandem::visit returns a default value, so the function's result "
                "needs one. Return a pointer in place of a reference");
  if (place == 0) return function(static_cast<AsClass<First, Object>&>(object));
  if constexpr (sizeof...(Rest) != 0) {
    return detail::call_as<Rest...>(place - 1, object, function);
  } else {
    return Value();
  }
}

}  // namespace detail

/// Calls `function` with `object` as whichever of the `final` `Classes` it is, and returns the
/// result. A kernel cannot make a virtual call, but on a `final` class the call is an ordinary one:
///
///     tandem::visit<Circle, Square>(shape, [](const auto& known) { return known.area(); });
///
/// If the class is not listed, a CPU thread gets a `UsageError` that names it. A kernel gets a
/// value-initialised result without the call, and whoever waits for it gets a `KernelError`.
///
/// - The classes must override the function. Under nvcc they cannot be private or local.
/// - The program needs RTTI. Multiple inheritance works, but kernels cannot reach a virtual base's
///   members.
/// - `function` returns one type: `void`, or one with a default value.
/// - In a phased heap pass `view[pointer]`. With `track_writes`, cast to the derived class before
///   `edit`, which marks only the bytes of the pointer's type.
/// - After loading a library whose kernels use `visit`, call `Device::open` again, or they trap.
template <class... Classes, class Object, class Function>
  requires(sizeof...(Classes) != 0)
TANDEM_KERNEL auto visit(Object& object, Function&& function) {
  using Base = std::remove_const_t<Object>;
  static_assert(std::is_polymorphic_v<Base>,
                "tandem::visit takes a reference to an object with virtual functions");
  static_assert((std::is_final_v<Classes> && ...),
                "each class listed for tandem::visit must be final, or calls on it stay virtual");
  static_assert((requires(Base* base) { static_cast<Classes*>(base); } && ...),
                "each class listed for tandem::visit must derive from the object's type: publicly, "
                "once, and not virtually");
  auto& cache = detail::cache_of<detail::ListedClasses<Base, Classes...>>();
  Object* pointer = __builtin_addressof(object);
#if !defined(TANDEM_DETAIL_GPU_CODE)
  // Where g++ sees the object's size, it warns of the casts to larger classes, which never run.
  asm("" : "+r"(pointer));
#endif
  return detail::call_as<Classes...>(cache.find(detail::table_of(pointer)), *pointer, function);
}

}  // namespace tandem
