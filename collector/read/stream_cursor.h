#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "collector/read/cursor.h"

namespace warpsight::spool {

// A stream that need not be in memory.
struct StreamBytes {
  std::uint64_t size = 0;
  // Fills all of `bytes`, or throws Error.
  std::function<void(std::uint64_t position, std::span<char> bytes)> read;
};

// The result points into `bytes`.
StreamBytes stream_in_memory(std::string_view bytes);

// Steps through the records of a stream, and holds little of it at a time.
class StreamCursor {
 public:
  explicit StreamCursor(const StreamBytes& stream);
  StreamCursor(const StreamCursor&) = delete;
  StreamCursor& operator=(const StreamCursor&) = delete;

  // Empty at the end, and at anything that is not a whole record. Valid until the next call.
  std::optional<Record> next() {
    do {
      if (std::optional<Record> record = cursor_.next()) return record;
    } while (read_more());
    return std::nullopt;
  }
  // The bytes after the last record, which are all if the stream lacks kMagic.
  std::uint64_t bytes_left() const { return stream_.size - position_ + cursor_.rest().size(); }

 private:
  bool read_more();

  const StreamBytes& stream_;
  std::uint64_t position_ = 0;
  std::string buffer_;
  Cursor cursor_{std::string_view()};
};

}  // namespace warpsight::spool
