// A kernel reads and changes what standard containers hold.
//
// Their member functions exist only on the CPU, so a kernel goes through `tandem::open`. It may
// change elements in place, though not insert or erase them.

#include <tandem/allocate_in.hpp>
#include <tandem/heap.hpp>
#include <tandem/open.hpp>

#include <cstddef>
#include <exception>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Item {
  std::string material;
  int volume;
  int mass;
};

struct Store {
  std::map<std::string, int> densities;
  std::vector<Item> items;
};

int main() try {
  const auto gpu = tandem::Device::best();
  tandem::Heap heap{gpu};

  std::unique_ptr<Store> owner;
  {
    // All that the kernel reaches must be made in the scope: the Store itself, and each buffer.
    const tandem::AllocateIn scope{heap};
    owner = std::make_unique<Store>();
    owner->densities = {{"iron", 8}, {"lead", 11}};
    owner->items = {{"lead", 2, 0}, {"iron", 5, 0}, {"cork", 9, 0}};
  }

  Store* store = owner.get();  // The kernel copies this pointer, and not the unique_ptr.
  gpu.for_each(store->items.size(), [=] TANDEM_KERNEL(std::size_t i) {
    Item& item = tandem::open(store->items)[i];
    if (const int* density = tandem::open(store->densities).find(item.material)) {
      item.mass = item.volume * *density;
    }
  });  // The wait finds the kernel's writes, and brings them back.

  for (const Item& item : owner->items) std::cout << item.material << ' ' << item.mass << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
