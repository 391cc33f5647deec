#include "graph/structure/adjacency.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "graph/structure/prefetch.hpp"
#include "graph/structure/slot_table.hpp"

namespace graph {
namespace {

/// Adjacent lanes read a block in whole sectors, and a large one in whole cache lines. Over a link
/// that is one transaction where an unaligned block would need two.
std::size_t block_alignment(const Link& link, Weights weights) {
  if (link.size >= 128) return 128;
  if (link.size >= 8 && link.size % 8 == 0) return 32;
  return link.bytes(weights) > 8 ? 16 : 8;
}

/// Where a block like this one is kept for reuse, or null if it is too large for that.
Change::Spares* spares_for(const Link& link, Change& change) {
  const bool is_small = link.size <= SlotTable::most_packed && link.rest == 0;
  return is_small ? &change.spares.at(link.size / 4) : nullptr;
}

}  // namespace

std::optional<double> Adjacency::find(Vertex from, Vertex to) const {
  if (from == to) return std::nullopt;
  const Place place = locate(from, to);
  if (!place.found) return std::nullopt;
  return SlotTable{from, place.link, weights_}.weight(place.slot);
}

std::size_t Adjacency::csr_bytes() const {
  return (books_.size() + 1) * sizeof(std::uint64_t) +
         arcs() * (sizeof(Vertex) + bytes_of(weights_));
}

void Adjacency::grow_to(Vertex count) {
  if (count > links_.size()) {
    const std::size_t room = std::max<std::size_t>(count, links_.size() + links_.size() / 16);
    books_.reserve(room);
    const std::span<Link> larger = heap_.make_array<Link>(room);
    std::ranges::copy(links_, larger.begin());
    if (!links_.empty()) heap_.deallocate(links_.data(), links_.size_bytes(), alignof(Link));
    links_ = larger;
  }
  if (count > books_.size()) books_.resize(count);
}

void Adjacency::assign(Vertex vertex, std::span<const Arc> arcs, Change& change) {
  const auto degree = std::uint32_t(arcs.size());
  const Link link = allocate(vertex, SlotTable::size_for(degree), {}, change);
  const SlotTable table{vertex, link, weights_};
  for (const Arc& arc : arcs) table.put(table.probe(arc.to), arc.to, arc.weight);
  replace(vertex, link, change);
  change.arcs += std::int64_t{degree} - books_[vertex].degree;
  books_[vertex] = {degree, degree};
}

void Adjacency::copy(Vertex vertex, const Adjacency& other, Change& change) {
  replace(vertex, copy_chain(vertex, other.links_[vertex], other.weights_, change), change);
  books_[vertex] = other.books_[vertex];
  change.arcs += degree(vertex);
}

void Adjacency::insert(Vertex from, Vertex to, double weight, Change& change) {
  Place place = locate(from, to);
  if (place.found) {
    if (weights_ == Weights::none) return;
    if (SlotTable{from, place.link, weights_}.weight(place.slot) <= weight) return;
  } else {
    Book& book = books_[from];
    if (book.in_front == SlotTable::room_in(place.link.size)) {
      make_room(from, change);
      place = locate(from, to);
    }
    ++book.degree;
    ++book.in_front;
    ++change.arcs;
  }
  mark(place.link, place.slot, place.slot);
  SlotTable{from, place.link, weights_}.put(place.slot, to, weight);
}

bool Adjacency::erase(Vertex from, Vertex to, Change& change) {
  const auto [link, slot, found] = locate(from, to);
  if (!found) return false;
  const std::uint32_t last = SlotTable{from, link, weights_}.remove(slot);
  mark(link, slot, last >= slot ? last : link.size - 1);
  if (last < slot) mark(link, 0, last);

  Book& book = books_[from];
  const Link& front = links_[from];
  --book.degree;
  if (link.block == front.block) --book.in_front;
  --change.arcs;
  // Shrinking below 45% full is what keeps memory within three times a CSR's.
  if (std::uint64_t{book.degree} * 20 < (std::uint64_t{front.size} + front.rest) * 9) {
    rebuild(from, SlotTable::size_for(book.degree), change);
  }
  return true;
}

void Adjacency::settle(const Change& change) {
  for (const Change::Spares& spares : change.spares) {
    for (const Link& link : std::span{spares.links}.first(spares.count)) deallocate(link);
  }
  // Relaxed: the batch's end joins its threads.
  std::atomic_ref{arcs_}.fetch_add(change.arcs, std::memory_order_relaxed);
  std::atomic_ref{slots_}.fetch_add(change.slots, std::memory_order_relaxed);
}

void Adjacency::prefetch_vertex(Vertex vertex) const {
  start_fetching(&links_[vertex]);
  start_fetching<1>(&books_[vertex]);
}

void Adjacency::prefetch_arc(Vertex from, Vertex to) const {
  const Link& link = links_[from];
  if (link.size == 0) return;
  const SlotTable table{from, link, weights_};
  const std::uint32_t slot = table.home(to);
  heap_.prefetch_edit(link.block + slot);
  // A run of taken slots often reaches into the next cache line.
  start_fetching<1>(link.block + std::min(slot + SlotTable::window, link.size - 1));
  if (link.rest != 0) start_fetching(&table.next());
  if (weights_ != Weights::none) heap_.prefetch_edit(table.weights() + slot * bytes_of(weights_));
}

Adjacency::Place Adjacency::locate(Vertex from, Vertex to) const {
  const Link& front = links_[from];
  SlotTable table{from, front, weights_};
  const std::uint32_t in_front = table.probe(to);
  if (table.holds(in_front, to)) return {front, in_front, true};
  for (Link link = front; link.rest != 0;) {
    link = table.next();
    table = {from, link, weights_};
    if (const std::uint32_t slot = table.probe(to); table.holds(slot, to)) {
      return {link, slot, true};
    }
  }
  return {front, in_front, false};
}

/// A vacant block in front of `older`. The heap marks what it allocates.
Link Adjacency::allocate(Vertex vertex, std::uint32_t size, const Link& older, Change& change) {
  if (size == 0) return {};
  Link link{nullptr, size, older.size + older.rest};
  if (Change::Spares* spares = spares_for(link, change); spares != nullptr && spares->count != 0) {
    link = spares->links.at(--spares->count);
    mark(link, 0, size - 1);
  } else {
    link.block =
        static_cast<Vertex*>(heap_.allocate(link.bytes(weights_), block_alignment(link, weights_)));
  }
  const SlotTable table{vertex, link, weights_};
  table.clear();
  if (link.rest != 0) table.next() = older;
  return link;
}

Link Adjacency::copy_chain(Vertex vertex, const Link& link, Weights theirs, Change& change) {
  const SlotTable from{vertex, link, theirs};
  const Link older = link.rest != 0 ? copy_chain(vertex, from.next(), theirs, change) : Link{};
  const Link copied = allocate(vertex, link.size, older, change);
  const SlotTable to{vertex, copied, weights_};
  std::copy_n(from.targets(), link.size, to.targets());
  if (weights_ != Weights::none) {
    for (std::uint32_t slot = 0; slot < link.size; ++slot) {
      store_weight(weights_, to.weights(), slot, from.weight(slot));
    }
  }
  return copied;
}

void Adjacency::release(Vertex vertex, Link link, Change& change) {
  while (link.size != 0) {
    const Link older = link.rest != 0 ? SlotTable{vertex, link, weights_}.next() : Link{};
    Change::Spares* spares = spares_for(link, change);
    if (spares != nullptr && spares->count < spares->links.size()) {
      spares->links.at(spares->count++) = link;
    } else {
      deallocate(link);
    }
    link = older;
  }
}

void Adjacency::deallocate(const Link& link) {
  heap_.deallocate(link.block, link.bytes(weights_), block_alignment(link, weights_));
}

/// A full block stays where it is, and so is not sent again, while a smaller one is linked in
/// front. Once that fills too they merge, which keeps chains short and updates O(1) on average.
void Adjacency::make_room(Vertex vertex, Change& change) {
  const Link front = links_[vertex];
  if (front.size < SlotTable::most_packed || front.rest != 0) {
    return rebuild(vertex, SlotTable::size_for(degree(vertex) + 1), change);
  }
  const Link added = allocate(vertex, SlotTable::size_for(degree(vertex) / 4), front, change);
  heap_.edit(&links_[vertex]) = added;
  books_[vertex].in_front = 0;
  change.slots += added.size;
}

void Adjacency::rebuild(Vertex vertex, std::uint32_t size, Change& change) {
  const Link link = allocate(vertex, size, {}, change);
  const SlotTable table{vertex, link, weights_};
  rows().for_each_arc(vertex,
                      [&](Vertex to, double weight) { table.put(table.probe(to), to, weight); });
  replace(vertex, link, change);
  books_[vertex].in_front = degree(vertex);
}

void Adjacency::replace(Vertex vertex, const Link& link, Change& change) {
  const Link old = std::exchange(heap_.edit(&links_[vertex]), link);
  change.slots += std::int64_t{link.size} + link.rest - old.size - old.rest;
  release(vertex, old, change);
}

/// Marks the slots from `first` to `last`, both included.
void Adjacency::mark(const Link& link, std::uint32_t first, std::uint32_t last) {
  const std::size_t count = last - first + 1;
  heap_.edit(link.block + first, count);
  if (const std::size_t width = bytes_of(weights_); width != 0) {
    heap_.edit(reinterpret_cast<std::byte*>(link.block + link.size) + first * width, count * width);
  }
}

}  // namespace graph
