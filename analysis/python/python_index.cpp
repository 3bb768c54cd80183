#include "analysis/python/python_index.h"

#include <algorithm>
#include <utility>

#include "analysis/index/walks.h"
#include "analysis/names/library_frames.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

// Samples of a thread that waits may have been joined, so those of running threads are asked first.
Nanos period_of(const Timeline& timeline) {
  constexpr std::size_t kEnough = 1000;
  std::vector<Nanos> running;
  Nanos shortest = kMaxDuration;
  for (const StackSample& sample : timeline.samples) {
    if (sample.weight <= 0) continue;
    shortest = std::min(shortest, sample.weight);
    if (!sample.is_waiting) running.push_back(sample.weight);
    if (running.size() == kEnough) break;
  }
  return running.empty() ? shortest : median_of(std::move(running));
}

}  // namespace

PythonIndex::PythonIndex(const Timeline& timeline)
    : timeline_(timeline), threads_(timeline.threads.size()), period_(period_of(timeline)) {
  const std::vector<bool> fetches =
      timeline.samples.empty() ? std::vector<bool>() : sites_that_fetch(timeline.stacks);
  for (std::size_t i = 0; i < timeline.samples.size(); ++i) {
    const StackSample& sample = timeline.samples[i];
    if (sample.call_site == kNoCallSite || sample.weight <= 0) continue;
    OfThread& thread = threads_[index_of(sample.thread)];
    thread.samples.push_back(static_cast<std::uint32_t>(i));
    thread.known = std::min(kMaxTime, thread.known + sample.weight);
    if (!sample.is_waiting || fetches[index_of(sample.call_site)])
      thread.working = std::min(kMaxTime, thread.working + sample.weight);
  }
  for (const Track& track : tracks_with(timeline, TrackRole::Python)) {
    OfThread& thread = threads_[index_of(track.thread)];
    if (!thread.samples.empty()) continue;
    thread.slices = &track;
    for (const EventId slice : track.events) {
      if (timeline.parent(slice) == kNoEvent && !timeline.has_flag(slice, kUntimed))
        thread.known = std::min(kMaxTime, thread.known + timeline.duration(slice));
    }
  }
}

std::span<const std::uint32_t> PythonIndex::samples_touching(ThreadId thread, Interval span) const {
  const std::span<const std::uint32_t> all = samples_of(thread);
  const auto& samples = timeline_.samples;
  auto first = std::ranges::partition_point(
      all, [&](std::uint32_t at) { return samples[at].time <= span.begin; });
  if (first != all.begin() && samples[first[-1]].time + samples[first[-1]].weight > span.begin)
    --first;
  auto last = first;
  while (last != all.end() && samples[*last].time < span.end) ++last;
  return {first, last};
}

CallSiteId PythonIndex::inherited_frames(ThreadId thread) const {
  const std::span<const std::uint32_t> samples = samples_of(thread);
  if (samples.empty()) return kNoCallSite;
  const Stacks& stacks = timeline_.stacks;
  CallSiteId site = timeline_.samples[samples[samples.size() / 2]].call_site;
  for (; site != kNoCallSite; site = stacks[site].parent) {
    const StackFrame frame = stacks[stacks[site].frame];
    if (frame.function == "_bootstrap" && frame.file.ends_with("multiprocessing/process.py"))
      return stacks[site].parent;
  }
  return kNoCallSite;
}

bool PythonIndex::is_first_of_process(ThreadId thread) const {
  return timeline_.threads[index_of(thread)].key ==
         timeline_.processes[index_of(process_of(timeline_, thread))].key;
}

std::vector<ThreadId> PythonIndex::working_threads() const {
  std::vector<bool> has_events(threads_.size());
  for (const Track& track : tracks_with(timeline_, TrackRole::Host))
    has_events[index_of(track.thread)] = true;
  Nanos longest = 0;
  for (const OfThread& thread : threads_) longest = std::max(longest, thread.known);
  std::vector<ThreadId> sampled;
  std::vector<ThreadId> working;
  for (const ThreadId id : IdRange<ThreadId>{0, threads_.size()}) {
    if (of(id).samples.empty()) continue;
    sampled.push_back(id);
    if ((has_events[index_of(id)] && is_first_of_process(id)) || of(id).working > longest / 50)
      working.push_back(id);
  }
  return working.empty() ? sampled : working;
}

ThreadId PythonIndex::answering_for(ThreadId thread, ThreadId main) const {
  const bool works_for_main = process_of(timeline_, thread) == process_of(timeline_, main) &&
                              of(thread).known < of(main).known / 2;
  return works_for_main ? main : thread;
}

bool knows_python(const Timeline& timeline) {
  if (!tracks_with(timeline, TrackRole::Python).empty()) return true;
  if (timeline.samples.empty()) return false;
  // The frames of native code, as Nsight Systems samples them, have no file.
  for (const FrameId frame : timeline.stacks.all_frames()) {
    if (!timeline.stacks[frame].file.empty()) return true;
  }
  return false;
}

}  // namespace warpsight
