#pragma once

#include <span>
#include <string_view>

namespace warpsight::fuzz {

// A parser and all that is later worked out from its result. `run` returns whether or not the bytes
// are accepted; a crash, a hang or an exception other than Error is a fault.
struct Target {
  std::string_view name;
  void (*run)(std::string_view bytes);
};

std::span<const Target> targets();

}  // namespace warpsight::fuzz
