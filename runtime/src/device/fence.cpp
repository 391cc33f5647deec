#include "device/fence.hpp"

#include <algorithm>
#include <utility>

namespace tandem::detail {

Fence Fence::marking(StreamState& stream) {
  Fence fence{stream};
  fence.posts_.back().marker = stream.timeline().mark();
  return fence;
}

void Fence::add(StreamState& stream) {
  const Timeline::Time time = stream.timeline().now();
  add({stream.shared_from_this(), time, stream.timeline().reached(), nullptr});
}

void Fence::add(const Fence& other) {
  for (const Post& post : other.posts_) add(post);
}

void Fence::add(const Post& post) {
  const auto own = std::ranges::find(posts_, post.stream, &Post::stream);
  if (own == posts_.end()) return posts_.push_back(post);
  if (own->time <= post.time) *own = {post.stream, post.time, own->seen, post.marker};
}

Look Fence::look() {
  bool progressed = false;
  for (Post& post : posts_) {
    Timeline& timeline = post.stream->timeline();
    const Timeline::Time reached = timeline.reached() < post.time ? timeline.poll() : post.time;
    progressed |= std::exchange(post.seen, reached) < reached;
    if (reached >= post.time) timeline.flush_failures();
  }
  std::erase_if(posts_, [](const Post& post) { return post.seen >= post.time; });
  return posts_.empty() ? Look::done : progressed ? Look::progressed : Look::stalled;
}

bool Fence::lead(StreamState& stream) {
  if (passed()) return true;
  if (!std::ranges::all_of(posts_, [](const Post& post) { return post.marker != nullptr; })) {
    return false;
  }
  for (const Post& post : posts_) {
    if (post.stream.get() == &stream) continue;
    stream.enqueue([&](BackendStream& backend) { backend.follow(*post.marker); });
  }
  return true;
}

void Fence::rest(Backoff& backoff) const {
  if (posts_.empty()) return backoff.pause();
  posts_.front().stream->timeline().backend().rest(backoff);
}

}  // namespace tandem::detail
