#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace warpsight {

using Nanos = std::int64_t;
// A value that the source lacks is unknown, never zero.
using MaybeNanos = std::optional<Nanos>;

// Positions in the arrays of one timeline. Separate types keep them from being mixed up.
enum class EventId : std::uint32_t {};
enum class SymbolId : std::uint32_t {};
enum class StringId : std::uint32_t {};
enum class ProcessId : std::uint32_t {};
enum class ThreadId : std::uint32_t {};
enum class TrackId : std::uint32_t {};
enum class ArgSetId : std::uint32_t {};
enum class ArgsId : std::uint32_t {};

inline constexpr EventId kNoEvent{0xFFFFFFFF};
inline constexpr ArgSetId kEmptyArgSet{0};
inline constexpr ArgsId kNoArgs{0};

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

// A half-open span of time.
struct Interval {
  Nanos begin = 0;
  Nanos end = 0;

  Nanos length() const { return end - begin; }
  bool contains(Nanos time) const { return time >= begin && time < end; }
  auto operator<=>(const Interval&) const = default;
};

}  // namespace warpsight
