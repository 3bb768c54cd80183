#include "collector/read/name_list.h"

#include <algorithm>

#include "collector/spool/records.h"

namespace warpsight::spool {

void NameList::push_back(std::string_view text) {
  places_.push_back({words_.size(), text.size()});
  for (std::size_t at = 0; at < text.size(); at += kWord) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, std::min(kWord, text.size() - at));
    words_.push_back(word);
  }
}

std::string NameList::operator[](std::size_t index) const {
  const Place place = places_[index];
  std::string text(place.size, '\0');
  for (std::size_t at = 0; at < text.size(); at += kWord) {
    const std::uint64_t word = words_[place.first_word + at / kWord];
    std::memcpy(text.data() + at, &word, std::min(kWord, text.size() - at));
  }
  return text;
}

}  // namespace warpsight::spool
