// `dynamic_cast`, by the type descriptions of the Itanium C++ ABI.

#include "library/library.hpp"

#include <cstring>

// A description's virtual table tells which kind it is.
extern const char single_base_table[] TANDEM_REPLACES(_ZTVN10__cxxabiv120__si_class_type_infoE);
extern const char many_bases_table[] TANDEM_REPLACES(_ZTVN10__cxxabiv121__vmi_class_type_infoE);

namespace {

struct ClassInfo {
  const char* table;
  const char* name;  ///< A `*` begins that of a class which only one file knows.
};

struct BaseInfo {
  const ClassInfo* type;
  std::ptrdiff_t offset_and_flags;
};

struct SingleBaseInfo : ClassInfo {
  const ClassInfo* base;
};

struct ManyBasesInfo : ClassInfo {
  unsigned flags;
  unsigned count;  ///< So many `BaseInfo`s follow.
};

bool is_same_class(const ClassInfo* a, const ClassInfo* b) {
  return a == b || a->name == b->name || (a->name[0] != '*' && std::strcmp(a->name, b->name) == 0);
}

/// Subobjects of one class that a walk has met. A virtual base is met along several paths.
struct Matches {
  const char* object = nullptr;
  bool is_public = false;
  bool is_ambiguous = false;

  void add(const char* met, bool by_public_path) {
    is_ambiguous |= object != nullptr && object != met;
    object = met;
    is_public |= by_public_path;
  }
  const char* only_public() const { return is_public && !is_ambiguous ? object : nullptr; }
};

struct CastWalk {
  const char* source;
  const ClassInfo* source_type;
  const ClassInfo* wanted;
  Matches anywhere;
  Matches around_source;
  bool is_source_public = false;

  /// `around` is the subobject of the wanted class that `object` is in, if any.
  void visit(const char* object, const ClassInfo* type, bool is_public, const char* around,
             bool is_public_there) {
    if (is_same_class(type, wanted)) {
      anywhere.add(object, is_public);
      around = object;
      is_public_there = true;
    } else if (object == source && is_same_class(type, source_type)) {
      is_source_public |= is_public;
      if (around != nullptr) around_source.add(around, is_public_there);
    }
    constexpr std::size_t table_header = 2 * sizeof(void*);
    if (type->table == single_base_table + table_header) {
      visit(object, static_cast<const SingleBaseInfo*>(type)->base, is_public, around,
            is_public_there);
    } else if (type->table == many_bases_table + table_header) {
      const auto* const many = static_cast<const ManyBasesInfo*>(type);
      for (unsigned i = 0; i < many->count; ++i) {
        const BaseInfo& base = reinterpret_cast<const BaseInfo*>(many + 1)[i];
        const bool is_virtual = (base.offset_and_flags & 1) != 0;
        const bool is_open = (base.offset_and_flags & 2) != 0;
        std::ptrdiff_t offset = base.offset_and_flags >> 8;
        if (is_virtual) {
          const char* const table = *reinterpret_cast<const char* const*>(object);
          offset = *reinterpret_cast<const std::ptrdiff_t*>(table + offset);
        }
        visit(object + offset, base.type, is_public && is_open, around, is_public_there && is_open);
      }
    }
  }
};

}  // namespace

const void* cast_object(const char* source, const void* source_type, const void* wanted,
                        std::ptrdiff_t offset_in_wanted) TANDEM_REPLACES(__dynamic_cast);

const void* cast_object(const char* source, const void* source_type, const void* wanted,
                        std::ptrdiff_t offset_in_wanted) {
  const auto* const table = *reinterpret_cast<const std::ptrdiff_t* const*>(source);
  const char* const whole = source + table[-2];
  const auto* const whole_type = reinterpret_cast<const ClassInfo*>(table[-1]);
  if (whole_type == wanted && offset_in_wanted >= 0 && source - offset_in_wanted == whole)
    return whole;

  CastWalk walk{source, static_cast<const ClassInfo*>(source_type),
                static_cast<const ClassInfo*>(wanted)};
  walk.visit(whole, whole_type, true, nullptr, false);
  if (const char* const derived = walk.around_source.only_public()) return derived;
  return walk.is_source_public ? walk.anywhere.only_public() : nullptr;
}
