#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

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
    const std::size_t tail = code_point < 0x80      ? 0
                             : code_point < 0x800   ? 1
                             : code_point < 0x10000 ? 2
                                                    : 3;
    constexpr std::array<std::uint32_t, 4> kLeads = {0, 0xC0, 0xE0, 0xF0};
    std::array<char, 4> encoded{};
    for (std::size_t i = tail; i > 0; --i, code_point >>= 6)
      encoded[i] = static_cast<char>(0x80 | (code_point & 0x3F));
    encoded[0] = static_cast<char>(kLeads[tail] | code_point);
    if (tail < room()) add({encoded.data(), tail + 1});
  }

  std::size_t room() const { return Capacity - size_; }
  const char* c_str() const { return bytes_.data(); }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, Capacity + 1> bytes_;
  std::size_t size_ = 0;
};

}  // namespace warpsight::inject
