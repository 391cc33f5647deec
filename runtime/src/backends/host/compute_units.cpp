#include "backends/host/compute_units.hpp"

#include "platform/threads.hpp"

namespace tandem::detail {

ComputeUnits::~ComputeUnits() {
  {
    const std::lock_guard lock{mutex_};
    closing_ = true;
  }
  offered_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ComputeUnits::run(std::uint32_t blocks, const std::function<void(std::uint32_t)>& run_block) {
  Job job{blocks, run_block};
  if (blocks > 1) {
    const std::lock_guard lock{mutex_};
    while (threads_.size() + 1 < count_) {
      threads_.push_back(named_thread(unit_thread_name, [this] { serve(); }));
    }
    jobs_.push_back(&job);
    offered_.notify_all();
  }
  work_on(job);
  std::unique_lock lock{mutex_};
  std::erase(jobs_, &job);
  left_.wait(lock, [&] { return job.helpers == 0; });
  if (job.error) std::rethrow_exception(job.error);
}

void ComputeUnits::work_on(Job& job) {
  try {
    for (std::uint64_t block;
         (block = job.next.fetch_add(1, std::memory_order_relaxed)) < job.blocks;) {
      job.run_block(static_cast<std::uint32_t>(block));
    }
  } catch (...) {
    job.next.store(job.blocks, std::memory_order_relaxed);
    const std::lock_guard lock{mutex_};
    if (!job.error) job.error = std::current_exception();
  }
}

void ComputeUnits::serve() {
  std::unique_lock lock{mutex_};
  for (;;) {
    offered_.wait(lock, [&] { return closing_ || !jobs_.empty(); });
    if (closing_) return;
    Job& job = *jobs_.front();
    ++job.helpers;
    lock.unlock();
    work_on(job);
    lock.lock();
    std::erase(jobs_, &job);
    if (--job.helpers == 0) left_.notify_all();
  }
}

}  // namespace tandem::detail
