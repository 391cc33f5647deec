#include "backends/host/host_backend.hpp"

#include <tandem/error.hpp>

#include "backends/host/host_stream.hpp"
#include "platform/pages.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

namespace tandem::detail {
namespace {

Capabilities describe_host(const HostProfile& profile) {
  Capabilities host;
  host.name = profile.discrete ? "host:discrete" : "host:apu";
  if (profile.coarse_grained) host.name += "-coarse";
  if (profile.wave_size != 1) host.name += ':' + std::to_string(profile.wave_size);
  host.backend = "host";
  host.link = "simulated";
  host.integrated = !profile.discrete;
  host.compute_units = std::max(2U, usable_cores());
  host.wave_size = host.threads_per_unit = profile.wave_size;
  host.max_block_shared_bytes = std::size_t{64} << 10;
  host.host_memory = host_memory_limit();
  host.device_memory = profile.device_memory != 0 ? profile.device_memory : host.host_memory / 2;
  host.grows_in_place = host.managed_memory = true;
  host.coarse_grained = profile.coarse_grained;
  host.pageable_access = !profile.discrete;
  const std::uint32_t carried = profile.link == HostLink::coherent       ? every_operation
                                : profile.link == HostLink::pcie_atomics ? pcie_operations
                                                                         : 0;
  host.native_atomics = profile.claimed_atomics.value_or(carried);
  return host;
}

/// Counts what the simulated device's memory holds.
class DeviceRoom {
 public:
  DeviceRoom(std::size_t bytes, bool is_separate) : bytes_{bytes}, is_separate_{is_separate} {}

  std::size_t left() const {
    return bytes_ - std::min(bytes_, taken_.load(std::memory_order_relaxed));
  }

  /// The memory is really the host's.
  bool fits(std::size_t bytes) const {
    return bytes <= left() && (bytes <= huge_page_bytes || bytes <= available_host_memory());
  }

  void take(void* memory, std::size_t bytes) {
    taken_.fetch_add(bytes, std::memory_order_relaxed);
    // So that reading what was never sent gives a wrong answer.
    if (is_separate_) std::memset(memory, 0xa5, bytes);
  }

  void give_back(std::size_t bytes) { taken_.fetch_sub(bytes, std::memory_order_relaxed); }

 private:
  std::size_t bytes_;
  bool is_separate_;
  std::atomic<std::size_t> taken_{0};
};

class HostSparseMemory final : public SparseMemory {
 public:
  HostSparseMemory(DeviceRoom& room, std::byte* begin, std::size_t bytes)
      : room_{room}, begin_{begin}, bytes_{bytes} {}

  ~HostSparseMemory() override {
    HostSparseMemory::clear(0, bytes_);
    release_pages(begin_, bytes_);
  }

  std::byte* begin() const override { return begin_; }

  bool back(std::size_t offset, std::size_t bytes) override {
    if (!room_.fits(bytes)) return false;
    commit_shared_pages(begin_ + offset, bytes);
    make_huge(begin_ + offset, bytes);
    room_.take(begin_ + offset, bytes);
    backed_.emplace(offset, bytes);
    return true;
  }

  // Both sides have one page table here.
  bool share(const SparseMemory&, std::size_t, std::size_t) override { return true; }
  bool protect(std::size_t, std::size_t, Protection) override { return true; }

  void clear(std::size_t offset, std::size_t bytes) override {
    const auto last = backed_.lower_bound(offset + bytes);
    for (auto run = backed_.lower_bound(offset); run != last; run = backed_.erase(run)) {
      vacate_pages(begin_ + run->first, run->second);
      room_.give_back(run->second);
    }
  }

 private:
  DeviceRoom& room_;
  std::byte* begin_;
  std::size_t bytes_;
  std::map<std::size_t, std::size_t> backed_;
};

class HostBackend final : public Backend {
 public:
  explicit HostBackend(const HostProfile& profile)
      : setting_{.profile = profile},
        capabilities_{describe_host(profile)},
        units_{capabilities_.compute_units},
        room_{capabilities_.device_memory, profile.discrete} {}

  const Capabilities& capabilities() const override { return capabilities_; }

  std::size_t free_memory() override { return room_.left(); }

  void* allocate(MemoryKind kind, std::size_t bytes) override {
    const bool on_device = kind == MemoryKind::device;
    void* memory = nullptr;
    if ((on_device ? !room_.fits(bytes) : bytes > capabilities_.host_memory) ||
        posix_memalign(&memory, alignment, bytes) != 0) {
      return nullptr;
    }
    if (on_device) room_.take(memory, bytes);
    return memory;
  }

  std::unique_ptr<SparseMemory> reserve(std::size_t bytes) override {
    std::byte* const begin = reserve_pages(bytes);
    if (begin == nullptr) return nullptr;
    return std::make_unique<HostSparseMemory>(room_, begin, bytes);
  }

  std::unique_ptr<SparseMemory> reserve_at(std::byte* address, std::size_t bytes) override {
    if (hints_.fetch_add(1, std::memory_order_relaxed) >= setting_.profile.honoured_hints ||
        !reserve_pages_at(address, bytes)) {
      return nullptr;
    }
    return std::make_unique<HostSparseMemory>(room_, address, bytes);
  }

  bool maps_at_any_time() const override { return setting_.profile.maps_at_any_time; }
  std::string why_no_reserve_at() override { return {}; }
  bool has_atomics_among_kernels() const override { return true; }

  void free(MemoryKind kind, void* memory, std::size_t bytes) override {
    if (kind == MemoryKind::device) room_.give_back(bytes);
    std::free(memory);
  }

  void* pin(void* memory, std::size_t, bool) override { return memory; }
  void pin_in_place(void*, std::size_t, MemoryKind) override {}
  void unpin(void*) override {}
  void advise_read_mostly(const void*, std::size_t, bool) override {}

  std::unique_ptr<BackendStream> make_stream(Priority) override {
    return make_host_stream(setting_, units_);
  }

  std::unique_ptr<BackendStream> wrap_stream(void*) override {
    throw UsageError{"the host device cannot use a GPU's stream"};
  }

  KernelResources inspect(const Launch&) override { return {}; }

  void set_stack_size(std::size_t bytes) override {
    if (bytes > capabilities_.host_memory / capabilities_.compute_units) {
      throw OutOfMemory{"cannot give each thread a stack of " + describe_bytes(bytes) +
                        ": the host has " + describe_bytes(capabilities_.host_memory) +
                        " for all of them. Ask for less"};
    }
    setting_.stack_bytes.store(
        std::max(round_up(bytes, page_bytes()), HostSetting::least_stack_bytes),
        std::memory_order_relaxed);
  }

  std::size_t stack_size() override { return setting_.stack_bytes.load(std::memory_order_relaxed); }

  void report_to(Control& control) override { setting_.control = &control; }

 private:
  HostSetting setting_;
  Capabilities capabilities_;
  ComputeUnits units_;
  DeviceRoom room_;
  std::atomic<std::size_t> hints_{0};
};

}  // namespace

std::unique_ptr<Backend> make_host_backend(const HostProfile& profile) {
  return std::make_unique<HostBackend>(profile);
}

}  // namespace tandem::detail
