#include "analysis/tables/grouping.h"

#include <algorithm>

#include "analysis/track_names.h"

namespace warpsight {
namespace {

constexpr StringId kNoGroup{0};
// As in PyTorch's usual group_by_stack_n.
constexpr int kStackFrames = 5;

}  // namespace

Grouping::Grouping(const Timeline& timeline, GroupBy by)
    : timeline_(timeline),
      by_(by),
      by_arg_set_(splits() ? timeline.args.set_count() : 0),
      python_track_(timeline.threads.size()) {
  groups_.intern("");
  for (const Track& track : timeline.tracks) {
    if (track.role == TrackRole::Python) python_track_[index_of(track.thread)] = &track;
  }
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
  if (by_ == GroupBy::Shape) return argument(op, "Input Dims");
  if (by_ == GroupBy::Stack) return stack_of(op);
  return op == event ? kNoGroup : groups_.intern(row_name(timeline_.name(op)));
}

StringId Grouping::argument(EventId event, std::string_view key) {
  std::optional<StringId>& known =
      by_arg_set_[index_of(timeline_.args.set_of(timeline_.events.args[event]))];
  if (known) return *known;
  std::string text = find_member(timeline_.arguments(event), key).value_or("");
  if (by_ == GroupBy::Stack) {
    std::size_t end = 0;
    for (int frame = 0; frame < kStackFrames && end != std::string::npos; ++frame)
      end = text.find(';', end + 1);
    text = text.substr(0, end);
    std::ranges::replace(text, ';', '\n');
  }
  return *(known = groups_.intern(text));
}

// Old traces carry the stack as an argument, and new ones as Python frames.
StringId Grouping::stack_of(EventId op) {
  const Track* frames = python_track_[index_of(timeline_.track(timeline_.track_of(op)).thread)];
  if (frames == nullptr) return argument(op, "Call stack");
  std::string stack;
  EventId frame = timeline_.innermost_around(*frames, timeline_.interval(op));
  for (int count = 0; count < kStackFrames && frame != kNoEvent;
       ++count, frame = timeline_.parent(frame)) {
    stack.append(count == 0 ? "" : "\n").append(timeline_.name(frame));
  }
  return groups_.intern(stack);
}

}  // namespace warpsight
