// Uses AllocateIn from a shared library: in its own code, and in that of libstdc++.

#include <tandem/allocate_in.hpp>
#include <tandem/error.hpp>

#include <cstdio>
#include <sstream>
#include <string>
#include <vector>

extern "C" void build_in_heap() try {
  tandem::Heap heap{tandem::Device::open("host")};
  std::istringstream input{std::string(1000, 'x')};
  const tandem::AllocateIn scope{heap};
  const std::vector<long> numbers(100);
  std::string line(100, ' ');
  std::getline(input, line);
  const bool is_right = heap.contains(numbers.data()) && heap.contains(line.data());
  std::puts(is_right ? "all in the heap" : "a block missed the heap");
} catch (const tandem::UsageError& error) {
  std::puts(error.what());
}
