#include "storage/model/string_pool.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace warpsight {
namespace {

std::uint32_t hash_of(std::string_view text) {
  return static_cast<std::uint32_t>(XXH3_64bits(text.data(), text.size()));
}

}  // namespace

StringId StringPool::intern(std::string_view text) {
  const std::uint32_t hash = hash_of(text);
  Slot& slot = slots_[slot_for(text, hash)];
  if (slot.id_plus_one != 0) return StringId{slot.id_plus_one - 1};
  bytes_.append(text);
  ends_.push_back(bytes_.size());
  slot = {hash, static_cast<std::uint32_t>(size())};
  if (size() * 2 > slots_.size()) grow();
  return id_at<StringId>(size() - 1);
}

std::optional<StringId> StringPool::find(std::string_view text) const {
  const Slot& slot = slots_[slot_for(text, hash_of(text))];
  if (slot.id_plus_one == 0) return std::nullopt;
  return StringId{slot.id_plus_one - 1};
}

std::size_t StringPool::slot_for(std::string_view text, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.id_plus_one == 0) return at;
    if (slot.hash == hash && (*this)[StringId{slot.id_plus_one - 1}] == text) return at;
  }
}

void StringPool::grow() {
  std::vector<Slot> grown(slots_.size() * 2);
  const std::size_t mask = grown.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.id_plus_one == 0) continue;
    std::size_t at = slot.hash & mask;
    while (grown[at].id_plus_one != 0) at = (at + 1) & mask;
    grown[at] = slot;
  }
  slots_ = std::move(grown);
}

}  // namespace warpsight
