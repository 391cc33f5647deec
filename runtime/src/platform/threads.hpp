#pragma once

#include <pthread.h>

#include <thread>
#include <utility>

namespace tandem::detail {

// The threads that run the host device's kernels.
inline constexpr const char* stream_thread_name = "tandem-stream";
inline constexpr const char* unit_thread_name = "tandem-unit";

/// A thread that `top` and debuggers show as `name`, of at most 15 characters.
template <class Body>
std::thread named_thread(const char* name, Body body) {
  return std::thread{[name, run = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    run();
  }};
}

}  // namespace tandem::detail
