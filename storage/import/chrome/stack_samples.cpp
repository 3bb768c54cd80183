#include "storage/import/chrome/stack_samples.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "storage/import/core/samples.h"

namespace warpsight::chrome {
namespace {

// The entries of "stackFrames", each of which names its caller.
class FrameTable {
 public:
  FrameTable(std::string_view json, Stacks& stacks) : stacks_(stacks) {
    for (const JsonMember& entry : json_members(json)) {
      const std::vector<JsonMember> members = json_members(entry.json);
      frames_[entry.key] = {valid_utf8(find_member(members, "name").value_or("(no name)")),
                            id_in(members, "parent")};
    }
  }

  static std::string id_in(const std::vector<JsonMember>& members, std::string_view key) {
    return std::string(without_zero_fraction(find_member(members, key).value_or("")));
  }

  // kNoCallSite if there is no such frame. A circle of callers ends where it closes.
  CallSiteId call_site(const std::string& id) {
    std::vector<Frame*> unknown;
    auto found = frames_.find(id);
    for (; found != frames_.end() && !found->second.is_seen;
         found = frames_.find(found->second.parent)) {
      found->second.is_seen = true;
      unknown.push_back(&found->second);
    }
    CallSiteId site = found == frames_.end() ? kNoCallSite : found->second.site;
    for (; !unknown.empty(); unknown.pop_back()) {
      site = stacks_.intern(CallSite{stacks_.intern(parse_frame(unknown.back()->name)), site});
      unknown.back()->site = site;
    }
    return site;
  }

 private:
  struct Frame {
    std::string name;
    std::string parent;
    bool is_seen = false;
    CallSiteId site = kNoCallSite;
  };

  Stacks& stacks_;
  std::unordered_map<std::string, Frame> frames_;
};

}  // namespace

void read_stack_samples(RunBuilder& builder, std::vector<JsonMember>& top_level) {
  const auto list = std::ranges::find(top_level, "samples", &JsonMember::key);
  const auto table = std::ranges::find(top_level, "stackFrames", &JsonMember::key);
  if (list == top_level.end() || table == top_level.end() || !list->json.starts_with('[')) return;
  FrameTable frames(table->json, builder.stacks());
  // A sample need not name its process.
  std::map<std::string, ThreadId> by_tid;
  for (const ThreadId id : IdRange<ThreadId>{0, builder.unfinished().threads.size()})
    by_tid.emplace(builder.thread(id).key, id);

  Diagnostics& diagnostics = builder.run().diagnostics;
  std::vector<StackSample> samples;
  std::set<std::string> weights;
  for (const JsonMember& entry : json_members(list->json)) {
    const std::vector<JsonMember> members = json_members(entry.json);
    const MaybeNanos time = parse_scaled(find_member(members, "ts").value_or(""), 3);
    const CallSiteId site = frames.call_site(FrameTable::id_in(members, "sf"));
    if (!time || site == kNoCallSite) {
      diagnostics.add(DiagnosticCode::Dropped, "Samples have no readable time (ts) or stack (sf)");
      continue;
    }
    const std::string pid = FrameTable::id_in(members, "pid");
    const std::string tid = FrameTable::id_in(members, "tid");
    const ThreadId thread =
        pid.empty() && by_tid.contains(tid)
            ? by_tid[tid]
            : builder.thread_id(builder.process_id(pid.empty() ? "0" : pid), tid);
    samples.push_back({.time = *time, .thread = thread, .call_site = site});
    if (weights.size() < 2) weights.insert(FrameTable::id_in(members, "weight"));
  }
  if (weights.size() > 1) {
    diagnostics.add(DiagnosticCode::Note,
                    "The samples' weights have no unit and are not read; each sample stands for "
                    "the usual time between two");
  }
  add_periodic_samples(builder, std::move(samples));
  std::erase_if(top_level, [](const JsonMember& member) {
    return member.key == "samples" || member.key == "stackFrames";
  });
}

}  // namespace warpsight::chrome
