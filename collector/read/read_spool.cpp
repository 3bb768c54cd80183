#include "collector/read/read_spool.h"

#include <fmt/core.h>

#include "analysis/steps/scope.h"
#include "base/text.h"
#include "base/units.h"
#include "collector/read/cuda_events.h"
#include "collector/read/host_events.h"
#include "collector/read/memory_events.h"
#include "collector/read/python_events.h"
#include "storage/build/slice.h"
#include "storage/model/run_facts.h"

namespace warpsight::spool {
namespace {

using Processes = std::vector<const SurveyedProcess*>;

// What has no rank, such as the launcher, goes with the lowest.
std::map<std::int32_t, Processes> by_rank(const Survey& survey) {
  std::map<std::int32_t, Processes> ranks;
  for (const auto& entry : survey.processes) {
    if (entry.second.record.rank >= 0) ranks[entry.second.record.rank].push_back(&entry.second);
  }
  Processes& lowest = ranks.empty() ? ranks[-1] : ranks.begin()->second;
  for (const auto& entry : survey.processes) {
    if (entry.second.record.rank < 0) lowest.push_back(&entry.second);
  }
  return ranks;
}

void add_facts_and_diagnostics(const SurveyedProcess& process, Run& run) {
  for (const JsonMember& fact : process.facts) {
    if (std::ranges::count(run.metadata, fact.key, &JsonMember::key) == 0)
      run.metadata.push_back(fact);
  }
  for (const Diagnostic& diagnostic : process.diagnostics.all()) run.diagnostics.add(diagnostic);
}

void add_death(const SurveyedDeath& death, const std::vector<std::string>& open_events,
               RunDraft& draft) {
  const std::string signal = valid_utf8(death.signal);
  const std::string message =
      "The program died of " + signal + (open_events.empty() ? "" : " while these were running");
  draft.diagnostics().add({DiagnosticCode::Truncated, message, 1, open_events});
  // After a pause, the mark would stretch the trace over time in which nothing was captured.
  const Survey& survey = draft.survey();
  if (!survey.pauses.empty() || !draft.builder().has_events()) return;
  draft.add({.thread = draft.host_thread(survey.recorder, survey.recorder.record.pid),
             .symbol = draft.builder().symbol_id("Died of " + signal, "signal", Kind::Other),
             .start = survey.clock.at(death.time),
             .flags = kInstant});
}

// A capture of a stretch of time is often of a stall, which has no event. A run spans its events,
// so it gets marks where the samples reach further.
void add_python_of_capture(const Processes& processes, RunDraft& draft, const Progress& progress) {
  const Interval events = *draft.extent();
  Interval all = events;
  for (const SurveyedProcess* process : processes) {
    const Interval own =
        read_python_events(*process, Interval{0, kMaxTime}, draft, progress).value_or(events);
    all = {std::min(all.begin, own.begin), std::max(all.end, own.end)};
  }
  const SurveyedProcess& recorder = draft.survey().recorder;
  const auto mark = [&](std::string_view name, Nanos time) {
    draft.add({.thread = draft.host_thread(recorder, recorder.record.pid),
               .symbol = draft.builder().symbol_id(name, "capture", Kind::Other),
               .start = time,
               .flags = kInstant});
  };
  if (all.begin < events.begin) mark("Capture begins", all.begin);
  if (all.end > events.end) mark("Capture ends", all.end);
}

SpilledRun read_rank(const Survey& survey, std::int32_t rank, const Processes& processes,
                     Scratch& scratch, WindowFilter* filter, Progress& progress) {
  progress.begin("Reading the recording");
  RunDraft draft(survey, scratch, filter);
  Run& run = draft.builder().run();
  add_facts_and_diagnostics(survey.recorder, run);
  std::vector<std::string> open_events;
  std::vector<CapturedCall> captured;
  for (const SurveyedProcess* process : processes) {
    add_facts_and_diagnostics(*process, run);
    std::ranges::move(read_host_events(*process, draft, progress), std::back_inserter(open_events));
    read_cuda_events(*process, draft, captured, progress);
  }
  if (!captured.empty())
    run.metadata.push_back({std::string(kCapturedCallsKey), captured_calls_json(captured)});
  if (survey.death) add_death(*survey.death, open_events, draft);
  const std::optional<Interval> extent = draft.extent();
  const bool is_of_a_time =
      find_member(run.metadata, kCapturedKey).value_or(std::string(kCapturedSteps)) !=
      kCapturedSteps;
  if (is_of_a_time && extent) {
    add_python_of_capture(processes, draft, progress);
  } else {
    for (const SurveyedProcess* process : processes)
      read_python_events(*process, extent, draft, progress);
  }
  for (const SurveyedProcess* process : processes) draft.add_devices(*process);
  const bool has_samples = draft.builder().stacks().all_frames().size() > 0;
  for (const SurveyedProcess* process : processes) read_memory_events(*process, draft, progress);
  if (!draft.builder().has_events() && is_of_a_time && has_samples) {
    run.diagnostics.add(DiagnosticCode::Note,
                        "No op ran in this time, so it has only samples of Python");
  } else if (!draft.builder().has_events()) {
    run.diagnostics.add(
        DiagnosticCode::Dropped,
        fmt::format("Nothing was captured{}: no CUDA call, NVTX range or PyTorch op was seen; "
                    "'warpsight doctor' says what can be captured here",
                    has_samples ? " but samples of Python" : ""));
  }

  run.format = "warpsight-recording";
  run.source = find_member(run.metadata, kCommandFact).value_or("");
  run.label = find_member(run.metadata, kLabelFact).value_or("recording");
  std::erase_if(run.metadata, [](const JsonMember& member) { return member.key == kLabelFact; });
  if (rank >= 0) {
    run.rank = rank;
    run.label += fmt::format(" rank {}", rank);
    std::erase_if(run.metadata,
                  [](const JsonMember& member) { return member.key == "distributedInfo"; });
    run.metadata.push_back({"distributedInfo", fmt::format(R"({{"rank":{},"world_size":{}}})", rank,
                                                           processes[0]->record.world_size)});
  }
  return std::move(draft).finish(progress);
}

// The first reading finds the rank's origin, and the second spills little more than the part.
SpilledRun read_part(const std::function<SpilledRun(WindowFilter*)>& read, const Part& part,
                     Nanos& longest) {
  const WindowFinder finder = finder_for({.from = part.from, .to = part.to});
  WindowFilter filter(finder);
  const Run outline = load_run(read(&filter));
  filter.aim(outline);
  const Interval window = *finder.window_in(outline);
  const Nanos wall = outline.timeline->wall;
  longest = std::max(longest, wall);

  SpilledRun spilled = read(&filter);
  slice_timeline(spilled.timeline, window);
  std::vector<JsonMember>& metadata = spilled.run.metadata;
  if (window.begin > 0 || window.end < wall) {
    std::erase_if(metadata, [](const JsonMember& member) { return member.key == kWindowKey; });
    metadata.push_back(
        {std::string(kWindowKey), std::to_string(std::max<Nanos>(window.length(), 0))});
  }
  return spilled;
}

}  // namespace

std::vector<SpilledRun> read_streams(std::span<const StreamBytes> streams, const Part& part,
                                     Scratch& scratch, Progress& progress) {
  progress.begin("Reading the recording");
  const Survey survey = survey_streams(streams, scratch, progress);
  if (survey.recorder.streams.empty() && survey.processes.empty())
    throw NothingRecorded("it holds no recording");
  std::vector<SpilledRun> runs;
  Nanos longest = 0;
  for (const auto& rank : by_rank(survey)) {
    const auto read = [&](WindowFilter* filter) {
      return read_rank(survey, rank.first, rank.second, scratch, filter, progress);
    };
    runs.push_back(part.is_whole() ? read(nullptr) : read_part(read, part, longest));
  }
  const auto is_empty = [](const SpilledRun& run) { return run.timeline.size() == 0; };
  if (!part.is_whole() && std::ranges::all_of(runs, is_empty)) {
    throw NothingRecorded("it lasts " + format_duration(longest) +
                          ", and no event starts in the chosen range");
  }
  return runs;
}

}  // namespace warpsight::spool
