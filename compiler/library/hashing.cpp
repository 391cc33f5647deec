// What std::unordered_map and std::hash leave to libstdc++'s binary. Both sides work on the same
// tables, so the hash must agree to the bit. Bucket counts agree too, and so does the order in
// which a table is walked.

#include "library/library.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

/// libstdc++ exports it. The first 256 reach 2^32.
extern const std::array<std::size_t, 256> exported_primes
    TANDEM_REPLACES(_ZNSt8__detail12__prime_listE);

namespace std {

// Austin Appleby's MurmurHash64A.
size_t _Hash_bytes(const void* bytes, size_t count, size_t seed) {
  constexpr size_t multiplier = 0xc6a4a7935bd1e995;
  const auto fold = [](size_t value) { return value ^ value >> 47; };
  size_t hash = seed ^ count * multiplier;
  for (size_t at = 0; at < count; at += 8) {
    const size_t length = std::min<size_t>(count - at, 8);
    size_t word = 0;
    for (size_t i = 0; i < length; ++i) {
      word |= size_t{static_cast<const unsigned char*>(bytes)[at + i]} << 8 * i;
    }
    hash = (hash ^ (length == 8 ? fold(word * multiplier) * multiplier : word)) * multiplier;
  }
  return fold(fold(hash) * multiplier);
}

namespace __detail {
namespace {

size_t capacity_of(size_t buckets, float load) { return size_t(double(buckets) * load); }

}  // namespace

size_t _Prime_rehash_policy::_M_next_bkt(size_t least) const {
  if (least == 0) return 1;
  if (least > exported_primes.back()) tandem_decline();
  const size_t buckets = *std::ranges::lower_bound(exported_primes, least);
  _M_next_resize = capacity_of(buckets, _M_max_load_factor);
  return buckets;
}

pair<bool, size_t> _Prime_rehash_policy::_M_need_rehash(size_t buckets, size_t size,
                                                        size_t added) const {
  if (size + added <= _M_next_resize) return {false, 0};
  constexpr size_t first_capacity = 11;
  const size_t wanted = _M_next_resize == 0 ? std::max(size + added, first_capacity) : size + added;
  const double needed = double(wanted) / _M_max_load_factor;
  if (needed >= double(buckets)) {
    return {true, _M_next_bkt(std::max(size_t(needed) + 1, buckets * _S_growth_factor))};
  }
  _M_next_resize = capacity_of(buckets, _M_max_load_factor);
  return {false, 0};
}

}  // namespace __detail
}  // namespace std
