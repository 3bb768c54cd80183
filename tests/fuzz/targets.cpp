#include "tests/fuzz/targets.h"

#include <array>
#include <fstream>
#include <numeric>
#include <stdexcept>

#include "analysis/names/short_name.h"
#include "app/engine/browsed_file.h"
#include "app/engine/open.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "collector/read/tally.h"
#include "report/pages/analyze_report.h"
#include "report/pages/diff_report.h"
#include "report/pages/kernel_report.h"
#include "report/pages/memory_report.h"
#include "report/pages/path_report.h"
#include "storage/import/chrome/chrome_trace.h"
#include "tests/support/spools.h"

namespace warpsight::fuzz {
namespace {

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

// The input's size picks a report and a format, so that all are tried and each input costs one.
void report_on(const std::vector<RunPtr>& runs, std::size_t size) {
  constexpr std::array kFormats = {OutputFormat::Text, OutputFormat::Markdown, OutputFormat::Csv,
                                   OutputFormat::Json, OutputFormat::Html};
  const ReportOptions options{.format = kFormats[size / 6 % kFormats.size()]};
  std::vector<AnalysedRunPtr> analysed;
  std::vector<IndexedRun> indexed;
  for (const RunPtr& run : runs) {
    analysed.push_back(analyse(run));
    indexed.push_back({indexed.size(), *analysed.back()});
  }
  const Sides sides{{analysed.front()}, {analysed.back()}};
  const std::size_t report = size % 6;
  memory_report({memory_profile(runs.front(), analysed.front()->steps)}, 0, {}, options);
  if (report == 0) info_report(indexed, options);
  if (report == 1) table_report(std::move(indexed), options);
  if (report == 2) diff_report(compare(sides), options);
  if (report == 3) analyze_report(profile_overview(analysed), 0, options);
  if (report == 4) kernel_report(find_kernels(runs, 0, NameFilter(""), {}, runs, options), options);
  if (report == 5) {
    const auto graph = std::make_shared<const DependencyGraph>(graph_of(analysed, ""));
    const CriticalPath path = critical_path(graph);
    require(std::reduce(path.parts.begin(), path.parts.end()) == path.step_time, "a path adds up");
    path_report(path, options);
    usual_step_in(*predict(graph, {.speed_ups = {{".", 2}}}).schedule, 0);
  }
}

// The importer goes by content, so targets that share this differ in their seeds.
void open_and_report(std::string_view bytes) {
  Progress progress;
  try {
    report_on(open_bytes("input", std::string(bytes), progress).runs, bytes.size());
  } catch (const Error& error) {
    require(*error.what() != '\0', "an error has a message");
  }
}

// A saved file is also read where it lies.
void browse_and_open(std::string_view bytes) {
  static const TemporaryFolder folder;
  const std::string path = folder.path() / "input";
  std::ofstream(path, std::ios::binary) << bytes;
  Progress progress;
  try {
    if (const auto file = BrowsedFile::open(path, progress)) {
      const BrowsedFile::Entry& run = file->runs().back();
      file->sketch(run, {run.wall / 4, run.wall / 2 + 1}, progress, 16);
    }
  } catch (const Error& error) {
    require(*error.what() != '\0', "an error has a message");
  }
  open_and_report(bytes);
}

// Small chunks make a short input cross many of their edges.
void read_json(std::string_view bytes) {
  const std::size_t chunk_size = bytes.size() % 3 == 0 ? 256 : chrome::kChunkSize;
  Progress progress;
  try {
    Input input("input", memory_source(std::string(bytes)), progress);
    if (!chrome::is_trace(input.head())) return;
    report_on({std::make_shared<const Run>(chrome::read_trace(input, progress, chunk_size))},
              bytes.size());
  } catch (const Error& error) {
    require(*error.what() != '\0', "an error has a message");
  }
}

// A spool is counted while it grows, and read whole at the end.
void read_spool(std::string_view bytes) {
  spool::Tally tally;
  tally.add(0, bytes.substr(0, bytes.size() / 2));
  tally.add(0, bytes.substr(bytes.size() / 2));
  tally.counts(1, 5);
  Progress progress;
  try {
    std::vector<RunPtr> runs;
    for (Run& run : spool::read_spool(bytes, progress))
      runs.push_back(std::make_shared<const Run>(std::move(run)));
    require(!runs.empty(), "a spool gives a run or an error");
    report_on(runs, bytes.size() / spool::kWord);
  } catch (const Error& error) {
    require(*error.what() != '\0', "an error has a message");
  }
}

// A name on each line. Importers hand on nothing but valid UTF-8.
void shorten_names(std::string_view bytes) {
  const std::string text = valid_utf8(bytes);
  std::vector<NameOfKind> names;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const Kind kind = line.ends_with(' ') ? kKinds[line.size() % kKinds.size()] : Kind::Kernel;
    names.push_back({line, kind});
  }
  const std::vector<std::string> shortened = short_names(names);
  require(shortened.size() == names.size(), "each name has a short name");
  for (const std::string& name : shortened)
    require(valid_utf8(name) == name, "a short name is valid UTF-8");
}

constexpr std::array kTargets = {
    Target{"text", open_and_report},       Target{"json", read_json},
    Target{"names", shorten_names},        Target{"document", browse_and_open},
    Target{"nsight", open_and_report},     Target{"spool", read_spool},
    Target{"perfetto", open_and_report},   Target{"xplane", open_and_report},
    Target{"rocpd", open_and_report},      Target{"rocprof-csv", open_and_report},
    Target{"other-json", open_and_report}, Target{"snapshot", open_and_report},
    Target{"digest", open_and_report},
};

}  // namespace

std::span<const Target> targets() {
  return kTargets;
}

}  // namespace warpsight::fuzz
