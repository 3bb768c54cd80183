#pragma once

#include <string_view>
#include <type_traits>
#include <vector>

#include "storage/model/string_pool.h"

namespace warpsight {

// A few numbers, as a key for a KeyedCache or as part of one.
template <class Numbers>
std::string_view key_bytes(const Numbers& numbers) {
  static_assert(std::has_unique_object_representations_v<Numbers>);
  return {reinterpret_cast<const char*>(&numbers), sizeof numbers};
}

// Remembers what was made for each key. Millions of records share a handful of names, threads and
// launch shapes, and a look-up is much cheaper than building their text.
template <class Value>
class KeyedCache {
 public:
  // The result is valid until the next call.
  template <class Make>
  const Value& get(std::string_view key, const Make& make) {
    const std::size_t index = index_of(keys_.intern(key));
    if (index == values_.size()) values_.push_back(make());
    return values_[index];
  }

  std::size_t size() const { return values_.size(); }
  void clear() { *this = {}; }

 private:
  StringPool keys_;
  std::vector<Value> values_;
};

}  // namespace warpsight
