#include "platform/write_witness.hpp"

#include "platform/pages.hpp"
#include "platform/threads.hpp"
#include "platform/userfaultfd.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <string>
#include <utility>

namespace tandem::detail {
namespace {

bool runs_kernels(unsigned thread) {
  std::string name;
  std::ifstream{"/proc/self/task/" + std::to_string(thread) + "/comm"} >> name;
  return name == stream_thread_name || name == unit_thread_name;
}

}  // namespace

WriteWitness::WriteWitness(std::vector<std::span<std::byte>> pages, bool admits_failing_calls)
    : pages_{std::move(pages)}, faults_{open_blocking_faults(admits_failing_calls)} {
  if (faults_ < 0) return;
  ending_ = eventfd(0, EFD_CLOEXEC);
  if (ending_ < 0) return;
  thread_ = named_thread("tandem-witness", [this] { serve(); });
  for (const std::span<std::byte> run : pages_) block_writes(faults_, run);
}

WriteWitness::~WriteWitness() {
  if (thread_.joinable()) {
    for (const std::span<std::byte> run : pages_) unblock_writes(faults_, run);
    eventfd_write(ending_, 1);
    thread_.join();
    close(ending_);
  }
  if (faults_ >= 0) close(faults_);
}

void WriteWitness::serve() {
  for (std::array<pollfd, 2> files{{{faults_, POLLIN}, {ending_, POLLIN}}}; files[1].revents == 0;
       poll(files.data(), files.size(), -1)) {
    uffd_msg fault{};
    if (read(faults_, &fault, sizeof fault) != sizeof fault) continue;
    if (runs_kernels(fault.arg.pagefault.feat.ptid)) {
      written_.store(reinterpret_cast<const void*>(fault.arg.pagefault.address));
    }
    uffdio_writeprotect lifting{.range = {fault.arg.pagefault.address, page_bytes()}};
    ioctl(faults_, UFFDIO_WRITEPROTECT, &lifting);
  }
}

}  // namespace tandem::detail
