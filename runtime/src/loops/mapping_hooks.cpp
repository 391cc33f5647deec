// Replaces the calls that change what is mapped, so that they act on a block of the program's heap
// as they would on one of glibc's. Tandem's own calls pass through.

#include <tandem/detail/platform/uncaptured.hpp>

#include "loops/altered_pages.hpp"
#include "loops/program_heap.hpp"
#include "platform/pages.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>

namespace tandem::detail::loops {
namespace {

/// The definition that ours hides, which MPI libraries hook to learn that pages have gone. An
/// allocator may call ours too early for a look-up, and then gets the system call.
template <long number, class Result, class... Arguments>
struct HiddenCall {
  Result (*found)(Arguments...) = nullptr;

  void find(const char* name) { found = reinterpret_cast<decltype(found)>(dlsym(RTLD_NEXT, name)); }

  Result operator()(Arguments... arguments) const {
    return found != nullptr ? found(arguments...) : Result(syscall(number, arguments...));
  }
};

constinit HiddenCall<SYS_madvise, int, void*, std::size_t, int> hidden_madvise;
constinit HiddenCall<SYS_mprotect, int, void*, std::size_t, int> hidden_mprotect;
constinit HiddenCall<SYS_mmap, void*, void*, std::size_t, int, int, int, off_t> hidden_mmap;
constinit HiddenCall<SYS_munmap, int, void*, std::size_t> hidden_munmap;
constinit HiddenCall<SYS_mremap, void*, void*, std::size_t, std::size_t, int, void*> hidden_mremap;

[[gnu::constructor(101)]] void find_hidden_calls() {
  hidden_madvise.find("madvise");
  hidden_mprotect.find("mprotect");
  hidden_mmap.find("mmap");
  hidden_munmap.find("munmap");
  hidden_mremap.find("mremap");
}

bool alters_heap(const void* pages) { return heap::holds(pages) && new_scopes.library_calls == 0; }

Run offsets_of(const void* pages, std::size_t bytes) {
  return {heap::offset_of(pages), heap::offset_of(pages) + bytes};
}

/// `map` puts something at `pages`, which may be null.
template <class Map>
void* map_over(void* pages, std::size_t bytes, const Map& map) {
  if (!alters_heap(pages)) return map();
  const auto lock = heap::altered_pages().hold();
  void* const mapped = map();
  if (mapped == pages) heap::altered_pages().note_replacement(offsets_of(pages, bytes));
  return mapped;
}

}  // namespace
}  // namespace tandem::detail::loops

using namespace tandem::detail::loops;

extern "C" {

/// An arena may clear its block this way, which on shared pages would do nothing.
[[gnu::weak]] int madvise(void* pages, std::size_t bytes, int advice) noexcept {
  const bool is_ours = heap::holds(pages) && (advice == MADV_DONTNEED || advice == MADV_FREE);
  const int status = hidden_madvise(pages, bytes, is_ours ? MADV_DONTNEED : advice);
  if (is_ours && status == 0 && bytes != 0) {
    heap::clear_pages(pages, tandem::detail::round_up(bytes, tandem::detail::page_bytes()));
  }
  return status;
}

[[gnu::weak]] int mprotect(void* pages, std::size_t bytes, int protection) noexcept {
  if (!alters_heap(pages)) return hidden_mprotect(pages, bytes, protection);
  const auto lock = heap::altered_pages().hold();
  const int status = hidden_mprotect(pages, bytes, protection);
  if (status == 0) heap::altered_pages().note_protection(offsets_of(pages, bytes), protection);
  return status;
}

[[gnu::weak]] void* mmap(void* pages, std::size_t bytes, int protection, int flags, int file,
                         off_t offset) noexcept {
  return map_over(pages, bytes,
                  [=] { return hidden_mmap(pages, bytes, protection, flags, file, offset); });
}

[[gnu::weak, gnu::alias("mmap")]] void* mmap64(void* pages, std::size_t bytes, int protection,
                                               int flags, int file, off_t offset) noexcept;

/// It leaves no hole in the heap, where another allocator's blocks would pass for the heap's.
[[gnu::weak]] int munmap(void* pages, std::size_t bytes) noexcept {
  if (!alters_heap(pages)) return hidden_munmap(pages, bytes);
  return mmap(pages, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == pages
             ? 0
             : -1;
}

[[gnu::weak]] void* mremap(void* from, std::size_t old_bytes, std::size_t bytes, int flags,
                           ...) noexcept {
  std::va_list rest;
  va_start(rest, flags);
  void* const to = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  return map_over(to, bytes, [=] { return hidden_mremap(from, old_bytes, bytes, flags, to); });
}

}  // extern "C"
