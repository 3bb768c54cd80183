#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "storage/build/gpu_builder.h"
#include "storage/import/text/scan/heading.h"
#include "storage/import/text/scan/line.h"
#include "storage/import/text/scan/wrapper.h"

namespace warpsight::text {

// A run that is still being read.
struct Draft {
  Run run;
  std::unique_ptr<GpuBuilder<RunBuilder>> timeline;  // For a trace's events. All else is in `run`.
  Heading heading;
  std::string own_name;  // What the tool calls the run: its command, or its report's file.

  void set_metadata(std::string_view key, std::string_view value);
};

// The runs of one input, in the order in which they begin.
class Drafts {
 public:
  // The reference stays valid.
  Draft& add(std::string_view format, const Wrapper& wrapper, Heading heading);
  std::deque<Draft>& all() { return drafts_; }

  // Notes something that was recognised and gave nothing, for the message if all else fails.
  // `what` completes "line 12 starts ...".
  void note_unread(Place place, std::string_view what);
  const std::string& unread() const { return unread_; }

  // Labels the runs and builds their timelines. Throws Error if there were rows and none could be
  // read; the result is empty if there were none.
  std::vector<Run> finish(Progress& progress);

 private:
  std::deque<Draft> drafts_;
  std::string unread_;  // The first.
};

}  // namespace warpsight::text
