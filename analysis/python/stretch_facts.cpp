#include "analysis/python/stretch_facts.h"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "analysis/names/activities.h"
#include "analysis/python/python_cause.h"
#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

bool has_python_frame(const std::vector<StackFrame>& stack) {
  return std::ranges::any_of(stack, [](const StackFrame& frame) {
    return contains(frame.file, ".py") || frame.file.starts_with('<');
  });
}

bool runs_python(const PythonIndex& index, ThreadId thread) {
  const Timeline& timeline = index.timeline();
  const std::span<const std::uint32_t> samples = index.samples_of(thread);
  if (samples.empty()) return true;
  std::vector<StackFrame> stack;
  for (CallSiteId site = timeline.samples[samples[samples.size() / 2]].call_site;
       site != kNoCallSite; site = timeline.stacks[site].parent)
    stack.push_back(timeline.stacks[timeline.stacks[site].frame]);
  return has_python_frame(stack);
}

std::string sentences_on_stretch(const PythonIndex& index, const PythonProfile& profile,
                                 const Stretches& stretches, bool is_python) {
  if (!profile.total().is_sure()) {
    return fmt::format("{} has only {} here, so what follows is a hint.",
                       is_python ? "Python" : "The thread",
                       format_count(profile.samples(), "sample"));
  }
  return is_python ? cause_of(index, profile, stretches).text
                   : "This is the most common stack of that time.";
}

}  // namespace

StretchFacts facts_of_stretch(const PythonIndex& index, ThreadId thread, Interval span) {
  constexpr std::size_t kMostLines = 6;
  const Stretches stretches = [&](const StretchVisitor& visit) { visit(thread, span); };
  const PythonProfile profile = profile_of(index, stretches);
  const PythonTime& total = profile.total();
  const std::vector<StackFrame> heaviest = profile.heaviest_stack();
  StretchFacts facts{.is_python = has_python_frame(heaviest) || runs_python(index, thread)};
  if (total.time <= 0) {
    if (!index.samples_of(thread).empty() && span.length() < index.period())
      facts.text =
          fmt::format("It falls between two samples{}, which are {} apart.",
                      facts.is_python ? " of Python" : "", format_duration(index.period()));
    return facts;
  }
  facts.text = sentences_on_stretch(index, profile, stretches, facts.is_python);
  if (profile.samples() > 0) {
    facts.totals = {{"Running", format_share(1 - total.waiting / total.time)},
                    {"Waiting", format_share(total.waiting / total.time)},
                    {"Samples", format_count(profile.samples())}};
  }
  const auto by_line = profile.own_times();
  std::vector<std::pair<OwnFrames, PythonTime>> lines(by_line.begin(), by_line.end());
  std::ranges::stable_sort(lines, std::greater(),
                           [](const auto& line) { return line.second.time; });
  for (const auto& [frames, time] : std::span(lines).first(std::min(lines.size(), kMostLines))) {
    if (const std::string name = chain_text(
            frames.framework.function.empty() ? frames : OwnFrames{.framework = frames.framework});
        !name.empty())
      facts.lines.push_back({format_share(time.time / total.time), name});
  }
  Stacks stack;
  for (const StackFrame& frame : heaviest)
    facts.stack.emplace_back(stack.text(stack.intern(frame)));
  return facts;
}

Caption sampled_thread_caption(const PythonIndex& index, ThreadId id) {
  const Timeline& timeline = index.timeline();
  const Thread& thread = timeline.threads[index_of(id)];
  const Process& process = timeline.processes[index_of(thread.process)];
  std::string_view worker = worker_by_name(thread.name);
  if (const std::span<const std::uint32_t> samples = index.samples_of(id); !samples.empty()) {
    for (CallSiteId site = timeline.samples[samples[samples.size() / 2]].call_site;
         worker.empty() && site != kNoCallSite; site = timeline.stacks[site].parent)
      worker = worker_by_name(timeline.stacks.text(timeline.stacks[site].frame));
  }
  if (!worker.empty()) return {std::string(worker), thread.key};
  if (index.is_first_of_process(id)) return {"main thread"};
  const bool has_own_name =
      !thread.name.empty() && !thread.name.starts_with("thread ") && thread.name != process.name;
  return has_own_name ? Caption{thread.name, thread.key} : Caption{"thread " + thread.key};
}

}  // namespace warpsight
