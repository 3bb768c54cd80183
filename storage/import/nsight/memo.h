#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "storage/model/string_pool.h"

namespace warpsight::nsight {

// Remembers what was made for each combination of a few numbers. Millions of rows share a handful
// of names, threads and launch shapes, and a look-up is much cheaper than building their text.
template <class Value>
class Memo {
 public:
  template <std::size_t Size, class Make>
  Value get(const std::array<std::int64_t, Size>& key, const Make& make) {
    const std::string_view bytes(reinterpret_cast<const char*>(key.data()), sizeof key);
    const std::size_t index = index_of(keys_.intern(bytes));
    if (index == values_.size()) values_.push_back(make());
    return values_[index];
  }
  template <class Make>
  Value get(std::int64_t key, const Make& make) {
    return get(std::array{key}, make);
  }

 private:
  StringPool keys_;
  std::vector<Value> values_;
};

}  // namespace warpsight::nsight
