#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/index/arguments.h"

namespace warpsight {

// Finds the Python stack under which events ran, and numbers equal stacks alike.
class PythonStacks {
 public:
  // It keeps the innermost `most_frames` of each stack.
  explicit PythonStacks(const Timeline& timeline, int most_frames = 200);

  // For GPU work, that of its launch. 0 is the empty stack.
  StringId of(EventId event);
  // Innermost first.
  std::vector<std::string> frames(StringId stack) const;
  // A frame a line.
  std::string_view text(StringId stack) const { return stacks_[stack]; }

 private:
  const Timeline& timeline_;
  int most_frames_;
  std::vector<const Track*> python_track_;  // By thread.
  StringPool stacks_;
  std::unordered_map<EventId, StringId> by_frame_;
  ByArgumentSet<StringId> by_argument_;
};

}  // namespace warpsight
