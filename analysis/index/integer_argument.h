#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "storage/model/timeline.h"

namespace warpsight {

// Reads one argument of many events. Each set of arguments is searched once, and no JSON is built.
class IntegerArgument {
 public:
  IntegerArgument(const Timeline& timeline, std::string_view key);

  // Empty if the event lacks it, or if it is no integer.
  std::optional<std::int64_t> of(EventId event);

 private:
  struct Place {
    std::optional<std::int64_t> shared;
    std::size_t own = kMaxOwnValues;
  };

  Place find_in(std::string_view pattern) const;

  const Timeline& timeline_;
  std::string quoted_key_;
  std::unordered_map<ArgSetId, Place> places_;
};

}  // namespace warpsight
