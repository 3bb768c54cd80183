#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "storage/model/column.h"
#include "storage/model/string_pool.h"

// The plain values of a Python pickle. Nothing in one is ever run or imported.
namespace warpsight::pickle {

// Equal texts and equal integers are equal values.
class Value {
 public:
  // Other is None, a float, or an integer of more than 61 bits. A tuple or a set is a List.
  enum class Is : std::uint8_t { Other, Integer, Text, List, Dict };

  Value() = default;
  Value(Is is, std::uint64_t payload) : bits_(payload << 3 | static_cast<std::uint64_t>(is)) {}

  Is is() const { return static_cast<Is>(bits_ & 7); }
  std::size_t index() const { return bits_ >> 3; }
  std::optional<std::int64_t> integer() const {
    if (is() != Is::Integer) return std::nullopt;
    return static_cast<std::int64_t>(bits_) >> 3;
  }
  bool operator==(const Value&) const = default;

 private:
  std::uint64_t bits_ = 0;
};

// Values that lie side by side.
class Items {
 public:
  Items() = default;
  explicit Items(std::string_view bytes) : bytes_(bytes) {}
  explicit Items(std::span<const Value> values)
      : bytes_(reinterpret_cast<const char*>(values.data()), values.size_bytes()) {}

  std::size_t size() const { return bytes_.size() / sizeof(Value); }
  Value operator[](std::size_t at) const {
    Value value;
    std::memcpy(static_cast<void*>(&value), bytes_.data() + at * sizeof value, sizeof value);
    return value;
  }
  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

// Holds the texts, lists and dicts that values stand for. A snapshot has millions of equal lists of
// frames, and of dicts with equal keys, so those are stored once. Nothing is nested in memory, so
// no depth and no cycle can overflow a stack.
class Store {
 public:
  Value new_text(std::string_view bytes) {
    return {Value::Is::Text, index_of(texts_.intern(bytes))};
  }
  Value new_container(Value::Is is);
  void append(Value list, std::span<const Value> items);
  // Keys and values take turns.
  void set_items(Value dict, std::span<const Value> pairs);

  // Empty for any other value.
  std::string_view text(Value value) const;
  // A text as a value, to look up with. If the pickle lacks it, a value that equals none.
  Value key(std::string_view name) const;
  // The same number for lists that share their items, and a small one.
  std::size_t content_of(Value list) const;

  // A few references can stand for endless data. So these two throw Error once they have gone
  // through much more than the pickle holds.
  Items items(Value list);
  // Other, if there is no such key or `dict` is no dict.
  Value at(Value dict, Value key);

 private:
  // A container that is filled in one go, as all but the largest are, shares what it can.
  struct Container {
    static constexpr std::uint64_t kGrown = UINT64_MAX;

    std::uint64_t sequence = 0;  // A list's items or a dict's keys: in sequences_, or in grown_.
    std::uint64_t values = 0;    // Where a dict's are in values_, or kGrown.
  };

  Items sequence(const Container& container) const;
  std::vector<Value>& grow(Value container);
  void spend(std::size_t items);

  StringPool texts_;
  StringPool sequences_;
  Column<std::size_t, Container> containers_;
  Column<std::size_t, Value> values_;
  std::vector<std::vector<Value>> grown_;  // A dict's keys and values take turns.
  std::vector<Value> keys_;
  std::uint64_t last_keys_ = 0;
  std::uint64_t allowance_ = 1 << 16;
};

}  // namespace warpsight::pickle
