#include "app/engine/record_sides.h"

#include <random>

#include <fmt/core.h>

#include "analysis/compare/recorded_side.h"
#include "app/engine/record.h"
#include "app/engine/repeated_runs.h"
#include "app/engine/save.h"
#include "base/text.h"
#include "storage/model/secrets.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

struct Side {
  std::string_view name;
  std::string command;

  collector::Program program() const { return {{"/bin/sh", "-c", command}}; }
};

void warm_up(const Side& side, Progress& progress) {
  progress.begin(fmt::format("Warming up: {}", side.name));
  const QuietRun quiet(progress);
  quiet.check(collector::run_unrecorded(side.program(), quiet.watcher), side.command);
}

std::vector<Run> record_side(const Side& side, std::size_t number, const SidesRequest& request,
                             const OutputName& name, Progress& progress) {
  progress.begin(fmt::format("Recording {} of {}: {}", number, request.runs, side.name));
  const QuietRun quiet(progress);
  const collector::Recording recording =
      collector::record(side.program(), request.capture, fmt::format("{} {}", side.name, number),
                        name.restore_folder(), quiet.watcher);
  const ScratchSpool scratch(recording.spool);
  // A run that has finished is read to its end, even after Ctrl+C.
  if (recording.ending.status != 0) quiet.check(recording.ending, side.command);
  if (recording.ran_out_of_room)
    throw Error(request.output.string() + ": there is no room on its disk for another run");
  Progress reading;
  std::vector<Run> runs = collector::read_recording(recording.spool, reading);
  const std::string command = valid_utf8(mask_secrets(side.command));
  for (Run& run : runs) {
    if (run.timeline->size() == 0) {
      std::string causes;
      for (const Diagnostic& each : run.diagnostics.all()) causes += '\n' + each.message;
      throw Error(fmt::format("{}: there is nothing to compare.{}", command, causes));
    }
    run.source = command;
    std::erase_if(run.metadata,
                  [](const JsonMember& member) { return member.key == spool::kCommandFact; });
    run.metadata.push_back({std::string(spool::kCommandFact), json_quote(run.source)});
    run.metadata.push_back({std::string(kSideKey), json_quote(side.name)});
  }
  return runs;
}

}  // namespace

bool RecordedSides::has_both_sides() const {
  return !runs_recorded_as(runs, kBeforeSide).empty() &&
         !runs_recorded_as(runs, kAfterSide).empty();
}

std::int64_t RecordedSides::event_count() const {
  std::int64_t events = 0;
  for (const RunPtr& run : runs) events += static_cast<std::int64_t>(run->timeline->size());
  return events;
}

RecordedSides record_sides(const SidesRequest& request, const OutputName& name,
                           Progress& progress) {
  check_can_save(request.output);
  std::array sides = {Side{kBeforeSide, request.before}, Side{kAfterSide, request.after}};
  std::mt19937_64 random(request.seed);
  for (std::size_t i = 0; i < request.warm_up_runs; ++i) {
    for (const Side& side : sides) warm_up(side, progress);
  }
  RecordedSides recorded;
  try {
    for (std::size_t number = 1; number <= request.runs; ++number) {
      if (random() % 2 == 1) std::swap(sides[0], sides[1]);
      for (const Side& side : sides) {
        progress.check();
        for (Run& run : record_side(side, number, request, name, progress))
          recorded.runs.push_back(std::make_shared<const Run>(std::move(run)));
      }
    }
  } catch (const std::exception&) {
    if (recorded.runs.empty()) throw;
    recorded.interruption = std::current_exception();
  }
  return recorded;
}

std::optional<fs::path> save_sides(const RecordedSides& sides, const OutputName& name,
                                   const std::function<void(const std::string&)>& say,
                                   Progress& progress) {
  const Worth::Ending ending = !sides.interruption      ? Worth::Ending::Finished
                               : sides.has_both_sides() ? Worth::Ending::Interrupted
                                                        : Worth::Ending::Failed;
  const ClaimedName output = name.claim({ending, [&sides] { return sides.event_count(); }});
  if (!output.remark.empty()) say(output.remark);
  std::vector<fs::path> files = {output.path};
  std::error_code unusable;
  for (const fs::path& folder : {fs::temp_directory_path(unusable), fs::path("/var/tmp")}) {
    // Other users write there too, so the name must be one that they cannot guess.
    if (!folder.empty())
      files.push_back(new_output_name({fmt::format("ab-{:08x}", std::random_device()())}, folder));
  }
  for (const fs::path& file : files) {
    try {
      save_runs(sides.runs, file, progress);
      return file;
    } catch (const Error& error) {
      say(error.what());
    }
  }
  return std::nullopt;
}

}  // namespace warpsight
