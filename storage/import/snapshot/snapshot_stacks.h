#pragma once

#include <optional>
#include <vector>

#include "storage/import/snapshot/pickle.h"
#include "storage/model/stacks.h"

namespace warpsight::pickle {

// Turns a snapshot's lists of frames into call sites. Most frames are of C++ and say nothing to the
// user. Those of ops and autograd nodes are kept under the names that traces give them, and the
// others only in a stack that has neither these nor Python.
class SnapshotStacks {
 public:
  SnapshotStacks(Store& store, Stacks& stacks) : store_(store), stacks_(stacks) {}

  CallSiteId of(Value frames);

 private:
  std::optional<FrameId> frame_of(Value frame, bool keeps_all);
  CallSiteId read(Items frames, bool keeps_all);

  Store& store_;
  Stacks& stacks_;
  Value name_ = store_.key("name");
  Value file_ = store_.key("filename");
  Value line_ = store_.key("line");
  std::vector<std::optional<CallSiteId>> of_content_;
  // Frames are read once, by their three values.
  StringPool frame_keys_;
  std::vector<std::optional<FrameId>> frames_;
};

}  // namespace warpsight::pickle
