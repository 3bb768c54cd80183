#include "analysis/tables/grouping.h"

#include "analysis/index/track_names.h"

namespace warpsight {
namespace {

constexpr StringId kNoGroup{0};
// As in PyTorch's usual group_by_stack_n.
constexpr std::size_t kStackFrames = 5;

}  // namespace

Grouping::Grouping(const Timeline& timeline, GroupBy by)
    : timeline_(timeline), by_(by), shapes_(timeline) {
  groups_.intern("");
  if (by == GroupBy::Stack) stacks_.emplace(timeline);
}

// Call sites that differ only beyond their innermost frames make one group.
StringId Grouping::group_by_stack(EventId op) {
  const auto [entry, is_new] = group_of_site_.try_emplace(stacks_->of(op));
  if (!is_new) return entry->second;
  std::string text;
  for (const std::string& frame : stacks_->table().frames(entry->first, kStackFrames))
    text.append(text.empty() ? "" : "\n").append(frame);
  return entry->second = groups_.intern(text);
}

StringId Grouping::group_of(EventId event, EventId op, const Track& track) {
  if (by_ == GroupBy::Stream) {
    if (!is_on_gpu(track.role)) return kNoGroup;
    if (last_stream_.first != &track) {
      last_stream_ = {&track, groups_.intern(gpu_name(timeline_.process(track)) + " stream " +
                                             timeline_.thread(track).key)};
    }
    return last_stream_.second;
  }
  if (op == kNoEvent) return kNoGroup;
  if (by_ == GroupBy::Stack) return group_by_stack(op);
  if (by_ == GroupBy::Shape) {
    return shapes_.of(op, [&](EventId first) {
      return groups_.intern(read_args<InputArgs>(timeline_, first).shapes.text);
    });
  }
  return op == event ? kNoGroup : groups_.intern(row_name(timeline_.name(op)));
}

}  // namespace warpsight
