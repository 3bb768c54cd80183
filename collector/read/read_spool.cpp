#include "collector/read/read_spool.h"

#include <fmt/core.h>

#include "collector/read/cuda_events.h"
#include "collector/read/host_events.h"
#include "storage/model/text.h"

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

void add_what_was_said(const SurveyedProcess& process, Run& run) {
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
  draft.diagnostics().add({Trouble::Truncated, message, 1, open_events});
  // After a pause, the mark would stretch the trace over time in which nothing was captured.
  const Survey& survey = draft.survey();
  if (!survey.pauses.empty() || draft.builder().unfinished().size() == 0) return;
  draft.add({.thread = draft.host_thread(survey.recorder, survey.recorder.record.pid),
             .symbol = draft.builder().symbol_id("Died of " + signal, "signal", Kind::Other),
             .start = survey.clock.at(death.time),
             .flags = kInstant});
}

Run read_rank(const Survey& survey, std::int32_t rank, const Processes& processes,
              Progress& progress) {
  progress.begin("Reading the recording");
  RunDraft draft(survey);
  Run& run = draft.builder().run();
  add_what_was_said(survey.recorder, run);
  std::vector<std::string> open_events;
  for (const SurveyedProcess* process : processes) {
    add_what_was_said(*process, run);
    std::ranges::move(read_host_events(*process, draft, progress), std::back_inserter(open_events));
    read_cuda_events(*process, draft, progress);
  }
  if (survey.death) add_death(*survey.death, open_events, draft);
  for (const SurveyedProcess* process : processes) draft.add_devices(*process);
  if (draft.builder().unfinished().size() == 0) {
    run.diagnostics.add(Trouble::Dropped,
                        "Nothing was captured: no CUDA call, NVTX range or PyTorch op was seen; "
                        "'warpsight doctor' says what can be captured here");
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

}  // namespace

std::vector<Run> read_streams(std::span<const std::string_view> streams, Progress& progress) {
  const Survey survey = survey_streams(streams, progress);
  if (survey.recorder.streams.empty() && survey.processes.empty())
    throw Error("it holds no recording");
  std::vector<Run> runs;
  for (const auto& [rank, processes] : by_rank(survey))
    runs.push_back(read_rank(survey, rank, processes, progress));
  return runs;
}

std::vector<Run> read_spool(std::string_view bytes, Progress& progress) {
  std::vector<std::string_view> streams;
  while (!bytes.empty()) {
    // Text inside a record may hold kMagic, so the search begins after the last whole record.
    Cursor cursor(bytes.substr(bytes.starts_with(kMagic) ? kMagic.size() : 1));
    while (cursor.next()) {
    }
    const std::size_t end = bytes.find(kMagic, bytes.size() - cursor.rest().size());
    streams.push_back(bytes.substr(0, end));
    bytes.remove_prefix(streams.back().size());
  }
  return read_streams(streams, progress);
}

}  // namespace warpsight::spool
