#pragma once

#include <tandem/detail/access.hpp>
#include <tandem/detail/handler.hpp>
#include <tandem/detail/pack.hpp>
#include <tandem/detail/platform/owned.hpp>
#include <tandem/device.hpp>
#include <tandem/status.hpp>

#include <memory>
#include <type_traits>
#include <utility>

namespace tandem {

namespace detail {

template <class Reply, class Request>
class Callee : public Handler {
 public:
  virtual Reply answer(const Request& request) = 0;
};

template <class Reply, class Request, class Function>
class CalleeFor final : public Callee<Reply, Request> {
 public:
  explicit CalleeFor(Function function) : function_{std::move(function)} {}

  Reply answer(const Request& request) override {
    if constexpr (std::is_same_v<Reply, Nothing>) {
      request.apply(function_);
      return {};
    } else {
      return request.apply(function_);
    }
  }

  void serve(std::span<Message> messages) override {
    for (Message& message : messages) {
      message.answer_each<Request>([this](const Request& request) { return answer(request); });
    }
  }

 private:
  Function function_;
};

}  // namespace detail

/// A CPU function that running kernels can call: see `Callback<R(Arguments...)>`.
template <class Signature>
class Callback;

/// A `Callback`, for a kernel to capture: see `CallbackView<R(Arguments...)>`.
template <class Signature>
class CallbackView;

/// A `Callback`, for a kernel to capture. Any lanes may call it, in divergent code too; those that
/// do so together share one round trip. On a CPU thread it is a plain call, which may throw.
template <class R, class... Arguments>
class CallbackView<R(Arguments...)> {
  using Request = detail::Pack<Arguments...>;
  using Reply = std::conditional_t<std::is_void_v<R>, detail::Nothing, R>;

 public:
  CallbackView() = default;

  /// Blocks the lane until the function has returned. Gives a `Result<R>`, or just a `Status` if
  /// `R` is void. The function sees the lane's earlier writes, and the lane then sees its writes.
  TANDEM_KERNEL auto operator()(const Arguments&... arguments) const {
    Reply reply{};
    const Status status = send<true>(Request{arguments...}, reply);
    if constexpr (std::is_void_v<R>) {
      return status;
    } else {
      return Result<R>{status, reply};
    }
  }

  /// Fire and forget. Posts run in no particular order, and all have run when the wait for their
  /// kernel returns.
  TANDEM_KERNEL Status post(const Arguments&... arguments) const {
    Reply ignored{};
    return send<false>(Request{arguments...}, ignored);
  }

 private:
  friend class Callback<R(Arguments...)>;

  CallbackView(const detail::Registration& registration, detail::Callee<Reply, Request>& callee)
      : channel_{registration.channel()}, id_{registration.id()}, callee_{&callee} {}

  template <bool waits>
  TANDEM_KERNEL Status send(const Request& request, Reply& reply) const {
#if !defined(TANDEM_DETAIL_GPU_CODE)
    if (!detail::in_kernel()) {
      reply = callee_->answer(request);
      return Status::ok;
    }
#endif
    return detail::transact<waits>(channel_, id_, request, reply);
  }

  detail::Channel channel_;
  detail::HandlerId id_ = 0;
  detail::Callee<Reply, Request>* callee_ = nullptr;
};

/// A CPU function that running kernels can call. Arguments and result are trivially copyable, and
/// at most 4 KiB each way.
///
/// Up to eight threads run it at once, none of them oneTBB's, so it must be thread-safe. It may not
/// wait for the device. If it throws, that lane gets `Status::failed`, and whoever waits for the
/// kernel gets the exception. The destructor waits for calls in progress.
///
/// A slow one holds up only other callbacks. It must not destroy a `Region`. An idle runtime uses
/// no CPU or GPU, so the first call after a silence waits for a thread to wake.
template <class R, class... Arguments>
class Callback<R(Arguments...)> {
  using Handle = CallbackView<R(Arguments...)>;
  using Request = typename Handle::Request;
  using Reply = typename Handle::Reply;

 public:
  /// Keeps `function`, and serves the kernels of `device`.
  template <class Function>
    requires std::is_invocable_r_v<R, Function&, const Arguments&...>
  Callback(const Device& device, Function function)
      : state_{std::in_place, device, std::move(function)} {}

  /// For kernels, while the callback lasts.
  Handle view() const& { return {state_->registration, *state_->callee}; }
  void view() const&& = delete;

 private:
  struct State {
    template <class Function>
    State(const Device& device, Function function)
        : callee{std::make_unique<detail::CalleeFor<Reply, Request, Function>>(
              std::move(function))},
          registration{detail::Access::runtime(device), detail::MailboxKind::user, *callee} {}

    std::unique_ptr<detail::Callee<Reply, Request>> callee;
    detail::Registration registration;
  };

  detail::Owned<State> state_;
};

}  // namespace tandem
