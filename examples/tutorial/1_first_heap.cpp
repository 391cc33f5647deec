// A kernel searches a tree that ordinary code has built with `new`.
//
// A heap has the same addresses on the CPU and on the GPU, so pointers mean the same on both. A
// launch finds the heap from the pointers that the kernel captures.

#include <tandem/allocate_in.hpp>
#include <tandem/array.hpp>
#include <tandem/heap.hpp>

#include <cstddef>
#include <exception>
#include <iostream>

struct Node {
  std::size_t key;
  Node* child[2];
};

/// A balanced tree of the even numbers from 2 * first to 2 * last. It knows nothing of Tandem.
Node* build(std::size_t first, std::size_t last) {
  if (first == last) return nullptr;
  const std::size_t middle = (first + last) / 2;
  return new Node{2 * middle, {build(first, middle), build(middle + 1, last)}};
}

void destroy(const Node* node) {
  if (node == nullptr) return;
  for (const Node* child : node->child) destroy(child);
  delete node;  // It finds the heap by itself.
}

int main() try {
  const auto gpu = tandem::Device::best();
  tandem::Heap heap{gpu};

  const Node* root = nullptr;
  {
    const tandem::AllocateIn scope{heap};  // This thread's `new` now uses the heap.
    root = build(0, 500);
  }

  // An Array is memory that both sides can reach at any time. It suits inputs and results.
  tandem::Array<const Node*> found{gpu, 1000};
  const auto results = found.view();
  gpu.for_each(found.size(), [=] TANDEM_KERNEL(std::size_t key) {
    const Node* node = root;
    while (node != nullptr && node->key != key) node = node->child[key > node->key];
    results[key] = node;
  });

  // The CPU follows the pointers that the GPU has written.
  std::size_t sum = 0;
  for (const Node* node : found) sum += node != nullptr ? node->key : 0;
  std::cout << "the keys that were found add up to " << sum << '\n';
  destroy(root);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
