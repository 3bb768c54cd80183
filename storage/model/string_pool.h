#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "storage/model/column.h"
#include "storage/model/ids.h"

namespace warpsight {

// Gives each distinct byte string a number, counting from 0 in order of first appearance.
// A view that it returns is valid until the next call of intern().
class StringPool {
 public:
  StringId intern(std::string_view text);
  std::optional<StringId> find(std::string_view text) const;

  std::string_view operator[](StringId id) const {
    const std::size_t begin = index_of(id) == 0 ? 0 : ends_[index_of(id) - 1];
    return {bytes_.begin() + begin, ends_[index_of(id)] - begin};
  }
  std::size_t size() const { return ends_.size(); }
  std::size_t byte_count() const { return bytes_.size(); }

  bool operator==(const StringPool& other) const {
    return ends_ == other.ends_ && bytes_ == other.bytes_;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t id_plus_one = 0;  // 0 marks a free slot.
  };

  std::size_t slot_for(std::string_view text, std::uint32_t hash) const;
  void grow();

  Column<std::size_t, char> bytes_;
  std::vector<std::size_t> ends_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);  // Open addressing, at most half full.
};

}  // namespace warpsight
