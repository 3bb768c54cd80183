#include "storage/import/text/values/pattern.h"

#include <stdexcept>
#include <string>

#include <re2/re2.h>

namespace warpsight::text {

Pattern::Pattern(std::string_view expression)
    : compiled_(std::make_unique<RE2>(std::string(expression), RE2::Latin1)) {
  if (!compiled_->ok()) throw std::logic_error("bad pattern: " + compiled_->error());
}

Pattern::~Pattern() = default;

bool Pattern::occurs_in(std::string_view text) const {
  return compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

std::optional<Pattern::Groups> Pattern::find(std::string_view text, std::size_t from) const {
  Groups groups;
  std::array<re2::StringPiece, groups.size()> pieces;
  if (!compiled_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED,
                        pieces.data(), static_cast<int>(pieces.size()))) {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = {pieces[i].data(), pieces[i].size()};
  return groups;
}

}  // namespace warpsight::text
