#pragma once

#include <string_view>
#include <vector>

#include "storage/build/run_builder.h"

namespace warpsight::chrome {

// Reads the metadata events in which an exported trace has its call sites, stack samples,
// allocations and dependencies.
class ExportedLists {
 public:
  explicit ExportedLists(RunBuilder& builder) : builder_(builder) {}

  static bool reads(std::string_view event_name);
  // `thread` is the event's own. An event that makes no sense is left out and reported.
  void add(std::string_view event_name, ThreadId thread, const std::vector<JsonMember>& args);

 private:
  RunBuilder& builder_;
  std::vector<CallSiteId> call_sites_;  // By their ids in the file.
};

}  // namespace warpsight::chrome
