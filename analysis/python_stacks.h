#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/arguments.h"

namespace warpsight {

// Finds the Python stack under which events ran, and numbers equal stacks alike.
class PythonStacks {
 public:
  explicit PythonStacks(const Timeline& timeline);

  // For GPU work, that of its launch. 0 is the empty stack.
  StringId of(EventId event);
  // Innermost first.
  std::vector<std::string> frames(StringId stack) const;

 private:
  const Timeline& timeline_;
  std::vector<const Track*> python_track_;  // By thread.
  StringPool stacks_;                       // A frame a line.
  std::unordered_map<EventId, StringId> by_frame_;
  ByArgumentSet<StringId> by_argument_;
};

}  // namespace warpsight
