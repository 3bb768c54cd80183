#include "app/workflow/record_sides.h"

#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "analysis/compare/recorded_side.h"
#include "analysis/units.h"
#include "app/workflow/repeated_runs.h"
#include "app/workflow/save.h"
#include "storage/model/text.h"

namespace warpsight {
namespace {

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
                             Progress& progress) {
  progress.begin(fmt::format("Recording {} of {}: {}", number, request.runs, side.name));
  const QuietRun quiet(progress);
  collector::Recording recording =
      collector::record(side.program(), request.capture, fmt::format("{} {}", side.name, number),
                        request.output, quiet.watcher);
  const ScratchSpool scratch(recording.spool);
  quiet.check(recording.ending, side.command);
  std::vector<Run> runs = collector::read_recording(recording.spool, progress);
  for (Run& run : runs) {
    if (run.timeline->size() == 0) {
      std::string causes;
      for (const Diagnostic& each : run.diagnostics.all()) causes += '\n' + each.message;
      throw Error(side.command + ": there is nothing to compare." + causes);
    }
    run.source = valid_utf8(side.command);
    std::erase_if(run.metadata,
                  [](const JsonMember& member) { return member.key == spool::kCommandFact; });
    run.metadata.push_back({std::string(spool::kCommandFact), json_quote(run.source)});
    run.metadata.push_back({std::string(kSideKey), json_quote(side.name)});
  }
  return runs;
}

}  // namespace

std::vector<RunPtr> record_sides(const SidesRequest& request, Progress& progress) {
  check_can_save(request.output);
  std::array sides = {Side{kBeforeSide, request.before}, Side{kAfterSide, request.after}};
  std::mt19937_64 random(request.seed);
  for (std::size_t i = 0; i < request.warm_up_runs; ++i) {
    for (const Side& side : sides) warm_up(side, progress);
  }
  std::vector<RunPtr> runs;
  try {
    for (std::size_t number = 1; number <= request.runs; ++number) {
      if (random() % 2 == 1) std::swap(sides[0], sides[1]);
      for (const Side& side : sides) {
        for (Run& run : record_side(side, number, request, progress))
          runs.push_back(std::make_shared<const Run>(std::move(run)));
      }
    }
  } catch (const Error& error) {
    if (runs.empty()) throw;
    save_runs(runs, request.output, progress);
    throw Error(fmt::format("{}\nWrote the {} before it to {}", error.what(),
                            format_count(std::ssize(runs), "run"), request.output.string()));
  }
  save_runs(runs, request.output, progress);
  return runs;
}

}  // namespace warpsight
