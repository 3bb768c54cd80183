#include "collector/read/stream_cursor.h"

namespace warpsight::spool {

StreamBytes stream_in_memory(std::string_view bytes) {
  return {bytes.size(), [bytes](std::uint64_t position, std::span<char> into) {
            bytes.copy(into.data(), into.size(), position);
          }};
}

StreamCursor::StreamCursor(const StreamBytes& stream) : stream_(stream) {
  if (stream.size < kMagic.size()) return;
  std::string head(kMagic.size(), '\0');
  stream.read(0, head);
  if (head == kMagic) position_ = kMagic.size();
}

bool StreamCursor::read_more() {
  // Small, since all threads of a process are read at once.
  constexpr std::uint64_t kChunk = 1 << 15;
  constexpr std::size_t kLongestRecord = UINT16_MAX * kWord;
  const std::size_t kept = cursor_.rest().size();
  if (position_ == 0 || position_ == stream_.size || kept >= kLongestRecord) return false;
  const auto added = static_cast<std::size_t>(std::min(kChunk, stream_.size - position_));
  buffer_.erase(0, buffer_.size() - kept);
  buffer_.resize(kept + added);
  stream_.read(position_, {buffer_.data() + kept, added});
  position_ += added;
  cursor_ = Cursor(buffer_);
  return true;
}

}  // namespace warpsight::spool
