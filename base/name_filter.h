#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace warpsight {

// A regular expression that is searched for anywhere in a name, in linear time. Case matters only
// if the pattern has a capital letter.
class NameFilter {
 public:
  // Accepts every name.
  NameFilter() = default;
  // Throws Error if `pattern` is not valid.
  explicit NameFilter(const std::string& pattern);

  bool accepts(std::string_view name) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

}  // namespace warpsight
