// Only compiled code allocates in the program's heap, but any code may free or resize what it got.
// So the plugin sends the first kind of call here, and the second kind is replaced for the whole
// process. A program with an allocator of its own overrides these, and then the heap stays off.

#include "loops/allocation_hooks.hpp"

#include <tandem/detail/platform/uncaptured.hpp>

#include "loops/program_heap.hpp"
#include "platform/pages.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void __libc_free(void* block);
}

namespace tandem::detail::loops {
namespace {

/// The definition that ours hides. Null while it is being looked up, since `dlsym` may free.
///
/// `dlerror` frees too, and a `dlsym` inside it would destroy its state. So glibc's own needs no
/// look-up, and another allocator's is looked up at the start.
template <class Function>
Function* hidden_definition(const char* name, Function* glibcs = nullptr) {
  static constinit Function* found = nullptr;  // Relaxed: it publishes nothing.
  static constinit thread_local bool is_looking = false;
  Function* function = __atomic_load_n(&found, __ATOMIC_RELAXED);
  if (function != nullptr || is_looking) return function;
  // A compiler takes two names for two functions.
  auto* const volatile allocator = &std::malloc;
  is_looking = true;
  function = glibcs != nullptr && allocator == &__libc_malloc
                 ? glibcs
                 : reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  is_looking = false;
  __atomic_store_n(&found, function, __ATOMIC_RELAXED);
  return function;
}

[[gnu::constructor(101)]] void find_hidden_definitions() {
  hidden_definition("free", __libc_free);
  hidden_definition("realloc", __libc_realloc);
}

/// The file that defines a name for the process.
std::string_view file_of(const char* name) {
  Dl_info where{};
  return dladdr(dlsym(RTLD_DEFAULT, name), &where) != 0 ? where.dli_fname : "";
}

constinit bool serves_new = false;

}  // namespace
}  // namespace tandem::detail::loops

using namespace tandem::detail::loops;

extern "C" {

void tandem_mark_range(const void* pointer, std::size_t bytes) noexcept {
  if (heap::holds(pointer)) heap::marks().mark(heap::offset_of(pointer), bytes);
}

/// Null makes the caller go on to the call that it was written with.
void* tandem_try_to_allocate(std::size_t count, std::size_t size, std::size_t alignment,
                             AllocationKind kind) noexcept {
  std::size_t bytes = 0;
  // The library's code can come here, through a template that the program has instantiated too.
  if (tandem::detail::new_scopes.library_calls != 0 ||
      __builtin_mul_overflow(count, size, &bytes) ||
      (kind == AllocationKind::operator_new && !serves_new) || (alignment & (alignment - 1)) != 0) {
    return nullptr;
  }
  void* const block = heap::allocate(bytes, alignment);
  if (block != nullptr && kind == AllocationKind::calloc) {
    std::memset(heap::second() + heap::offset_of(block), 0, bytes);
    tandem_mark_range(block, bytes);
  }
  return block;
}

[[gnu::visibility("hidden")]] void tandem_free(void* block) noexcept {
  if (heap::holds(block)) return heap::free(block);
  if (auto* const next = hidden_definition("free", __libc_free)) next(block);
}

[[gnu::weak, gnu::alias("tandem_free")]] void free(void* block) noexcept;

[[gnu::weak]] void* realloc(void* block, std::size_t bytes) noexcept {
  if (!heap::holds(block)) {
    return hidden_definition("realloc", __libc_realloc)(block, bytes);
  }
  const std::size_t usable = heap::usable_bytes(block);
  if (bytes <= usable && bytes > usable / 4) return block;
  void* moved = nullptr;
  if (bytes != 0) {
    // With room to spare, so that growing a block by small steps takes linear time.
    moved = heap::allocate(bytes > usable ? std::max(bytes, usable + usable / 2) : bytes, 0);
    if (moved == nullptr) moved = std::malloc(bytes);
    if (moved == nullptr) return nullptr;
    const std::size_t kept = std::min(bytes, usable);
    std::memcpy(heap::holds(moved) ? heap::second() + heap::offset_of(moved) : moved, block, kept);
    tandem_mark_range(moved, kept);
  }
  heap::free(block);
  return moved;
}

[[gnu::weak]] std::size_t malloc_usable_size(void* block) noexcept {
  if (heap::holds(block)) return heap::usable_bytes(block);
  return hidden_definition<std::size_t(void*)>("malloc_usable_size")(block);
}

/// An arena may clear its block this way, which on shared pages would do nothing.
[[gnu::weak]] int madvise(void* pages, std::size_t bytes, int advice) noexcept {
  const bool is_ours = heap::holds(pages) && (advice == MADV_DONTNEED || advice == MADV_FREE);
  const auto status = int(syscall(SYS_madvise, pages, bytes, is_ours ? MADV_DONTNEED : advice));
  if (is_ours && status == 0) {
    heap::clear_pages(pages, tandem::detail::round_up(bytes, tandem::detail::page_bytes()));
  }
  return status;
}

}  // extern "C"

namespace tandem::detail::loops {

bool owns_free() { return dlsym(RTLD_DEFAULT, "free") == reinterpret_cast<void*>(&tandem_free); }

bool is_new_standard() {
  static const bool is_standard = serves_new = std::ranges::all_of(
      std::array{"_Znwm", "_Znam", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZnwmSt11align_val_t"},
      [](const char* name) { return file_of(name).find("libstdc++") != std::string_view::npos; });
  return is_standard;
}

}  // namespace tandem::detail::loops
