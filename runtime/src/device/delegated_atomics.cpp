#include "device/delegated_atomics.hpp"

#include <tandem/detail/routing.hpp>
#include <tandem/error.hpp>

#include "platform/backoff.hpp"

#include <utility>
#include <vector>

namespace tandem::detail {
namespace {

// Every operation is sequentially consistent, which covers whatever order its lane asked for.
template <Operation op, class T>
std::uint64_t perform_as(void* word, std::uint64_t operand) {
  return bit_cast<Bits<T>>(fetch<op, Scope::system>(static_cast<T*>(word),
                                                    bit_cast<T>(Bits<T>(operand)), Order::seq_cst));
}

template <class Unsigned, class Float>
std::uint64_t perform_sized(AtomicTarget target, std::uint64_t operand) {
  using enum Operation;
  using Signed = std::make_signed_t<Unsigned>;
  void* word = target.address();
  const bool is_signed = (target.bits & AtomicTarget::is_signed) != 0;
  switch (target.operation()) {
    case exchange:
      return perform_as<exchange, Unsigned>(word, operand);
    case add:
      return perform_as<add, Unsigned>(word, operand);
    case sub:
      return perform_as<sub, Unsigned>(word, operand);
    case bit_and:
      return perform_as<bit_and, Unsigned>(word, operand);
    case bit_or:
      return perform_as<bit_or, Unsigned>(word, operand);
    case bit_xor:
      return perform_as<bit_xor, Unsigned>(word, operand);
    case min:
      return (is_signed ? perform_as<min, Signed> : perform_as<min, Unsigned>)(word, operand);
    case max:
      return (is_signed ? perform_as<max, Signed> : perform_as<max, Unsigned>)(word, operand);
    case float_add:
      return perform_as<float_add, Float>(word, operand);
    case float_min:
      return perform_as<float_min, Float>(word, operand);
    case float_max:
      return perform_as<float_max, Float>(word, operand);
    case compare_exchange:
      break;
  }
  throw KernelError{"a kernel overwrote a mailbox port. Look for a stray pointer"};
}

std::uint64_t perform(AtomicTarget target, std::uint64_t operand) {
  return (target.bits & AtomicTarget::wide) != 0
             ? perform_sized<std::uint64_t, double>(target, operand)
             : perform_sized<std::uint32_t, float>(target, operand);
}

/// Copies a batch's requests into one list.
template <class Request>
std::span<const Request> gather(std::span<Message> messages) {
  thread_local std::vector<Request> requests;
  requests.clear();
  for (const Message& message : messages) {
    for (unsigned rank = 0; rank < message.lanes(); ++rank) {
      requests.push_back(message.request<Request>(rank));
    }
  }
  return requests;
}

/// Replies to each lane of a batch with `answer(requests, i)`.
template <class Request, class Answer>
void answer_all(std::span<Message> messages, Answer answer) {
  constexpr std::size_t lookahead = 32;
  const std::span<const Request> requests = gather<Request>(messages);
  std::size_t i = 0;
  std::size_t ahead = 1;
  for (Message& message : messages) {
    for (unsigned rank = 0; rank < message.lanes(); ++rank, ++i) {
      for (; ahead <= i + lookahead && ahead < requests.size(); ++ahead) {
        const AtomicTarget target = requests[ahead].target;
        if (target.bits != requests[ahead - 1].target.bits) prefetch_to_write(target.address());
      }
      message.reply(rank, answer(requests, i));
    }
  }
}

class FetchHandler final : public Handler {
 public:
  // Adjacent additions to one word become a single one, and each lane gets the value that it would
  // have seen had they run back to back. A hot counter so costs one cache miss for 500 lanes.
  void serve(std::span<Message> messages) override {
    std::size_t run_end = 0;
    std::uint64_t next = 0;
    answer_all<FetchRequest>(messages, [&](std::span<const FetchRequest> requests, std::size_t i) {
      const auto [target, operand] = requests[i];
      const bool subtracts = target.operation() == Operation::sub;
      if (target.operation() != Operation::add && !subtracts) return perform(target, operand);
      if (i >= run_end) {
        std::uint64_t sum = 0;
        for (run_end = i; run_end < requests.size() && requests[run_end].target.bits == target.bits;
             ++run_end) {
          sum += requests[run_end].operand;
        }
        next = perform(target, sum);
      }
      return std::exchange(next, subtracts ? next - operand : next + operand);
    });
  }
};

class CompareExchangeHandler final : public Handler {
 public:
  void serve(std::span<Message> messages) override {
    answer_all<CompareExchangeRequest>(
        messages, [](std::span<const CompareExchangeRequest> requests, std::size_t i) {
          return (requests[i].target.bits & AtomicTarget::wide) != 0
                     ? swap<std::uint64_t>(requests[i])
                     : swap<std::uint32_t>(requests[i]);
        });
  }

 private:
  template <class T>
  static std::uint64_t swap(const CompareExchangeRequest& request) {
    auto seen = static_cast<T>(request.expected);
    compare_exchange<Scope::system>(static_cast<T*>(request.target.address()), seen,
                                    static_cast<T>(request.desired), Order::seq_cst);
    return seen;
  }
};

}  // namespace

std::unique_ptr<Handler> make_fetch_handler() { return std::make_unique<FetchHandler>(); }

std::unique_ptr<Handler> make_compare_exchange_handler() {
  return std::make_unique<CompareExchangeHandler>();
}

}  // namespace tandem::detail
