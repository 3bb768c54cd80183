#include "analysis/index/python_stacks.h"

#include <algorithm>

namespace warpsight {

PythonStacks::PythonStacks(const Timeline& timeline, int most_frames)
    : timeline_(timeline),
      most_frames_(most_frames),
      python_track_(timeline.threads.size()),
      by_argument_(timeline) {
  stacks_.intern("");
  for (const Track& track : timeline.tracks) {
    if (track.role == TrackRole::Python) python_track_[index_of(track.thread)] = &track;
  }
}

// Old traces carry the stack as an argument of each op, and new ones as Python frames.
StringId PythonStacks::of(EventId event) {
  if (is_gpu_work(timeline_.kind(event))) event = timeline_.parent(event);
  if (event == kNoEvent) return {};
  const Track* frames = python_track_[index_of(timeline_.track(timeline_.track_of(event)).thread)];
  if (frames == nullptr) {
    const EventId op = op_around(timeline_, event);
    if (op == kNoEvent) return {};
    return by_argument_.of(op, [&](const std::vector<JsonMember>& arguments) {
      std::string text = find_member(arguments, "Call stack").value_or("");
      std::size_t end = 0;
      for (int count = 0; count < most_frames_ && end != std::string::npos; ++count)
        end = text.find(';', end + 1);
      text.resize(std::min(end, text.size()));
      std::ranges::replace(text, ';', '\n');
      return stacks_.intern(text);
    });
  }
  EventId frame = timeline_.innermost_around(*frames, timeline_.interval(event));
  const auto [entry, is_new] = by_frame_.try_emplace(frame);
  if (!is_new) return entry->second;
  std::string text;
  for (int count = 0; count < most_frames_ && frame != kNoEvent;
       ++count, frame = timeline_.parent(frame))
    text.append(count == 0 ? "" : "\n").append(timeline_.name(frame));
  return entry->second = stacks_.intern(text);
}

std::vector<std::string> PythonStacks::frames(StringId stack) const {
  std::vector<std::string> lines;
  for (std::string_view rest = stacks_[stack]; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    if (end > 0) lines.emplace_back(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return lines;
}

}  // namespace warpsight
