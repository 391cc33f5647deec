// Items take blocks from a stock that the CPU has allocated. One that is freed in the same launch
// goes on the freeing lane's list for its class, and is never sent to the CPU. In a direct launch
// the CPU's threads may free and allocate the same blocks, so the CPU is asked each time.

#include "support/item.hpp"

#include <bit>

namespace tandem::detail::loops {
namespace {

unsigned class_of(std::uint64_t bytes) {
  if (bytes <= class_bytes(7)) return bytes == 0 ? 0 : unsigned((bytes - 1) / quad_bytes);
  const unsigned width = unsigned(std::bit_width(bytes - 1));
  return 8 + 2 * (width - 8) + (bytes > std::uint64_t{3} << (width - 2) ? 1 : 0);
}

std::uint64_t& free_list(const Item& item, unsigned block_class) {
  return tandem_launch.free_lists[std::uint64_t{block_class} * tandem_launch.lanes + item.lane];
}

/// A block's copy, which has its state and its link. 0 if no block with a copy can begin there.
std::uint64_t locate_block(std::uint64_t block) {
  return block % quad_bytes == 0 ? tandem_launch.copy_of(block) : 0;
}

/// Whoever has been given a block has seen how its state was set.
std::uint32_t block_state(std::uint64_t copy) {
  return copy != 0 ? tandem_launch.state_of(copy) : 0;
}

/// A free block's first word is the address of the next.
std::uint64_t& next_of(std::uint64_t copy) { return *reinterpret_cast<std::uint64_t*>(copy); }

std::uint64_t take_from_stock(Item& item, unsigned block_class) {
  const std::uint32_t* const starts = &tandem_launch.stock_starts[block_class];
  const std::uint32_t index = take_place(tandem_launch.outcome->taken[block_class]);
  if (index == 0) tandem_launch.outcome->has_taken_blocks = 1;
  if (index >= starts[1] - starts[0]) {
    give_up(item, Reason::no_block);
    return 0;
  }
  const std::uint64_t block = tandem_launch.stock[starts[0] + index];
  if (search(block, class_bytes(block_class), true) != 0) {
    add_state(locate_block(block), (block_class + 1) << state::class_shift);
    item.has_changed_memory = true;
  } else {
    give_up(item, Reason::unreached, block, class_bytes(block_class), true);
  }
  return block;
}

void leave_to_cpu(Item& item, std::uint64_t block) {
  const std::uint32_t index = take_place(tandem_launch.outcome->frees);
  if (index >= tandem_launch.frees_room) return give_up(item, Reason::full_frees);
  tandem_launch.frees[index] = block;
}

std::uint64_t allocate(Item& item, std::uint64_t bytes, std::uint64_t alignment) {
  if (stores_are(Stores::direct)) {
    const std::uint64_t block = ask_cpu(Request::allocate, bytes, alignment);
    item.has_changed_memory = true;
    if (block == 0) give_up(item, Reason::no_block);
    return block;
  }
  if (bytes > class_bytes(block_classes - 1) || alignment > most_block_alignment) {
    give_up(item, Reason::no_such_block);
    return 0;
  }
  // The class of a multiple of the alignment has that alignment.
  const unsigned block_class = class_of(((bytes == 0 ? 1 : bytes) + alignment - 1) & -alignment);
  const std::uint64_t class_bit = std::uint64_t{1} << block_class;
  if ((item.free_classes & class_bit) != 0) {
    std::uint64_t& head = free_list(item, block_class);
    const std::uint64_t block = head;
    const std::uint64_t copy = locate_block(block);
    const std::uint32_t expected = state::freed | (block_class + 1) << state::class_shift;
    item.has_changed_memory = true;
    // Otherwise an item has written to a block that it had freed.
    if ((block_state(copy) & (state::freed | state::born)) != expected) {
      give_up(item, Reason::bad_access);
      return 0;
    }
    head = next_of(copy);
    if (head == 0) item.free_classes &= ~class_bit;
    __atomic_fetch_and(&tandem_launch.state_of(copy), ~state::freed, __ATOMIC_RELAXED);
    return block;
  }

  return take_from_stock(item, block_class);
}

void free(Item& item, std::uint64_t block) {
  item.has_changed_memory = true;
  if (stores_are(Stores::direct)) return void(ask_cpu(Request::free, block, 0));
  const std::uint64_t copy = locate_block(block);
  const std::uint32_t was = block_state(copy);
  if ((was & state::born) == 0) {
    leave_to_cpu(item, block);
  } else if ((was & state::freed) != 0) {
    give_up(item, Reason::bad_access);
  } else {
    const unsigned block_class = ((was & state::born) >> state::class_shift) - 1;
    const std::uint64_t class_bit = std::uint64_t{1} << block_class;
    std::uint64_t& head = free_list(item, block_class);
    next_of(copy) = (item.free_classes & class_bit) != 0 ? head : 0;
    head = block;
    item.free_classes |= class_bit;
    __atomic_fetch_or(&tandem_launch.state_of(copy), state::freed, __ATOMIC_RELAXED);
  }
}

/// What the next two give back. They take and give a lane's state by value, since a call that had
/// its address would keep all of it out of registers.
struct Done {
  std::uint64_t block;  ///< 0 if the unit has given up.
  std::uint64_t free_classes;
};

[[gnu::noinline]] Done allocate_apart(std::uint32_t unit, std::uint32_t lane,
                                      bool has_changed_memory, std::uint64_t free_classes,
                                      std::uint64_t bytes, std::uint64_t alignment) {
  Item item{.unit = unit,
            .has_changed_memory = has_changed_memory,
            .free_classes = free_classes,
            .lane = lane};
  const std::uint64_t block = allocate(item, bytes, alignment);
  return {item.has_given_up ? 0 : block, item.free_classes};
}

[[gnu::noinline]] Done free_apart(std::uint32_t unit, std::uint32_t lane,
                                  std::uint64_t free_classes, std::uint64_t block) {
  Item item{.unit = unit, .free_classes = free_classes, .lane = lane};
  free(item, block);
  return {item.has_given_up ? 0 : block, item.free_classes};
}

std::uint64_t take_over(Item& item, Done done) {
  item.has_given_up = !tandem_can_exit() && done.block == 0;
  item.has_changed_memory = true;
  item.free_classes = done.free_classes;
  return done.block;
}

}  // namespace

/// `alignment` is a power of two.
TANDEM_SUPPORT std::uint64_t tandem_item_allocate(Item& item, std::uint64_t bytes,
                                                  std::uint64_t alignment) {
  return take_over(item, allocate_apart(item.unit, item.lane, item.has_changed_memory,
                                        item.free_classes, bytes, alignment));
}

/// `block` is not null.
TANDEM_SUPPORT void tandem_item_free(Item& item, std::uint64_t block) {
  take_over(item, free_apart(item.unit, item.lane, item.free_classes, block));
}

extern "C" {

/// No less than a block's size. 0 if that is not known.
std::uint64_t tandem_block_bytes(std::uint64_t block) {
  const std::uint32_t born = block_state(locate_block(block)) & state::born;
  if (born != 0) return class_bytes((born >> state::class_shift) - 1);
  return block - tandem_launch.heap < heap_capacity ? heap_capacity : 0;
}

// Another library's `new` and `delete` would not take blocks of `malloc`'s.
void tandem_item_require_standard_new(Item& item) {
  if (tandem_launch.is_new_standard == 0) give_up(item, Reason::foreign_new);
}

}  // extern "C"

}  // namespace tandem::detail::loops
