#pragma once

#include <cmath>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "storage/model/args.h"

namespace warpsight::protobuf {

// What an event shares with others, as a key for a KeyedCache, and the integers that it does not.
// Decoding names and writing JSON is slow, so it is done only for the first event with a key.
class EventKey {
 public:
  void clear() {
    size_ = 0;
    own_.count = 0;
  }
  void add(std::uint64_t number) { append(&number, sizeof number); }
  void add(std::string_view bytes) {
    const auto size = static_cast<std::uint32_t>(bytes.size());
    append(&size, sizeof size);
    if (size != 0) append(bytes.data(), size);
  }
  // Keeps `value` out of the key, if there is room. ArgsWriter::id() has the same rule, so the
  // first event must give it the same values in the same order.
  void add_id(std::int64_t value) {
    own_.full() ? add(static_cast<std::uint64_t>(value)) : own_.push_back(value);
  }

  std::string_view bytes() const { return {bytes_.data(), size_}; }
  const OwnValues& own() const { return own_; }

 private:
  void append(const void* data, std::size_t size) {
    if (size_ + size > bytes_.size()) bytes_.resize(2 * (size_ + size));
    std::memcpy(bytes_.data() + size_, data, size);
    size_ += size;
  }

  std::vector<char> bytes_ = std::vector<char>(256);
  std::size_t size_ = 0;
  OwnValues own_{};
};

// Where few events share a key, a cache is emptied at this size.
inline constexpr std::size_t kMostKeys = std::size_t{1} << 18;

// JSON has no infinity and no NaN.
inline std::string json_number(double value) {
  return std::isfinite(value) ? fmt::format("{}", value) : fmt::format("\"{}\"", value);
}
inline std::string json_text(std::string_view bytes) {
  return json_quote(valid_utf8(bytes));
}

}  // namespace warpsight::protobuf
