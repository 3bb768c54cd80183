#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "storage/import/text/scan/tool.h"
#include "storage/import/text/values/pattern.h"

namespace warpsight::text {

// Finds blocks among lines, and hands each line to the block that it belongs to.
//
// Several blocks are open at once when processes print at the same time. A line outside all blocks
// costs one search for the hints of all tools together.
class Scanner {
 public:
  Scanner(Context& context, std::vector<std::unique_ptr<Tool>> tools);

  void read(const Line& line);
  void finish();

 private:
  struct Open {
    std::unique_ptr<Block> block;
    Place start;
    bool saw_wrapper = false;  // On a line after the first.
    int lines_missed = 0;
  };

  Open* owner_of(std::string_view line);
  bool offer(const Line& line);
  void note_unowned(const Line& line);
  bool start_block(const Line& line);
  bool read_escaped_lines(const Line& line);
  void close(const Open& open);

  Context& context_;
  std::vector<std::unique_ptr<Tool>> tools_;
  std::vector<std::unique_ptr<Pattern>> hints_;
  Pattern any_hint_;
  std::vector<Open> open_;  // Oldest first.
};

}  // namespace warpsight::text
