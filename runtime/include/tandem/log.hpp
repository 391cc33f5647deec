#pragma once

#include <tandem/callback.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <type_traits>

namespace tandem {

namespace detail {

struct LogRecord {
  static constexpr std::size_t most_characters = 120;
  static constexpr std::size_t most_values = 7;

  enum class Kind : std::uint8_t {
    none,
    boolean,
    character,
    integer,
    natural,
    single,
    real,
    address
  };

  template <class T>
  TANDEM_KERNEL void set(std::size_t i, T value) {
    if constexpr (std::is_pointer_v<T>) {
      kinds[i] = Kind::address;
      values[i] = reinterpret_cast<std::uintptr_t>(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      kinds[i] = sizeof(T) == 4 ? Kind::single : Kind::real;
      values[i] = bit_cast<std::uint64_t>(static_cast<double>(value));
    } else {
      kinds[i] = std::is_same_v<T, bool>   ? Kind::boolean
                 : std::is_same_v<T, char> ? Kind::character
                 : std::is_signed_v<T>     ? Kind::integer
                                           : Kind::natural;
      values[i] = static_cast<std::uint64_t>(+value);
    }
  }

  char format[most_characters + 1];  // A copy: a kernel's literals are in device memory.
  Kind kinds[most_values];
  std::uint64_t values[most_values];
};

}  // namespace detail

/// A `Log`, for a kernel to capture.
///
/// A line may have 120 characters and 7 values.
class LogView {
 public:
  LogView() = default;

  /// Writes one line, with each `{}` of the literal replaced by the next number or pointer. Blocks
  /// the lane until the line is out, so that it survives a crash just after.
  template <std::size_t size, class... Values>
  TANDEM_KERNEL Status operator()(const char (&format)[size], Values... values) const {
    static_assert(size - 1 <= detail::LogRecord::most_characters, "at most 120 characters");
    static_assert(sizeof...(Values) <= detail::LogRecord::most_values, "at most 7 values");
    static_assert((!std::is_convertible_v<Values, const char*> && ...),
                  "a string would be written as its address. Put it in the literal");
    detail::LogRecord record{};
    for (std::size_t c = 0; c + 1 < size; ++c) record.format[c] = format[c];
    [[maybe_unused]] std::size_t i = 0;
    (record.set(i++, values), ...);
    return write_(record);
  }

 private:
  friend class Log;

  explicit LogView(CallbackView<void(detail::LogRecord)> write) : write_{write} {}

  CallbackView<void(detail::LogRecord)> write_;
};

/// Lines of text from running kernels. Unlike ROCm's `printf`, it needs no PCIe atomics.
class Log {
 public:
  /// Writes to standard error.
  explicit Log(const Device& device);

  /// Gives `sink` one line at a time, without its line end.
  Log(const Device& device, std::function<void(std::string_view)> sink);

  /// For kernels, while the log lasts.
  LogView view() const& { return LogView{write_.view()}; }
  void view() const&& = delete;

 private:
  Callback<void(detail::LogRecord)> write_;
};

}  // namespace tandem
