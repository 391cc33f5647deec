// The members that libstdc++'s headers leave to its binary, from those same headers.

#include <memory>
#include <string>

template class std::allocator<char>;
template class std::basic_string<char>;
