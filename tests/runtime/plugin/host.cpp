// Loads the library that its argument names, and calls it.

#include <dlfcn.h>

#include <cstdio>

int main(int count, char** arguments) {
  void* const library = count == 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  void* const function = library != nullptr ? dlsym(library, "build_in_heap") : nullptr;
  if (function == nullptr) {
    std::puts("cannot load the plugin");
    return 1;
  }
  reinterpret_cast<void (*)()>(function)();
}
