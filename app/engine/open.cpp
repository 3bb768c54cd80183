#include "app/engine/open.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/run/digest.h"
#include "analysis/run/run_state.h"
#include "analysis/steps/marks.h"
#include "app/engine/digest/digest_file.h"
#include "app/engine/graph_inputs.h"
#include "app/engine/job_files.h"
#include "app/engine/remote/fetch.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/document/document.h"
#include "storage/import/formats.h"
#include "storage/model/secrets.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

// Recorders with no rank all label their run "job", so "job.part2.warpsight" gives its name.
void label_as_part(std::vector<Run>& runs, const fs::path& file) {
  const std::string stem = valid_utf8(file.stem().string());
  if (runs.size() == 1 && !runs[0].rank && stem.starts_with(runs[0].label + ".part"))
    runs[0].label = stem;
}

Importer make_importer(Progress& progress, const WindowFinder* finder = nullptr) {
  const Format document = {db::is_document, [](Input& input, Importer& importer) {
                             const fs::path file = input.as_file();
                             std::vector<Run> runs =
                                 db::read_document(file, importer.progress(), importer.finder());
                             label_as_part(runs, file);
                             std::ranges::for_each(runs, unpack_digest);
                             return runs;
                           }};
  std::vector<Format> formats = built_in_formats();
  const Format digests = {is_digest_file, [](Input& input, Importer& importer) {
                            return read_digests(input, importer.file_count());
                          }};
  formats.insert(formats.begin(), {document, digests});
  return {progress, std::move(formats), finder};
}

// before/trace.json and after/trace.json would both be called "trace".
void tell_labels_apart(std::vector<Run>& runs) {
  std::map<std::string, std::vector<Run*>> by_label;
  for (Run& run : runs) by_label[run.label].push_back(&run);
  const auto folder_of = [](const Run* run) {
    return std::filesystem::path(run->source).parent_path().filename().string();
  };
  for (const auto& entry : by_label) {
    const std::vector<Run*>& same = entry.second;
    if (std::ranges::all_of(same,
                            [&](const Run* run) { return folder_of(run) == folder_of(same[0]); }))
      continue;
    for (Run* run : same) {
      if (!folder_of(run).empty()) run->label = folder_of(run) + "/" + run->label;
    }
  }
}

// A trace often lies beside its own export or saved copy, and is still one run. Files
// that the user named apart stay apart, unless they are one rank.
void drop_copies(std::vector<Run>& runs, std::vector<std::string>& messages) {
  std::vector<Run> kept;
  std::map<std::optional<std::int64_t>, std::vector<std::size_t>> places_of_rank;
  for (Run& run : runs) {
    std::vector<std::size_t>& places = places_of_rank[run.rank];
    const auto first = std::ranges::find_if(places, [&](std::size_t place) {
      const Run& each = kept[place];
      return (each.rank || each.label == run.label || each.format != run.format) &&
             are_one_recording(each, run);
    });
    if (first == places.end()) {
      places.push_back(kept.size());
      kept.push_back(std::move(run));
      continue;
    }
    if (kept[*first].digest && run.timeline) std::swap(kept[*first], run);
    messages.push_back(fmt::format(
        "{} the run '{}'", run.digest && kept[*first].timeline ? "a digest of" : "a second copy of",
        mask_secrets(kept[*first].label)));
  }
  runs = std::move(kept);
}

// A .warpsight file comes with the other files of its job, unless the user has picked among them.
std::vector<Run> read_job(const std::string& input, const std::vector<std::string>& inputs,
                          Importer& importer, std::vector<std::string>& copies) {
  const JobFiles job = job_named(input);
  const auto is_picked = [&](const fs::path& file) {
    return file.filename() != fs::path(input).filename() &&
           std::ranges::any_of(inputs, [&](const fs::path& each) {
             return each.lexically_normal() == file.lexically_normal();
           });
  };
  if (std::ranges::any_of(job.members, is_picked)) return importer.read_path(input);
  for (const auto& [file, cause] : job.strangers) {
    if (!is_picked(file)) importer.pass_over(file.string() + ": " + cause);
  }
  std::vector<Run> runs;
  for (const fs::path& file : job.members)
    std::ranges::move(importer.read_path(file), std::back_inserter(runs));
  // The whole job may have been saved under its name since.
  if (job.members.size() > 1) drop_copies(runs, copies);
  return runs;
}

// The files of one run may have been named one by one. The run goes to the first of those inputs.
void join_named_parts(RunsOfInputs& inputs, const Importer& importer) {
  std::vector<Run> runs;
  for (std::vector<Run>& input : inputs) {
    if (input.size() == 1) runs.push_back(std::move(input[0]));
  }
  std::vector<std::string> sources;
  sources.reserve(runs.size());
  for (const Run& run : runs) sources.push_back(run.source);
  importer.join_parts(runs);
  // The order is kept, and a joined run has a new source.
  auto next = runs.begin();
  auto source = sources.begin();
  for (std::vector<Run>& input : inputs) {
    if (input.size() != 1) continue;
    input.clear();
    if (next != runs.end() &&
        (next->source == *source || std::ranges::count(sources, next->source) == 0))
      input.push_back(std::move(*next++));
    ++source;
  }
}

// Names the host in what says where a run's files lie.
void move_to_host(Run& run, const remote::Place& place, const remote::Fetched& fetched) {
  if (run.source.starts_with(fetched.far_path))
    run.source = valid_utf8(place.name()) + run.source.substr(fetched.far_path.size());
  if (!run.digest) return;
  Digest digest = *run.digest;
  digest.host = place.host;
  run.digest = std::make_shared<const Digest>(std::move(digest));
}

std::vector<Run> read_remote(const remote::Place& place, const Scope& scope, bool wants_digests,
                             Importer& importer) {
  const remote::Fetched fetched = remote::fetch(place, scope, wants_digests, importer.progress());
  std::vector<Run> runs;
  try {
    runs = make_importer(importer.progress())
               .read(valid_utf8(place.name()), file_source(fetched.file));
  } catch (const Error&) {
    // A damaged copy in the cache must not stand in the way for good.
    std::error_code kept;
    if (!fs::remove(fetched.file, kept) || !fetched.was_cached) throw;
    return read_remote(place, scope, wants_digests, importer);
  }
  for (Run& run : runs) move_to_host(run, place, fetched);
  for (const std::string& message : fetched.passed_over)
    importer.pass_over(remote::said_by(place.host, message));
  return runs;
}

// The host cuts the runs, unless a capture here is still to be joined to them.
Scope scope_for_host(const Scope& scope) {
  return scope.is_whole_run() || !scope.captured.empty() ? Scope() : scope;
}

WholeReader whole_reader(Progress& progress) {
  return [&progress](const std::string& path) {
    Importer importer = make_importer(progress);
    const auto place = remote::place_named(path);
    return place ? read_remote(*place, {}, false, importer) : importer.read_path(path);
  };
}

bool are_quick_to_read(const std::vector<std::string>& inputs) {
  constexpr std::uintmax_t kMostBytes = 32 << 20;  // Compressed, perhaps.
  return std::ranges::all_of(inputs, [](const std::string& input) {
    std::error_code unknown;
    return input != "-" && fs::file_size(input, unknown) <= kMostBytes;
  });
}

Profile profile_of(RunsOfInputs inputs, const Importer& importer) {
  Profile profile{.passed_over = importer.passed_over()};
  std::vector<Run> runs;
  for (std::vector<Run>& input : inputs) {
    profile.runs_per_input.push_back(input.size());
    std::ranges::move(input, std::back_inserter(runs));
  }
  for (Run& run : runs) mask_secrets(run);
  tell_labels_apart(runs);
  for (Run& run : runs) profile.runs.push_back(std::make_shared<const Run>(std::move(run)));
  return profile;
}

RunPtr labelled_part(const Run& whole, const Scope& scope) {
  Run part = restrict_to(whole, scope);
  std::string limits;
  if (scope.step) {
    const bool is_marked =
        whole.timeline && !marked_steps(*whole.timeline, scope.step_range).all.empty();
    limits += fmt::format("{} step {}", is_marked ? "" : " inferred", *scope.step);
  }
  // A short part late in a long run needs more digits.
  const bool look_alike =
      scope.from && scope.to && format_duration(*scope.from) == format_duration(*scope.to);
  const auto moment = [&](Nanos time) {
    return look_alike ? format_time(time, (*scope.to - *scope.from) / 10 + 1)
                      : format_duration(time);
  };
  if (scope.from) limits += " from " + moment(*scope.from);
  if (scope.to) limits += " to " + moment(*scope.to);
  part.label += fmt::format(" ({})", trim(limits));
  return std::make_shared<const Run>(std::move(part));
}

}  // namespace

Profile open_inputs(const std::vector<std::string>& inputs, Progress& progress, const Scope& scope,
                    const SketchViewer& viewer) {
  const WindowFinder finder = finder_for(scope);
  const bool in_part = !scope.is_whole_run();
  Importer importer = make_importer(progress, in_part ? &finder : nullptr);
  importer.expect_files(inputs.size());
  importer.use_viewer(viewer);
  RunsOfInputs runs;
  std::vector<std::string> copies;
  for (const std::string& input : inputs) {
    if (std::error_code unknown; input == "-") {
      runs.push_back(importer.read("standard input", standard_input_source()));
    } else if (const auto place = remote::place_named(input)) {
      runs.push_back(read_remote(*place, scope_for_host(scope), false, importer));
    } else if (fs::is_directory(input, unknown)) {
      importer.leave_out(strangers_in(input));
      drop_copies(runs.emplace_back(importer.read_path(input)), copies);
    } else {
      runs.push_back(read_job(input, inputs, importer, copies));
    }
  }
  join_named_parts(runs, importer);
  const JoinedGraphs graphs = join_graphs(runs, scope.captured, in_part, whole_reader(progress));
  // The capture or the eager step that gives replays their ops may lie outside the part.
  if (!graphs.has_all_ops && in_part && are_quick_to_read(inputs))
    return open_inputs(inputs, progress, {.captured = scope.captured});
  Profile profile = profile_of(std::move(runs), importer);
  std::ranges::move(copies, std::back_inserter(profile.passed_over));
  if (!scope.captured.empty() && !graphs.has_replays)
    profile.passed_over.push_back(fmt::format("the capture: {} replays no graph", inputs.at(0)));
  return profile;
}

Profile open_parts(const std::vector<std::string>& inputs, Progress& progress, const Scope& scope) {
  Profile profile = open_inputs(inputs, progress, scope);
  if (scope.is_whole_run()) return profile;
  for (RunPtr& run : profile.runs) run = labelled_part(*run, scope);
  return profile;
}

Profile open_remote_digests(const remote::Place& place, const Scope& scope, Progress& progress) {
  Importer importer = make_importer(progress);
  RunsOfInputs runs;
  runs.push_back(read_remote(place, scope, true, importer));
  return profile_of(std::move(runs), importer);
}

Profile open_bytes(const std::string& name, std::string bytes, Progress& progress) {
  Importer importer = make_importer(progress);
  RunsOfInputs runs;
  runs.push_back(importer.read(name, memory_source(std::move(bytes))));
  join_graphs(runs, {}, false, whole_reader(progress));
  return profile_of(std::move(runs), importer);
}

std::vector<RunPtr> measured_runs(std::vector<RunPtr> runs) {
  std::erase_if(runs, [](const RunPtr& run) { return run->metrics.empty(); });
  return runs;
}

std::vector<RunPtr> open_metrics(const std::string& file, Progress& progress) {
  std::vector<RunPtr> runs = measured_runs(open_inputs({file}, progress).runs);
  if (runs.empty()) throw Error(file + ": it holds no metrics of Nsight Compute or nvprof");
  return runs;
}

std::size_t find_run(const std::vector<RunPtr>& runs, std::string_view choice) {
  const auto index = parse_integer(choice);
  if (index && *index >= 0 && *index < std::ssize(runs)) return static_cast<std::size_t>(*index);
  std::vector<std::size_t> exact;
  std::vector<std::size_t> partial;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i]->label == choice) exact.push_back(i);
    if (!index && contains(runs[i]->label, choice)) partial.push_back(i);
  }
  const std::vector<std::size_t>& found = exact.empty() ? partial : exact;
  if (found.size() == 1) return found[0];
  throw Error(fmt::format("{} '{}'. The runs are:\n{}",
                          found.empty() ? "there is no run" : "several runs match", choice,
                          list_runs(runs)));
}

std::string list_runs(const std::vector<RunPtr>& runs) {
  std::string list;
  for (std::size_t i = 0; i < runs.size(); ++i)
    list += fmt::format("{}{:>4}  {}", i == 0 ? "" : "\n", i, runs[i]->label);
  return list;
}

bool is_before_and_after(const std::vector<RunPtr>& runs) {
  if (runs.size() != 2) return false;
  const Run& first = *runs[0];
  const Run& second = *runs[1];
  if (first.rank && second.rank && first.rank != second.rank) return false;
  if (first.timeline && second.timeline) return true;
  if ((!first.timeline && first.summary.rows.empty()) ||
      (!second.timeline && second.summary.rows.empty()))
    return false;
  const bool has_footer = first.summary.cpu_self || first.summary.gpu_time;
  return !has_footer || first.summary.cpu_self != second.summary.cpu_self ||
         first.summary.gpu_time != second.summary.gpu_time;
}

}  // namespace warpsight
