#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>

#include "collector/spool/records.h"

// Steps through the records of a stream. No bytes make it read outside of them.
namespace warpsight::spool {

struct Record {
  Header header;
  std::string_view body;

  bool has(std::uint8_t flag) const { return (header.flags & flag) != 0; }

  // Removes the next part from the body. What the body lacks of it is zero.
  template <class Part>
  Part take() {
    Part part{};
    const std::size_t size = std::min(sizeof part, body.size());
    if (size > 0) std::memcpy(static_cast<void*>(&part), body.data(), size);
    body.remove_prefix(size);
    return part;
  }
  std::string_view text() const { return body.substr(0, header.value); }
};

class Cursor {
 public:
  // `records` comes after kMagic.
  explicit Cursor(std::string_view records) : rest_(records) {}

  // Empty at the end, and at anything that is not a whole record.
  std::optional<Record> next() {
    if (rest_.size() < sizeof(Header)) return std::nullopt;
    Header header{};
    std::memcpy(&header, rest_.data(), sizeof header);
    const std::size_t size = header.words * kWord;
    if (size == 0 || size > rest_.size() || header.type < Type::Name || header.type > kLastType)
      return std::nullopt;
    const std::string_view body = rest_.substr(sizeof header, size - sizeof header);
    rest_.remove_prefix(size);
    return Record{header, body};
  }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

constexpr bool is_edge(Type type) {
  return type >= Type::Op && type <= Type::End;
}

constexpr bool is_from_python(Type type) {
  return type >= Type::PythonSample && type <= Type::Compilation;
}

constexpr bool is_about_graphs(Type type) {
  return type >= Type::CapturedOp && type <= Type::GraphCopy;
}

constexpr bool is_about_memory(Type type) {
  return type >= Type::Memory && type <= Type::DriverMemory;
}

constexpr bool is_from_cupti(Type type) {
  return type >= Type::CuptiAnchor && type <= Type::Sync;
}

}  // namespace warpsight::spool
