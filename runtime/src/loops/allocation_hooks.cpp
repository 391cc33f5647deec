// Only compiled code allocates in the program's heap, but any code may free or resize what it got.
// So the plugin sends the first kind of call here, and the second kind is replaced for the whole
// process. With any allocator but glibc's, linked or preloaded, the heap stays off.
//
// The blocks that the driver and libc allocate for themselves thus stay out of the heap.

#include "loops/allocation_hooks.hpp"

#include <tandem/detail/platform/uncaptured.hpp>

#include "loops/program_heap.hpp"
#include "loops/store_marks.hpp"
#include "platform/pages.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void __libc_free(void* block) noexcept;
}

namespace tandem::detail::loops {
namespace {

/// The file that holds a function.
std::string_view file_of(const void* function) {
  Dl_info where{};
  return dladdr(function, &where) != 0 ? where.dli_fname : "";
}

bool is_glibcs(const void* function) {
  return file_of(function) == file_of(gnu_get_libc_version());  // That text is in glibc.
}

/// What the name would mean without this file. `dlsym` alone passes over a definition that has only
/// a hidden version, as those of glibc's `libc_malloc_debug.so` do.
void* next_definition(const char* name) {
  void* const versioned = dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5");
  return versioned != nullptr && !is_glibcs(versioned) ? versioned : dlsym(RTLD_NEXT, name);
}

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
                 : reinterpret_cast<Function*>(next_definition(name));
  is_looking = false;
  __atomic_store_n(&found, function, __ATOMIC_RELAXED);
  return function;
}

using Free = void(void*) noexcept;

constinit Free* hidden_free = [](void* block) noexcept {
  if (auto* const next = hidden_definition("free", __libc_free)) next(block);
};

[[gnu::constructor(101)]] void find_hidden_definitions() {
  hidden_free = hidden_definition("free", __libc_free);
  hidden_definition("realloc", __libc_realloc);
}

/// As under glibc, the pages of a large block take no memory until they are used.
void clear_block(std::byte* block, std::size_t bytes) {
  constexpr std::size_t large = 128 << 10;
  if (bytes < large) return heap::clear_bytes(block, bytes);
  const Uncaptured uncaptured;
  const std::size_t head = round_up(heap::offset_of(block), page_bytes()) - heap::offset_of(block);
  const std::span pages{block + head, round_down(bytes - head, page_bytes())};
  if (resident_bytes(pages) == pages.size() ||
      madvise(pages.data(), pages.size(), MADV_DONTNEED) != 0) {
    return heap::clear_bytes(block, bytes);
  }
  heap::clear_bytes(block, head);
  heap::clear_bytes(block + head + pages.size(), bytes - head - pages.size());
}

constinit bool serves_new = false;

}  // namespace
}  // namespace tandem::detail::loops

using namespace tandem::detail::loops;

extern "C" {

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
    clear_block(static_cast<std::byte*>(block), bytes);
  }
  return block;
}

[[gnu::visibility("hidden")]] void tandem_free(void* block) noexcept {
  if (heap::holds(block)) return heap::free(block);
  hidden_free(block);
}

[[gnu::weak, gnu::alias("tandem_free")]] void free(void* block) noexcept;

[[gnu::weak]] void* realloc(void* block, std::size_t bytes) noexcept {
  if (!heap::holds(block)) {
    return hidden_definition("realloc", __libc_realloc)(block, bytes);
  }
  const std::size_t usable = heap::usable_bytes(block);
  if (bytes <= usable && bytes > usable / 2) return block;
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

}  // extern "C"

namespace tandem::detail::loops {

bool owns_free() {
  // By the program's handle: under `RTLD_DEEPBIND`, a library's own names come first for it alone.
  return dlsym(dlopen(nullptr, RTLD_LAZY), "free") == reinterpret_cast<void*>(&tandem_free) &&
         is_glibcs(next_definition("malloc"));
}

bool is_new_standard() {
  static const bool is_standard = serves_new = std::ranges::all_of(
      std::array{"_Znwm", "_Znam", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZnwmSt11align_val_t"},
      [](const char* name) {
        return file_of(dlsym(RTLD_DEFAULT, name)).find("libstdc++") != std::string_view::npos;
      });
  return is_standard;
}

}  // namespace tandem::detail::loops
