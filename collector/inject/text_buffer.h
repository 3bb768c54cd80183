#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include <unicode/utf8.h>  // Macros only: nothing is linked.

namespace warpsight::inject {

// Text that is put together without allocating. What does not fit is left out.
template <std::size_t Capacity>
class TextBuffer {
 public:
  TextBuffer() { bytes_[0] = '\0'; }

  void add(std::string_view text) {
    const std::size_t count = std::min(text.size(), room());
    memcpy(bytes_.data() + size_, text.data(), count);
    size_ += count;
    bytes_[size_] = '\0';
  }

  void add_as_utf8(std::uint32_t code_point) {
    if (code_point > 0x10FFFF) code_point = 0xFFFD;
    std::array<char, U8_MAX_LENGTH> encoded{};
    std::size_t length = 0;
    U8_APPEND_UNSAFE(reinterpret_cast<std::uint8_t*>(encoded.data()), length, code_point);
    if (length <= room()) add({encoded.data(), length});
  }

  std::size_t room() const { return Capacity - size_; }
  const char* c_str() const { return bytes_.data(); }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, Capacity + 1> bytes_;
  std::size_t size_ = 0;
};

}  // namespace warpsight::inject
