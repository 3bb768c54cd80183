#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

namespace re2 {
class RE2;
}

namespace warpsight::text {

// A regular expression over bytes, which runs in linear time. It keeps RE2's headers, which are
// slow to compile, and its own string view type out of the readers.
class Pattern {
 public:
  // The whole match, then each group. A group that took no part is empty.
  using Groups = std::array<std::string_view, 6>;

  explicit Pattern(std::string_view expression);
  ~Pattern();

  bool occurs_in(std::string_view text) const;
  // The first match that starts at `from` or later.
  std::optional<Groups> find(std::string_view text, std::size_t from = 0) const;

 private:
  std::unique_ptr<re2::RE2> compiled_;
};

}  // namespace warpsight::text
