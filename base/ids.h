#pragma once

#include <cstddef>
#include <type_traits>

// An id is an enum that holds a position in an array.
namespace warpsight {

template <class Id>
constexpr std::size_t index_of(Id id) {
  static_assert(std::is_enum_v<Id>);
  return static_cast<std::size_t>(id);
}

template <class Id>
constexpr Id id_at(std::size_t index) {
  return static_cast<Id>(index);
}

// Consecutive ids, for use in a range-based for.
template <class Id>
struct IdRange {
  struct Iterator {
    std::size_t index;
    Id operator*() const { return id_at<Id>(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  Iterator begin() const { return {first}; }
  Iterator end() const { return {last}; }
  std::size_t size() const { return last - first; }
  bool contains(Id id) const { return index_of(id) >= first && index_of(id) < last; }
  bool operator==(const IdRange&) const = default;

  std::size_t first = 0;
  std::size_t last = 0;  // One past the end.
};

}  // namespace warpsight
