#include "device/failures.hpp"

#include <tandem/detail/platform/uncaptured.hpp>
#include <tandem/error.hpp>

#include "platform/pages.hpp"
#include "platform/virtual_tables.hpp"

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

namespace tandem::detail {
namespace {

std::string explain(Fault fault, std::uintptr_t address) {
  const std::string at = describe_address(reinterpret_cast<const void*>(address));
  switch (fault) {
    case Fault::cancelled:
      return "the device's work was cancelled";
    case Fault::timed_out:
      return "a wait saw no progress within the device's deadline. Look for a side that never "
             "answers, or raise the limit with Device::set_deadline or a program's --deadline";
    case Fault::outside:
      if (address < 4096) return "a null pointer was followed through a view, to " + at;
      return "the pointer " + at +
             " leaves its heap. Give a view the CPU's address (&p->member, not &view[p].member), "
             "and allocate what it points to in the same heap. Plain new does so only inside an "
             "AllocateIn scope; a copy of a std::pmr container, or one in a struct that is not "
             "allocator-aware, uses the default resource";
    case Fault::misaligned:
      return "the atomic word at " + at + " is not aligned to its size. Give it alignas";
    case Fault::misplaced:
      return "the atomic word at " + at +
             " is outside the memory of its view. Use the view of the heap or array that holds it, "
             "and pass the CPU's own pointer";
    case Fault::read_only:
      return "a write to " + at + " went through a read-only view. Lend the memory as writable";
    case Fault::cpu_kept_off:
      return "a CPU thread used " + at +
             " through a view that belongs to the device. Use the pointer or the container itself, "
             "or live memory for what both sides change at once";
    case Fault::long_barrier:
      return "a barrier packet holds at most five signals. Submit several barriers";
    case Fault::unlisted_class:
      if (const std::type_info* type = type_with_table(address)) {
        return "tandem::visit met an object of class " + describe_type(*type) +
               ", which is not in its list. Make the class final, and list it";
      }
      return "tandem::visit was given something that is not an object with virtual functions: it "
             "starts with " +
             at + ". Look for a dangling pointer";
    case Fault::cannot_combine:
      return "a map cannot combine values by " +
             std::string{address < all_operations.size() ? name(Operation(address)) : "that"} +
             ". Use Operation::add, min or max, for floating-point values too";
    case Fault::cut_string:
      return "a map cannot store a FixedString that was made from more characters than it holds. "
             "Give the type a larger capacity";
    case Fault::heap_full:
      return "a bulk call on a stream found its heap full, and stopped. No entry was lost. Free "
             "something, or raise MemoryOptions::capacity";
    case Fault::none:
      break;
  }
  return "a kernel overwrote the runtime's own memory. Look for a stray pointer";
}

template <class Misuse>
std::exception_ptr fault_as(Fault fault, std::uintptr_t address, const std::string& timeout_cause) {
  const Uncaptured uncaptured;
  const std::string message = explain(fault, address);
  if (fault == Fault::cancelled) return std::make_exception_ptr(Cancelled{message});
  if (fault == Fault::timed_out) return std::make_exception_ptr(Timeout{message + timeout_cause});
  if (fault == Fault::heap_full) return std::make_exception_ptr(OutOfMemory{message});
  if (fault == Fault::outside) return std::make_exception_ptr(CheckError{message});
  return std::make_exception_ptr(Misuse{message});
}

}  // namespace

void throw_fault(Fault fault, std::uintptr_t address) {
  std::rethrow_exception(fault_as<UsageError>(fault, address, {}));
}

std::exception_ptr Failures::error_for(Fault fault) {
  const std::lock_guard lock{mutex_};
  return fault_as<KernelError>(fault, 0, timeout_cause_);
}

void Failures::explain_timeouts(std::string cause) {
  const std::lock_guard lock{mutex_};
  timeout_cause_ = std::move(cause);
}

Failures::Ticket Failures::ticket() {
  const Ticket count = count_.load(std::memory_order_acquire);
  if (!stopped(&control_)) return count;
  const std::lock_guard lock{mutex_};
  notice_fault_locked();
  return fault_noticed_ ? fault_ticket_ : count_.load(std::memory_order_relaxed);
}

void Failures::add(const std::exception_ptr& error) {
  const std::lock_guard lock{mutex_};
  add_locked(error);
}

std::exception_ptr Failures::since(Ticket ticket) {
  // The fault is read first: if it has been cleared, the acquire shows the count that includes it.
  if (load<Scope::system>(&control_.fault, Order::acquire) == 0 &&
      count_.load(std::memory_order_acquire) == ticket) {
    return nullptr;
  }
  const std::lock_guard lock{mutex_};
  notice_fault_locked();
  const std::size_t newer = count_.load(std::memory_order_relaxed) - ticket;
  return newer == 0 ? nullptr : latest_[latest_.size() - std::min(newer, latest_.size())];
}

std::exception_ptr Failures::report(Ticket ticket) {
  const std::exception_ptr error = since(ticket);
  if (error) reported_.store(count_.load(std::memory_order_relaxed), std::memory_order_relaxed);
  return error;
}

void Failures::keep_unclaimed(const std::exception_ptr& error) {
  const std::lock_guard lock{mutex_};
  if (!unclaimed_) unclaimed_ = error;
  has_unclaimed_.store(true, std::memory_order_relaxed);
}

std::exception_ptr Failures::claim() {
  if (!has_unclaimed_.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock{mutex_};
  has_unclaimed_.store(false, std::memory_order_relaxed);
  return std::exchange(unclaimed_, nullptr);
}

void Failures::print_unclaimed() noexcept {
  try {
    if (const std::exception_ptr error = claim()) std::rethrow_exception(error);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tandem: work failed on a stream that nobody waited for: %s\n",
                 error.what());
  } catch (...) {
    std::fputs("tandem: work failed on a stream that nobody waited for\n", stderr);
  }
}

void Failures::add_stop(const std::exception_ptr& error) {
  const std::lock_guard lock{mutex_};
  add_stop_locked(error);
}

std::exception_ptr Failures::stop_since(Ticket ticket) {
  if (!since(ticket)) return nullptr;
  const std::lock_guard lock{mutex_};
  return stop_ticket_ >= ticket ? stop_ : nullptr;
}

void Failures::clear_fault() {
  const std::lock_guard lock{mutex_};
  notice_fault_locked();
  if (!fault_noticed_) return;
  fault_noticed_ = false;
  store<Scope::system>(&control_.fault, 0, Order::seq_cst);
}

void Failures::add_locked(const std::exception_ptr& error) {
  constexpr std::size_t remembered = 1024;
  if (latest_.size() == remembered) latest_.pop_front();
  latest_.push_back(error);
  count_.fetch_add(1, std::memory_order_release);
}

void Failures::add_stop_locked(const std::exception_ptr& error) {
  stop_ = error;
  stop_ticket_ = count_.load(std::memory_order_relaxed);
  add_locked(error);
}

void Failures::notice_fault_locked() {
  const Uncaptured uncaptured;
  const std::uint64_t word = load<Scope::system>(&control_.fault, Order::relaxed);
  if (word == 0 || fault_noticed_) return;
  fault_noticed_ = true;
  fault_ticket_ = count_.load(std::memory_order_relaxed);
  add_stop_locked(
      fault_as<KernelError>(Fault(word >> Control::fault_shift), word << 8 >> 8, timeout_cause_));
}

}  // namespace tandem::detail
