#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/ids.h"
#include "storage/model/string_pool.h"

namespace warpsight {

// The argument under which PyTorch and the collector give an event's stack as text.
inline constexpr std::string_view kCallStackKey = "Call stack";

// A place in a program. A frame such as "<built-in function print>" has no file and no line.
struct StackFrame {
  std::string_view function;
  std::string_view file;
  std::int64_t line = 0;
};

// Reads PyTorch's notation, "train.py(12): main". Any other text is the name of a function.
StackFrame parse_frame(std::string_view text);

// A frame and the way to it, which makes it a whole stack.
struct CallSite {
  FrameId frame{};
  CallSiteId parent = kNoCallSite;  // The caller, which has a lower id.
};

// The frames and call sites of a run, each stored once. So equal stacks have equal ids.
// A view that it returns is valid until the next frame is added.
class Stacks {
 public:
  FrameId intern(const StackFrame& frame);
  CallSiteId intern(CallSite site);
  // Reads frames from the innermost outwards, with ';' or a line break between them.
  CallSiteId parse(std::string_view stack);

  IdRange<FrameId> all_frames() const { return {0, frames_.size()}; }
  IdRange<CallSiteId> all_call_sites() const { return {0, sites_.size()}; }
  StackFrame operator[](FrameId frame) const;
  const CallSite& operator[](CallSiteId site) const { return sites_[index_of(site)]; }
  // In the notation that parse_frame() reads.
  std::string_view text(FrameId frame) const { return texts_[id_at<StringId>(index_of(frame))]; }
  // The text of the innermost `most` frames of a stack, innermost first.
  std::vector<std::string> frames(CallSiteId site, std::size_t most = 200) const;

 private:
  // A frame's text begins with its file and ends with its function.
  struct Parts {
    std::size_t function_size = 0;
    std::size_t file_size = 0;
    std::int64_t line = 0;
  };

  StringPool texts_;
  std::vector<Parts> frames_;
  StringPool site_keys_;
  std::vector<CallSite> sites_;
};

}  // namespace warpsight
