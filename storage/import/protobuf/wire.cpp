#include "storage/import/protobuf/wire.h"

#include <algorithm>
#include <cstring>

namespace warpsight::protobuf {
namespace {

constexpr std::size_t kLongestPrefix = 20;                         // Two varints.
constexpr std::uint64_t kLargestMessage = std::uint64_t{1} << 31;  // Protobuf's own limit.

struct Prefix {
  std::uint32_t number = 0;  // 0 unless it is that of a field of bytes.
  std::size_t size = 0;
  std::size_t length = 0;
};

// Empty if `bytes` end inside it.
std::optional<Prefix> prefix_of(std::string_view bytes) {
  const char* at = bytes.data();
  try {
    const std::uint64_t key = protozero::decode_varint(&at, bytes.data() + bytes.size());
    if ((key & 7) != 2 || key >> 32 != 0) return Prefix();
    const std::uint64_t length = protozero::decode_varint(&at, bytes.data() + bytes.size());
    if (length > kLargestMessage) return Prefix();
    return Prefix{static_cast<std::uint32_t>(key >> 3), static_cast<std::size_t>(at - bytes.data()),
                  length};
  } catch (const protozero::end_of_buffer_exception&) {
    return std::nullopt;
  } catch (const protozero::exception&) {
    return Prefix();
  }
}

}  // namespace

std::optional<Field> take_leading_bytes(std::string_view& message) {
  const std::optional<Prefix> prefix = prefix_of(message);
  if (!prefix || prefix->number == 0) return std::nullopt;
  const Field field{prefix->number, prefix->length, message.substr(prefix->size, prefix->length)};
  message.remove_prefix(prefix->size + field.bytes.size());
  return field;
}

// The buffer grows with the bytes that come, not with the length that a field claims.
bool FieldStream::fill(std::size_t wanted) {
  if (end_ - at_ >= wanted) return true;
  std::memmove(buffer_.data(), buffer_.data() + at_, end_ - at_);
  passed_ += at_;
  end_ -= std::exchange(at_, 0);
  while (end_ < wanted) {
    if (end_ == buffer_.size())
      buffer_.resize(std::max(std::size_t{1} << 18, std::min(8 * end_, wanted)));
    const std::size_t count = input_.read(std::span(buffer_).subspan(end_));
    if (count == 0) return false;
    end_ += count;
  }
  return true;
}

std::optional<Field> FieldStream::next() {
  fill(kLongestPrefix);
  if (at_ == end_) return std::nullopt;
  const std::optional<Prefix> prefix = prefix_of({buffer_.data() + at_, end_ - at_});
  is_damaged_ = prefix && prefix->number == 0;
  if (!prefix || is_damaged_ || !fill(prefix->size + prefix->length)) return std::nullopt;
  at_ += prefix->size + prefix->length;
  return Field{.number = prefix->number,
               .bytes = {buffer_.data() + at_ - prefix->length, prefix->length}};
}

}  // namespace warpsight::protobuf
