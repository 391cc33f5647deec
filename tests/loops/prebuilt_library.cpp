#include "prebuilt_library.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdint>

namespace tandem::test {
namespace {

constinit std::mutex mutex;
constinit std::atomic<Guarded*> watched = nullptr;
constinit std::atomic<long> additions = 0;

void unlock() { mutex.unlock(); }

[[gnu::constructor]] void register_handlers() {
  pthread_atfork([] { mutex.lock(); }, unlock, unlock);
}

}  // namespace

std::mutex& lock_for_forks() { return mutex; }

long add_after_each_copy(Guarded* guarded) {
  watched = guarded;
  return additions.exchange(0);
}

/// It hides libc's, by which launches copy memory outside the heap.
extern "C" ssize_t process_vm_readv(pid_t process, const iovec* to, unsigned long to_count,
                                    const iovec* from, unsigned long from_count,
                                    unsigned long flags) noexcept {
  const ssize_t read =
      syscall(SYS_process_vm_readv, process, to, to_count, from, from_count, flags);
  Guarded* const guarded = watched;
  const auto address = [](const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  };
  if (address(guarded) - address(from->iov_base) < from->iov_len) guarded->add(), ++additions;
  return read;
}

}  // namespace tandem::test
