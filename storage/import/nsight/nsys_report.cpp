#include "storage/import/nsight/nsys_report.h"

#include <set>
#include <tuple>

#include <fmt/format.h>

#include "base/run_program.h"
#include "base/shell_word.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "storage/import/nsight/export_tool.h"
#include "storage/import/nsight/profiler_database.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

bool recognises(std::string_view head) {
  return head.starts_with("NVIDIA Tegra Profiler Report");
}

std::string export_name(const std::string& name) {
  if (name.ends_with(".sqlite")) return name + ".sqlite";
  return fs::path(name).replace_extension(".sqlite").string();
}

std::string export_command(const std::string& name) {
  return fmt::format("nsys export --type sqlite --output {} {}", shell_word(export_name(name)),
                     shell_word(name));
}

[[noreturn]] void refuse(const std::string& name) {
  // `nsys profile --stats` leaves both files, and their folder should open.
  for (const char* compression : {"", ".gz", ".zst"}) {
    const std::string beside = export_name(name) + compression;
    if (std::error_code unknown; !fs::is_regular_file(beside, unknown)) continue;
    throw NotAProfile(
        "it is a Nsight Systems report, and nsys is not on PATH; open what nsys export made of "
        "it, " +
        beside);
  }
  throw Error(
      "it is a Nsight Systems report, which only nsys can unpack, and nsys is not on PATH. Where "
      "it is installed, run this and open the .sqlite file: " +
      export_command(name));
}

std::vector<Run> read(Input& input, Importer& importer) {
  const std::optional<fs::path> nsys = find_program("nsys");
  if (!nsys) refuse(input.name());
  const TemporaryFolder folder;
  const bool is_old = contains(input.name().substr(input.name().rfind('/') + 1), ".qdrep");
  const fs::path report = folder.path() / (is_old ? "report.qdrep" : "report.nsys-rep");
  const fs::path database = folder.path() / "report.sqlite";
  const fs::path log = folder.path() / "log";
  nsight::copy_to(input, report);

  Progress& progress = importer.progress();
  progress.begin("Converting with nsys export");
  const bool succeeded = run_program(
      *nsys, {"export", "--type", "sqlite", "--output", database.string(), report.string()}, log,
      progress);
  if (!succeeded || !fs::exists(database)) {
    throw Error(fmt::format(
        "nsys export failed: {}. The report may be cut off, or newer than this nsys. With the nsys "
        "that recorded it, run this and open the .sqlite file: {}",
        nsight::last_words(log), export_command(input.name())));
  }
  std::vector<Run> runs;
  runs.push_back(read_profiler_database(database, progress));
  return runs;
}

// `nsys profile --stats` leaves a report and its export, which hold the same run. Keeps the
// export's. An export of an earlier recording under the same name is another run.
void drop_reports_with_exports(std::vector<Run>& runs) {
  const auto is_report = [](const Run& run) {
    return run.source.ends_with(".nsys-rep") || run.source.ends_with(".qdrep");
  };
  const auto identity = [](const Run& run) {
    return std::tuple(run.timeline->origin, run.timeline->wall, run.timeline->size());
  };
  std::set<std::tuple<Nanos, Nanos, std::size_t>> exports;
  for (const Run& run : runs) {
    if (run.timeline && run.format == "nsys-sqlite" && !is_report(run))
      exports.insert(identity(run));
  }
  std::erase_if(runs, [&](const Run& run) {
    return run.timeline && is_report(run) && exports.contains(identity(run));
  });
}

}  // namespace

Format nsys_report_format() {
  return {recognises, read, drop_reports_with_exports};
}

}  // namespace warpsight
